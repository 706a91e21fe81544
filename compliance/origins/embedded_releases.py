"""What their registries add to crates, Go modules, jars and Python projects: licences, sources."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from compliance import licenses
from compliance.base.errors import (
    InputError,
    PublishWheelsError,
    SourceInvalidError,
    SourceMissingError,
    TransientError,
)
from compliance.base.progress import in_parallel
from compliance.base.values import replace
from compliance.base.wording import count
from compliance.ecosystems.languages import Registries
from compliance.ecosystems.releases import Release, ReleaseSource, key_of
from compliance.formats.languages.golang import STANDARD_LIBRARY
from compliance.formats.languages.rust import PATH
from compliance.model.assessment import Correspondence, Package
from compliance.model.facts import Artifact, Evidence, NativeFile
from compliance.model.kinds import BUILD_ONLY, Code, Linkage, PackageKind, Tie
from compliance.net.cache import Cache
from compliance.origins.components import with_terms
from compliance.origins.embedded_crates import unlinked_crates
from compliance.origins.subject import (
    Claim,
    Conflict,
    Problem,
    Trace,
    TracedFile,
    is_language_package,
)

log = logging.getLogger(__name__)
T = TypeVar("T")

_CACHE_KIND = "releases-1"
_Wanted = tuple[Package, NativeFile | None]


class Releases:
    """Asks the registries, many packages at a time, and remembers each outcome for the run."""

    def __init__(self, registries: Registries, cache: Cache) -> None:
        self._registries, self._cache = registries, cache
        self._releases: dict[Package, Release | PublishWheelsError] = {}
        self._sources: dict[_Wanted, ReleaseSource | PublishWheelsError] = {}

    def described(
        self, files: Sequence[TracedFile], sdists: Sequence[Artifact], *, fetch: bool
    ) -> list[TracedFile]:
        """Return `files` with each package's own licence and texts.

        Without `fetch`, only what an earlier run has read is used, where a licence is lacking.
        """
        traces = [each for file in files for each in file.traces]
        asked = [(p, t) for t in traces if (p := _package_of(t)) and self._is_asked(p, t)]
        new = dict.fromkeys(p for p, _ in asked if p not in self._releases)
        if fetch:
            self._describe(list(new))
            self._report([(self._releases[p], t) for p, t in asked if p in new or _depends(t)])
        else:
            self._recall(p for p, t in asked if p in new and not t.component.license)
        known = {p: r for p, _ in asked if isinstance(r := self._releases.get(p), Release)}
        unlinked = unlinked_crates(known, [lock for sdist in sdists for lock in sdist.locks])
        return [self._file(each, unlinked) for each in files]

    def with_sources(self, files: Sequence[TracedFile], *, fetch: bool) -> list[TracedFile]:
        """Return `files` with the source of each package that owes one. `fetch` downloads it."""
        owed = (self._owed(file, each) for file in files for each in file.traces)
        new = [each for each in dict.fromkeys(owed) if each and each not in self._sources]
        if fetch:
            outcomes = in_parallel(self._source, new, "Fetching the sources of packages")
            self._sources.update(zip(new, outcomes, strict=True))
        return [replace(f, traces=tuple(self._sourced(f, t) for t in f.traces)) for f in files]

    def _is_asked(self, package: Package, trace: Trace) -> bool:
        if package.kind is PackageKind.PYPI or package.name == STANDARD_LIBRARY:
            return False
        # A POM adds nothing to a known licence, and a table with sources replaces the registry.
        settled = package.kind is PackageKind.MAVEN or _has_sources(trace)
        return not (settled and trace.component.license) and not self._obstacle(package)

    def _obstacle(self, package: Package) -> str | None:
        return self._registries[package.kind].obstacle(package)

    def _describe(self, packages: Sequence[Package]) -> None:
        def describe(package: Package) -> Release:
            release = self._registries[package.kind].describe(package)
            self._cache.store(_CACHE_KIND, key_of(package), release)
            return release

        outcomes = in_parallel(
            lambda package: _attempt(lambda: describe(package)),
            packages,
            "Reading the licences of packages",
        )
        self._releases.update(zip(packages, outcomes, strict=True))

    def _recall(self, packages: Iterable[Package]) -> None:
        for package in packages:
            if release := self._cache.load(_CACHE_KIND, key_of(package), Release):
                texts = tuple(each for each in release.texts if self._cache.blob(each.sha256))
                self._releases[package] = replace(release, texts=texts)

    def _source(self, wanted: _Wanted) -> ReleaseSource | PublishWheelsError:
        package, whole = wanted
        return _attempt(lambda: self._registries[package.kind].source(package, whole))

    def _report(self, outcomes: Sequence[tuple[Release | PublishWheelsError, Trace]]) -> None:
        """Stop the run if a licence depends on a registry that fails. Warn of other failures."""
        failed = [(error, t) for error, t in outcomes if not isinstance(error, Release)]
        for error, trace in failed:
            if _depends(trace) and isinstance(error, TransientError | InputError):
                raise error
        if others := [error for error, trace in failed if not _depends(trace)]:
            amount = count(len(set(others)), "package")
            log.warning("No licence text was taken from %s. The first: %s", amount, others[0])

    def _file(self, file: TracedFile, unlinked: dict[Package, str]) -> TracedFile:
        conflicts = [found for each in file.traces if (found := self._conflict(each))]
        traces = tuple(self._trace(each, unlinked) for each in file.traces)
        return replace(file, traces=traces, conflicts=(*file.conflicts, *conflicts))

    def _trace(self, trace: Trace, unlinked: dict[Package, str]) -> Trace:
        package, component = _package_of(trace), trace.component
        release = self._releases.get(package) if package else None
        if package is None or release is None:
            obstacle = package and _depends(trace) and self._obstacle(package)
            return _noted(trace, obstacle or None)
        if isinstance(release, SourceInvalidError) and _depends(trace):
            return replace(trace, problem=Problem(Code.SOURCE_INVALID, str(release)))
        if not isinstance(release, Release):
            return _noted(trace, str(release) if _depends(trace) else None)
        evidence = list(component.evidence)
        terms = _declared_license(trace) or release.license or component.license
        if terms != component.license:
            evidence.append(Evidence("package-license", terms or ""))
        if package in unlinked and not any(each.kind == PATH for each in evidence):
            evidence.append(Evidence(BUILD_ONLY, unlinked[package]))
        texts = (*component.texts, *release.texts)
        component = replace(component, license=terms, evidence=tuple(evidence), texts=texts)
        trace = replace(trace, component=with_terms(component))
        return _noted(trace, None if terms else release.doubt)

    def _conflict(self, trace: Trace) -> Conflict | None:
        package, declared = _package_of(trace), _declared_license(trace)
        release = self._releases.get(package) if package else None
        if not (declared and isinstance(release, Release) and release.license):
            return None
        if licenses.terms(declared).copyleft or not licenses.terms(release.license).copyleft:
            return None
        name = trace.component.name
        message = (
            f"A [[component]] gives {name} the licence {declared}, but its own release says "
            f"{release.license}."
        )
        return Conflict(name, Claim.LICENSE, message)

    def _owed(self, file: TracedFile, trace: Trace) -> _Wanted | None:
        package = _package_of(trace)
        if not package or not trace.component.needs_source or _has_sources(trace):
            return None
        whole = file.subject.file if trace.component.linkage is Linkage.SHARED else None
        return None if self._obstacle(package) else (package, whole)

    def _sourced(self, file: TracedFile, trace: Trace) -> Trace:
        wanted = self._owed(file, trace)
        if wanted is None:
            package = _package_of(trace) if trace.component.needs_source else None
            return _noted(trace, self._obstacle(package) if package else None)
        package, outcome = wanted[0], self._sources.get(wanted)
        name = f"{package.name.replace(':', '.')}-{package.version}"
        origin = replace(trace.component.origin, source=name)
        if isinstance(outcome, ReleaseSource):
            tie = Correspondence(Tie.DISTRIBUTOR) if outcome.vouched else None
            origin = replace(origin, source_files=(outcome.file,), correspondence=tie)
        elif isinstance(outcome, SourceMissingError):
            trace = replace(trace, problem=Problem(Code.SOURCE_MISSING, str(outcome)))
        elif isinstance(outcome, SourceInvalidError):
            trace = replace(trace, problem=Problem(Code.SOURCE_INVALID, str(outcome)))
        elif outcome:
            raise outcome
        return replace(trace, component=replace(trace.component, origin=origin))


def _attempt(fetch: Callable[[], T]) -> T | PublishWheelsError:
    try:
        return fetch()
    except (SourceMissingError, SourceInvalidError, TransientError, InputError) as error:
        return error


def _package_of(trace: Trace) -> Package | None:
    return trace.component.origin.package if is_language_package(trace.component) else None


def _depends(trace: Trace) -> bool:
    """Tell whether only the registry can tell the licence."""
    return trace.component.license is None


def _has_sources(trace: Trace) -> bool:
    return bool(trace.declaration and trace.declaration.sources)


def _declared_license(trace: Trace) -> str | None:
    return trace.declaration.license if trace.declaration else None


def _noted(trace: Trace, note: str | None) -> Trace:
    return replace(trace, notes=(*trace.notes, note)) if note else trace
