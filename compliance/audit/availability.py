"""For each library that owes source: is it there, by the wheel's record or in an archive?"""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

from compliance import __version__
from compliance.assess import Assessor
from compliance.audit.archive import SourceArchive, read_archive
from compliance.audit.project_filter import is_wheel, release_of
from compliance.audit.published import PublishedSources
from compliance.audit.result import AuditedLibrary, Availability, SourceCheck
from compliance.audit.source_match import WantedSource, find_source
from compliance.audit.targets import WheelLink, is_remote
from compliance.base.errors import InputError
from compliance.base.files import sha256_of
from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.catalog.scope import Project, matches_file, same_library
from compliance.ecosystems.registry import Ecosystems
from compliance.model.assessment import Assessment, Component, InventoryFile, Package, SourceFile
from compliance.model.facts import Artifact
from compliance.model.kinds import Linkage, PackageKind
from compliance.model.record import Record
from compliance.model.settings import DeclaredSource
from compliance.net.cache import Cache
from compliance.origins.source_copies import SourceCopies
from compliance.origins.source_review import Answer, FeatureReader, SourceReview
from compliance.policy.findings import lacking_package
from compliance.policy.recheck import is_declared

log = logging.getLogger(__name__)

_USUAL_NAME = "gpl-sources.tar"
_KIND = "audit-archives"
_BEST_FIRST = (
    Availability.PROVIDED,
    Availability.WRONG,
    Availability.UNCONFIRMED,
    Availability.MISSING,
)
_Asked = tuple[SourceCheck, Callable[[], Answer]]


class SourceFinder:
    """Looks for sources where a record says and in archives, and checks what it finds.

    Without the archive `given`, a `gpl-sources.tar` counts for the wheels that lie beside it.
    """

    def __init__(
        self,
        given: Path | None,
        copies: SourceCopies,
        assessor: Assessor,
        catalog: Catalog,
        ecosystems: Ecosystems,
        cache: Cache,
        limits: Limits,
    ) -> None:
        self._assessor, self._catalog, self._ecosystems = assessor, catalog, ecosystems
        self._cache, self._limits = cache, limits
        self._copies = copies
        self.review = SourceReview(copies, catalog, ecosystems, limits, cache)
        self.published = PublishedSources(cache, copies)
        self._given = None
        if given:
            read = partial(read_archive, given, given.absolute().name, copies, limits)
            self._given = self._offered(read(), read)
        self._beside: dict[str, SourceArchive | None] = {}

    @property
    def archives(self) -> list[SourceArchive]:
        """Every archive that has been read so far."""
        return [each for each in (self._given, *self._beside.values()) if each]

    def libraries(
        self,
        wheel: WheelLink,
        artifact: Artifact,
        assessment: Assessment,
        record: Record | None,
        features: FeatureReader,
    ) -> Iterator[Callable[[], AuditedLibrary]]:
        """Yield, for each library, what tells whether its source is available.

        Call those after every wheel has been here, so that each source is searched once.
        """
        natives = {each.path: each for each in artifact.files}
        for file, component in assessment.components():
            checks = []
            if lacking := lacking_package(component.origin, self._ecosystems):
                detail = f"Its record gives other files in place of {lacking}."
                checks.append(SourceCheck(Availability.WRONG, detail))
            elif record and (files := component.origin.source_files):
                checks.append(self.published.check(files, record, wheel))
            settled = checks and checks[0].status is Availability.PROVIDED and not self._given
            if component.needs_source and not settled and (archive := self._archive(wheel)):
                checks.append(
                    find_source(self._wanted(artifact, file, component, archive), archive)
                )
            asked: list[_Asked] = []
            for check in checks:
                found = [SourceFile(each.filename, each.sha256, each.size) for each in check.files]
                native, ask = natives.get(file.path), self.review.ask_library
                asked.append((check, ask(component, found, native, features) if found else Answer))
            yield partial(_library, file.path, file.sha256, component, asked)

    def sdists(self, wheel: WheelLink, links: Sequence[WheelLink]) -> list[SourceFile]:
        """Return the sdist of the wheel's release: from the given archive, or else from `links`."""
        release = release_of(wheel.link.filename)
        for each in self._given.members if self._given else ():
            if not is_wheel(each.filename) and release_of(each.filename) == release:
                return [SourceFile(each.filename, each.sha256, each.size)]
        for link in links:
            try:
                if sdist := self.published.sdist(link):
                    return [sdist]
            except InputError as error:
                log.warning("Going on without %s: %s", link.link.filename, error)
        return []

    def _archive(self, wheel: WheelLink) -> SourceArchive | None:
        if self._given:
            return self._given
        url = urljoin(wheel.link.url, _USUAL_NAME)
        if url not in self._beside:
            try:
                self._beside[url] = self._read_beside(url, wheel)
            except InputError as error:
                log.warning("Going on without an archive of sources: %s", error)
                self._beside[url] = None
        return self._beside[url]

    def _offered(self, archive: SourceArchive, read: Callable[[], object]) -> SourceArchive:
        for member in archive.members:
            self._copies.offer(member.sha256, read)
        return archive

    def _read_beside(self, url: str, wheel: WheelLink) -> SourceArchive | None:
        """The archive at `url`. It is downloaded again only when its server calls it changed."""

        def read() -> SourceArchive | None:
            with wheel.index.fetch(url, _USUAL_NAME) as path:
                if path is None:
                    return None
                return read_archive(path, wheel.shown(url), self._copies, self._limits)

        cache, key = self._cache, None
        if is_remote(url):
            if not (stamp := wheel.index.stamp(url)):
                return None
            key = f"{__version__} {url} {stamp}"
            if known := cache.load(_KIND, key, SourceArchive):
                return self._offered(known, read)
        archive = read()
        if key and archive:
            cache.store(_KIND, key, archive)
        return self._offered(archive, read) if archive else None

    def _wanted(
        self, artifact: Artifact, file: InventoryFile, component: Component, archive: SourceArchive
    ) -> WantedSource:
        names = [component.name]
        if known := self._catalog.get(component.name):
            names += known.aliases
            names += (name for kind in PackageKind for name in known.sources_of(kind).values())
        package = component.origin.package
        if package is None and component.origin.source is None:
            package = self._marked_build(artifact, file, component)
        replaced = lacking_package(component.origin, self._ecosystems)
        recorded = () if replaced else component.origin.source_files
        hashes = [each.sha256 for each in recorded]
        claims = archive.claims.get(artifact.sha256, ())
        return WantedSource(
            tuple(dict.fromkeys(names)),
            package,
            self._ecosystems.source_of(package) if package else None,
            tuple(hashes or map(_hash_of, self._declared(artifact, file, component))),
            next((c for c in claims if (c.path, c.name) == (file.path, component.name)), None),
        )

    def _marked_build(
        self, artifact: Artifact, file: InventoryFile, component: Component
    ) -> Package | None:
        """The build that the file is marked with.

        A version and release without a vendor give no origin, yet rule out every other build.
        """
        if component.linkage is Linkage.STATIC or not (file.debuglink or file.package_note):
            return None
        native = next(each for each in artifact.files if each.path == file.path)
        package = self._assessor.marked_build(native)
        if package is None:
            return None
        return replace(package, source_version=package.source_version or package.version)

    def _declared(
        self, artifact: Artifact, file: InventoryFile, component: Component
    ) -> tuple[DeclaredSource, ...]:
        if not is_declared(component):
            return ()
        project, catalog = Project.of(artifact, None, None), self._catalog
        for each in self._assessor.declarations.components:
            if (
                project.matches(each.project, each.versions, each.platforms)
                and matches_file(file.path, file.sha256, each.files, each.sha256)
                and same_library(each.name or component.name, component.name, catalog)
            ):
                return each.sources
        return ()


