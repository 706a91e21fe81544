"""Every kind of package, and the questions that are put to all of them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from packageurl import PackageURL

from compliance.base.errors import FormatError, LimitError
from compliance.base.limits import Limits
from compliance.ecosystems import alpine, cargo, conda, debian, golang, maven, pypi, rpm
from compliance.ecosystems.base import BaseEcosystem
from compliance.ecosystems.interface import Ecosystem, Examined, Fetcher, Stated
from compliance.images.interface import Image, PackagedFile
from compliance.model.assessment import Package
from compliance.model.facts import NativeFile
from compliance.model.kinds import PackageKind
from compliance.model.settings import SourceSettings
from compliance.net.cache import Cache
from compliance.net.download import Downloader
from compliance.net.http import Http


class _Folder(Protocol):
    """What the `__init__.py` of one kind of package defines."""

    def make_ecosystem(self, sources: SourceSettings, /) -> Ecosystem:
        """Build the kind's rules."""

    def make_fetcher(
        self,
        sources: SourceSettings,
        downloader: Downloader,
        http: Http,
        cache: Cache,
        limits: Limits,
        /,
    ) -> Fetcher | None:
        """Import and build the kind's fetcher, if it has one."""


_FOLDERS: Mapping[str, _Folder] = {
    PackageKind.RPM: rpm,
    PackageKind.DEB: debian,
    PackageKind.APK: alpine,
    PackageKind.CONDA: conda,
    PackageKind.CARGO: cargo,
    PackageKind.GOLANG: golang,
    PackageKind.MAVEN: maven,
    PackageKind.PYPI: pypi,
}


class Ecosystems:
    """Passes each question to the kind of package that can answer it.

    A record from a later version may name a kind that is not here. That is never an error.
    """

    def __init__(
        self,
        sources: SourceSettings,
        downloader: Downloader,
        http: Http,
        cache: Cache,
        limits: Limits,
    ) -> None:
        self._fetcher_arguments = (sources, downloader, http, cache, limits)
        self._ecosystems = {kind: each.make_ecosystem(sources) for kind, each in _FOLDERS.items()}
        self._fetchers: dict[str, Fetcher | None] = {}

    def __iter__(self) -> Iterator[Ecosystem]:
        return iter(self._ecosystems.values())

    def __getitem__(self, kind: PackageKind) -> Ecosystem:
        """Return the rules of one kind of package, or the common ones if it is not known."""
        return self.of(kind) or BaseEcosystem(kind)

    def of(self, kind: str | None) -> Ecosystem | None:
        """Return the rules of one kind of package, if it is known."""
        return self._ecosystems.get(kind or "")

    def fetcher(self, kind: str) -> Fetcher | None:
        """Return the fetcher of one kind, or None if its sources cannot be fetched."""
        if kind in _FOLDERS and kind not in self._fetchers:
            self._fetchers[kind] = _FOLDERS[kind].make_fetcher(*self._fetcher_arguments)
        return self._fetchers.get(kind)

    def fetchers(self) -> Iterator[Fetcher]:
        """Yield every fetcher, loading each as it is reached."""
        return filter(None, map(self.fetcher, _FOLDERS))

    def purl(self, package: Package) -> str:
        """Return the package URL."""
        return self[package.kind].purl(package)

    def package_of(self, purl: str) -> Package | None:
        """Return the package that `purl` names, if it gives an exact build of a known kind."""
        try:
            parsed = PackageURL.from_string(purl)
        except ValueError:
            return None
        ecosystem = self.of(parsed.type)
        return ecosystem.package_of(parsed) if ecosystem else None

    def source_of(self, package: Package) -> str | None:
        """Return the name of the source package, if it is known."""
        return self[package.kind].source_of(package)

    def marked(self, file: NativeFile, stem: str) -> Stated | None:
        """Return the build that the file's own marks name. `stem` is `libgomp`.

        A package note says which kind it is from, so that kind is asked first.
        """
        note = file.facts.package_note
        noted = self.of(note.type) if note else None
        in_order = sorted(self, key=lambda each: each is not noted)
        return next(filter(None, (each.marked(file, stem) for each in in_order)), None)

    def examine(self, filename: str, file: Path) -> Examined:
        """Tell which source package `file` is, and any fault. A plain tarball has neither."""
        filename = filename.rpartition("/")[2]
        try:
            answers = (fetcher.examine(filename, file) for fetcher in self.fetchers())
            return next(filter(None, answers), Examined())
        except (FormatError, LimitError) as error:
            return Examined(fault=str(error).replace(str(file), filename))

    def locate(
        self, file: NativeFile, names: Sequence[str], hint: Package | None, images: Sequence[Image]
    ) -> Iterator[PackagedFile]:
        """Yield the files in repositories that `file` may be a copy of. The caller proves it.

        A hint of another kind does not stop the search of a kind that an image has installed,
        because a match by content outranks what the wheel states.
        """
        for kind, ecosystem in self._ecosystems.items():
            if not ecosystem.searches_repositories():
                continue
            hint_fits = hint is None or hint.kind == kind
            installed = (each.kind == kind for image in images for each in image.packages)
            if (hint_fits or any(installed)) and (fetcher := self.fetcher(kind)):
                yield from fetcher.locate(file, names, hint if hint_fits else None, images)

    def look_up(self, package: Package, images: Sequence[Image]) -> Package | None:
        """Return `package` as a repository describes it, with what is needed for its source."""
        searches = self[package.kind].searches_repositories()
        fetcher = self.fetcher(package.kind) if searches else None
        return fetcher.look_up(package, images) if fetcher else None
