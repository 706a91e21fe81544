"""The version of GCC's runtime libraries, which only paths and the compiler's own mark give."""

import re
from collections.abc import Sequence
from pathlib import Path

from compliance.artifacts.nested import open_nested
from compliance.base.limits import MIB, Limits
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.model.assessment import Component
from compliance.model.facts import Evidence, Format, NativeFile
from compliance.model.kinds import Linkage
from compliance.origins.declarations import declared_origin
from compliance.origins.subject import Trace, TracedFile

# Mach-O keeps the paths of object files among its symbols.
_FOLDER = re.compile(rb"/gcc-(\d{1,2}\.\d\.\d)/")
_LARGEST = 32 * MIB


def is_gcc_runtime(component: Component, catalog: Catalog) -> bool:
    """Tell whether the library is built as a part of GCC."""
    library = catalog.get(component.name)
    return library is not None and "gcc" in (library.family, *library.aliases)


def with_gcc_versions(
    artifact: Path, files: Sequence[TracedFile], catalog: Catalog, limits: Limits
) -> list[TracedFile]:
    """Return the files, with the version of each such library that owes source and has no package.

    What the file shows outranks a table, so that another GCC's source is refused.
    """

    def versioned(file: NativeFile, trace: Trace) -> Trace:
        component, table = trace.component, trace.declaration
        if component.origin.package or not component.needs_source:
            return trace
        if not is_gcc_runtime(component, catalog) or (component.version and not table):
            return trace
        version = _shown(artifact, file, component.linkage, limits)
        if version is None or version == component.version:
            return trace
        evidence = (*component.evidence, Evidence("version", f"gcc-{version}"))
        component = replace(component, version=version, evidence=evidence)
        if table and table.sources:
            component = replace(component, origin=declared_origin(component, table))
        return replace(trace, component=component)

    return [replace(f, traces=tuple(versioned(f.subject.file, t) for t in f.traces)) for f in files]


def _shown(artifact: Path, file: NativeFile, linkage: Linkage, limits: Limits) -> str | None:
    facts = file.facts
    versions = {each.version for each in facts.banners if each.folder and each.name == "gcc"}
    if not versions and facts.format is Format.MACHO and file.size <= _LARGEST:
        with open_nested(artifact, file, limits) as stream:
            versions = {each.decode() for each in _FOLDER.findall(stream.read(_LARGEST))}
    # GCC compiles its own libraries. On Linux, static ones may be from another GCC of the system.
    if not versions and (linkage is Linkage.SHARED or facts.format is Format.PE):
        marks = {each.version for each in facts.compilers if each.name == "gcc" and each.version}
        # A version such as 14.2.1 is a distribution's snapshot, and no release.
        versions = marks if all(each.endswith(".0") for each in marks) else set()
    return versions.pop() if len(versions) == 1 else None
