"""Getting one file from folders, the cache or mirrors, and checking it before it is kept."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

from compliance.base.addresses import is_known_public
from compliance.base.errors import (
    CutShortError,
    FormatError,
    InputError,
    LimitError,
    SourceInvalidError,
    TransientError,
)
from compliance.base.files import plain_name, sha256_of
from compliance.base.redaction import public_url, redact
from compliance.base.urls import as_path, is_web_page, is_web_url
from compliance.model.assessment import SourceFile
from compliance.net.cache import Cache
from compliance.net.http import Http
from compliance.net.misses import (
    PLACE_ERRORS,
    Miss,
    Reason,
    answers,
    failure,
    miss_at,
    miss_in_lookup,
)

_KIND = "downloads"
_HERITAGE = "https://archive.softwareheritage.org/api/1/content/sha256:{}/raw/"
_NEVER_TEXT = (".rpm", ".gz", ".tgz", ".xz", ".bz2", ".zst", ".zip")
_TEXT = re.compile(rb"[\t\n\r -~]*")


class WantedFile(msgspec.Struct, frozen=True):
    """A file to get, and how to tell a good copy of it."""

    filename: str
    sha256: str | None = None
    validate: Callable[[Path], object] | None = None
    """Raises `SourceInvalidError` or `FormatError` for other bytes. It sees the good copy last."""
    as_listed: Callable[[Path, str], object] | None = None
    """The same, by what the copy's own place says about it. It is also given the URL or path."""
    key: str = ""
    """Tells files of one name apart in the cache."""

    def check(self, copy: Path, place: str) -> None:
        """Raise unless the copy that came from `place` is this file."""
        if self.sha256 and (actual := sha256_of(copy)) != self.sha256.lower():
            raise SourceInvalidError(f"{self.filename} has SHA-256 {actual}, not {self.sha256}.")
        if self.as_listed:
            self.as_listed(copy, place)
        if self.validate:
            self.validate(copy)


class Mirrors(msgspec.Struct, frozen=True):
    """The URLs of one file on hosts that mirror each other, so any one can say it is absent."""

    urls: tuple[str, ...]


class Lookup(msgspec.Struct, frozen=True):
    """A way to ask the network for URLs, used only if the places before it lack the file."""

    find: Callable[[], Iterable[str | Mirrors]]


class _NotTheFileError(TransientError):
    """A mirror sent an error page, or a part of the file, as if it were the file."""


class Downloader:
    """Gets checked files into the cache, and knows the places that `--source-repo` names."""

    def __init__(self, http: Http, cache: Cache, source_repos: Sequence[str]) -> None:
        self._http, self._cache = http, cache
        self._local_repos = [repo for repo in source_repos if not is_web_url(repo)]
        self.repo_urls = [repo.rstrip("/") for repo in source_repos if is_web_url(repo)]
        """The `--source-repo` values that are URLs, without a final slash."""

    @cached_property
    def folders(self) -> list[Path]:
        """The `--source-repo` values that are folders."""
        return [_repo_folder(repo) for repo in self._local_repos]

    def obtain(
        self,
        wanted: WantedFile,
        *,
        folders: Sequence[Path] = (),
        urls: Iterable[str | Mirrors | Lookup] = (),
        long_shots: Iterable[str] = (),
    ) -> SourceFile:
        """Return the first good copy: at any depth in `folders`, in the cache, then at `urls`.

        `long_shots` are asked after those, and it does not count if they are down. Last comes
        Software Heritage, for a public file whose SHA-256 is known. With no good copy,
        `misses.Reason` says which error is raised.
        """
        filename = plain_name(wanted.filename, "A source file")
        search = _Search(wanted, self._http, self._cache, self.repo_urls)
        if found := search.in_folders(folders):
            return found
        key = f"{wanted.key}\n{filename}\n{wanted.sha256}"
        with self._cache.partial(key) as partial:
            if found := search.in_cache(key):
                return found
            if not self._http.offline and (found := search.on_the_web(urls, long_shots, partial)):
                self._cache.store(_KIND, key, found)
                return found
        raise failure(filename, search.misses, offline=self._http.offline)


class _Search:
    """The search for one file. Each step returns a good copy, or adds to `misses`."""

    def __init__(self, wanted: WantedFile, http: Http, cache: Cache, repos: Sequence[str]) -> None:
        self._wanted, self._http, self._cache = wanted, http, cache
        self._repos = tuple(f"{repo}/" for repo in repos)
        self._asked: list[str] = []
        self.misses: list[Miss] = []

    def in_folders(self, folders: Sequence[Path]) -> SourceFile | None:
        filename = self._wanted.filename
        for path in (path for folder in folders for path in _files_named(filename, folder)):
            try:
                self._wanted.check(path, str(path))
                return SourceFile(filename, self._cache.add(path), path.stat().st_size)
            except PLACE_ERRORS as error:
                self.misses.append(miss_at(str(path), error))
        # The user put that copy there, and must hear that it is bad even if the web has a good one.
        if any(miss.reason is not Reason.UNRELATED for miss in self.misses):
            raise failure(filename, self.misses, offline=self._http.offline)
        self.misses += [Miss(Reason.ABSENT, str(folder)) for folder in folders]
        return None

    def in_cache(self, key: str) -> SourceFile | None:
        known = self._cache.load(_KIND, key, SourceFile)
        if known is None or (path := self._cache.blob(known.sha256)) is None:
            return None
        try:
            if self._wanted.validate:
                self._wanted.validate(path)
        except PLACE_ERRORS as error:
            miss = miss_at(f"the cached copy of {known.url}", error)
            # A cached copy that today's keys refuse says nothing about the copies on the web.
            if self._http.offline:
                self.misses.append(miss)
            return None
        return known

    def on_the_web(
        self, places: Iterable[str | Mirrors | Lookup], long_shots: Iterable[str], partial: Path
    ) -> SourceFile | None:
        """Ask for each place until one mirror answers; then ask the rest, in case that one lags."""
        not_asked: list[str] = []
        for mirrors in self._distinct(places):
            misses: list[Miss] = []
            for position, url in enumerate(mirrors.urls, 1):
                outcome = self._at_url(url, partial)
                if isinstance(outcome, SourceFile):
                    return outcome
                misses.append(outcome)
                if outcome.reason is Reason.ABSENT:
                    # This mirror speaks for the others, so it does not matter that they are down.
                    misses = answers(misses)
                    not_asked += mirrors.urls[position:]
                    break
            self.misses += misses
        for url in (*not_asked, *long_shots):
            outcome = self._at_url(url, partial)
            if isinstance(outcome, SourceFile):
                return outcome
            self.misses += answers([outcome])
        return self._in_heritage(partial)

    def _in_heritage(self, partial: Path) -> SourceFile | None:
        """Ask by hash, unless that could tell of a private file. A miss there says nothing."""
        homes = [url for url in self._asked if not url.startswith(self._repos)]
        if not (self._wanted.sha256 and homes and all(map(is_known_public, homes))):
            return None
        url, mirrored = _HERITAGE.format(self._wanted.sha256.lower()), self._http.mirrored
        # Whoever sends a file's hosts to mirrors does not expect requests to go elsewhere.
        if mirrored(url) == url and any(mirrored(home) != home for home in homes):
            return None
        outcome = self._at_url(url, partial)
        return outcome if isinstance(outcome, SourceFile) else None

    def _distinct(self, places: Iterable[str | Mirrors | Lookup]) -> Iterator[Mirrors]:
        seen: set[str] = set()
        for place in places:
            for each in self._looked_up(place) if isinstance(place, Lookup) else [place]:
                mirrors = Mirrors((each,)) if isinstance(each, str) else each
                if not seen.issuperset(mirrors.urls):
                    seen.update(mirrors.urls)
                    yield mirrors

    def _looked_up(self, lookup: Lookup) -> Iterator[str | Mirrors]:
        try:
            yield from lookup.find()
        except PLACE_ERRORS as error:
            self.misses.append(miss_in_lookup(error))

    def _at_url(self, url: str, partial: Path) -> SourceFile | Miss:
        self._asked.append(url)
        try:
            with self._http.giving_up(url):
                # A resumed download may have a wrong first part, so a bad one is made once more.
                with suppress(SourceInvalidError, FormatError, _NotTheFileError):
                    return self._download(url, partial)
                return self._download(url, partial)
        except PLACE_ERRORS as error:
            return miss_at(redact(url), error, bucket=url.startswith(self._repos))

    def _download(self, url: str, partial: Path) -> SourceFile | Miss:
        if not self._http.download(url, partial):
            return Miss(Reason.ABSENT, redact(url))
        try:
            self._check_download(url, partial)
        except (SourceInvalidError, FormatError, LimitError, _NotTheFileError):
            partial.unlink()
            raise
        size = partial.stat().st_size
        return SourceFile(self._wanted.filename, self._cache.adopt(partial), size, public_url(url))

    def _check_download(self, url: str, partial: Path) -> None:
        """Check the copy, and tell a server's failure from a file with other content."""
        try:
            self._wanted.check(partial, url)
        except CutShortError as error:
            raise _NotTheFileError(f"{error} (From {redact(url)}.)") from error
        except (SourceInvalidError, FormatError) as error:
            with partial.open("rb") as stream:
                head = stream.read(1024)
            is_message = self._wanted.filename.endswith(_NEVER_TEXT) and _TEXT.fullmatch(head)
            if not head or is_message or is_web_page(head):
                problem = f"{redact(url)} answered with a page, not the file."
                raise _NotTheFileError(problem) from error
            raise


def _repo_folder(repo: str) -> Path:
    folder = as_path(repo) if repo.lower().startswith("file:") else Path(repo)
    if not folder.is_dir():
        raise InputError(f"--source-repo {redact(repo)} is neither a folder nor an HTTP URL.")
    return folder


def _files_named(filename: str, folder: Path) -> Iterator[Path]:
    for parent, children, names in os.walk(folder):
        children.sort()
        if filename in names and Path(parent, filename).is_file():
            yield Path(parent, filename)
