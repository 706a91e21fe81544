"""Inflating, hashing and scanning each member of a wheel once, on all cores."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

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
    Member,
    chunks_of,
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


_Part = tuple[Members, Counter[str]]
"""What came of one worker's jobs, and what they used of the limits."""


class MemberReader:
    """Scans the members of one wheel, and checks them against its RECORD."""

    def __init__(
        self, path: Path, info: str, record: WheelRecord, markers: Sequence[Marker], budget: Budget
    ) -> None:
        """`info` is the wheel's own `.dist-info` folder."""
        self._path, self._subject, self._record, self._markers = path, str(path), record, markers
        self._own = (f"{info}/METADATA", f"{info}/RECORD")
        self._budget, self._used_before = budget, budget.used.copy()
        self._fingerprints = Fingerprints()

    @contextmanager
    def reading(
        self, entries: Sequence[ZipEntry], begun: HeadStart | None = None
    ) -> Iterator[Callable[[], Members]]:
        """Begin on the other cores. Yields a function that joins in, and returns the result."""
        large = sorted((e for e in entries if e.size > STREAM_CHUNK), key=lambda e: -e.size)
        small = [entry for entry in entries if entry.size <= STREAM_CHUNK]
        worth_it = sum(e.size for e in large) >= _FORK_FROM and len(small) <= _FORK_UP_TO_MEMBERS
        if fork := worth_it and can_fork():
            reuse_chunk_memory()
            # What is loaded before the fork is loaded and held only once.
            self._scan(self._budget).load()
        ahead = begun.covers(entries) if begun else []
        jobs = _jobs([e for e in large if e not in ahead], small, fork, hashing=not begun)
        with shared(jobs, self._read_part, fork=fork) as finish:
            yield lambda: self._joined([*self._continued(begun, ahead), *finish()])

    def _continued(self, begun: HeadStart | None, entries: Sequence[ZipEntry]) -> Iterator[_Part]:
        """Only this process can wait for the one that had a head start."""
        if begun:
            sha256 = begun.finish()
            jobs: list[_Job] = [entries, [] if sha256 else ["hash the wheel"]]
            part, spent = self._read_part(iter(jobs), lambda: False, begun)
            begun.release()
            yield part._replace(sha256=sha256 or part.sha256), spent

    def _joined(self, parts: Sequence[_Part]) -> Members:
        """Each worker kept within the limits. All of them together must, too."""
        found = Found()
        for part, spent in parts:
            found.add(part.found)
            for limit, amount in spent.items():
                self._budget.spend(limit, amount, self._subject)
        faults = [fault for part, _ in parts for fault in part.faults]
        (sha256,) = (part.sha256 for part, _ in parts if part.sha256)
        return Members(found, faults, sha256)

    def _read_part(
        self, jobs: Iterator[_Job], cancelled: Cancelled, begun: HeadStart | None = None
    ) -> _Part:
        budget = Budget(self._budget.limits, self._used_before)
        scan = self._scan(budget, cancelled)
        faults: list[str] = []
        sha256 = ""
        with opened(self._path) as file:
            for task in chain.from_iterable(jobs):
                if task == "hash the wheel":
                    file.seek(0)
                    sha256 = scan.sha256(chunks_of(file))
                    continue
                member = zip_member(file, task, self._subject)
                if fault := self._read(
                    task, begun.inflated(task, member) if begun else member, scan
                ):
                    faults.append(fault)
        return Members(scan.found, faults, sha256), budget.used - self._used_before

    def _scan(self, budget: Budget, cancelled: Cancelled = lambda: False) -> Scan:
        prints = self._fingerprints
        return Scan(self._subject, self._markers, budget, fingerprints=prints, cancelled=cancelled)

    def _read(self, entry: ZipEntry, member: Member, scan: Scan) -> str | None:
        """Return the member's fault against RECORD, if any."""
        if entry.is_folder:
            scan.sha256(member.chunks)
            return None
        if entry.name in self._own:
            return self._record.verify(member, lambda own: scan.sha256(own.chunks))
        return self._record.verify(member, scan.take)


def _jobs(
    large: Sequence[ZipEntry], small: Sequence[ZipEntry], fork: bool, *, hashing: bool
) -> list[_Job]:
    """Divide the work. `large` is sorted by size, the largest first."""
    whole: _Job = ["hash the wheel"] if hashing else []
    if not large and not fork:
        return [[*small, *whole]]
    each: list[_Job] = [[entry] for entry in large]
    if not fork:
        # Small members are mostly work for the interpreter, so more threads would only contend.
        return [each[0], small, whole, *each[1:]]
    # Short jobs come last, so that all workers end together.
    short = (small[at : at + _MEMBERS_PER_JOB] for at in range(0, len(small), _MEMBERS_PER_JOB))
    return [*each[:1], whole, *each[1:], *short]
