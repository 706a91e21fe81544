"""The file of fingerprints: a hash table that is searched as it lies, with nothing to build.

A key has 40 bits: a text's CRC-32, and the low byte of its length. All numbers are little-endian.

    header    magic, CRC-32 of all that follows, number of keys
    starts    65,537 x u32: the first row of each value of the CRC's high half
    tags      u8 a row: the CRC's low byte
    checks    u16 a row: the CRC's second byte, and the length's
    owners    u16 a row: the number of the entry
    bands     u8 a row: where the text stands in its library, or SYMBOL; plus NAMED
    entries   a line of JSON each, compressed with zlib
"""

import sys
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from struct import Struct
from typing import Annotated, Literal, NamedTuple

import msgspec
from isal.isal_zlib import crc32

from compliance.base.errors import FormatError

BANDS = 16
SYMBOL = BANDS
NAMED = 2 * BANDS
"""The text holds the name of its library."""
_MAGIC = b"PWPRINT1"
_HEADER = Struct("<8sII")
_BUCKETS = 1 << 16
_ROW_SIZE = 6
_LARGEST_ENTRIES = 1 << 24
_Count = Annotated[int, msgspec.Meta(ge=0)]


class Entry(msgspec.Struct, frozen=True, array_like=True):
    """One file of a distribution. The first fields are those of `Fingerprint`."""

    file: str
    package: str
    source: str
    distribution: str
    license: str | None
    stated: str
    upstream: str | None
    strings: _Count
    symbols: _Count
    """How many of each the table has."""
    named_strings: _Count
    named_symbols: _Count
    messages: _Count
    """How many the file has in all."""
    size: _Count
    program: bool = False
    well_known: bool = False
    """Others are likely to link parts of it, so a part is enough."""
    forks: tuple[str, ...] = ()
    """These sources share its strings, so it counts only if none of them is found."""


class Row(NamedTuple):
    """A text, and whose it is."""

    text: bytes
    owner: int
    band: int


class Table:
    """Looks texts up in the bytes of a fingerprint file."""

    def __init__(self, data: bytes, subject: str) -> None:
        """Raises `FormatError` if the file is damaged."""
        self._subject = subject
        magic, checksum, count = _HEADER.unpack(data[: _HEADER.size].ljust(_HEADER.size))
        body = memoryview(data)[_HEADER.size :]
        first = 4 * (_BUCKETS + 1)
        if magic != _MAGIC or len(body) < first + _ROW_SIZE * count or crc32(body) != checksum:
            raise self._damaged()
        self._starts = _numbers("I", body[:first])
        rows = body[first:]
        self._tags = bytes(rows[:count])
        self._checks = _numbers("H", rows[count : 3 * count])
        self._owners = _numbers("H", rows[3 * count : 5 * count])
        self._bands = rows[5 * count : 6 * count]
        self._packed = rows[6 * count :]

    def find(self, texts: Iterable[bytes]) -> Iterator[Row]:
        """Yield the rows of those texts that the table has."""
        starts, tags = self._starts, self._tags
        for text in texts:
            crc = crc32(text)
            bucket = crc >> 16
            # Nineteen texts in twenty end here.
            if crc & 0xFF not in tags[starts[bucket] : starts[bucket + 1]]:
                continue
            check = crc & 0xFF00 | len(text) & 0xFF
            for at in range(starts[bucket], min(starts[bucket + 1], len(tags))):
                if tags[at] == crc & 0xFF and self._checks[at] == check:
                    yield Row(text, self._owners[at], self._bands[at])

    def entry(self, number: int) -> Entry:
        """Return the entry that a row names as its owner."""
        try:
            return msgspec.json.decode(self._entries[number], type=Entry)
        except (IndexError, ValueError, msgspec.DecodeError) as error:
            raise self._damaged() from error

    def entries(self) -> list[Entry]:
        """Return every entry."""
        return [self.entry(number) for number in range(len(self._entries))]

    @cached_property
    def _entries(self) -> list[bytes]:
        try:
            return zlib.decompressobj().decompress(self._packed, _LARGEST_ENTRIES).splitlines()
        except zlib.error as error:
            raise self._damaged() from error

    def _damaged(self) -> FormatError:
        return FormatError(f"{self._subject} is damaged. Install publish-wheels again.")


def encode(entries: Sequence[Entry], rows: Iterable[Row]) -> bytes:
    """Return the bytes of a fingerprint file."""
    keys = sorted({(crc32(text), len(text) & 0xFF, owner, band) for text, owner, band in rows})
    counts = [0] * _BUCKETS
    for crc, *_ in keys:
        counts[crc >> 16] += 1
    columns = (
        array("I", accumulate(counts, initial=0)),
        array("B", (crc & 0xFF for crc, *_ in keys)),
        array("H", (crc & 0xFF00 | length for crc, length, *_ in keys)),
        array("H", (key[2] for key in keys)),
        array("B", (key[3] for key in keys)),
    )
    lines = msgspec.json.Encoder().encode_lines(entries)
    body = b"".join(_little(column).tobytes() for column in columns) + zlib.compress(lines, 9)
    return _HEADER.pack(_MAGIC, crc32(body), len(keys)) + body


def _numbers(kind: Literal["H", "I"], data: memoryview) -> Sequence[int]:
    numbers = array(kind)
    numbers.frombytes(data)
    return _little(numbers)


def _little(numbers: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers
