"""CUDA fat binaries. They are GPU code, even where a linker puts them among the constants."""

from collections.abc import Iterable, Iterator
from itertools import islice
from struct import Struct

from ahocorasick_rs import BytesAhoCorasick

from compliance.base.files import CHUNK
from compliance.formats.binaries.view import View

_START = BytesAhoCorasick([b"\x50\xed\x55\xba\x01\x00\x10\x00"])
# The header of 16 bytes ends with the size of the entries. The first entry gives its version.
_MARK = Struct("<8xQ2x2s")
_HEADER_SIZE = 16
_ENTRY_VERSION = b"\x01\x01"
# Each costs a view. Any further ones are searched like constants.
_MOST_KERNELS = 1 << 16


def kernel_ranges(chunk: bytes, base: int, limit: int) -> Iterator[range]:
    """Yield the fat binaries that begin in a chunk at `base`, and end by `limit`.

    A range leaves out the first bytes, so that a file without the rest still shows it.
    """
    for _, start, _ in _START.find_matches_as_indexes(chunk):
        if start + _MARK.size <= len(chunk):
            size, version = _MARK.unpack_from(chunk, start)
            body = range(base + start + _MARK.size, base + start + _HEADER_SIZE + size)
            if version == _ENTRY_VERSION and body and body.stop <= limit:
                yield body


def without_kernels(views: Iterable[View]) -> list[View]:
    """Return the parts of `views` that lie between the fat binaries."""
    parts = []
    for view in views:
        at = 0
        for kernel in islice(_kernels_in(view), _MOST_KERNELS):
            parts.append(view.part(at, kernel.start - _MARK.size - at, "a section"))
            at = kernel.stop
        parts.append(view.part(at, view.size - at, "a section"))
    return [part for part in parts if part.size]


def _kernels_in(view: View) -> Iterator[range]:
    base = end = 0
    while base < view.size:
        for kernel in kernel_ranges(view.peek(base, CHUNK + _MARK.size - 1), base, view.size):
            if kernel.start - _MARK.size >= end:
                yield kernel
                end = kernel.stop
        base = max(base + CHUNK, end)
