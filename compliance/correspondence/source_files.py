"""Walking a source file and the archives inside it, within the limits."""

import posixpath
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Protocol, Self

from compliance.base.errors import FormatError
from compliance.base.limits import Limits
from compliance.base.patterns import lazy_pattern
from compliance.formats.archives.members import ARCHIVE_NAME, is_container, members_of, opened
from compliance.formats.archives.streams import ArchiveError, Budget, Member, chunks_of, spool

_HEAD = 4096
_RPM = b"\xed\xab\xee\xdb"
_PACKED_NAME = lazy_pattern(rf"{ARCHIVE_NAME.pattern}|\.(rpm|crate|gz|xz|bz2|zst|lz|jar)$")
_LFS = b"version https://git-lfs.github.com/spec/"
_PAGE = lazy_pattern(rb"(?is)\W*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|error)\b")
_TEXT_NAME = lazy_pattern(r"(?i)\.(x?html?|xml|xsl|php|in)$")
# Test suites ship broken archives and bombs on purpose.
_TEST_DATA = lazy_pattern(r"(?i)(^|/)[^/]*(test|fuzz|fixture|corpus|sample|example)[^/]*/")
_SHALLOW = 2


class Sink(Protocol):
    """What takes the files of one archive."""

    def take(self, name: str, chunks: Iterator[bytes]) -> None:
        """Read one text file."""

    def inner(self) -> Self:
        """Return an empty sink, for an archive inside this one."""

    def adopt(self, inner: Self) -> None:
        """Add what an inner archive held, now that it has opened whole."""


class UnusableError(Exception):
    """A file cannot serve as a source. The message is a sentence that names it."""


def walk(filename: str, path: Path, sink: Sink, limits: Limits) -> None:
    """Give `sink` each text file in a source. Raises `UnusableError` and `LimitError`."""
    walker = _Walker(Budget(limits))
    with opened(path) as file:
        head = file.read(_HEAD)
        file.seek(0)
        if head.startswith(_RPM):
            walker.archive(_rpm_members(path, filename, walker.budget), filename, sink, 0)
        elif is_container(head) or head == bytes(_HEAD):
            walker.archive(_members(file, filename, walker.budget), filename, sink, 0)
        else:
            _require_content(filename, head)
            if b"\0" not in head:
                sink.take(filename, chunks_of(file))


class _Walker:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget

    def archive(self, members: Iterator[Member], subject: str, sink: Sink, depth: int) -> None:
        try:
            for member in members:
                self._member(member, subject, sink, depth)
                for _ in member.chunks:
                    pass
        except ArchiveError as error:
            raise UnusableError(f"{subject} does not open whole: {error.cause}.") from error
        except FormatError as error:
            raise UnusableError(str(error)) from error

    def _member(self, member: Member, subject: str, sink: Sink, depth: int) -> None:
        name, first = member.name, _first(member.chunks)
        head, content = first[:_HEAD], chain([first], member.chunks)
        below_top = name.partition("/")[2]
        for_tests = _TEST_DATA.search(below_top)
        # An archive near the top, such as the tarball in a source RPM, is the source itself.
        needed = bool(ARCHIVE_NAME.search(name)) and name.count("/") <= _SHALLOW and not for_tests
        inner = f"{subject}!/{name}"
        if not is_container(head):
            if needed and not posixpath.basename(name).startswith("._"):
                _require_content(inner, head)
            if b"\0" not in head:
                sink.take(name, content)
        elif needed or (not for_tests and depth < self.budget.limits.nesting):
            self.budget.limits.check("nesting", depth + 1, inner)
            try:
                self._enter(member.continued(content), inner, sink, depth + 1)
            except UnusableError:
                if needed:
                    raise

    def _enter(self, member: Member, subject: str, sink: Sink, depth: int) -> None:
        inner = sink.inner()
        with spool(member.size, subject) as file:
            file.writelines(member.chunks)
            self.archive(_members(file, subject, self.budget), subject, inner, depth)
        sink.adopt(inner)


def _members(file: IO[bytes], subject: str, budget: Budget) -> Iterator[Member]:
    """As a generator, so that a damaged directory is met while iterating, like other damage."""
    yield from members_of(file, posixpath.basename(subject), subject, budget)


def _rpm_members(path: Path, subject: str, budget: Budget) -> Iterator[Member]:
    from compliance.formats.rpm.payload import payload_members  # Few runs need the RPM reader.

    def charged(stream: IO[bytes]) -> Iterator[bytes]:
        while chunk := stream.read(_HEAD << 6):
            budget.spend("unpacked_size", len(chunk), subject)
            yield chunk

    for name, stream in payload_members(path, budget.limits, subject):
        yield Member(name, None, charged(stream))


def _first(chunks: Iterator[bytes]) -> bytes:
    data = b""
    while len(data) < _HEAD and (chunk := next(chunks, None)) is not None:
        data += chunk
    return data


def _require_content(subject: str, head: bytes) -> None:
    """Refuse what a failed download or checkout leaves in place of a file."""
    if head.startswith(_LFS):
        raise UnusableError(
            f"{subject} is a Git LFS pointer, not the file. Run `git lfs pull` to get it."
        )
    if _PAGE.match(head) and not _TEXT_NAME.search(subject):
        raise UnusableError(f"{subject} is a web page, such as a server's error page.")
    if _PACKED_NAME.search(subject):
        what = "is not a zip, tar, 7z or RPM file that can be opened" if head else "is empty"
        raise UnusableError(f"{subject} {what}.")
