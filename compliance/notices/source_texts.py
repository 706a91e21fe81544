"""The licence files inside a source file, and inside the tarballs that it holds."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from compliance.base.errors import FormatError
from compliance.base.files import CHUNK
from compliance.base.limits import MIB, Limits
from compliance.base.patterns import lazy_pattern
from compliance.formats.archives.members import open_members
from compliance.model.assessment import SourceFile
from compliance.net.cache import Cache

log = logging.getLogger(__name__)

_CACHE_KIND = "source-texts-1"
_ARCHIVE = lazy_pattern(r"(?i)\.(tar(\.(gz|bz2|xz|zst|lzma|lz))?|t[gblx]z2?|zip|7z|crate)$")
_LICENSE_FILE = lazy_pattern(
    r"(?i)(^|/)(licen[sc]es/[^/]+|([^/]*[._-])?(copying|copyright|licen[sc]e|notice)[^/]*)$"
)
_NOT_TEXT = lazy_pattern(
    r"(?i)\.(c|cc|cpp|h|hpp|go|rs|java|js|py|pl|sh|m4|cmake|in|am|patch|diff|texi|texinfo|"
    r"html?|xml|json|ya?ml|toml|rtf|pdf|png|po)$"
)
_LARGEST_TEXT = MIB
_ALL_TEXTS = 16 * MIB
# A source RPM holds tarballs, and Debian's tarball of gcc holds the upstream one.
_DEEPEST_ARCHIVE = 2
_DEEPEST_PATH = 3


class SourceText(msgspec.Struct, frozen=True):
    """A licence file that was found in a source."""

    path: str
    """`!/` enters a nested archive."""
    depth: int
    """Folders below the top of its source tree."""
    content: bytes

    @property
    def tree(self) -> str:
        """The name of the innermost archive that holds it; empty for a file on its own."""
        return self.path.rpartition("!/")[0].rpartition("/")[2]


def texts_in(source: SourceFile, cache: Cache, limits: Limits) -> list[SourceText]:
    """Return the licence files in `source`.

    They are cached: gcc's tarball unpacks to more than half a gigabyte.
    """
    key = f"{source.sha256} {source.filename} {limits.nesting}"
    texts = cache.load(_CACHE_KIND, key, list[SourceText])
    if texts is None:
        texts = _Scan(cache, limits).read(source)
        cache.store(_CACHE_KIND, key, texts)
    return texts


class _Scan:
    """One walk through a source, within one budget of bytes."""

    def __init__(self, cache: Cache, limits: Limits) -> None:
        self._cache, self._limits = cache, limits
        self._room = _ALL_TEXTS
        self._spooled = 0

    def read(self, source: SourceFile) -> list[SourceText]:
        """Return the licence files in an archive, or the file itself if it is one."""
        name = source.filename
        if name.endswith(".rpm") or _ARCHIVE.search(name):
            log.info("Reading the licence files in %s", name)
            return self._archive(self._cache.require(source.sha256), name, 0)
        if _is_license_file(name):
            with self._cache.require(source.sha256).open("rb") as stream:
                return [SourceText(name, 0, data) for data in self._text(stream)]
        return []

    def _archive(self, path: Path, name: str, nesting: int) -> list[SourceText]:
        texts: list[tuple[str, bytes]] = []
        nested: list[SourceText] = []
        tops: set[str] = set()
        try:
            for member, stream in self._members(path, name):
                member = member.removeprefix("./")
                if len(tops) < 2:
                    tops.add(member.partition("/")[0] if "/" in member else "")
                depth = member.count("/")
                if _ARCHIVE.search(member) and depth <= 1 and self._may_enter(nesting):
                    nested += self._nested(stream, f"{name}!/{member}", nesting + 1)
                elif depth <= _DEEPEST_PATH and _is_license_file(member):
                    texts += ((member, data) for data in self._text(stream))
        except FormatError as error:
            log.warning("Cannot read the licence files in %s: %s", name, error)
        wrapper = int(len(tops) == 1 and "" not in tops)
        return [
            *(SourceText(f"{name}!/{m}", m.count("/") - wrapper, data) for m, data in texts),
            *nested,
        ]

    def _may_enter(self, nesting: int) -> bool:
        return nesting < min(_DEEPEST_ARCHIVE, self._limits.nesting)

    def _members(self, path: Path, name: str) -> Iterator[tuple[str, BinaryIO]]:
        if name.endswith(".rpm"):
            # Every inspection loads this module, and few runs need the RPM reader.
            from compliance.formats.rpm.payload import payload_members

            return payload_members(path, self._limits)
        return open_members(path, self._limits)

    def _nested(self, stream: BinaryIO, name: str, nesting: int) -> list[SourceText]:
        with tempfile.NamedTemporaryFile() as spool:
            shutil.copyfileobj(stream, spool, CHUNK)
            spool.flush()
            self._spooled += spool.tell()
            self._limits.check("unpacked_size", self._spooled, name)
            return self._archive(Path(spool.name), name, nesting)

    def _text(self, stream: BinaryIO) -> Iterator[bytes]:
        data = stream.read(_LARGEST_TEXT + 1)
        if data.strip() and len(data) <= min(_LARGEST_TEXT, self._room) and b"\0\0" not in data:
            self._room -= len(data)
            yield data


def _is_license_file(path: str) -> bool:
    return bool(_LICENSE_FILE.search(path)) and not _NOT_TEXT.search(path)
