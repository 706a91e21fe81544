"""Fetching a .dsc and its files, and checking each."""

from collections.abc import Sequence
from pathlib import Path

from compliance.base.errors import SourceInvalidError
from compliance.base.files import sha256_of
from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.ecosystems.base import BaseFetcher
from compliance.ecosystems.debian.archive import AptArchives, IndexedSource
from compliance.ecosystems.debian.ecosystem import dsc_name
from compliance.ecosystems.debian.locations import SourceLocations
from compliance.ecosystems.interface import LARGEST_RECIPE, Examined, Identity
from compliance.formats import openpgp
from compliance.formats.debian.control import Dsc, is_signed, parse_dsc, same_version
from compliance.images.interface import Image
from compliance.model.assessment import Package, Source, SourceFile
from compliance.model.kinds import PackageKind
from compliance.net.cache import Cache
from compliance.net.download import Downloader, WantedFile
from compliance.net.http import Http

_KIND = "debian-archive-keys"


class DebianFetcher(BaseFetcher):
    """The `Fetcher` of Debian and Ubuntu packages."""

    def __init__(
        self,
        key_files: Sequence[Path],
        downloader: Downloader,
        http: Http,
        cache: Cache,
        limits: Limits,
    ) -> None:
        self._key_files = key_files
        self._downloader, self._http, self._cache, self._limits = downloader, http, cache, limits
        self._archives = AptArchives(key_files, downloader, http, cache, limits)

    def fetch(self, package: Package, image: Image | None) -> Source:
        """Fetch the package's source, and those that its `Built-Using` field names.

        The source of a cross compiler's runtime, for one, is only packaging.
        """
        further = [
            replace(package, source_name=name, source_version=version)
            for name, version in (image.built_using(package) if image else ())
        ]
        sources = [self._fetch_one(each, image) for each in (package, *further)]
        return replace(
            sources[0],
            files=tuple(dict.fromkeys(file for source in sources for file in source.files)),
            unsigned=next((source.unsigned for source in sources if source.unsigned), None),
        )

    def examine(self, filename: str, file: Path) -> Examined | None:
        """Read a .dsc's identity and the files that it lists. Return None for any other file."""
        if not filename.endswith(".dsc") or file.stat().st_size > LARGEST_RECIPE:
            return None
        dsc = parse_dsc(file.read_bytes(), filename)
        version, parts = dsc.version.split(":", 1)[-1], tuple(dsc.files.items())
        return Examined(Identity(PackageKind.DEB, dsc.name, version, parts=parts))

    def _fetch_one(self, package: Package, image: Image | None) -> Source:
        filename = dsc_name(package) or ""
        folders, repo_urls = self._downloader.folders, self._downloader.repo_urls
        locations = SourceLocations(package, image, repo_urls, self._archives, self._http)
        # Debian and Ubuntu can each have a source package of one name and version.
        origin = f"deb {package.distro.id if package.distro else ''}"

        def validate(path: Path) -> None:
            self._read_dsc(path, package)
            listed = locations.indexed.dsc_sha256 if locations.indexed else None
            if listed and listed != (actual := sha256_of(path)):
                raise SourceInvalidError(
                    f"{filename} has SHA-256 {actual}, and its repository's index says {listed}."
                )

        urls = locations.urls(filename)
        control = self._downloader.obtain(
            WantedFile(filename, validate=validate, key=origin), folders=folders, urls=urls
        )
        dsc, signing_key = self._read_dsc(self._cache.require(control.sha256), package)
        signing_key = signing_key or self._archive_key(control, locations.indexed)
        files = [
            self._downloader.obtain(
                WantedFile(name, sha256=sha256, key=origin),
                folders=folders,
                urls=locations.urls(name, beside=control.url),
            )
            for name, sha256 in dsc.files.items()
        ]
        unsigned = (
            f"The files of {filename} have the hashes that it lists, but the .dsc itself came from "
            "no signed repository, and its uploader's signature could not be checked."
        )
        return Source(filename, (control, *files), signing_key, None if signing_key else unsigned)

    def _read_dsc(self, path: Path, package: Package) -> tuple[Dsc, str | None]:
        """Return the checked .dsc, and the configured key that signed it, if any."""
        filename = dsc_name(package) or ""
        self._limits.check("header_size", path.stat().st_size, filename)
        data, signing_key = path.read_bytes(), None
        dsc = parse_dsc(data, filename)
        if is_signed(data) and (keys := openpgp.configured_keys(self._key_files)):
            try:
                signed, signing_key = openpgp.verify_clearsigned(data, keys, filename)
                dsc = parse_dsc(signed, filename)
            except openpgp.UnknownKeyError:
                signing_key = None
        name, version = package.source_name, package.source_version or ""
        if dsc.name != name or not same_version(dsc.version, version):
            raise SourceInvalidError(
                f"{filename} is the source of {dsc.name} {dsc.version}, not of {name} {version}."
            )
        return dsc, signing_key

    def _archive_key(self, control: SourceFile, indexed: IndexedSource | None) -> str | None:
        """Return the key of the repository that vouched for the .dsc.

        It is kept beside the cached .dsc, whose repository is not asked again.
        """
        if control.url is None:
            return None
        key = f"{control.url} {control.sha256}"
        if indexed and indexed.signing_key:
            self._cache.store(_KIND, key, indexed.signing_key)
        return self._cache.load(_KIND, key, str)
