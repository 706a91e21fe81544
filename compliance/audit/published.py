"""Whether the sources that a record names are still where it says, and whole."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from compliance.audit.result import Availability, SourceCheck
from compliance.audit.targets import WheelLink, is_remote
from compliance.base.errors import FormatError, InputError
from compliance.base.files import plain_name
from compliance.base.urls import is_web_page
from compliance.base.values import replace
from compliance.model.assessment import PublishedSource, SourceFile
from compliance.model.record import Record
from compliance.net.cache import Cache
from compliance.origins.source_copies import SourceCopies

_KIND = "audit-sources"
_WHOLE = ""
_Hashes = dict[str, str]
"""The SHA-256 of each member of a tar, or of the `_WHOLE` file. Empty if there is no file."""


class PublishedSources:
    """Checks published source files against a record, each file once."""

    def __init__(self, cache: Cache, copies: SourceCopies) -> None:
        self._cache, self._copies = cache, copies
        self._seen: dict[tuple[Path | str, bool], _Hashes] = {}

    def check(self, files: Sequence[SourceFile], record: Record, wheel: WheelLink) -> SourceCheck:
        """Tell whether all of `files` are where `record` says, with their recorded hashes."""
        found: list[PublishedSource] = []
        for file in files:
            source = next((each for each in record.sources if each.sha256 == file.sha256), None)
            if source is None:
                detail = f"Its record does not say where {file.filename} is."
                return SourceCheck(Availability.MISSING, detail)
            check = self._check_file(source, wheel)
            if check.status is not Availability.PROVIDED:
                return check
            found += check.files
        detail = "It is where the wheel's record says, with the recorded SHA-256."
        return SourceCheck(Availability.PROVIDED, detail, tuple(found))

    def sdist(self, sdist: WheelLink) -> SourceFile | None:
        """Return the file that a link leads to, or None if it is gone."""
        name = sdist.link.filename
        sha256 = self._hashes(sdist.path or sdist.link.url, name, False, sdist).get(_WHOLE)
        return SourceFile(name, sha256, 0) if sha256 else None

    def _check_file(self, source: PublishedSource, wheel: WheelLink) -> SourceCheck:
        name, where = source.filename, wheel.shown(source.url)
        try:
            for place in _places(source, wheel):
                where = wheel.shown(place)
                if hashes := self._hashes(place, name, bool(source.member), wheel):
                    if hashes.get(_member(source)) == source.sha256:
                        return SourceCheck(
                            Availability.PROVIDED, None, (replace(source, url=where),)
                        )
                    detail = f"{where} does not hold {name} with the SHA-256 {source.sha256}."
                    return SourceCheck(Availability.WRONG, detail)
        except FormatError as error:
            return SourceCheck(Availability.WRONG, f"{name} cannot be read at {where}: {error}")
        except InputError as error:
            return SourceCheck(Availability.UNCONFIRMED, f"{name} could not be checked: {error}")
        return SourceCheck(Availability.MISSING, f"{name} was published at {where}, and is gone.")

    def _hashes(self, place: Path | str, name: str, in_tar: bool, wheel: WheelLink) -> _Hashes:
        """A later audit only asks the server whether the file is there and unchanged."""
        if (place, in_tar) not in self._seen:
            read = partial(self._read, place, name, in_tar, wheel)
            stamp = wheel.index.stamp(place) if isinstance(place, str) else None
            key = f"{place} {in_tar} {stamp}"
            hashes = self._cache.load(_KIND, key, _Hashes) if stamp else None
            if not hashes:
                hashes = read()
                if stamp:
                    self._cache.store(_KIND, key, hashes)
            for sha256 in hashes.values():
                self._copies.offer(sha256, read)
            self._seen[place, in_tar] = hashes
        return self._seen[place, in_tar]

    def _read(self, place: Path | str, name: str, in_tar: bool, wheel: WheelLink) -> _Hashes:
        if isinstance(place, Path):
            return self._of_file(place, name, in_tar, lasting=True)
        with wheel.index.fetch(place) as path:
            return self._of_file(path, name, in_tar, lasting=False) if path else {}

    def _of_file(self, path: Path, name: str, in_tar: bool, *, lasting: bool) -> _Hashes:
        if not path.is_file():
            return {}
        with path.open("rb") as stream:
            if is_web_page(stream.read(512)):
                return {}
        if in_tar:
            return {member: each.sha256 for member, each, _ in self._copies.read_members(path)}
        return {_WHOLE: self._copies.read(name, path, lasting=lasting).sha256}


def _member(source: PublishedSource) -> str:
    return source.member.removeprefix("./") if source.member else _WHOLE


def _places(source: PublishedSource, wheel: WheelLink) -> Iterator[Path | str]:
    """A local copy is only looked for where this tool puts one: a record cannot point elsewhere."""
    try:
        name = plain_name(unquote(urlsplit(source.url).path.rpartition("/")[2]), "The record")
        url = urljoin(wheel.link.url, source.url)
    except ValueError as error:
        raise FormatError(f"{source.url!r} is not a URL.") from error
    if path := wheel.path:
        yield path.parent / name
        # INDEX/releases/<project>/<version>/<wheel>
        if path.parts[-4:-3] == ("releases",) and re.fullmatch("[0-9a-f]{64}", source.sha256):
            yield path.parents[3] / "sources" / source.sha256 / name
    if is_remote(url):
        yield url
