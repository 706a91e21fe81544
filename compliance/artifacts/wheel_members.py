"""Inflating, hashing and scanning each member of a wheel once, on all cores."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Literal, NamedTuple

from compliance.artifacts.found import Found
from compliance.artifacts.scan import Scan
from compliance.artifacts.wheel_record import WheelRecord
from compliance.base.limits import MIB
from compliance.base.workers import Cancelled, can_fork, shared
from compliance.catalog.fingerprints import Fingerprints
from compliance.formats.archives.head_start import HeadStart
from compliance.formats.archives.members import opened
from compliance.formats.archives.streams import (
    STREAM_CHUNK,
    Budget,
    chunks_of,
    range_of,
    reuse_chunk_memory,
)
from compliance.formats.archives.zip_data import zip_member
from compliance.formats.archives.zip_directory import ZipEntry
from compliance.model.facts import Marker

# With fewer bytes in large members, a fork costs more than it gains.
_FORK_FROM = 8 * MIB
# Each process ends up with its own copy of what is known of the members.
_FORK_UP_TO_MEMBERS = 30_000
_MEMBERS_PER_JOB = 64

_Job = Sequence[ZipEntry | Literal["hash the wheel"]]


class Members(NamedTuple):
    """What came of reading the members of a wheel, or a part of them."""

    found: Found
    faults: list[str]
    """Where they differ from RECORD, if that is tolerated."""
    sha256: str
    """That of the wheel itself. Only one part has it."""


class MemberReader:
    """Scans the members of one wheel, and checks them against its RECORD."""

    def __init__(
        self,
        path: Path,
        info: str,
        record: WheelRecord,
        markers: Sequence[Marker],
        budget: Budget,
        begun: HeadStart | None,
    ) -> None:
        """`info` is the wheel's own `.dist-info` folder."""
        self._path, self._subject, self._record, self._markers = path, str(path), record, markers
        self._own = (f"{info}/METADATA", f"{info}/RECORD")
        self._budget, self._used_before = budget, budget.used.copy()
        self._fingerprints, self._begun = Fingerprints(), begun

    @contextmanager
    def reading(self, entries: Sequence[ZipEntry]) -> Iterator[Callable[[], Members]]:
        """Begin on the other cores. Yields a function that joins in, and returns the result."""
        large = sorted((e for e in entries if e.size > STREAM_CHUNK), key=lambda e: -e.size)
        small = [entry for entry in entries if entry.size <= STREAM_CHUNK]
        worth_it = sum(e.size for e in large) >= _FORK_FROM and len(small) <= _FORK_UP_TO_MEMBERS
        if fork := worth_it and can_fork():
            reuse_chunk_memory()
            # What is loaded before the fork is loaded and held only once.
            self._scan(self._budget).load()
        # The longer they wait, the likelier it is that their copies are whole.
        copied = self._begun.assign_copies(entries) if self._begun else []
        large.sort(key=copied.__contains__)
        jobs = _jobs(large, small, fork=fork, hashing=not self._begun)
        with shared(jobs, self._read_part, fork=fork) as finish:
            yield lambda: self._joined(finish())

    def _joined(self, parts: Sequence[tuple[Members, Counter[str]]]) -> Members:
        """Each worker kept within the limits. All of them together must, too."""
        found = Found()
        for part, spent in parts:
            found.add(part.found)
            for limit, amount in spent.items():
                self._budget.spend(limit, amount, self._subject)
        faults = [fault for part, _ in parts for fault in part.faults]
        if self._begun:
            return Members(found, faults, self._begun.sha256())
        (sha256,) = (part.sha256 for part, _ in parts if part.sha256)
        return Members(found, faults, sha256)

    def _read_part(
        self, jobs: Iterator[_Job], cancelled: Cancelled
    ) -> tuple[Members, Counter[str]]:
        """Return what came of one worker's jobs, and what they used of the limits."""
        budget = Budget(self._budget.limits, self._used_before)
        scan = self._scan(budget, cancelled)
        faults: list[str] = []
        sha256 = ""
        with opened(self._path) as file:
            for task in chain.from_iterable(jobs):
                if task == "hash the wheel":
                    file.seek(0)
                    sha256 = scan.sha256(chunks_of(file))
                elif fault := self._read(file, task, scan):
                    faults.append(fault)
        return Members(scan.found, faults, sha256), budget.used - self._used_before

    def _scan(self, budget: Budget, cancelled: Cancelled = lambda: False) -> Scan:
        prints = self._fingerprints
        return Scan(self._subject, self._markers, budget, fingerprints=prints, cancelled=cancelled)

    def _read(self, file: IO[bytes], entry: ZipEntry, scan: Scan) -> str | None:
        """Return the member's fault against RECORD, if any."""
        member = zip_member(file, entry, self._subject)
        if entry.is_folder:
            scan.sha256(member.chunks)
            return None
        if entry.name in self._own:
            return self._record.verify(member, lambda own: scan.sha256(own.chunks))
        if not (copy := self._begun and self._begun.copy_of(entry)):
            return self._record.verify(member, scan.take)
        member = member._replace(chunks=range_of(copy.file, 0, entry.size), copy=copy)
        fault = self._record.verify(member, scan.take)
        # Closing it would free no space, since the other processes have it open too.
        copy.file.truncate(0)
        return fault


def _jobs(
    large: Sequence[ZipEntry], small: Sequence[ZipEntry], *, fork: bool, hashing: bool
) -> list[_Job]:
    """Divide the work. Each of `large` is a job, and they begin in that order."""
    whole: _Job = ["hash the wheel"] if hashing else []
    if not large:
        return [[*small, *whole]]
    each: list[_Job] = [[entry] for entry in large]
    if not fork:
        # Small members are mostly work for the interpreter, so more threads would only contend.
        return [each[0], small, whole, *each[1:]]
    # Short jobs come last, so that all workers end together.
    short = (small[at : at + _MEMBERS_PER_JOB] for at in range(0, len(small), _MEMBERS_PER_JOB))
    return [*each[:1], whole, *each[1:], *short]
