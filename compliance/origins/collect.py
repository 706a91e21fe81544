"""Fetching the source of every component that needs one, and tying it to the binary."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from compliance.base.errors import SourceInvalidError, SourceMissingError
from compliance.base.values import replace
from compliance.correspondence import Verdict
from compliance.ecosystems.declared import DeclaredSources
from compliance.ecosystems.registry import Ecosystems
from compliance.images.interface import Image
from compliance.model.assessment import Correspondence, Origin, Package, Source
from compliance.model.kinds import Code, Confidence, Tie
from compliance.model.settings import DeclaredSource
from compliance.origins.declarations import declared_origin
from compliance.origins.source_check import SourceChecker
from compliance.origins.subject import Problem, Trace, TracedFile, is_language_package


class Collector:
    """Fetches and checks sources, and remembers each outcome for the rest of the run."""

    def __init__(
        self, ecosystems: Ecosystems, declared: DeclaredSources, checker: SourceChecker
    ) -> None:
        self._ecosystems = ecosystems
        self._declared = declared
        self.checker = checker
        self._outcomes: dict[Hashable, Source | SourceMissingError | SourceInvalidError] = {}

    def collect(self, artifact: Path, files: Sequence[TracedFile]) -> list[TracedFile]:
        """Return the files of `artifact` with each library's source, or the problem with it."""
        files = [replace(f, traces=tuple(map(self._with_source, f.traces))) for f in files]
        untied = [(f.subject.file, t.component) for f in files for t in f.traces if _is_untied(t)]
        verdicts = iter(self.checker.verdicts(artifact, untied))

        def judged(trace: Trace) -> Trace:
            return _with_verdict(trace, next(verdicts)) if _is_untied(trace) else trace

        return [replace(file, traces=tuple(map(judged, file.traces))) for file in files]

    def package_source(self, package: Package, image: Image | None) -> Source:
        """Fetch the exact source of `package`. `image` lends its repositories and keys."""
        name, fetcher = self._ecosystems.source_of(package), self._ecosystems.fetcher(package.kind)
        if name is None or fetcher is None:
            raise SourceMissingError(f"{package.name} {package.version} names no source package.")
        key = (name, package.distro, package.commit)
        return self._once(key, lambda: fetcher.fetch(package, image))

    def declared(self, name: str, sources: tuple[DeclaredSource, ...]) -> Source | Problem:
        """Fetch sources that the configuration lists."""
        return _attempt(
            lambda: self._once((name, sources), lambda: self._declared.fetch(name, sources))
        )

    def _with_source(self, trace: Trace) -> Trace:
        """Fetch the package's source and the declared ones. Those stand in if it is missing."""
        component, declaration = trace.component, trace.declaration
        origin = component.origin
        packaged: Source | Problem | None = None
        if is_language_package(component):
            packaged = None if declaration and declaration.sources else trace.problem
        elif component.needs_source and origin.source and (package := origin.package):
            packaged = _attempt(lambda: self.package_source(package, trace.image))
        invalid = isinstance(packaged, Problem) and packaged.code is not Code.SOURCE_MISSING
        declared = None
        if declaration and declaration.sources and not invalid:
            name = declared_origin(component, declaration).source or component.name
            declared = self.declared(name, declaration.sources)
        if isinstance(declared, Problem):
            return replace(trace, problem=declared)
        if isinstance(packaged, Source):
            return self._with_package(trace, packaged, declared)
        if declared is None:
            return replace(trace, problem=packaged or trace.problem)
        origin = replace(
            origin, confidence=Confidence.STATED, source=declared.name, source_files=declared.files
        )
        return _with_origin(trace, origin, None)

    def _with_package(self, trace: Trace, source: Source, declared: Source | None) -> Trace:
        origin, further = trace.component.origin, declared.files if declared else ()
        if further and (fault := self.checker.fault_in(further)):
            return replace(trace, problem=Problem(Code.SOURCE_INVALID, fault))
        # A signature shows which package this is, but not that a table names the right one.
        traced = origin.confidence is Confidence.PROVEN or not (
            trace.declaration and trace.declaration.purl
        )
        origin = replace(
            origin,
            source_files=tuple(dict.fromkeys((*source.files, *further))),
            signing_key=source.signing_key,
            correspondence=Correspondence(Tie.DISTRIBUTOR)
            if traced and not source.unsigned
            else None,
        )
        problem = Problem(Code.SOURCE_UNSIGNED, source.unsigned) if source.unsigned else None
        return _with_origin(trace, origin, problem)

    def _once(self, key: Hashable, fetch: Callable[[], Source]) -> Source:
        if key not in self._outcomes:
            try:
                self._outcomes[key] = fetch()
            except (SourceMissingError, SourceInvalidError) as error:
                self._outcomes[key] = error
        if not isinstance(outcome := self._outcomes[key], Source):
            raise outcome
        return outcome


def _is_untied(trace: Trace) -> bool:
    origin = trace.component.origin
    return bool(origin.source_files) and origin.correspondence is None


def _with_verdict(trace: Trace, verdict: Verdict) -> Trace:
    component = trace.component
    origin = component.origin
    names = ", ".join(each.filename for each in origin.source_files)
    if verdict.fault:
        reason = f"{names} cannot be the source of {component.name}. {verdict.fault}"
    elif verdict.correspondence.tie is Tie.NOT_CHECKED and _can_go_stale(trace):
        reason = (
            f"{component.name} has too little text to compare with {names}, so a change of "
            "library would go unnoticed. Give its [[component]] `versions` or `sha256`."
        )
    else:
        origin = replace(origin, correspondence=verdict.correspondence)
        return _with_origin(trace, origin, trace.problem)
    refused = replace(origin, source_files=(), signing_key=None)
    return _with_origin(trace, refused, Problem(Code.SOURCE_INVALID, reason))


def _can_go_stale(trace: Trace) -> bool:
    """Tell whether only a table for any release of the project names the source."""
    table = trace.declaration
    if table is None or table.versions or table.sha256:
        return False
    proven = trace.component.origin.confidence is Confidence.PROVEN
    return bool(table.sources or table.purl) and not proven


def _with_origin(trace: Trace, origin: Origin, problem: Problem | None) -> Trace:
    return replace(trace, component=replace(trace.component, origin=origin), problem=problem)


def _attempt(fetch: Callable[[], Source]) -> Source | Problem:
    try:
        return fetch()
    except SourceMissingError as error:
        return Problem(Code.SOURCE_MISSING, str(error))
    except SourceInvalidError as error:
        return Problem(Code.SOURCE_INVALID, str(error))
