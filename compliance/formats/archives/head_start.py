"""Hashing a zip file and its largest members on another core, while the program loads.

It imports little, so that it can begin early. It reports no fault: whatever it fails to do is
done again by the reader, under the user's limits.
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from shutil import disk_usage
from tempfile import TemporaryFile, gettempdir
from typing import IO

from compliance.base.errors import PublishWheelsError
from compliance.base.files import sha256_of
from compliance.base.limits import MIB, Limits
from compliance.base.workers import aside, has_spare_core
from compliance.formats.archives.streams import (
    LARGEST_IN_MEMORY,
    Budget,
    Copy,
    reuse_chunk_memory,
)
from compliance.formats.archives.zip_data import zip_member
from compliance.formats.archives.zip_directory import ZipEntry, read_directory

# A smaller file is read at once, and beside a larger one the time to load does not count.
_SIZES = range(4 * MIB, 256 * MIB)
# About what one core copies until the reader gets to it. It hashes three times as much.
_ROOM = 60 * MIB
_MOST_COPIES = 8
_DIGEST_SIZE = hashlib.sha256().digest_size
_MOST_MEMBERS = 30_000
_LEAST_FREE = 1024 * MIB
_LEAST_DESCRIPTORS = 128


class HeadStart:
    """The work that another process has begun on the file at `path`.

    Nobody waits for a member: a reader takes its copy if that is whole, and else inflates it too.
    """

    def __init__(self, path: Path, size: int, files: Sequence[IO[bytes]], stack: ExitStack) -> None:
        """The process writes to the temporary `files`, and ends with `stack` at the latest."""
        self.path, self._size = path, size
        # The first gets the digest of each copy that is whole, which any forked reader can see.
        self._digests, *self._copies = files
        self._chosen: list[ZipEntry] = []
        self._hashed = stack.enter_context(aside(self._work))

    def assign_copies(self, entries: Sequence[ZipEntry]) -> list[ZipEntry]:
        """Settle which of the file's entries get a copy, and return them. Call it before `copy_of`.

        Both processes do so from the same entries, so they agree without a word.
        """
        room = _ROOM - self._size // 3
        large = (each for each in entries if each.size > LARGEST_IN_MEMORY)
        self._chosen = []
        for entry in sorted(large, key=lambda each: -each.size):
            if entry.size <= room and len(self._chosen) < len(self._copies):
                self._chosen.append(entry)
                room -= entry.size
        return self._chosen

    def copy_of(self, entry: ZipEntry) -> Copy | None:
        """Return the copy of a chosen member, if that is inflated and checked by now."""
        if entry not in self._chosen:
            return None
        number = self._chosen.index(entry)
        file = self._copies[number]
        digest = os.pread(self._digests.fileno(), _DIGEST_SIZE, number * _DIGEST_SIZE)
        whole = len(digest) == _DIGEST_SIZE and os.fstat(file.fileno()).st_size == entry.size
        return Copy(file, digest.hex()) if whole else None

    def sha256(self) -> str:
        """Wait for the SHA-256 of the file."""
        with suppress(PublishWheelsError, OSError, MemoryError):
            return self._hashed()
        return sha256_of(self.path)

    def _work(self) -> str:
        reuse_chunk_memory()
        subject, budget = str(self.path), Budget(Limits(members=_MOST_MEMBERS))
        with suppress(PublishWheelsError, OSError), self.path.open("rb") as file:
            entries = self.assign_copies(read_directory(file, subject, budget))
            for entry, copy in zip(entries, self._copies, strict=False):
                digest = hashlib.sha256()
                for chunk in zip_member(file, entry, subject).chunks:
                    digest.update(chunk)
                    copy.write(chunk)
                copy.flush()
                self._digests.write(digest.digest())
                self._digests.flush()
        return sha256_of(self.path)


@contextmanager
def head_start(path: Path) -> Iterator[HeadStart | None]:
    """Begin on a zip file. Yields None where that gains nothing, or cannot be done."""
    with ExitStack() as stack:
        begun = None
        with suppress(OSError):
            size = path.stat().st_size
            if size in _SIZES and has_spare_core() and _has_room():
                files = [stack.enter_context(TemporaryFile()) for _ in range(1 + _MOST_COPIES)]
                begun = HeadStart(path, size, files, stack)
        yield begun


def _has_room() -> bool:
    """The copies must not take the space or the file descriptors that the reader needs."""
    few_descriptors = os.sysconf("SC_OPEN_MAX") in range(_LEAST_DESCRIPTORS)
    return not few_descriptors and disk_usage(gettempdir()).free >= _LEAST_FREE
