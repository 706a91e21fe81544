"""Reading a native member. Of a large ELF file, only what may hold facts is written to disk.

Writing costs about as much as hashing, and three quarters of such a file are code or GPU kernels.
"""

from collections.abc import Iterator, Sequence
from typing import IO

from compliance.formats.archives.streams import LARGEST_IN_MEMORY, Member
from compliance.formats.binaries import Reader, read_binary, sniff
from compliance.formats.binaries.bulk import Code, loaded_size
from compliance.formats.binaries.kernels import kernel_ranges
from compliance.model.facts import BinaryFacts, Format, Marker


class _CodeNeededError(Exception):
    pass


def read_native(
    member: Member,
    head: bytes,
    file: IO[bytes],
    markers: Sequence[Marker],
    readers: Sequence[Reader],
) -> BinaryFacts:
    """Copy a native member to `file`, and return its facts.

    `file` is an empty spool, or the member's copy. It ends up as long as the member.
    """
    if member.copy:
        return read_binary(file, markers, readers)
    size = member.size or 0
    large_elf = size > LARGEST_IN_MEMORY and sniff(head) is Format.ELF
    if member.again is None or not large_elf:
        file.writelines(member.chunks)
        return read_binary(file, markers, readers)

    def without(code: Code, chunks: Iterator[bytes]) -> BinaryFacts:
        for offset, piece in _pieces(chunks, code, loaded_size(head)):
            file.seek(offset)
            file.write(piece)
        file.truncate(size)
        return read_binary(_Guarded(file, code.span), markers, readers)

    try:
        facts = without(Code(head), member.chunks)
    except _CodeNeededError:
        # A version function is read, or the guess took constants for code.
        facts = without(Code(), member.again())
    if not facts.error:
        return facts
    # What was left out may be the cause, so nothing may be concluded from a part of the file.
    file.seek(0)
    file.writelines(member.again())
    return read_binary(file, markers, readers)


def _pieces(chunks: Iterator[bytes], code: Code, loaded: int) -> Iterator[tuple[int, memoryview]]:
    """Each piece that is neither `code` nor a GPU kernel below `loaded`, with its offset."""
    base = at = 0
    for chunk in chunks:
        end = base + len(chunk)
        known = code.known_after(chunk, base)
        if at < end:
            skipped = [*kernel_ranges(chunk, base, loaded), known, range(end, end)]
            for span in sorted(skipped, key=lambda span: span.start):
                if span.start > end:
                    break
                if at < span.start:
                    yield at, memoryview(chunk)[at - base : span.start - base]
                at = max(at, span.stop)
        base = end


class _Guarded:
    """The spool, which refuses to pass off the hole where the code was as the file's bytes."""

    def __init__(self, file: IO[bytes], code: range) -> None:
        self._file, self._code = file, code
        self.seek, self.tell = file.seek, file.tell

    def read(self, size: int) -> bytes:
        start = self._file.tell()
        if size and start < self._code.stop and start + size > self._code.start:
            raise _CodeNeededError
        return self._file.read(size)
