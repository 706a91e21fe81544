"""Members as streams of chunks, the allowance that they draw on, and files to hold them."""

import io
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from compliance.base.errors import FormatError, TransientError
from compliance.base.limits import MIB, Limits

STREAM_CHUNK = 1 << 18
LARGEST_IN_MEMORY = 2 * MIB
_ABSOLUTE = re.compile(r"(?:[A-Za-z]:)?[/\\]")
_UPWARD = re.compile(r"(?:^|[/\\])\.\.(?:[/\\]|$)")


class Copy(NamedTuple):
    """A temporary file that holds a whole member, and the SHA-256 of that."""

    file: IO[bytes]
    sha256: str


class Member(NamedTuple):
    """A regular file of an archive. Its chunks are good until the next member is asked for."""

    name: str
    size: int | None
    chunks: Iterator[bytes]
    again: Callable[[], Iterator[bytes]] | None = None
    """Starts over, where the archive's format allows that."""
    copy: Copy | None = None

    def continued(self, chunks: Iterator[bytes]) -> "Member":
        """Return the same member, to be read from `chunks`."""
        return Member(self.name, self.size, chunks, self.again, self.copy)


class ArchiveError(FormatError):
    """An archive is damaged, or contradicts itself."""

    def __init__(self, subject: str, cause: str) -> None:
        super().__init__(f"{subject}: {cause}. Download or build the file again.")
        self.cause = cause


class Budget:
    """What one artifact and all the archives in it have used of the limits."""

    def __init__(self, limits: Limits, used: Mapping[str, int] | None = None) -> None:
        self.limits = limits
        self.used = Counter(used)

    def spend(self, limit: str, amount: int, subject: str) -> None:
        """Count `amount` against the named limit, and raise `LimitError` past it."""
        self.used[limit] += amount
        self.limits.check(limit, self.used[limit], subject)


class ChunkReader(io.RawIOBase):
    """Chunks as a file, for callers that want to `read`."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        """Return True, as `io.BufferedReader` requires."""
        return True

    def readinto(self, buffer: Any) -> int:
        """Fill `buffer` from the current chunk, and return the number of bytes."""
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def reuse_chunk_memory() -> None:
    """Have glibc keep the memory of freed chunks, as it does once it has freed a larger block."""
    bytes(4 * MIB)


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the rest of `stream` in chunks."""
    return iter(lambda: stream.read(STREAM_CHUNK), b"")


def range_of(file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    """Yield a range of `file` in chunks, wherever others move its position meanwhile."""
    for offset in range(start, end, STREAM_CHUNK):
        file.seek(offset)
        yield file.read(min(STREAM_CHUNK, end - offset))


def require_inside(name: str, subject: str) -> None:
    """Refuse a member that would be unpacked outside its folder."""
    if _ABSOLUTE.match(name) or "\0" in name or (".." in name and _UPWARD.search(name)):
        raise ArchiveError(subject, f"the member {name!r} would be unpacked outside its folder")


@contextmanager
def spool(size: int | None, subject: str) -> Iterator[IO[bytes]]:
    """Return a temporary file for `size` bytes. It has no name, so no run leaves it behind."""
    if size is not None and size <= LARGEST_IN_MEMORY:
        yield io.BytesIO()
        return
    try:
        with tempfile.TemporaryFile() as file:
            yield file
    except OSError as error:
        raise TransientError(
            f"{subject}: cannot hold it in a temporary file: {error.strerror or error}. "
            "Free some space, or set TMPDIR to a larger disk, and run again."
        ) from error
