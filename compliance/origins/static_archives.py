"""Which of the build images' static archives are linked into a file."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import IO

import msgspec

from compliance.formats.code_search import CodeSearch, Sighting
from compliance.formats.machine_code import Section
from compliance.images.interface import Image, StaticArchive
from compliance.model.assessment import ImageName
from compliance.model.facts import NativeFile

OpenFile = Callable[[NativeFile], AbstractContextManager[IO[bytes]]]
"""Opens one file of the artifact that is being traced."""

_LEAST_BYTES = 512
"""Less code than this can be equal by chance, as the wrappers of variadic functions are."""
_LEAST_DENSITY = 0.4


class LinkedArchive(msgspec.Struct, frozen=True):
    """An archive whose code is in a file."""

    image: Image
    archive: StaticArchive
    sections: int
    matched: int
    """How many bytes were compared, and found equal."""
    changed: bool
    """The file has only a part of what a linker would have taken from this very archive."""
    twins: tuple[StaticArchive, ...]
    """Other archives that hold all of that code too."""


class ArchiveSearch:
    """Compares files with the archives of images, which it loads once in a run."""

    def __init__(self) -> None:
        self._loaded: dict[
            tuple[ImageName, ...], tuple[list[tuple[Image, StaticArchive]], CodeSearch]
        ] = {}

    def linked(
        self, open_file: OpenFile, file: NativeFile, images: Sequence[Image]
    ) -> list[LinkedArchive]:
        """Return the fewest archives that explain what `file` shares with any of them."""
        key = tuple(image.name for image in images)
        if key not in self._loaded:
            held = [(image, each) for image in images for each in image.static_archives()]
            # Of equal matches the first wins: a packaged one, and a library before its bundlers.
            held.sort(key=lambda p: (p[1].package is None, len(p[1].sections), p[1].path))
            self._loaded[key] = held, CodeSearch([each.sections for _, each in held])
        held, search = self._loaded[key]
        if not held:
            return []
        with open_file(file) as stream:
            return list(_explained(search.find(stream, file.size), held))


def _explained(
    sightings: Sequence[Sighting], held: Sequence[tuple[Image, StaticArchive]]
) -> Iterator[LinkedArchive]:
    """Take the archive with the most code, then the one with most of the rest, and so on."""
    seen: dict[int, dict[int, Sighting]] = defaultdict(dict)
    found: dict[int, set[int]] = defaultdict(set)
    for each in (each for each in sightings if each.exact):
        # Code that a file has many times over counts once.
        if each.section not in found[each.archive]:
            seen[each.archive][each.start] = each
        found[each.archive].add(each.section)
    exact = sorted((each.start, each.start + each.size) for each in sightings if each.exact)
    alike = (each for each in sightings if each.section not in found[each.archive])
    changed = {each.archive for each in alike if not _within(each.start, exact)}
    left = {}
    for number, places in seen.items():
        sections = held[number][1].sections
        left[number] = {at: sections[each.section].fixed for at, each in places.items()}
        if not _as_linked(list(places.values()), found[number], sections):
            changed.add(number)
    while left:
        best = max(left, key=lambda n: (sum(left[n].values()), n not in changed, -n))
        taken = left.pop(best)
        if sum(taken.values()) < _LEAST_BYTES:
            return
        twins = tuple(held[n][1] for n in left if left[n] == taken and n not in changed)
        yield LinkedArchive(*held[best], len(taken), sum(taken.values()), best in changed, twins)
        left = {n: {at: size for at, size in left[n].items() if at not in taken} for n in left}


def _as_linked(seen: Sequence[Sighting], found: set[int], sections: Sequence[Section]) -> bool:
    """Tell whether the sections come with all that they call, and lie side by side.

    Two builds share their assembly routines, and by chance a few more. Those lie far apart.
    """
    if not all(found.issuperset(sections[number].calls) for number in found):
        return False
    together = [each for each in seen if sections[each.section].weight]
    start = min((each.start for each in together), default=0)
    end = max((each.start + each.size for each in together), default=0)
    return sum(sections[each.section].weight for each in together) >= _LEAST_DENSITY * (end - start)


def _within(place: int, ranges: Sequence[tuple[int, int]]) -> bool:
    before = bisect_left(ranges, (place + 1, 0))
    return before > 0 and place < ranges[before - 1][1]
