"""The central directory of a zip file.

It is read by hand because `zipfile` builds every entry before a limit can be checked, and does
not tell where a member ends, which is needed to see members that overlap or that are hidden.
"""

import io
from collections.abc import Iterator
from struct import Struct
from typing import IO, NamedTuple

from compliance.formats.archives.streams import ArchiveError, Budget

IN_ZIP64 = 0xFFFFFFFF
_END = Struct("<4sHH2xHIIH")
_END64 = Struct("<4s12xII8xQQQ")
_LOCATOR_SIZE = 20
_ENTRY = Struct("<4s4xHH4xIIIHHH8xI")
_EXTRA = Struct("<HH")
_ZIP64, _UNICODE_PATH = 0x0001, 0x7075
_UTF8 = 0x800
_LONGEST_COMMENT = 0xFFFF


class ZipEntry(NamedTuple):
    """One member, as the central directory describes it."""

    offset: int
    name: str
    raw_name: bytes
    flags: int
    method: int
    crc: int
    packed_size: int
    size: int
    end: int = 0
    """Where the next member or the directory begins."""

    @property
    def is_folder(self) -> bool:
        """Whether the entry is a folder."""
        return self.name.endswith("/") and not self.size


def read_directory(file: IO[bytes], subject: str, budget: Budget) -> list[ZipEntry]:
    """Return the entries of a zip file, in the order of their data."""
    count, size, stated_start, end = _find_directory(file, subject)
    budget.spend("members", count, subject)
    budget.limits.check("header_size", size, f"{subject}, its zip directory")
    start = end - size
    if start < stated_start:
        raise ArchiveError(subject, "the zip directory is not where the file says it is")
    file.seek(start)
    # A self-extracting archive counts its offsets from the end of the program before it.
    entries = sorted(_entries(file.read(size), count, start - stated_start, subject, budget))
    ends = [*(entry.offset for entry in entries[1:]), start]
    budget.spend("unpacked_size", sum(entry.size for entry in entries), subject)
    for number, entry in enumerate(entries):
        entries[number] = entry._replace(end=ends[number])
    return entries


def widened(values: tuple[int, ...], extra: bytes) -> list[int]:
    """Return `values`, with those that did not fit in 32 bits taken from the zip64 field."""
    field = _extra_field(extra, _ZIP64)
    wide = (int.from_bytes(field[at : at + 8], "little") for at in range(0, len(field) - 7, 8))
    return [next(wide, value) if value == IN_ZIP64 else value for value in values]


def _find_directory(file: IO[bytes], subject: str) -> tuple[int, int, int, int]:
    """The directory's number of entries, its size, its stated offset, and where it really ends."""
    length = file.seek(0, io.SEEK_END)
    tail_at = file.seek(max(0, length - _END64.size - _LOCATOR_SIZE - _END.size - _LONGEST_COMMENT))
    tail = file.read()
    at = tail.rfind(b"PK\5\6", 0, max(0, len(tail) - _END.size + 4))
    if at < 0:
        raise ArchiveError(subject, "it has no zip directory, so it is truncated or not a zip file")
    _, disk, first_disk, count, size, start, _ = _END.unpack_from(tail, at)
    at64 = at - _LOCATOR_SIZE - _END64.size
    if at64 >= 0 and tail.startswith(b"PK\6\7", at - _LOCATOR_SIZE):
        signature, disk, first_disk, count, size, start = _END64.unpack_from(tail, at64)
        if signature != b"PK\6\6":
            raise ArchiveError(subject, "its zip64 directory is damaged")
        at = at64
    if disk or first_disk:
        raise ArchiveError(subject, "it is one part of a zip file that was split")
    return count, size, start, tail_at + at


def _entries(
    data: bytes, count: int, shift: int, subject: str, budget: Budget
) -> Iterator[ZipEntry]:
    at = seen = 0
    while at < len(data):
        if not data.startswith(b"PK\1\2", at) or at + _ENTRY.size > len(data):
            raise ArchiveError(subject, "its zip directory is damaged")
        fields = _ENTRY.unpack_from(data, at)
        _, flags, method, crc, packed, size, name_size, extra_size, comment_size, offset = fields
        extra_at = at + _ENTRY.size + name_size
        raw_name, extra = data[at + _ENTRY.size : extra_at], data[extra_at : extra_at + extra_size]
        if IN_ZIP64 in (size, packed, offset):
            size, packed, offset = widened((size, packed, offset), extra)
        name = _name(raw_name, flags, extra, subject)
        yield ZipEntry(offset + shift, name, raw_name, flags, method, crc, packed, size)
        at = extra_at + extra_size + comment_size
        seen += 1
        if seen > count:
            budget.spend("members", 1, subject)
    # Writers without zip64 let the count wrap around.
    if at != len(data) or (seen - count) % 0x10000:
        raise ArchiveError(
            subject, f"its zip directory should list {count:,} members, not {seen:,}"
        )


def _name(raw: bytes, flags: int, extra: bytes, subject: str) -> str:
    unicode_name = _extra_field(extra, _UNICODE_PATH)[5:]
    if raw.isascii() and b"?" not in raw and unicode_name not in (b"", raw):
        raise ArchiveError(subject, f"the member {raw.decode()!r} has a second, different name")
    try:
        # Info-ZIP and macOS write UTF-8 without setting the flag.
        return (unicode_name or raw).decode()
    except UnicodeDecodeError as error:
        if flags & _UTF8:
            raise ArchiveError(subject, f"the member name {raw!r} is not valid UTF-8") from error
        return raw.decode("cp437")


def _extra_field(extra: bytes, wanted: int) -> bytes:
    at = 0
    while at + _EXTRA.size <= len(extra):
        field, size = _EXTRA.unpack_from(extra, at)
        at += _EXTRA.size + size
        if field == wanted:
            return extra[at - size : at]
    return b""