def _hash_of(source: DeclaredSource) -> str:
    """Empty for a folder, which no file of another tool's archive can be matched to."""
    path = source.path
    return source.sha256 or (sha256_of(path) if path and path.is_file() else "")


def _library(path: str, sha256: str, component: Component, asked: list[_Asked]) -> AuditedLibrary:
    checks = [_answered(check, answer, component) for check, answer in asked]
    return AuditedLibrary(path, sha256, component, _conclusion(component, checks))


def _answered(check: SourceCheck, answer: Callable[[], Answer], library: Component) -> SourceCheck:
    names = ", ".join(each.filename for each in check.files)
    try:
        found = answer()
    except InputError as error:
        return SourceCheck(Availability.UNCONFIRMED, f"{names} could not be checked: {error}")
    detail = f"{names} cannot be the source of {library.name}. {found.fault}"
    if found.fault:
        return SourceCheck(Availability.WRONG, detail)
    return replace(check, correspondence=found.correspondence)


def _conclusion(component: Component, checks: list[SourceCheck]) -> SourceCheck:
    if component.license is None:
        return SourceCheck(Availability.UNKNOWN)
    best = min(checks, key=lambda check: _BEST_FIRST.index(check.status), default=None)
    if not component.needs_source and not (best and best.status is Availability.WRONG):
        offered = best or SourceCheck(Availability.NOT_OWED)
        return replace(offered, status=Availability.NOT_OWED, detail=None)
    if best is None:
        return SourceCheck(Availability.MISSING)
    return replace(best, detail=" ".join(check.detail or "" for check in checks))
