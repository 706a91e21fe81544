"""The data of zip members, checked against the directory and inflated with ISA-L.

`zipfile` cannot use ISA-L, which is about three times as fast as zlib, and it compares only the
name of a local header with the directory.
"""

import bz2
import lzma
import posixpath
from collections.abc import Iterator, Sequence
from functools import partial
from struct import Struct
from typing import IO, Protocol

from isal import igzip_lib, isal_zlib

from compliance.formats.archives.compression import decoding, zstd
from compliance.formats.archives.streams import STREAM_CHUNK, ArchiveError, Member, require_inside
from compliance.formats.archives.zip_directory import IN_ZIP64, ZipEntry, widened

_LOCAL = Struct("<4s2xHH4xIIIHH")
_ENCRYPTED, _HAS_DESCRIPTOR = 0x1, 0x8
_STORED, _DEFLATE, _BZIP2, _LZMA, _ZSTD = 0, 8, 12, 14, 93
_LZMA_HEADER_SIZE = 9
_LZMA_HAS_END = 0x2


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


def require_unambiguous(entries: Sequence[ZipEntry], subject: str) -> None:
    """Refuse names that lead outside, and two members that would be unpacked to one place."""
    seen = set()
    for entry in entries:
        require_inside(entry.name, subject)
        place = posixpath.normpath(entry.name.replace("\\", "/"))
        if not entry.is_folder:
            if place in seen:
                raise ArchiveError(subject, f"it has a duplicate member, {entry.name!r}")
            seen.add(place)


def zip_member(file: IO[bytes], entry: ZipEntry, subject: str) -> Member:
    """Return an entry as a member whose data is checked as it is read."""
    chunks = partial(_chunks, file, entry, subject)
    # Windows PowerShell 5 writes backslashes.
    return Member(entry.name.replace("\\", "/"), entry.size, chunks(), chunks)


def _chunks(file: IO[bytes], entry: ZipEntry, subject: str) -> Iterator[bytes]:
    """The member's content. It never yields more than the size that the directory states."""
    packed = _packed(file, _data_offset(file, entry, subject), entry.packed_size)
    size = crc = 0
    for chunk in packed if entry.method == _STORED else _unpacked(packed, entry, subject):
        size += len(chunk)
        if size > entry.size:
            break
        crc = isal_zlib.crc32(chunk, crc)
        yield chunk
    if (size, crc) != (entry.size, entry.crc):
        wrong = "size" if size != entry.size else "CRC"
        raise ArchiveError(subject, f"{entry.name!r} is damaged: its {wrong} is not the stated one")


def _data_offset(file: IO[bytes], entry: ZipEntry, subject: str) -> int:
    def refuse(cause: str) -> ArchiveError:
        return ArchiveError(subject, f"the member {entry.name!r} {cause}")

    if entry.offset + _LOCAL.size > entry.end:
        raise refuse("overlaps the next one")
    header = _read(file, entry.offset, _LOCAL.size)
    if len(header) < _LOCAL.size or not header.startswith(b"PK\3\4"):
        raise refuse("has no local header")
    _, flags, method, crc, packed, size, name_size, extra_size = _LOCAL.unpack(header)
    rest = file.read(name_size + extra_size)
    if IN_ZIP64 in (size, packed):
        size, packed = widened((size, packed), rest[name_size:])
    if (flags | entry.flags) & _ENCRYPTED:
        raise refuse("is encrypted")
    # A writer that cannot seek leaves zeros here, and puts the values after the data.
    own, listed = (crc, packed, size), (entry.crc, entry.packed_size, entry.size)
    agreed = own == listed or (
        flags & _HAS_DESCRIPTOR and all(a in (0, b) for a, b in zip(own, listed, strict=True))
    )
    if not agreed or (rest[:name_size], method) != (entry.raw_name, entry.method):
        raise refuse("has a local header that disagrees with the zip directory")
    start = entry.offset + _LOCAL.size + name_size + extra_size
    gap = entry.end - start - entry.packed_size
    if gap < 0:
        raise refuse("overlaps the next one")
    # An installer that reads the file as a stream would unpack what the directory leaves out.
    if gap and _has_member(file, entry.end - gap, entry.end):
        raise refuse("is followed by a member that the zip directory does not list")
    return int(start)


def _has_member(file: IO[bytes], at: int, end: int) -> bool:
    """Android's tools fill free space with local headers that have no name and no data."""
    while at + _LOCAL.size <= end:
        # A data descriptor may come first.
        skipped = _read(file, at, _LOCAL.size).find(b"PK\3\4")
        if skipped < 0 or at + skipped + _LOCAL.size > end:
            break
        *_, packed, _, name_size, extra_size = _LOCAL.unpack(_read(file, at + skipped, _LOCAL.size))
        if packed or name_size:
            return True
        at += skipped + _LOCAL.size + extra_size
    return False


def _read(file: IO[bytes], offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


def _packed(file: IO[bytes], start: int, size: int) -> Iterator[bytes]:
    for offset in range(0, size, STREAM_CHUNK):
        yield _read(file, start + offset, min(STREAM_CHUNK, size - offset))


def _unpacked(packed: Iterator[bytes], entry: ZipEntry, subject: str) -> Iterator[bytes]:
    if not entry.packed_size:
        return
    decompressor = _decompressor(entry, subject)
    data = next(packed)
    if entry.method == _LZMA:
        # The same stream with the header of an .lzma file: the properties, then the size.
        size = b"\xff" * 8 if entry.flags & _LZMA_HAS_END else entry.size.to_bytes(8, "little")
        data = data[4:_LZMA_HEADER_SIZE] + size + data[_LZMA_HEADER_SIZE:]
    room = min(entry.size + 1, 4 * STREAM_CHUNK)
    with decoding(subject, f"{entry.name!r} is damaged"):
        while True:
            chunk = decompressor.decompress(data, room)
            yield chunk
            if decompressor.eof:
                break
            data = next(packed, b"") if decompressor.needs_input else b""
            if not chunk and not data:
                raise EOFError("its data ends early")
    if decompressor.unused_data or next(packed, None):
        raise ArchiveError(subject, f"{entry.name!r} is damaged: other bytes follow its data")


def _decompressor(entry: ZipEntry, subject: str) -> _Decompressor:
    if entry.method == _DEFLATE:
        return igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_DEFLATE)
    if entry.method == _BZIP2:
        return bz2.BZ2Decompressor()
    if entry.method == _LZMA:
        return lzma.LZMADecompressor(lzma.FORMAT_ALONE)
    if entry.method == _ZSTD:
        decompressor: _Decompressor = zstd().ZstdDecompressor()
        return decompressor
    raise ArchiveError(
        subject,
        f"{entry.name!r} uses zip method {entry.method}, which is not supported: use deflate",
    )
