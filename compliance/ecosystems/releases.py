"""What the registries of languages share: one release's licence and source, and how to get them."""

import re
from collections.abc import Iterable, Sequence
from typing import BinaryIO, Protocol

import msgspec

from compliance.artifacts.texts import embedded_text, is_license_file
from compliance.base.errors import OfflineError, SourceMissingError
from compliance.base.limits import MIB
from compliance.model.assessment import LicenseText, Package, SourceFile
from compliance.model.facts import EmbeddedText, NativeFile
from compliance.net.cache import Cache
from compliance.net.download import Downloader, WantedFile
from compliance.net.http import Http, StatusError

LARGEST_DOCUMENT = MIB
SHA256 = re.compile(r"[0-9a-f]{64}")
_ANSWERS = "registry-answers"


class Release(msgspec.Struct, frozen=True):
    """What one version of a package says of itself in its registry."""

    license: str | None = None
    texts: tuple[LicenseText, ...] = ()
    doubt: str | None = None
    """Why `license` is not known."""
    is_macro: bool = False
    """It runs in the compiler, and none of it is linked."""
    build_only: tuple[str, ...] = ()
    """The dependencies that serve only its build or its tests."""


class ReleaseSource(msgspec.Struct, frozen=True):
    """The source of one release."""

    file: SourceFile
    vouched: bool
    """A checksum ties it to what was built. If not, it has to be compared by content."""


class Registry(Protocol):
    """The releases of one language.

    `describe` and `source` may be called from several threads, and only for a package that has
    no `obstacle`. They raise `SourceMissingError`, `SourceInvalidError` or `TransientError`.
    """

    def obstacle(self, package: Package) -> str | None:
        """Return why the package's name and version do not lead to its source, if they do not."""

    def describe(self, package: Package) -> Release:
        """Fetch the release, and read its licence."""

    def source(self, package: Package, whole: NativeFile | None) -> ReleaseSource:
        """Fetch and check the source. `whole` is the file that is the package, if one is."""


class RegistryClient:
    """Gets a registry's files and small answers, and keeps both for `--offline`."""

    def __init__(self, downloader: Downloader, http: Http, cache: Cache) -> None:
        self._downloader, self._http, self._cache = downloader, http, cache

    def file(self, wanted: WantedFile, urls: Sequence[str]) -> SourceFile:
        """Return a good copy from `--source-repo`, the cache or `urls`."""
        given = [f"{repo}/{wanted.filename}" for repo in self._downloader.repo_urls]
        return self._downloader.obtain(
            wanted, folders=self._downloader.folders, urls=[*given, *urls]
        )

    def answer(self, url: str, about: re.Pattern[str]) -> str | None:
        """Return the line of a document that matches `about`, which never changes once listed.

        Return None if there is none, or if `--offline` is set and it was not asked before.
        """
        key = f"{url}\n{about.pattern}"
        if known := self._cache.load(_ANSWERS, key, str):
            return known
        try:
            with self._http.giving_up(url):
                reply = self._http.get(url)
        except OfflineError:
            return None
        except StatusError as error:
            raise SourceMissingError(str(error)) from error
        lines = reply.body.decode(errors="replace").splitlines() if reply else []
        found = next((line for line in lines if about.search(line)), None)
        if found:
            self._cache.store(_ANSWERS, key, found)
        return found

    def kept(self, texts: Iterable[EmbeddedText], package: Package) -> tuple[LicenseText, ...]:
        """Put licence texts into the cache, for the notices."""
        holder = f"{package.name} {package.version}"
        return tuple(
            LicenseText(each.path, self._cache.add(each.text.encode()), holder)
            for each in sorted(texts, key=lambda each: each.path)
        )


def read_text(path: str, stream: BinaryIO) -> list[EmbeddedText]:
    """Return a member as a licence text, or nothing if it is empty, too large or not text."""
    data = stream.read(LARGEST_DOCUMENT + 1)
    text = embedded_text(path, data) if len(data) <= LARGEST_DOCUMENT else None
    return [text] if text else []


def is_own_text(path: str) -> bool:
    """Tell whether a path below a release's top folder is that of its own licence files."""
    folder = path.rpartition("/")[0].lower()
    return folder in ("", "license", "licenses", "licences") and is_license_file(path)


def recorded_sha256(package: Package) -> str | None:
    """Return the package's checksum, if that is a SHA-256."""
    checksum = (package.checksum or "").lower()
    return checksum if SHA256.fullmatch(checksum) else None


def key_of(package: Package) -> str:
    """Return what tells the releases of all registries apart."""
    parts = (package.kind, package.name, package.version, package.checksum, package.location)
    return "\n".join(map(str, parts))
