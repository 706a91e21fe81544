"""Looking for the catalogue's markers, at several gigabytes a second."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from compliance.base.files import CHUNK
from compliance.formats.binaries.view import LONGEST_STRING, View, decoded
from compliance.model.facts import Marker, MarkerHit

# The library uses SIMD only for leftmost matches of at most 64 needles, with at least four
# different first bytes. Otherwise it is up to 20 times slower, so each group is given decoys.
_DECOYS = [bytes([never_in_utf8]) * 16 for never_in_utf8 in range(0xF8, 0xFC)]
_GROUP = 64 - len(_DECOYS)
# FFmpeg's configure line is one string of a few kilobytes.
_CONTEXT = 4096
_HITS_PER_MARKER = 16
_PRINTABLE = re.compile(rb"[\t\x20-\x7e]*")
MODULE_INITIALISERS = (b"PyInit_", b"PyInitU_", b"PyModExport", b"HPyInit_", b"_cffi_pypyinit_")


class Needles:
    """A set of byte strings that are all searched for at once."""

    def __init__(self, needles: Iterable[bytes]) -> None:
        ordered = sorted(set(needles) - {b""})
        groups = (ordered[start : start + _GROUP] for start in range(0, len(ordered), _GROUP))
        self._groups = [(group, _automaton(group)) for group in groups]
        self._longest = max(map(len, ordered), default=0)
        self._overlapping: dict[bytes, list[bytes]] = {}

    def find(self, view: View) -> Iterator[tuple[int, bytes]]:
        """Yield every occurrence, as its offset and the needle."""
        for base in range(0, view.size if self._groups else 0, CHUNK):
            chunk = view.peek(base, CHUNK + self._longest)
            found = [
                each
                for group, automaton in self._groups
                if (matches := automaton.find_matches_as_indexes(chunk))
                for each in self._expand(chunk, group, matches)
            ]
            yield from ((base + at, needle) for at, needle in sorted(found) if at < CHUNK)

    def some(self, data: bytes) -> dict[bytes, int]:
        """Return where needles first occur. One that only overlaps another may be missed."""
        return {
            group[number]: at
            for group, automaton in self._groups
            for number, at, _ in reversed(automaton.find_matches_as_indexes(data))
            if number < len(group)
        }

    def without(self, needles: Container[bytes]) -> "Needles":
        """Return a searcher for the other needles."""
        return Needles(each for group, _ in self._groups for each in group if each not in needles)

    def _expand(
        self, chunk: bytes, group: list[bytes], matches: list[tuple[int, int, int]]
    ) -> Iterator[tuple[int, bytes]]:
        """A leftmost match hides the needles that begin inside it."""
        for number, start, end in matches:
            found = group[number] if number < len(group) else _DECOYS[number - len(group)]
            if found not in self._overlapping:
                self._overlapping[found] = [each for each in group if _overlaps(found, each)]
            for needle in self._overlapping[found]:
                stop = end - 1 + len(needle)
                at = chunk.find(needle, start, stop)
                while at >= 0:
                    yield at, needle
                    at = chunk.find(needle, at + 1, stop)


def _automaton(needles: list[bytes]) -> BytesAhoCorasick:
    """SIMD does the searching, so the default DFA would only cost time and 5 MB to build."""
    padded = [*needles, *_DECOYS]
    return BytesAhoCorasick(padded, MatchKind.LeftmostFirst, Implementation.ContiguousNFA)


def _overlaps(found: bytes, other: bytes) -> bool:
    """Whether `other` can begin within `found`."""
    at = found.find(other[0])
    while at >= 0 and not other.startswith(found[at : at + len(other)]):
        at = found.find(other[0], at + 1)
    return at >= 0


class Markers:
    """The markers of one catalogue, compiled."""

    def __init__(self, markers: Iterable[Marker]) -> None:
        self._texts: dict[bytes, list[str]] = {}
        self._symbols: dict[bytes, list[str]] = {}
        self._parts: dict[bytes, list[str]] = {}
        self.valued: dict[str, bytes] = {}
        """The symbols whose constants are asked for, by their markers' ids."""
        for marker in markers:
            if marker.value:
                self.valued[marker.id] = marker.needle
            names = self._parts if marker.part else self._symbols
            table = names if marker.symbol else self._texts
            table.setdefault(marker.needle, []).append(marker.id)
        self._text_needles = Needles(self._texts)
        self._symbol_needles = Needles([*self._symbols, *MODULE_INITIALISERS])
        self._part_needles = Needles(self._parts)

    @property
    def symbol_names(self) -> Iterable[bytes]:
        """The symbols that the catalogue asks about."""
        return self._symbols.keys()

    def in_data(self, views: Iterable[View], references: Container[bytes] = ()) -> list[MarkerHit]:
        """Return the hits in constant data. `references` are names that the file only imports."""
        return [
            MarkerHit(marker, decoded(text))
            for needle, text in strings_with(self._text_needles, views)
            if text not in references
            for marker in self._texts[needle]
        ]

    def in_symbols(self, defined: Iterable[bytes]) -> list[MarkerHit]:
        """Return the hits among the symbols that a file defines."""
        return [
            MarkerHit(marker, decoded(name))
            for name in sorted(self._symbols.keys() & defined)
            for marker in self._symbols[name]
        ]

    def in_names(self, tables: Iterable[View]) -> list[MarkerHit]:
        """Return for each marker that is a part of a name the first name that holds it."""
        hits, needles = [], self._part_needles
        for table in tables:
            for base in range(0, table.size if self._parts else 0, CHUNK):
                chunk = table.peek(base, CHUNK + LONGEST_STRING)
                # A namespace can stand in every name, so what was found is not looked for again.
                while found := needles.some(chunk):
                    for needle, at in found.items():
                        name = decoded(_string_around(table, base + at, needle))
                        hits += [MarkerHit(marker, name) for marker in self._parts[needle]]
                    needles = needles.without(found)
        return hits

    def names_in(self, strings: View, prefix: bytes = b"") -> dict[int, bytes]:
        """Return the names of interest in a string table, by a symbol's offset into it.

        `prefix` is what the platform puts before every C name; the result is without it.
        """
        names = {}
        for offset, needle in self._symbol_needles.find(strings):
            start = offset - len(prefix)
            # A static ELF symbol table spells versions as `name@@VERSION`.
            whole = strings.peek(offset + len(needle), 1) in b"\0@"
            prefixed = strings.peek(start, len(prefix)) == prefix
            if prefixed and (whole or needle in MODULE_INITIALISERS):
                names[start] = needle
        return names


