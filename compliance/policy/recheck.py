"""What follows from the libraries in a record, whatever conclusions the record itself draws."""

from collections.abc import Iterable, Iterator

from compliance import licenses
from compliance.base.errors import InputError
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.model.assessment import Assessment, Component
from compliance.model.facts import Artifact, BinaryFacts, BinaryKind, Format, NativeFile
from compliance.model.kinds import Confidence, Linkage, Role
from compliance.origins.components import with_terms
from compliance.origins.conflicts import MARKS
from compliance.origins.subject import Trace, TracedFile, is_language_package, subject_of
from compliance.origins.versions import releases_of


def as_recorded(
    artifact: Artifact, assessment: Assessment, catalog: Catalog
) -> Iterator[TracedFile]:
    """Yield each file of `artifact` with the libraries that `assessment` gives it."""
    natives = {file.path: file for file in artifact.files}
    facts = BinaryFacts(Format.SBOM, BinaryKind.DATA)
    natives |= {s.path: NativeFile(s.path, s.sha256, s.size, facts) for s in artifact.sboms}
    for file in (each for each in assessment.files if each.path in natives):
        foreign = (c for c in file.components if file.role is not Role.OWN or is_static(c))
        traces = tuple(Trace(with_todays_terms(each)) for each in foreign)
        yield TracedFile(subject_of(natives[file.path], catalog), file.role, traces)


def as_built(recorded: Component, found: Iterable[Component]) -> Component:
    """Return a recorded crate or module with the checksum that its file holds for it."""
    for each in filter(is_language_package, found):
        package = each.origin.package
        same = (each.name, each.version) == (recorded.name, recorded.version)
        if same and package and package.checksum:
            return replace(recorded, origin=replace(recorded.origin, package=package))
    return recorded


def with_todays_terms(component: Component) -> Component:
    """Work out again what is owed. A source that was owed at publication stays owed."""
    today = with_terms(replace(component, license=readable(component.license)))
    return replace(today, needs_source=today.needs_source or component.needs_source)


def readable(expression: str | None) -> str | None:
    """Return a recorded licence expression, or None if it cannot be parsed."""
    try:
        return expression if expression and licenses.terms(expression) else None
    except InputError:
        return None


def is_static(component: Component) -> bool:
    """Tell whether the library is a part of its file, as any linkage of a later version is."""
    return component.linkage is not Linkage.SHARED


def is_declared(component: Component) -> bool:
    """Tell whether a `[[component]]` spoke of the library."""
    return any(each.kind == "declared" for each in component.evidence)


def is_other_build(recorded: Component, fresh: Component) -> bool:
    """Tell whether the file itself shows that it is not from the package on record."""
    said, found = recorded.origin.package, fresh.origin.package
    marked = any(each.kind in MARKS for each in fresh.evidence)
    shown = marked or fresh.origin.confidence is Confidence.PROVEN
    return bool(said and found and shown and releases_of(said).isdisjoint(releases_of(found)))
