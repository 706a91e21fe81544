"""Source files that were published earlier: what each says of itself, and a copy to search."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from compliance import __version__
from compliance.base.errors import FormatError, TransientError
from compliance.base.files import CHUNK
from compliance.base.limits import Limits
from compliance.ecosystems.interface import Identity
from compliance.ecosystems.registry import Ecosystems
from compliance.formats.archives.members import open_members
from compliance.model.assessment import SourceFile
from compliance.model.kinds import PackageKind
from compliance.net.cache import Cache

_KIND = "opened-sources"


@dataclass(frozen=True)
class Opened:
    """What the bytes of one source file show."""

    sha256: str
    sha512: str
    size: int
    identity: Identity | None = None
    fault: str | None = None
    signed: bool = False
    """It is an RPM that bears a signature. Whose it is cannot be told without the build image."""


class SourceCopies:
    """Hashes and examines source files as they are fetched, and keeps them until `close`.

    A signed source RPM is large and seldom searched, so it is fetched again if it is needed.
    With `remember`, what a file showed is kept in the cache for later runs.
    """

    def __init__(
        self, ecosystems: Ecosystems, cache: Cache, limits: Limits, *, remember: bool
    ) -> None:
        self._ecosystems, self._cache, self._limits = ecosystems, cache, limits
        self._remember = remember
        self._opened: dict[tuple[str, str], Opened] = {}
        self._paths: dict[str, Path] = {}
        self._fetchers: dict[str, Callable[[], object]] = {}
        self._needed: set[str] = set()
        self._stack = ExitStack()

    def close(self) -> None:
        """Delete the copies."""
        self._stack.close()

    def read(self, filename: str, path: Path, *, lasting: bool) -> Opened:
        """Take in one file. Unless it is `lasting`, `path` may be gone after this call."""
        opened = self._examine(filename, path)
        if lasting:
            self._paths[opened.sha256] = path
        elif self._is_to_keep(opened):
            self._paths[opened.sha256] = shutil.copyfile(path, self._folder / opened.sha256)
        return opened

    def read_members(self, archive: Path) -> Iterator[tuple[str, Opened, Path]]:
        """Take in each member of an archive. Its path holds until the next one is asked for."""
        for name, stream in open_members(archive, self._limits):
            path = self._folder / "member"
            with path.open("wb") as target:
                shutil.copyfileobj(stream, target, CHUNK)
            opened = self._examine(name.rpartition("/")[2], path)
            if self._is_to_keep(opened):
                path = self._paths[opened.sha256] = path.replace(self._folder / opened.sha256)
            yield name.removeprefix("./"), opened, path

    def offer(self, sha256: str, fetch: Callable[[], object]) -> None:
        """Note how a file can be had: `fetch` passes it to `read` or `read_members`."""
        self._fetchers[sha256] = fetch

    def opened(self, file: SourceFile) -> Opened:
        """Return what a file that was read or offered shows."""
        known = self._opened.get((file.sha256, file.filename))
        if known is None and self._remember:
            known = self._cache.load(_KIND, self._key(file.sha256, file.filename), Opened)
        return known or self._examine(file.filename, self.path(file))

    def path(self, file: SourceFile) -> Path:
        """Return where a file that was read or offered is on disk."""
        if file.sha256 not in self._paths and file.sha256 in self._fetchers:
            self._needed.add(file.sha256)
            self._fetchers[file.sha256]()
        if file.sha256 not in self._paths:
            raise TransientError(f"{file.filename} changed while it was being checked.")
        return self._paths[file.sha256]

    @cached_property
    def _folder(self) -> Path:
        return self._stack.enter_context(self._cache.scratch())

    def _is_to_keep(self, opened: Opened) -> bool:
        wanted = not opened.signed or opened.sha256 in self._needed
        return wanted and opened.sha256 not in self._paths

    def _key(self, sha256: str, filename: str) -> str:
        return f"{__version__} {self._limits} {sha256} {filename}"

    def _examine(self, filename: str, path: Path) -> Opened:
        short, long = hashlib.sha256(), hashlib.sha512()
        with path.open("rb") as stream:
            while chunk := stream.read(CHUNK):
                short.update(chunk)
                long.update(chunk)
        sha256 = short.hexdigest()
        if (sha256, filename) not in self._opened:
            examined = self._ecosystems.examine(filename, path)
            identity, size = examined.identity, path.stat().st_size
            is_rpm = identity is not None and identity.kind == PackageKind.RPM
            signed = is_rpm and _is_signed(path, filename, self._limits)
            opened = Opened(sha256, long.hexdigest(), size, identity, examined.fault, signed)
            self._opened[sha256, filename] = opened
            if self._remember:
                self._cache.store(_KIND, self._key(sha256, filename), opened)
        return self._opened[sha256, filename]


def _is_signed(path: Path, filename: str, limits: Limits) -> bool:
    from compliance.formats.rpm.package_file import read_package_file  # Few runs need it.

    try:
        rpm = read_package_file(path, limits, filename)
        return bool(rpm.header_signatures() or rpm.listed_signatures() or rpm.whole_signatures())
    except FormatError:
        return False
