"""Looking at each member as it streams by, and into the archives among them."""

import hashlib
import io
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain

from compliance.artifacts import vendored
from compliance.artifacts.found import PACKED_PROJECT, Found
from compliance.artifacts.jars import JarContents
from compliance.artifacts.nested import members_within
from compliance.artifacts.sparse import read_native
from compliance.artifacts.texts import LARGEST_TEXT, embedded_text, is_license_file
from compliance.base.text import decode_prose
from compliance.base.values import replace
from compliance.base.workers import Cancelled
from compliance.catalog.fingerprints import Fingerprints
from compliance.formats.archives.compression import compression_of
from compliance.formats.archives.encoded import (
    OVERLAP,
    SHORTEST_BLOCK,
    encoded_members,
    may_hold_block,
)
from compliance.formats.archives.members import TAR_NAME, is_container
from compliance.formats.archives.streams import ArchiveError, Budget, Member, spool
from compliance.formats.archives.unsupported import unsupported_container
from compliance.formats.binaries import HEAD_SIZE, Reader, sniff
from compliance.formats.binaries.authorship import read_authorship
from compliance.formats.binaries.search import compiled
from compliance.formats.languages.binaries import SIGNS, with_packages
from compliance.model.facts import BinaryFacts, Format, Marker, NativeFile

_SCRIPT_STARTS = (b"#!", b"@echo", b"@ECHO", b"@rem", b"@REM", b"JM\1\0")
# Names under which an archive is shipped behind a launcher of any kind.
_LAUNCHED = re.compile(r"(?i)\.(?:zip|[jwp]ar|py[zc]w?|pex|egg|whl|run|sh|bat|cmd|ps1)$")

_Sha256 = Callable[[], str]
"""Returns a member's SHA-256, once its chunks are read to their end."""


class CancelledError(Exception):
    """The run has failed elsewhere, or the user pressed Ctrl-C."""