@lru_cache(maxsize=4)
def compiled(markers: tuple[Marker, ...]) -> Markers:
    """Return the searcher for `markers`, which is built once and not for every file."""
    return Markers(markers)


def has_module_initialiser(exported: Iterable[bytes]) -> bool:
    """Tell whether the exported names make a file a Python extension module."""
    return any(name.startswith(MODULE_INITIALISERS) for name in exported)


def strings_with(needles: Needles, views: Iterable[View]) -> list[tuple[bytes, bytes]]:
    """Return each needle with the distinct printable strings that hold it, in file order."""
    found: dict[tuple[bytes, bytes], None] = {}
    counts: Counter[bytes] = Counter()
    for view in views:
        for offset, needle in needles.find(view):
            if counts[needle] < _HITS_PER_MARKER:
                hit = (needle, _string_around(view, offset, needle))
                counts[needle] += hit not in found
                found[hit] = None
    return list(found)


def _string_around(view: View, offset: int, needle: bytes) -> bytes:
    start = max(0, offset - _CONTEXT)
    before = _printable(view.peek(start, offset - start)[::-1])[::-1]
    return before + needle + _printable(view.peek(offset + len(needle), _CONTEXT))


def _printable(data: bytes) -> bytes:
    match = _PRINTABLE.match(data)
    return match[0] if match else b""
