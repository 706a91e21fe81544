"""The names that a symbol table defines, in any of the formats."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator
from struct import Struct
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from compliance.base.files import CHUNK
from compliance.formats.binaries.view import LONGEST_STRING, View

Choice = Callable[[Iterable[bytes]], Iterable[bytes]]
"""Returns some of the names, in their order, each no more often than it was given."""
_STEP = 1 << 18
_NAME = re.compile(rb"[^\0@]{1,%d}" % LONGEST_STRING)


class SymbolTable(NamedTuple):
    """A table of names, and where in it those of the defined functions begin."""

    names: View
    offsets: Callable[[Collection[int] | None], Iterable[int]]
    """Yields those of the given offsets, or all, at which a defined function's name begins."""
    prefix: bytes = b""
    """The one byte, if any, that the platform puts before every C name."""

    def defined(self) -> Iterator[list[bytes]]:
        """Yield the defined names in batches, without the prefix and an ELF symbol version."""
        offsets = sorted(self.offsets(None))
        del offsets[bisect_left(offsets, self.names.size) :]
        done = 0
        while done < len(offsets):
            base = offsets[done]
            end = bisect_left(offsets, base + CHUNK, done)
            window = self.names.peek(base, CHUNK + LONGEST_STRING) + b"\0\0"
            starts = [offset - base for offset in offsets[done:end]]
            if self.prefix:
                starts = [at + window.startswith(self.prefix, at) for at in starts]
            yield [name[0] for at in starts if (name := _NAME.match(window, at))]
            done = end

    def chosen(self, choose: Choice) -> list[bytes]:
        """Return the defined names that `choose` picks from those that begin with a letter.

        It takes no step for a C++ name or that of a source file, and reads the symbols only if a
        name was picked. One that the linker stored as the end of a longer one is missed.
        """
        # A static ELF symbol table spells versions as `name@@VERSION`.
        plain = re.compile(rb"\0%b([A-Za-z][^\0@]{0,255}+)(?<!\.[cf])(?=[\0@])" % self.prefix)
        places: dict[int, bytes] = {}
        for base in range(0, self.names.size, _STEP):
            window = self.names.peek(base, _STEP + 260)
            at = 0
            for name in choose(plain.findall(window)):
                whole = b"\0" + self.prefix + name
                at = window.find(whole, at)
                while at >= 0 and window[at + len(whole) : at + len(whole) + 1] not in b"\0@":
                    at = window.find(whole, at + 1)
                at += 1
                places[base + at] = name
        return [places[at] for at in self.offsets(places)] if places else []


def symbols_named(table: View, layout: Struct, names: Iterable[int]) -> Iterator[tuple[int, ...]]:
    """Yield the rows whose first 32 bits are one of `names`, without unpacking the others."""
    word = Struct(f"{layout.format[0]}I")
    wanted = [word.pack(name) for name in set(names) if 0 <= name < 1 << 32]
    if not wanted:
        return
    search = BytesAhoCorasick(wanted, implementation=Implementation.ContiguousNFA)
    for chunk in table.row_chunks(layout):
        column = array("I", chunk)[:: layout.size // word.size].tobytes()
        for _, at, _ in search.find_matches_as_indexes(column, overlapping=True):
            if not at % word.size:
                yield layout.unpack_from(chunk, at // word.size * layout.size)
