"""The search for a binary RPM: the copies in repositories, in the order in which to try them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from compliance.base.errors import (
    FormatError,
    SourceInvalidError,
    SourceMissingError,
    TransientError,
)
from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.ecosystems.rpm.definitions import Repository
from compliance.ecosystems.rpm.keyring import KeyStore
from compliance.ecosystems.rpm.metadata import ListedPackage, Location
from compliance.ecosystems.rpm.package_lists import PackageList, PackageLists, check_checksum
from compliance.ecosystems.rpm.profiles import Profiles, binary_urls
from compliance.ecosystems.rpm.repositories import Repositories, usual_urls
from compliance.ecosystems.rpm.verification import Verifier
from compliance.images.interface import Image
from compliance.model.assessment import Distro, Package
from compliance.model.kinds import PackageKind
from compliance.net.cache import Cache
from compliance.net.download import Downloader, Mirrors, WantedFile

log = logging.getLogger(__name__)

Wanted = Callable[[ListedPackage], bool]


@dataclass(frozen=True)
class Candidate:
    """A binary RPM that may be the one wanted, and where to get it."""

    entry: ListedPackage
    urls: tuple[Mirrors, ...] = ()
    long_shots: tuple[str, ...] = ()
    folder: Path | None = None
    image: Image | None = None
    """The image whose repository this is. None for `--source-repo`."""


class BinaryRpms:
    """Downloads binary RPMs, and checks their identity, checksum and signature."""

    def __init__(
        self, keys: KeyStore, downloader: Downloader, cache: Cache, limits: Limits
    ) -> None:
        self._keys, self._downloader, self._cache, self._limits = keys, downloader, cache, limits

    def get(
        self, candidate: Candidate, distro: Distro | None, image: Image | None
    ) -> tuple[Path, Package]:
        """Return the checked file, and what its header says. `image` lends its keys."""
        entry = candidate.entry
        package = Package(PackageKind.RPM, entry.name, entry.version, distro=distro)
        keyring = self._keys.keyring(package, image)
        verifier = Verifier(entry.name, entry.version, entry.arch, keyring, self._limits)

        def validate(path: Path) -> None:
            verifier(path)
            check_checksum(path, entry.location)

        file = self._downloader.obtain(
            WantedFile(
                entry.location.filename,
                validate=validate,
                key=entry.location.checksum or (distro.id if distro else ""),
            ),
            folders=[candidate.folder] if candidate.folder else [],
            urls=candidate.urls,
            long_shots=candidate.long_shots,
        )
        return self._cache.require(file.sha256), verifier.verdict.header.package(distro)


class BinarySearch:
    """One search. A server that is down does not stop it: `finish` raises that failure."""

    def __init__(
        self,
        profiles: Profiles,
        repositories: Repositories,
        lists: PackageLists,
        rpms: BinaryRpms,
        images: Sequence[Image],
        stated: Package | None,
    ) -> None:
        self._profiles, self._repositories = profiles, repositories
        self._lists, self._rpms = lists, rpms
        self._images, self._stated = images, stated
        self._outage: TransientError | None = None

    def listed(self, wanted: Wanted, *, disabled_too: bool) -> Iterator[Candidate]:
        """Yield the wanted packages of folders and then of repositories, newest first in each."""
        for packages in self._lists.in_folders:
            for entry in _newest_first(packages, wanted):
                yield Candidate(entry, folder=Path(entry.location.href).parent)
        repositories = self._to_search(disabled_too)
        seen: set[tuple[ListedPackage, Mirrors]] = set()
        for read in self._lists.readers:
            for repository, image in repositories:
                packages = self._read(read, repository)
                for entry in _newest_first(packages, wanted):
                    urls = packages.urls(entry.location)
                    if (entry, urls) not in seen:
                        seen.add((entry, urls))
                        yield Candidate(entry, (urls,), image=image)

    def by_name(self, package: Package, *, in_vault: bool) -> Candidate:
        """Guess the URLs of a build that is no longer listed, or is in a plain web folder."""
        filename = f"{package.name}-{package.version}.{package.arch}.rpm"
        given = self._repositories.given()
        urls = [url for each in given for url in usual_urls(each.base_urls, filename)]
        distros = dict.fromkeys(
            self._distro(package.version, image) for image in self._fitting_images()
        )
        long_shots: list[str] = []
        for distro in distros if in_vault else ():
            build = replace(package, distro=distro)
            own, others = self._repositories.vault_urls(build, binary_urls)
            urls += own
            long_shots += others
        entry = ListedPackage(package.name, package.version, package.arch or "", Location(filename))
        return Candidate(entry, tuple(urls), tuple(long_shots))

    def download(self, candidate: Candidate) -> tuple[Path, Package] | None:
        """Return the checked file and what its header says, or None if it is not available."""
        refusal = None
        for image in [candidate.image] if candidate.image else self._fitting_images():
            try:
                return self._rpms.get(
                    candidate, self._distro(candidate.entry.version, image), image
                )
            except (SourceInvalidError, FormatError) as error:
                refusal = refusal or error
            except SourceMissingError as error:
                log.debug("%s", error)
                break
            except TransientError as error:
                self._outage = self._outage or error
                break
        if refusal:
            log.warning("A package is not used as evidence: %s", refusal)
        return None

    def finish(self) -> None:
        """Raise the first temporary failure, if any: that server may have had the package."""
        if self._outage:
            raise self._outage

    def _fitting_images(self) -> list[Image | None]:
        """Return the images whose keys may have signed a package that comes from elsewhere."""
        vendor = self._stated.distro if self._stated else None
        fitting: list[Image | None] = [
            image
            for image in self._images
            if vendor is None or (image.distro and image.distro.id == vendor.id)
        ]
        return fitting or [None]

    def _distro(self, version: str, image: Image | None) -> Distro | None:
        if image and image.distro:
            return image.distro
        stated = self._stated.distro if self._stated else None
        return stated or self._profiles.distro_of_release(version)

    def _to_search(self, disabled_too: bool) -> list[tuple[Repository, Image | None]]:
        return [
            *((repository, None) for repository in self._repositories.given()),
            *(
                (repository, image)
                for enabled in ((True, False) if disabled_too else (True,))
                for image in self._fitting_images()
                for repository in self._repositories.for_binaries(image, enabled=enabled)
            ),
        ]

    def _read(
        self, read: Callable[[Repository], PackageList], repository: Repository
    ) -> PackageList:
        try:
            return read(repository)
        except TransientError as error:
            # Nobody keeps a disabled section working.
            if repository.enabled:
                self._outage = self._outage or error
            log.debug("%s", error)
            return PackageList()


def _newest_first(packages: PackageList, wanted: Wanted) -> list[ListedPackage]:
    return sorted(filter(wanted, packages.entries), key=lambda entry: -entry.built)
