"""Hashing a zip file and inflating its largest members on another core, while the program loads.

It imports little, so that it can begin early. It reports no fault: whatever it fails to do is
done again by the reader, under the user's limits.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import msgspec

from compliance.base.errors import PublishWheelsError
from compliance.base.files import sha256_of
from compliance.base.limits import MIB, Limits
from compliance.base.values import replace
from compliance.base.workers import aside
from compliance.formats.archives.streams import (
    LARGEST_IN_MEMORY,
    Budget,
    Member,
    range_of,
    reuse_chunk_memory,
)
from compliance.formats.archives.zip_data import zip_member
from compliance.formats.archives.zip_directory import ZipEntry, read_directory

# A smaller file is read at once, and beside a larger one the time to load does not count.
_SIZES = range(4 * MIB, 256 * MIB)
# About what one core inflates while the program loads. It hashes three times as much.
_ROOM = 60 * MIB
_MOST_MEMBERS = 8


class _Done(msgspec.Struct, frozen=True):
    sha256: str | None = None
    inflated: Sequence[ZipEntry] = ()
    """The member that each of the temporary files holds."""


class HeadStart:
    """The work that another process has begun on the file at `path`."""

    def __init__(
        self, path: Path, size: int, copies: Sequence[IO[bytes]], wait: Callable[[], _Done]
    ) -> None:
        self.path, self._size, self._copies, self._wait = path, size, copies, wait
        self._done = _Done()

    def covers(self, entries: Sequence[ZipEntry]) -> list[ZipEntry]:
        """Return those of the file's entries that are being inflated."""
        return _largest(entries, self._size)

    def finish(self) -> str | None:
        """Wait for the other process. Return the file's SHA-256, unless it has failed."""
        with suppress(PublishWheelsError, OSError, MemoryError):
            self._done = self._wait()
        return self._done.sha256

    def inflated(self, entry: ZipEntry, member: Member) -> Member:
        """Return the member of `entry`, to be read from its copy if `finish` found one."""
        if entry not in self._done.inflated:
            return member
        copy = self._copies[self._done.inflated.index(entry)]
        return replace(member, chunks=range_of(copy, 0, entry.size), copy=copy)

    def release(self) -> None:
        """Free the copies' space. Closing them would not, while a forked worker has them open."""
        self._done = _Done()
        for copy in self._copies:
            copy.truncate(0)


@contextmanager
def head_start(path: Path) -> Iterator[HeadStart | None]:
    """Begin on a zip file. Yields None where that gains nothing, or cannot be done."""
    with ExitStack() as stack:
        begun = None
        with suppress(OSError):
            if (size := path.stat().st_size) in _SIZES:
                copies = [stack.enter_context(TemporaryFile()) for _ in range(_MOST_MEMBERS)]
                wait = stack.enter_context(aside(partial(_work, path, size, copies)))
                begun = HeadStart(path, size, copies, wait) if wait else None
        yield begun


def _work(path: Path, size: int, copies: Sequence[IO[bytes]]) -> _Done:
    reuse_chunk_memory()
    with path.open("rb") as file:
        entries = _largest(read_directory(file, str(path), Budget(Limits())), size)
        for entry, copy in zip(entries, copies, strict=False):
            zip_member(file, entry, str(path)).write_to(copy)
            copy.flush()
    return _Done(sha256_of(path), entries)


def _largest(entries: Sequence[ZipEntry], file_size: int) -> list[ZipEntry]:
    """The largest members that there is room for, of those that are not read in memory."""
    room, chosen = _ROOM - file_size // 3, []
    for entry in sorted((e for e in entries if e.size > LARGEST_IN_MEMORY), key=lambda e: -e.size):
        if entry.size <= room:
            chosen.append(entry)
            room -= entry.size
    return chosen[:_MOST_MEMBERS]