class Scan:
    """Collects the native files and licence texts among the members that it is given."""

    def __init__(
        self,
        subject: str,
        markers: Sequence[Marker],
        budget: Budget,
        *,
        sdist: bool = False,
        fingerprints: Fingerprints | None = None,
        cancelled: Cancelled = lambda: False,
    ) -> None:
        """In an `sdist` only binaries count: its other projects and texts are source.

        Scans that run side by side share `fingerprints`.
        """
        self._subject = subject
        self._markers = (*markers, *SIGNS)
        self._fingerprints = fingerprints or Fingerprints()
        self._readers: tuple[Reader, ...] = (with_packages, read_authorship, self._fingerprints)
        self._sdist = sdist
        self._budget = budget
        self._cancelled = cancelled
        self.found = Found()

    def load(self) -> None:
        """Load what is otherwise loaded by the first native file and the first licence file."""
        compiled(self._markers)
        # Any one entry unpacks them all, and any text loads the charset library.
        self._fingerprints.table().entry(0)
        decode_prose(b"")

    def take(self, member: Member) -> str:
        """Read a member of the artifact itself to its end, and return its SHA-256."""
        if copy := member.copy:
            self._examine(member, lambda: copy.sha256, 0)
            return copy.sha256
        digest = hashlib.sha256()
        chunks = self._hashed(member.chunks, digest)
        self._examine(member.continued(chunks), digest.hexdigest, 0)
        for _ in chunks:
            pass
        return digest.hexdigest()

    def sha256(self, chunks: Iterable[bytes]) -> str:
        """Return the SHA-256 of `chunks`, without looking into them."""
        digest = hashlib.sha256()
        for _ in self._hashed(chunks, digest):
            pass
        return digest.hexdigest()

    def _hashed(self, chunks: Iterable[bytes], digest: "hashlib._Hash") -> Iterator[bytes]:
        for chunk in chunks:
            if self._cancelled():
                raise CancelledError
            yield chunk
            # Only now, since most members of a nested archive are left after their first chunk.
            digest.update(chunk)

    def _examine(self, member: Member, sha256: _Sha256, depth: int) -> None:
        """Only members of interest are read beyond their head."""
        path, first = member.name, _at_least(member.chunks, HEAD_SIZE)
        head, content = first[:HEAD_SIZE], chain([first], member.chunks)
        member = member.continued(content)
        if path.endswith((".py", ".pyc")):
            self.found.python.add(path)
        if sniff(head) or is_container(head) or _may_carry(member, first):
            self._spooled(member, head, sha256, depth)
        elif what := unsupported_container(path, head):
            size = sum(map(len, content))
            facts = BinaryFacts(Format.OTHER, error=f"it is {what}, which is not supported")
            self.found.native.append(NativeFile(path, sha256(), size, facts))
        elif self._describes_project(path):
            self._keep_project(path, self._document(member), sha256)
        elif is_license_file(path) and not self._sdist:
            self._keep_text(path, _at_least(content, LARGEST_TEXT))
        elif len(first) >= SHORTEST_BLOCK and b"\0" not in head:
            self._search_text(member, sha256, depth)

    def _spooled(self, member: Member, head: bytes, sha256: _Sha256, depth: int) -> None:
        path = member.name
        copy = member.copy
        with nullcontext(copy.file) if copy else spool(member.size, self._named(path)) as file:
            facts = None
            if sniff(head):
                facts = read_native(member, head, file, self._markers, self._readers)
            elif not copy:
                file.writelines(member.chunks)
            members = members_within(file, path, self._named(path), self._budget)
            inner = self._enter(path, head, members, depth + 1)
            size = file.seek(0, io.SEEK_END)
        if path.endswith((".whl", ".egg")):
            self.found.checksums[path] = sha256()
        if facts and inner:
            packages = (*facts.packages, *inner.packages)
            facts = replace(facts, packages=packages, error=facts.error or inner.error)
        if found := facts or inner:
            self.found.native.append(NativeFile(path, sha256(), size, found))

    def _search_text(self, member: Member, sha256: _Sha256, depth: int) -> None:
        """Keep a text only from where a base64 block of interest may begin."""
        before, size, subject = b"", 0, self._named(member.name)
        for chunk in member.chunks:
            if may_hold_block(chunk) or (before and may_hold_block(before + chunk[:OVERLAP])):
                with spool(member.size, subject) as file:
                    file.writelines(chain([before, chunk], member.chunks))
                    size += file.tell() - len(before)
                    blocks = encoded_members(file, subject, self._budget)
                    facts = self._enter(member.name, b"", blocks, depth + 1)
                if facts:
                    self.found.native.append(NativeFile(member.name, sha256(), size, facts))
                return
            before, size = (before + chunk[-OVERLAP:])[-OVERLAP:], size + len(chunk)

    def _enter(
        self, path: str, head: bytes, members: Iterator[Member], depth: int
    ) -> BinaryFacts | None:
        """Scan what a file holds. Return facts if it is a jar, or if it cannot be read."""
        # Test suites hold archives that contain themselves.
        if self._sdist and depth > self._budget.limits.nesting:
            return None
        jar, opened = JarContents(), False
        if is_container(head):
            self._budget.limits.check("nesting", depth, self._named(path))
        try:
            for member in members:
                self._budget.limits.check("nesting", depth, self._named(path))
                opened = True
                digest = hashlib.sha256()
                chunks = self._hashed(member.chunks, digest)
                inner = Member(f"{path}!/{member.name}", member.size, chunks, member.again)
                if jar.wants(member.name):
                    jar.add_document(member.name, self._document(inner))
                    continue
                first = _at_least(chunks, HEAD_SIZE)
                jar.add_member(member.name, first)
                self._examine(inner.continued(chain([first], chunks)), digest.hexdigest, depth)
        except ArchiveError as error:
            # Data may begin like a gzip file by chance, and test suites ship broken ones.
            if opened or not compression_of(head) or TAR_NAME.search(path):
                return BinaryFacts(Format.OTHER, error=error.cause)
        return jar.facts(path)

    def _named(self, path: str) -> str:
        return f"{self._subject}!/{path}"

    def _document(self, member: Member) -> bytes:
        """Read a member that is parsed in memory."""
        largest = self._budget.limits.header_size
        data = _at_least(member.chunks, largest + 1)
        self._budget.limits.check("header_size", len(data), self._named(member.name))
        return data

    def _describes_project(self, path: str) -> bool:
        if not (vendored.is_project_metadata(path) or vendored.is_project_record(path)):
            return False
        return bool(PACKED_PROJECT.fullmatch(path)) or not self._sdist

    def _keep_project(self, path: str, data: bytes, sha256: _Sha256) -> None:
        if vendored.is_project_record(path):
            self.found.recorded[posixpath.dirname(path)] = vendored.recorded_files(path, data)
        elif facts := vendored.project_facts(path, data):
            self.found.native.append(NativeFile(path, sha256(), len(data), facts))

    def _keep_text(self, path: str, data: bytes) -> None:
        if len(data) < LARGEST_TEXT and (text := embedded_text(path, data)):
            self._budget.spend("header_size", len(data), f"{self._subject}, its licence files")
            self.found.licenses.append(text)


def _may_carry(member: Member, first: bytes) -> bool:
    """Tell whether the member may be a script with an archive after it."""
    if not (first.startswith(_SCRIPT_STARTS) or _LAUNCHED.search(member.name)):
        return False
    whole = len(first) == member.size
    if whole and member.name.endswith(".pyc"):
        return may_hold_block(first)
    return not whole or b"\0" in first


def _at_least(chunks: Iterator[bytes], size: int) -> bytes:
    """The first chunks, up to the one that reaches `size` bytes."""
    taken = []
    for chunk in chunks:
        taken.append(chunk)
        size -= len(chunk)
        if size <= 0:
            break
    return b"".join(taken)
