"""What an sdist owes for the binaries in it."""

from collections.abc import Iterable

from compliance import licenses
from compliance.base.values import replace
from compliance.model.assessment import Component
from compliance.origins.subject import TracedFile


def owed_in_sdist(traced: Iterable[TracedFile]) -> list[TracedFile]:
    """Return only the recognised copyleft or restricted binaries, with only those libraries.

    Sdists are full of binaries that serve as test data, and that nobody could account for.
    """
    kept = []
    for file in traced:
        if traces := tuple(trace for trace in file.traces if _is_owed(trace.component)):
            kept.append(replace(file, traces=traces))
    return kept


def _is_owed(component: Component) -> bool:
    restricted = component.license is not None and licenses.terms(component.license).restricted
    return component.needs_source or restricted
