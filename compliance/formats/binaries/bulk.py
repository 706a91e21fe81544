"""The bulk of a large ELF file, which holds no facts: machine code and GPU kernels.

Section headers come last in a file, so both are told from what comes first.
"""

import io
from collections.abc import Iterable
from struct import Struct

from ahocorasick_rs import BytesAhoCorasick

from compliance.formats.binaries import elf_layout as abi
from compliance.formats.binaries.view import DamageError, View

_BUILD_ID_NOTE_SIZE = 24
_FATBIN_START = BytesAhoCorasick([b"\x50\xed\x55\xba\x01\x00\x10\x00"])
_FATBIN = Struct("<8xQ2x2s")
_FATBIN_ENTRY_VERSION = b"\x01\x01"
_FATBIN_HEADER_SIZE = 16


def code_range(head: bytes) -> range:
    """Return the bytes that probably hold only code, and that no reader will ask for."""
    if not (elf := _header(head)):
        return range(0)
    # Without a build id the code is hashed, and without sections it is searched.
    notes = (each for each in elf.segments if each.type == abi.PT_NOTE and each.alignment == 4)
    if not elf.sections_at or not any(each.size >= _BUILD_ID_NOTE_SIZE for each in notes):
        return range(0)
    # Linkers keep constants beside the unwinding table, so a segment without it is pure code.
    unwinding = [each.offset for each in elf.segments if each.type == abi.PT_GNU_EH_FRAME]
    for segment in elf.segments:
        span = range(max(segment.offset, len(head)), segment.offset + segment.size)
        if segment.type == abi.PT_LOAD and segment.flags & abi.PF_X and segment.offset:
            return span if span and unwinding and unwinding[0] not in span else range(0)
    return range(0)


def loaded_size(head: bytes) -> int:
    """Return where the file's own code and data end. What follows may be an archive."""
    if not (elf := _header(head)):
        return 0
    ends = (each.offset + each.size for each in elf.segments if each.type == abi.PT_LOAD)
    # An object file has no segments, and its section table comes last.
    return int(max(ends, default=elf.sections_at))


def kernel_ranges(chunk: bytes, base: int, limit: int) -> list[range]:
    """Find the CUDA fat binaries that begin in a chunk at `base`, and end by `limit`."""
    ranges = []
    for _, start, _ in _FATBIN_START.find_matches_as_indexes(chunk):
        if start + _FATBIN.size <= len(chunk):
            size, version = _FATBIN.unpack_from(chunk, start)
            end = base + start + _FATBIN_HEADER_SIZE + size
            if version == _FATBIN_ENTRY_VERSION and end <= limit:
                ranges.append(range(base + start, end))
    return ranges


def may_hold_kernels(chunks: Iterable[bytes]) -> bool:
    """Read all chunks, and tell whether `kernel_ranges` could find any, however they were cut."""
    found, before = False, b""
    for chunk in chunks:
        seam = before + chunk[:_FATBIN_HEADER_SIZE]
        found = found or any(map(_FATBIN_START.find_matches_as_indexes, (seam, chunk)))
        before = (before + chunk[-_FATBIN_HEADER_SIZE:])[-_FATBIN_HEADER_SIZE:]
    return found


def _header(head: bytes) -> abi.Elf | None:
    try:
        return abi.Elf(View(io.BytesIO(head), 0, len(head))) if head[:4] == b"\x7fELF" else None
    except DamageError:
        return None
