"""The source of the project's own code: its sdist, or what the configuration declares."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.catalog.scope import Project
from compliance.correspondence import Features, Scope, Search, Sought, compare, features_in
from compliance.model.assessment import Component, Correspondence, InventoryFile, Source, SourceFile
from compliance.model.facts import Artifact, ArtifactKind, BinaryKind, Format, NativeFile
from compliance.model.kinds import Code, Role, Tie
from compliance.model.settings import Declarations, DeclaredSource
from compliance.origins.collect import Collector
from compliance.origins.subject import Problem, is_language_package

SdistFinder = Callable[[str, str], Path | None]
"""Returns a copy of the sdist that a destination has for a name and a version."""
_Named = tuple[str, Path]
_COMPILED = (Format.ELF, Format.PE, Format.MACHO, Format.AR, Format.WASM, Format.JAR)


class OwnSource(msgspec.Struct, frozen=True):
    """What goes with the project's own code."""

    provided: bool
    files: tuple[SourceFile, ...] = ()
    """The declared sources, which are to be published."""
    correspondence: Correspondence | None = None
    problem: Problem | None = None


class OwnSources:
    """Finds the source of a project's compiled code, and checks it by content."""

    def __init__(self, declarations: Declarations, collector: Collector, limits: Limits) -> None:
        self._declarations = declarations
        self._collector, self._checker, self._limits = collector, collector.checker, limits

    def find(
        self,
        path: Path | None,
        artifact: Artifact,
        files: Sequence[InventoryFile],
        project: Project,
        sdists: Sequence[Path],
        *,
        owed: bool,
        fetch: bool,
        published: Sequence[SdistFinder] = (),
    ) -> OwnSource:
        """Return the source of the artifact at `path`. `sdists` are those of the run.

        Declared sources are always checked. An sdist is checked only if the source is `owed`.
        """
        sources, pinned = self._declared(project)
        itself = is_own_source(artifact, files)
        if path is None or (sources and not fetch):
            return OwnSource(itself or bool(sources or sdists))
        declared = self._collector.declared(project.label, sources) if sources else Source("", ())
        if isinstance(declared, Problem):
            return OwnSource(False, problem=declared)
        if itself or not (owed or sources):
            fault = self._checker.fault_in(declared.files)
            problem = Problem(Code.SOURCE_INVALID, fault) if fault else None
            return OwnSource(itself or bool(sdists), declared.files, problem=problem)
        own = own_files(artifact, files)
        named = [*self._checker.named(declared.files), *((each.name, each) for each in sdists)]
        code = Code.SOURCE_INVALID if sources else Code.OWN_SOURCE_MISSING
        result = OwnSource(False)
        theirs = {each for component in _linked(files) for each in component.origin.source_files}
        linked = self._checker.named(sorted(theirs, key=lambda each: each.sha256))
        if named:
            result = check_own_source(path, own, project, named, self._limits, code, linked)
        if named and not result.provided and not fetch and _linked(files):
            # Without the linked libraries' sources, their text cannot be told from the project's.
            return OwnSource(True)
        if not result.provided and not sdists and (sdist := published_sdist(project, published)):
            result = check_own_source(
                path, own, project, [*named, sdist], self._limits, code, linked
            )
        tie = result.correspondence.tie if result.correspondence else None
        if tie is Tie.NOT_CHECKED and sources and not pinned:
            reason = (
                f"{project.label} has too little text to compare with its declared source, so a "
                "stale one would go unnoticed. Give `versions` in the table that declares it."
            )
            return OwnSource(False, problem=Problem(code, reason))
        return replace(result, files=declared.files) if result.provided else result

    def _declared(self, project: Project) -> tuple[tuple[DeclaredSource, ...], bool]:
        """Return the declared sources, and whether their tables are all for certain releases."""
        projects, components = self._declarations.projects, self._declarations.components
        tables = [(p.sources, p.versions) for p in projects if project.matches(p.name, p.versions)]
        tables += [
            (c.sources, c.versions or next(iter(c.sha256), None))
            for c in components
            if c.own and project.matches(c.project, c.versions, c.platforms)
        ]
        sources = tuple(dict.fromkeys(source for each, _ in tables for source in each))
        return sources, all(pin for each, pin in tables if each)


def is_own_source(artifact: Artifact, files: Sequence[InventoryFile]) -> bool:
    """Tell whether it is a wheel with no compiled code that may be the project's own."""
    code = {file.path for file in artifact.files if _is_code(file)}
    ours = (file for file in files if file.role is not Role.BUNDLED and file.path in code)
    return artifact.kind is ArtifactKind.WHEEL and not any(ours)


def own_files(artifact: Artifact, files: Sequence[InventoryFile]) -> list[NativeFile]:
    """Return the compiled files that are known to be the project's own."""
    paths = {file.path for file in files if file.role is Role.OWN}
    return [file for file in artifact.files if file.path in paths and _is_code(file)]


def check_own_source(
    artifact: Path,
    own: Sequence[NativeFile],
    project: Project,
    source: Sequence[_Named],
    limits: Limits,
    code: Code = Code.OWN_SOURCE_MISSING,
    linked: Sequence[_Named] = (),
) -> OwnSource:
    """Hold a source against each of the project's compiled files. `code` names a failure.

    `linked` are the sources of static libraries, whose text may be nearly all of a thin module's.
    """
    features = features_in(artifact, own, limits) or {project.label: Features(generator="Python")}
    sought = [
        Sought(each, Scope.OWN, (project.label,), project.version) for each in features.values()
    ]
    verdicts = compare(sought, source, limits)
    if linked and any(each.fault for each in verdicts):
        found = Search(sought, limits).read(linked)
        again = compare([each.without(found.phrases) for each in sought], source, limits)
        verdicts = [new if old.fault else old for old, new in zip(verdicts, again, strict=True)]
    refused = [(path, v.fault) for path, v in zip(features, verdicts, strict=True) if v.fault]
    if refused:
        names, (path, fault) = ", ".join(name for name, _ in source), refused[0]
        others = f" The same goes for {len(refused) - 1} more." if len(refused) > 1 else ""
        reason = f"{names} cannot be the source of {path}. {fault}{others}"
        return OwnSource(False, problem=Problem(code, reason))
    tied = [each.correspondence for each in verdicts if each.matches]
    if not tied:
        return OwnSource(True, correspondence=Correspondence(Tie.NOT_CHECKED))
    compared = sum(each.compared for each in tied)
    share = sum((each.share or 0) * each.compared for each in tied) / compared
    return OwnSource(True, correspondence=Correspondence(Tie.CONTENT, round(share, 3), compared))


def _linked(files: Sequence[InventoryFile]) -> list[Component]:
    """Return the libraries in the project's own files that have a source apart from the sdist."""
    return [
        each
        for file in files
        if file.role is Role.OWN
        for each in file.components
        if each.origin.source and not is_language_package(each)
        if all(evidence.kind != "sdist" for evidence in each.evidence)
    ]


def _is_code(file: NativeFile) -> bool:
    return file.facts.format in _COMPILED and file.facts.kind is not BinaryKind.DATA


def published_sdist(project: Project, finders: Sequence[SdistFinder]) -> _Named | None:
    """Return the name and a copy of the release's sdist, if a destination has one."""
    if project.name and project.version:
        for find in finders:
            if path := find(project.name, project.version):
                return f"{project.name.replace('-', '_')}-{project.version}.tar.gz", path
    return None
