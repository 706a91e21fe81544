"""Holding fetched sources against the files of an artifact."""

from collections.abc import Sequence
from pathlib import Path

from compliance.base.limits import Limits
from compliance.catalog import Catalog
from compliance.catalog.names import parse_name
from compliance.correspondence import Features, Scope, Search, Sought, Verdict, compare, features_in
from compliance.model.assessment import Component, Correspondence, Source, SourceFile
from compliance.model.facts import Format, NativeFile
from compliance.model.kinds import LANGUAGE_KINDS, Linkage, PackageKind, Tie
from compliance.net.cache import Cache

Library = tuple[NativeFile, Component]


class SourceChecker:
    """Checks sources by content, each once for all the libraries that it is given for."""

    def __init__(self, catalog: Catalog, cache: Cache, limits: Limits) -> None:
        self._catalog, self._cache, self._limits = catalog, cache, limits
        self._verdicts: dict[tuple[str, Component], Verdict] = {}
        self._faults: dict[tuple[SourceFile, ...], str] = {}

    def verdicts(self, artifact: Path, libraries: Sequence[Library]) -> list[Verdict]:
        """Judge each component's `source_files` by the file of `artifact` that holds it."""
        by_source: dict[tuple[SourceFile, ...], list[Library]] = {}
        for file, component in libraries:
            if verdict := _by_checksum(component):
                fault = verdict.fault or self.fault_in(component.origin.source_files)
                self._verdicts[file.sha256, component] = Verdict(verdict.correspondence, fault)
            elif (file.sha256, component) not in self._verdicts:
                by_source.setdefault(component.origin.source_files, []).append((file, component))
        for source, group in by_source.items():
            features = features_in(artifact, {file for file, _ in group}, self._limits)
            sought = [sought_for(f, c, features[f.path], self._catalog) for f, c in group]
            verdicts = compare(sought, self.named(source), self._limits)
            self._verdicts.update(zip(((f.sha256, c) for f, c in group), verdicts, strict=True))
        return [self._verdicts[file.sha256, component] for file, component in libraries]

    def fault_in(self, files: tuple[SourceFile, ...]) -> str | None:
        """Return why any of `files`, which need not be a whole source, cannot be used."""
        if files not in self._faults:
            self._faults[files] = " ".join(Search((), self._limits).read(self.named(files)).faults)
        return self._faults[files] or None

    def fault_of(self, source: Source) -> str | None:
        """Return why `source` is the source of nothing, where no binary is at hand to compare."""
        return compare(
            [Sought(Features(generator="Python"))], self.named(source.files), self._limits
        )[0].fault

    def named(self, files: Sequence[SourceFile]) -> list[tuple[str, Path]]:
        """Return the name of each file, and its place in the cache."""
        return [(each.filename, self._cache.require(each.sha256)) for each in files]


def _by_checksum(component: Component) -> Verdict | None:
    """Judge a `.crate` file by the SHA-256 that the build recorded of it."""
    package, files = component.origin.package, component.origin.source_files
    if package is None or package.kind is not PackageKind.CARGO or not package.checksum:
        return None
    if any(each.sha256 == package.checksum.lower() for each in files):
        return Verdict(Correspondence(Tie.DISTRIBUTOR))
    if crate := next((each for each in files if each.filename.endswith(".crate")), None):
        fault = f"{crate.filename} lacks the SHA-256 that the build recorded, {package.checksum}."
        return Verdict(Correspondence(Tie.NOT_CHECKED), fault)
    return None


def sought_for(
    file: NativeFile, component: Component, features: Features, catalog: Catalog
) -> Sought:
    """Return what a source of `component` must hold, given the features of its file."""
    static = component.linkage is Linkage.STATIC
    package, library = component.origin.package, catalog.get(component.name)
    if file.facts.format is Format.PYTHON:
        features = Features(generator="Python")
    elif static and package and package.kind in LANGUAGE_KINDS:
        # The text of one crate or module cannot be told from that of the others in the file.
        features = Features()
    names = [component.name, *(library.aliases if library else ())]
    if library and library.family == "gcc" and "gcc" not in names:
        names.append("gcc")  # Its source is GCC's, and has that version.
    return Sought(
        features,
        Scope.PART if static else Scope.WHOLE,
        tuple(names if static else [*names, parse_name(file.path).stem]),
        component.version,
        tuple(each.value for each in component.evidence if each.kind == "signature"),
        None if static else parse_name(file.path).abi_version,
    )
