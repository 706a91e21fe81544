"""Finding binary RPMs that a build installed, and fetching the source RPMs that built them."""

import functools
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from compliance.base.errors import FormatError, SourceMissingError
from compliance.base.files import plain_name
from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.catalog.names import parse_name
from compliance.ecosystems.interface import Examined, Identity
from compliance.ecosystems.rpm.binary_search import BinaryRpms, BinarySearch, Candidate
from compliance.ecosystems.rpm.ecosystem import source_rpm
from compliance.ecosystems.rpm.elf_files import elf_files
from compliance.ecosystems.rpm.keyring import KeyStore
from compliance.ecosystems.rpm.metadata import ListedPackage
from compliance.ecosystems.rpm.package_lists import PackageLists
from compliance.ecosystems.rpm.profiles import Profiles, base_arch, source_urls
from compliance.ecosystems.rpm.repositories import Repositories
from compliance.ecosystems.rpm.source_search import SourceSearch
from compliance.ecosystems.rpm.verification import Verifier
from compliance.formats.rpm.header import split_source_rpm
from compliance.formats.rpm.package_file import read_package_file
from compliance.images.interface import Image, PackagedFile
from compliance.model.assessment import Package, Source
from compliance.model.facts import NativeFile
from compliance.model.kinds import PackageKind
from compliance.net.cache import Cache
from compliance.net.download import Downloader, WantedFile
from compliance.net.http import Http

log = logging.getLogger(__name__)

_MAGIC = b"\xed\xab\xee\xdb"


class RpmFetcher:
    """The `Fetcher` of RPM packages."""

    def __init__(
        self,
        profiles: Profiles,
        key_files: Sequence[Path],
        downloader: Downloader,
        http: Http,
        cache: Cache,
        limits: Limits,
    ) -> None:
        self._profiles, self._downloader, self._limits = profiles, downloader, limits
        self._repositories = Repositories(profiles, downloader, http.mirrors)
        self._lists = PackageLists(downloader, http, cache, limits)
        self._keys = KeyStore(profiles, key_files, downloader, cache, limits)
        rpms = BinaryRpms(self._keys, downloader, cache, limits)
        self._search = functools.partial(
            BinarySearch, profiles, self._repositories, self._lists, rpms
        )
        # Each search goes through every SONAME of every repository.
        self._family = functools.cache(_family)

    def fetch(self, package: Package, image: Image | None) -> Source:
        """Fetch and check the very source RPM. `image` lends its repositories and keys."""
        # An image with no os-release names no distribution, but its packages may.
        distro = package.distro or self._profiles.distro_of_release(package.version)
        package = replace(package, distro=distro)
        filename = _source_filename(package)
        keyring = self._keys.keyring(package, image)
        name, version = package.source_name or "", package.source_version or ""
        verifier = Verifier(name, version, "src", keyring, self._limits)
        vault, long_shots = self._repositories.vault_urls(package, source_urls)
        search = SourceSearch(filename, self._repositories, self._lists)
        # The rebuilds of one distribution give different files the same name.
        key = distro.id if distro else ""
        file = self._downloader.obtain(
            WantedFile(filename, validate=verifier, as_listed=search.check, key=key),
            folders=self._downloader.folders,
            urls=search.urls(vault, image),
            long_shots=long_shots,
        )
        verdict = verifier.verdict
        if verdict.signing_key and (profile := keyring.overruled_by(verdict.signing_key)):
            log.warning(
                "%s is signed by %s, a key from --key or the image "
                "that the profile %s does not pin.",
                *(filename, verdict.signing_key, profile),
            )
        return Source(filename, (file,), verdict.signing_key, verdict.unsigned)

    def locate(
        self, file: NativeFile, names: Sequence[str], hint: Package | None, images: Sequence[Image]
    ) -> Iterator[PackagedFile]:
        """Yield the ELF files of each package that `file` may be from. The caller proves it.

        A package is fetched only when the caller asks for more. `TransientError` comes last, if a
        repository that might have had the file is down.
        """
        families, arches = set(map(self._family, names)), set(map(base_arch, file.facts.arches))

        def wanted(entry: ListedPackage) -> bool:
            provided = map(self._family, entry.provides)
            fits = entry.name in families or not families.isdisjoint(provided)
            if hint:
                # A subpackage may have a version of its own. A file's marks give the source's.
                source_name, source_version = split_source_rpm(entry.source_rpm)
                named = fits or hint.name in (entry.name, source_name)
                fits = named and hint.version in (entry.version, source_version)
            return fits and base_arch(entry.arch) in arches

        search = self._search(images, hint)
        grafted = hint is not None or bool(parse_name(file.path).hashes)

        def candidates() -> Iterator[Candidate]:
            yield from search.listed(wanted, disabled_too=grafted)
            if hint and hint.arch:
                # With its vendor, a stated build is an origin already, and needs no search.
                yield search.by_name(hint, in_vault=hint.distro is None)

        for candidate in candidates():
            if found := search.download(candidate):
                yield from elf_files(*found, self._limits)
        search.finish()

    def look_up(self, package: Package, images: Sequence[Image]) -> Package | None:
        """Return `package` with its source RPM's name, from a repository or its own header."""

        def wanted(entry: ListedPackage) -> bool:
            if entry.version != package.version:
                return False
            # From rpm 4.15 or so, a source RPM provides the names of the packages that it builds.
            return entry.name == package.name or (
                entry.arch == "src" and package.name in entry.provides
            )

        search = self._search(images, package)
        by_source = None
        for candidate in search.listed(wanted, disabled_too=True):
            entry = candidate.entry
            if entry.arch == "src":
                by_source = replace(package, source_name=entry.name, source_version=entry.version)
            elif found := search.download(candidate):
                return _completed(package, found[1])
        if by_source:
            return by_source
        if package.arch and (found := search.download(search.by_name(package, in_vault=True))):
            return _completed(package, found[1])
        search.finish()
        return None

    def examine(self, filename: str, file: Path) -> Examined | None:
        """Read an RPM's identity and check its digests. Return None for any other file."""
        with file.open("rb") as stream:
            if stream.read(len(_MAGIC)) != _MAGIC and not filename.endswith(".rpm"):
                return None
        rpm = read_package_file(file, self._limits, filename)
        package = rpm.header.package(None)
        if not rpm.header.is_source:
            build = f"{package.name} {package.version}"
            return Examined(fault=f"It is the binary package {build}, not a source.")
        identity = Identity(PackageKind.RPM, package.name, package.version, package.vendor)
        try:
            rpm.check_digests()
        except FormatError as error:
            return Examined(identity, str(error))
        return Examined(identity)


def _source_filename(package: Package) -> str:
    filename = source_rpm(package)
    if filename is None:
        raise SourceMissingError(f"{package.name} {package.version} names no source RPM.")
    try:
        return plain_name(filename, f"The source RPM of {package.name}")
    except FormatError as error:
        raise SourceMissingError(str(error)) from error


def _family(name: str) -> str:
    """Return what a SONAME shares with the file's name, by which auditwheel replaces it.

    `libssl.so.10` is `libssl.so.1.0.2k`, and `libopenblasp.so.0` is `libopenblasp-r0.3.15.so`.
    """
    return re.split(r"\.so\b|[-.]r?\d", name, maxsplit=1)[0]


def _completed(stated: Package, read: Package) -> Package:
    return replace(read, arch=stated.arch or read.arch, distro=stated.distro or read.distro)
