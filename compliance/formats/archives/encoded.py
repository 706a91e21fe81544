"""Base64 blocks in text that decode to an archive or a program."""

import binascii
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from compliance.base.patterns import lazy_pattern
from compliance.formats.archives.compression import zlib_chunks
from compliance.formats.archives.members import is_container
from compliance.formats.archives.streams import (
    STREAM_CHUNK,
    ArchiveError,
    Budget,
    Member,
    chunks_of,
    spool,
)
from compliance.formats.binaries import HEAD_SIZE, sniff

SHORTEST_BLOCK = 1024
"""Characters. Nothing shorter holds a library, even compressed."""
OVERLAP = 64
"""What `may_hold_block` must be shown again of the chunk before."""

_MAGICS = (
    *(b"\x7fELF", b"MZ\x90\0", b"MZx\0", b"MZP\0", b"\0asm", b"!<arch>\n"),
    *(b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe"),
    *(b"PK\3\4", b"7z\xbc\xaf\x27\x1c", b"Rar!\x1a\x07", b"MSCF"),
    *(b"\x1f\x8b\x08", b"BZh", b"\xfd7zXZ\0", b"\x5d\0\0", b"\x28\xb5\x2f\xfd"),
)
_STARTS = {binascii.b2a_base64(magic)[: len(magic) * 4 // 3] for magic in _MAGICS}
_STARTS |= {start.replace(b"/", b"_").replace(b"+", b"-") for start in _STARTS}
# zlib's header fills only two characters, so what precedes them is searched for too.
_OPENERS = b"\"'\n"
_STARTS |= {bytes([opener]) + start for opener in _OPENERS for start in (b"eJ", b"eN")}
_SEARCH = BytesAhoCorasick(sorted(_STARTS), MatchKind.LeftmostFirst)
_START = lazy_pattern(rb"(?<![\w+/])[\w+/-]{32}")
_RUN = lazy_pattern(rb"[\w+/-]*")
# A line break, spelt out or not, or the gap between two literals that are joined.
_BREAK = lazy_pattern(
    rb"""(?:\\r)?(?:\\n)?["'][\s+\\]{1,200}[bru]?["']|(?:\\r)?\\n|\\?\r?\n[ \t]{0,200}"""
)
_LONGEST_BREAK = 256
_STANDARD = bytes.maketrans(b"-_", b"+/")


def may_hold_block(text: bytes) -> bool:
    """Tell whether something in `text` begins like such a block."""
    return next(_starts(text), None) is not None


def encoded_members(file: IO[bytes], subject: str, budget: Budget) -> Iterator[Member]:
    """Yield what each block decodes to, as `base64-1`, `base64-2` and so on."""
    end = count = 0
    for start in _all_starts(file):
        if start < end:
            continue
        block = _Block(file, start)
        chunks = block.decoded(subject, budget)
        first = next(chunks, b"")
        end = block.at
        if end - start < SHORTEST_BLOCK:
            continue
        chunks = chain([first], chunks)
        if first.startswith(b"\x78"):
            chunks = zlib_chunks(chunks, subject, budget)
        with spool(None, subject) as content:
            # Data may begin like zlib's by chance. What was inflated until then decides.
            with suppress(ArchiveError):
                for chunk in chunks:
                    content.write(chunk)
            end, size = block.at, content.tell()
            content.seek(0)
            head = content.read(HEAD_SIZE)
            if sniff(head) or is_container(head):
                count += 1
                budget.spend("members", 1, subject)
                content.seek(0)
                yield Member(f"base64-{count}", size, chunks_of(content))


def _starts(text: bytes) -> Iterator[int]:
    for _, at, _ in _SEARCH.find_matches_as_indexes(text):
        start = at + (text[at] in _OPENERS)
        if _START.match(text, start):
            yield start


def _all_starts(file: IO[bytes]) -> Iterator[int]:
    for base in range(0, file.seek(0, io.SEEK_END), STREAM_CHUNK):
        first = file.seek(max(0, base - 1))
        places = (first + at for at in _starts(file.read(STREAM_CHUNK + OVERLAP)))
        yield from (at for at in places if base <= at < base + STREAM_CHUNK)


class _Block:
    """One block, on one line or on lines of equal length."""

    def __init__(self, file: IO[bytes], start: int) -> None:
        self._file = file
        self.at = start
        self._width = self._lines = self._length = self._total = 0
        self._ended = False

    def decoded(self, subject: str, budget: Budget) -> Iterator[bytes]:
        rest, size = b"", 2 * HEAD_SIZE
        while not self._ended:
            text = rest + self._next_text(size).translate(_STANDARD)
            size = STREAM_CHUNK
            # A single last character holds no whole byte.
            usable = len(text) - (len(text) % 4 == 1 if self._ended else len(text) % 4)
            rest = text[usable:]
            budget.spend("unpacked_size", usable * 3 // 4, subject)
            yield binascii.a2b_base64(text[:usable] + b"=" * (-usable % 4))

    def _next_text(self, size: int) -> bytes:
        self._file.seek(self.at)
        window, at, runs = self._file.read(size + _LONGEST_BREAK), 0, []
        while at < size and not self._ended:
            run = _RUN.match(window, at, size)
            end = run.end() if run else at
            runs.append(window[at:end])
            self._length += end - at
            at = end
            if end == size:
                break
            gap = _BREAK.match(window, at)
            # The first line may be short, to make room for what the block is assigned to.
            short = self._length < self._width or not self._length
            self._ended = gap is None or short
            if self._is_stray_word(window[at : at + 1]):
                runs.pop()
            elif gap and not short:
                self._total += self._length
                self._width, self._length, at = self._length, 0, gap.end()
                self._lines += 1
        self.at += at
        return b"".join(runs)

    def _is_stray_word(self, following: bytes) -> bool:
        """Tell a word after a block that filled its last line, as a here-document's end is."""
        whole = self._lines and self._total % 4 == 0
        unpadded = self._length % 4 and following not in (b"=", b'"', b"'")
        return bool(self._ended and whole and unpadded)
