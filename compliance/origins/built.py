"""Tracing libraries that no package owns to an archive of the build, or to the sdist."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
from packageurl import PackageURL

from compliance import licenses
from compliance.base.errors import SourceInvalidError, SourceMissingError
from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.correspondence import Features, Sought, features_in
from compliance.correspondence.words import name_key
from compliance.ecosystems.build_sources.choice import Archive, Candidate, Choice
from compliance.ecosystems.build_sources.sources import BuildSources, vendored_choices
from compliance.model.assessment import Component, Origin, SourceFile
from compliance.model.facts import BinaryKind, Evidence, Format
from compliance.model.kinds import Code, Confidence, Linkage, Role
from compliance.origins.components import with_terms
from compliance.origins.source_check import sought_for
from compliance.origins.subject import Problem, Trace, TracedFile

_COMPILED = (Format.ELF, Format.PE, Format.MACHO, Format.AR, Format.WASM)
_NEARLY_ALL = 0.9
_Place = tuple[int, int, int | None]
"""An artifact, a file in it, and a library in that. None stands for an unattributed file."""
Traced = tuple[Path, Sequence[TracedFile]]


class _Open(msgspec.Struct, frozen=True):
    """A library whose source is still to be found."""

    place: _Place
    file: TracedFile
    trace: Trace


class BuiltHere:
    """Gives libraries the archive that they were built from, for many artifacts at once."""

    def __init__(self, sources: BuildSources, catalog: Catalog, limits: Limits) -> None:
        self._sources, self._catalog, self._limits = sources, catalog, limits

    def from_build_sources(
        self, artifacts: Sequence[Traced], owes_notice: Callable[[Component], bool], *, pack: bool
    ) -> list[list[TracedFile]]:
        """Return the files of each artifact, with what `--build-sources` tells of them.

        Unless asked to `pack`, it only names each source.
        """

        def wanted(component: Component) -> bool:
            if component.needs_source or component.license is None:
                return True
            # The source of a library that is not free must never become public.
            return owes_notice(component) and not licenses.terms(component.license).restricted

        opened = [each for each in _open(artifacts) if wanted(each.trace.component)]
        if not opened or not self._sources.given:
            return _with(artifacts, {})
        choices = self._sources.choices(self._sought(artifacts, opened))
        traces = (self._built(*each, pack) for each in zip(opened, choices, strict=True))
        return _with(artifacts, {o.place: t for o, t in zip(opened, traces, strict=True)})

    def from_sdist(
        self,
        artifacts: Sequence[Traced],
        sdists: Callable[[], Sequence[tuple[str, Path]]],
        *,
        pack: bool,
    ) -> list[list[TracedFile]]:
        """Return the files of one release, with its sdist as the source of what that vendors.

        `sdists` gives their names and places, and is called only if a source is still owed.
        """
        opened = [each for each in _open(artifacts) if each.trace.component.needs_source]
        if not opened or not (named := sdists()):
            return _with(artifacts, {})
        choices = vendored_choices(self._sought(artifacts, opened), named, self._limits)
        traces = (self._vendored(*each, pack) for each in zip(opened, choices, strict=True))
        return _with(artifacts, {o.place: t for o, t in zip(opened, traces, strict=True)})

    def _sought(self, artifacts: Sequence[Traced], opened: Sequence[_Open]) -> list[Sought]:
        features: dict[str, Features] = {}
        for each in opened:
            if (file := each.file.subject.file).sha256 not in features:
                read = features_in(artifacts[each.place[0]][0], [file], self._limits)
                features[file.sha256] = read[file.path]
        files = [(each.file.subject.file, each.trace.component) for each in opened]
        return [sought_for(f, c, features[f.sha256], self._catalog) for f, c in files]

    def _built(self, library: _Open, choice: Choice, pack: bool) -> Trace:
        trace, component = library.trace, library.trace.component
        if len(choice.best) > 1:
            tie = (
                f"{len(choice.best)} archives in --build-sources correspond equally well: "
                f"{choice.scores()}."
            )
            # As a problem, it also keeps a copy in the sdist from being taken.
            problem = Problem(Code.SOURCE_MISSING, tie) if component.needs_source else None
            return replace(_noted(trace, tie), problem=problem)
        if (chosen := choice.chosen) is None:
            scores = f" The nearest: {choice.scores()}." if choice.candidates else ""
            return _noted(trace, f"No archive in --build-sources corresponds.{scores}")
        if component.license is None:
            if not _accounts_for(chosen, library):
                return _noted(trace, f"Only a part of it may be from {chosen}.")
            component = self._identified(trace, chosen)
            if component.license is None or licenses.terms(component.license).restricted:
                # Without a free licence, nothing says that the archive may become public.
                return _noted(
                    trace, f"It matches {chosen}, whose licence is not plainly a free one."
                )
        if component.needs_source and (missing := self._sources.missing_patches):
            lack = f"--build-sources lacks patches that its scripts apply: {', '.join(missing)}."
            return replace(trace, component=component, problem=Problem(Code.SOURCE_MISSING, lack))
        name, version = chosen.archive.release
        if name_key(name) == name_key(component.name):
            component = self._at_version(component, version)
        source = "-".join(filter(None, (name, version)))
        files = self._sources.files_for if pack else None
        return _sourced(replace(trace, component=component), chosen, "build-source", source, files)

    def _vendored(self, library: _Open, choice: Choice, pack: bool) -> Trace:
        trace = library.trace
        if not choice.best:
            return _noted(trace, f"The sdist does not correspond: {choice.scores()}.")
        chosen = choice.best[0]
        # A repair tool takes a library from the system, which may have another copy of it.
        is_copied = library.file.subject.repaired and trace.component.linkage is Linkage.SHARED
        if is_copied and not chosen.confirmed:
            return _noted(trace, f"Nothing shows that it is the version in {chosen}.")
        trace = replace(trace, component=self._at_version(trace.component, chosen.version))
        files = self._sources.file_alone if pack else None
        return _sourced(trace, chosen, "sdist", chosen.archive.filename, files)

    def _identified(self, trace: Trace, chosen: Candidate) -> Component:
        """Take the name and the licence that are not known from the archive."""
        component, (name, version) = trace.component, chosen.archive.release
        named = trace.declaration and trace.declaration.name
        if not (named or component.linkage is Linkage.STATIC or self._catalog.get(component.name)):
            component = replace(component, name=name)
        component = replace(component, version=component.version or version)
        library = self._catalog.get(component.name)
        # A name alone may be a coincidence, so the archive's own licence comes first.
        if plain := chosen.archive.license:
            evidence = Evidence("source-license", f"{plain}, in {chosen.archive.filename}")
            component = replace(component, license=plain, evidence=(*component.evidence, evidence))
        elif (
            library and licenses.terms(known := self._catalog.license_at(library, version)).copyleft
        ):
            component = replace(component, license=known)
        return with_terms(component)

    def _at_version(self, component: Component, version: str | None) -> Component:
        """Fill in the version, and the licence that the catalogue has for it."""
        if component.version or not version:
            return component
        component, library = replace(component, version=version), self._catalog.get(component.name)
        if library is None or component.license != self._catalog.license_at(library, None):
            return component
        at_version = self._catalog.license_at(library, version)
        if at_version == component.license:
            return component
        return with_terms(replace(component, license=at_version))


def _open(artifacts: Sequence[Traced]) -> Iterator[_Open]:
    """Yield each library that neither a package nor a table gives a source."""
    for number, (_, files) in enumerate(artifacts):
        for position, file in enumerate(files):
            facts = file.subject.file.facts
            if facts.format not in _COMPILED or facts.error or facts.kind is BinaryKind.DATA:
                continue
            if file.role is Role.UNATTRIBUTED:
                yield _Open((number, position, None), file, Trace(Component(file.subject.library)))
            for index, trace in enumerate(file.traces):
                origin, table = trace.component.origin, trace.declaration
                if not (origin.source or origin.package or trace.problem or (table and table.purl)):
                    yield _Open((number, position, index), file, trace)


def _with(artifacts: Sequence[Traced], traces: dict[_Place, Trace]) -> list[list[TracedFile]]:
    """Return the files of each artifact, with `traces` in their places."""
    by_file: dict[tuple[int, int], dict[int | None, Trace]] = defaultdict(dict)
    for (number, position, index), trace in traces.items():
        by_file[number, position][index] = trace
    result = [list(files) for _, files in artifacts]
    for (number, position), changed in by_file.items():
        file = result[number][position]
        file = replace(file, traces=tuple(changed.get(n, t) for n, t in enumerate(file.traces)))
        if (whole := changed.get(None)) and whole.component.license:
            file = replace(file, role=Role.BUNDLED, traces=(whole, *file.traces), mark=None)
        result[number][position] = file
    return result


def _accounts_for(chosen: Candidate, library: _Open) -> bool:
    """Tell whether an unknown file is from this archive, and not a program that links its code."""
    component = library.trace.component
    ours, theirs = name_key(component.name), name_key(chosen.archive.release[0])
    if not chosen.verdict.matches:
        return False
    if (
        component.linkage is Linkage.STATIC
        or (len(theirs) > 2 and theirs in ours)
        or ours == theirs
    ):
        return True
    linked = {name_key(each.component.name) for each in library.file.traces}
    return theirs not in linked and (chosen.verdict.correspondence.share or 0) >= _NEARLY_ALL


def _sourced(
    trace: Trace,
    chosen: Candidate,
    kind: str,
    source: str,
    files_for: Callable[[Archive], tuple[SourceFile, ...]] | None,
) -> Trace:
    """Return `trace` with its source. `kind` is that of the evidence."""
    component, problem = trace.component, None
    purl = PackageURL("generic", name=component.name, version=component.version).to_string()
    origin = Origin(Confidence.STATED, purl, source, correspondence=chosen.verdict.correspondence)
    try:
        origin = replace(origin, source_files=files_for(chosen.archive) if files_for else ())
    except (SourceInvalidError, SourceMissingError) as error:
        origin = replace(origin, correspondence=None)
        problem = Problem(Code.SOURCE_INVALID, str(error))
    evidence = (*component.evidence, Evidence(kind, chosen.archive.filename))
    component = replace(component, origin=origin, evidence=evidence)
    return replace(trace, component=component, notes=(), problem=problem)


def _noted(trace: Trace, note: str) -> Trace:
    return replace(trace, notes=(*trace.notes, note))
