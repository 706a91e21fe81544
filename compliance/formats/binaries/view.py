"""Checked access to a range of a file, which is never loaded or mapped whole."""

from collections.abc import Iterable, Iterator
from itertools import chain
from struct import Struct
from typing import Any, Literal, Protocol

from compliance.base.files import CHUNK

LONGEST_STRING = 4096


class DamageError(Exception):
    """The file contradicts itself. The message becomes `BinaryFacts.error`."""


class Seekable(Protocol):
    """What a `View` needs of a file."""

    def seek(self, position: int, whence: Literal[0, 1, 2] = 0, /) -> object:
        """Move to `position`."""

    def tell(self) -> int:
        """Return the position."""

    def read(self, size: int, /) -> bytes:
        """Return up to `size` bytes."""


class View:
    """A range of a file. Reading outside it raises `DamageError`, which names `what` was read."""

    def __init__(self, file: Seekable, start: int, size: int, what: str = "the file") -> None:
        self._file = file
        self.start = start
        self.size = size
        self._what = what

    def part(self, offset: int, size: int, what: str) -> "View":
        """Return a range within this one."""
        self._require(offset, size, what)
        return View(self._file, self.start + offset, size, what)

    def read(self, offset: int, size: int, what: str) -> bytes:
        """Return exactly `size` bytes."""
        self._require(offset, size, what)
        return self.peek(offset, size)

    def peek(self, offset: int, size: int) -> bytes:
        """Return up to `size` bytes: as many as there are."""
        if not 0 <= offset < self.size:
            return b""
        self._file.seek(self.start + offset)
        return self._file.read(min(size, self.size - offset))

    def unpack(self, layout: Struct, offset: int, what: str) -> tuple[Any, ...]:
        """Return the fields of the struct at `offset`."""
        return layout.unpack(self.read(offset, layout.size, what))

    def string(self, offset: int, what: str) -> bytes:
        """Return the bytes from `offset` to the next NUL."""
        self._require(offset, 1, what)
        return self.peek(offset, LONGEST_STRING).partition(b"\0")[0]

    def chunks(self, size: int = CHUNK) -> Iterator[bytes]:
        """Yield the whole range in chunks."""
        return (self.peek(offset, size) for offset in range(0, self.size, size))

    def rows(self, layout: Struct) -> Iterator[tuple[Any, ...]]:
        """Read the view as a table, row by row."""
        return chain.from_iterable(map(layout.iter_unpack, self.row_chunks(layout)))

    def row_chunks(self, layout: Struct) -> Iterator[bytes]:
        """Yield a table in chunks of whole rows."""
        chunks = self.chunks(CHUNK - CHUNK % layout.size)
        return (chunk[: len(chunk) - len(chunk) % layout.size] for chunk in chunks)

    def union(self, ranges: Iterable[tuple[int, int]], what: str) -> list["View"]:
        """Return the parts that the (offset, size) ranges cover, with no byte in two of them."""
        merged: list[list[int]] = []
        for offset, size in sorted(each for each in ranges if each[1]):
            if merged and offset <= merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], offset + size)
            else:
                merged.append([offset, offset + size])
        return [self.part(start, end - start, what) for start, end in merged]

    def _require(self, offset: int, size: int, what: str) -> None:
        if offset < 0 or size < 0 or offset + size > self.size:
            raise DamageError(
                f"{what} lies beyond the end of {self._what} ({self.size:,} bytes), "
                "so the file is cut short or damaged"
            )


def decoded(raw: bytes) -> str:
    """Return a name from a binary as text, whatever its bytes."""
    return raw.decode("utf-8", "replace")
