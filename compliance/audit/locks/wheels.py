"""From a lock file to the links of its wheels."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from compliance.audit.locks import entries
from compliance.audit.locks.entries import Entry, LockedFile
from compliance.audit.locks.machine import LockOptions, Machine
from compliance.audit.locks.pylock import read_pylock
from compliance.audit.locks.requirements import Pin, Requirements, read_requirements, read_text
from compliance.audit.locks.uv_lock import read_uv_lock
from compliance.audit.project_filter import ProjectFilter, is_wheel, project_of
from compliance.audit.result import UnreadItem
from compliance.audit.targets import Found, Unbuilt, WheelLink
from compliance.base.errors import FormatError, InputError, TransientError
from compliance.base.files import sha256_of
from compliance.base.limits import Limits
from compliance.base.redaction import public_url, redact
from compliance.base.urls import as_path, is_web_url
from compliance.base.values import replace
from compliance.model.facts import Artifact
from compliance.net.cache import Cache
from compliance.net.http import Http
from compliance.net.simple_api import IndexFile, SimpleIndex

_PYPI = "https://pypi.org/simple/"
_REQUIREMENTS = re.compile(r"(?i).*\.(?:txt|in|pip)|requirements[^.]*(?:\.lock)?")


def is_lock_file(path: Path) -> bool:
    """Tell by its name whether a file is a lock file or a requirements file."""
    return path.suffix.lower() in (".toml", ".lock") or bool(_REQUIREMENTS.fullmatch(path.name))


class LockedWheels:
    """Finds the wheels that lock files would install. Nothing is resolved or built."""

    def __init__(self, options: LockOptions, http: Http, cache: Cache, limits: Limits) -> None:
        self._options, self._http, self._cache, self._limits = options, http, cache, limits
        self._indexes: dict[str, SimpleIndex] = {}
        self._pages: dict[str, list[WheelLink]] = {}

    @cached_property
    def _machine(self) -> Machine:
        return Machine(self._options.platform, self._options.python_version)

    def find(self, path: Path, selection: ProjectFilter) -> Iterator[Found]:
        """Yield each wheel of the file at `path`, and each entry that has none."""
        listed, wanted = None, list[Pin | Entry]()
        if _REQUIREMENTS.fullmatch(path.name):
            listed = read_requirements(path, self._machine, self._limits)
            wanted += listed.wanted
        else:
            read = read_pylock if path.suffix.lower() == ".toml" else read_uv_lock
            text = read_text(path, self._limits)
            wanted += read(text, path.name, self._machine, dev=self._options.dev)
        if not wanted:
            raise InputError(f"{path.name} names no package for {self._machine}.")
        for each in dict.fromkeys(wanted):
            if each.name and not selection.takes_release(each.name, each.version):
                continue
            label = " ".join(filter(None, (each.name, each.version)))
            subject = f"{label} in {path.name}" if label else path.name
            try:
                if isinstance(each, Pin):
                    wheel = self._looked_up(each, listed or Requirements())
                elif isinstance(each.wheel, LockedFile):
                    wheel = self._link(each.wheel, path.parent)
                else:
                    wheel = each.wheel
            except (InputError, TransientError, OSError, ValueError) as error:
                yield UnreadItem(subject, redact(str(error)), isinstance(error, TransientError))
                continue
            if isinstance(wheel, WheelLink):
                unlisted = partial(self._unlisted, listed, path.name, selection) if listed else None
                yield replace(wheel, remarks=unlisted)
            elif wheel in entries.BUILT_LOCALLY:
                yield Unbuilt(each.name, each.version, UnreadItem(subject, wheel))
            else:
                yield UnreadItem(subject, redact(wheel))

    def _link(self, file: LockedFile, folder: Path) -> WheelLink:
        place = _expanded(file.place)
        if is_web_url(place):
            parts = urlsplit(place)
            index = self._index(f"{parts.scheme}://{parts.netloc}")
            digests = [each[7:] for each in file.hashes if each.startswith("sha256:")]
            hashes = {"sha256": digests[0]} if len(file.hashes) == len(digests) == 1 else {}
            # Only the login is dropped: a query may be what grants the download.
            url = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()
            return WheelLink(IndexFile(file.filename, url, hashes), index, locked=file.hashes)
        if "://" in place and not place.startswith("file:"):
            raise FormatError(f"{place} is neither a file nor an http or https URL.")
        path = as_path(place if place.startswith("file:") else str(folder / place))
        link = IndexFile(file.filename, path.as_uri())
        return WheelLink(link, self._index(str(path.parent)), path.parent, locked=file.hashes)

    def _looked_up(self, pin: Pin, listed: Requirements) -> WheelLink | str:
        name = canonicalize_name(pin.name)
        if listed.no_binary & {name, ":all:"}:
            return entries.SDIST_ONLY
        offered = [each for place in listed.find_links for each in self._links_at(place)]
        main = self._options.index_url or listed.index_url or _PYPI
        for location in () if listed.no_index else (main, *listed.extra_index_urls):
            index = self._index(_expanded(location))
            base = None if is_web_url(location) else as_path(location).parent
            offered += (WheelLink(each, index, base) for each in index.files(name) or ())
        release = [
            each
            for each in offered
            if (project := project_of(each.link.filename)).name
            and project.matches(name, pin.specifier)
        ]
        if not release:
            return "No index of the file has this version. See --index-url."
        allowed = [each for each in release if _may_be(each, pin.hashes)]
        if not allowed:
            return "No file of this version has a hash that the line allows. Installers refuse it."
        usable = (each for each in allowed if self._machine.runs(each.link.requires_python))
        if wheel := self._machine.best((each.link.filename, each) for each in usable):
            return replace(wheel, locked=pin.hashes)
        if self._machine.best(
            (each.link.filename, each) for each in release if each not in allowed
        ):
            return f"Its wheel for {self._machine} has a hash that the line does not allow."
        has_sdist = any(not is_wheel(each.link.filename) for each in allowed)
        return str(entries.choose([], has_sdist, self._machine))

    def _links_at(self, place: str) -> Sequence[WheelLink]:
        if place not in self._pages:
            if is_web_url(place):
                index = self._index(_expanded(place))
                self._pages[place] = [WheelLink(each, index) for each in index.own_files()]
            elif (folder := as_path(place)).is_dir():
                files = (LockedFile(each.as_uri()) for each in sorted(folder.iterdir()))
                self._pages[place] = [self._link(each, folder) for each in files]
            else:
                raise InputError(f"--find-links {folder.name} is not a folder.")
        return self._pages[place]

    def _index(self, location: str) -> SimpleIndex:
        if location not in self._indexes:
            self._indexes[location] = SimpleIndex(location, self._http, self._cache)
        return self._indexes[location]

    def _unlisted(
        self, listed: Requirements, filename: str, selection: ProjectFilter, artifact: Artifact
    ) -> Iterator[UnreadItem]:
        """pip also installs the dependencies that a requirements file leaves out."""
        if not (metadata := artifact.metadata):
            return
        extras = listed.extras.get(canonicalize_name(metadata.name), set())

        def chosen(_: str, extra: str, negated: bool) -> bool:
            return (canonicalize_name(extra) in extras) != negated

        for line in metadata.requires_dist:
            try:
                needed = Requirement(line)
                applies = self._machine.holds(str(needed.marker or ""), chosen)
            except (InvalidRequirement, FormatError, RecursionError):
                yield UnreadItem(artifact.filename, f"Its dependency `{line}` cannot be read.")
                continue
            name = canonicalize_name(needed.name)
            if applies and name not in listed.extras and selection.has_project(name):
                why = f"{metadata.name} needs it, and {filename} does not list it. Pin it there."
                yield UnreadItem(f"{name} in {filename}", why)


def _may_be(wheel: WheelLink, hashes: Sequence[str]) -> bool:
    """Whether the file can have one of `hashes`, as far as is known before it is downloaded."""
    if not hashes or not all(each.startswith("sha256:") for each in hashes):
        return True
    path = wheel.path
    sha256 = wheel.link.sha256 or (sha256_of(path) if path and path.is_file() else None)
    return sha256 is None or f"sha256:{sha256}" in hashes


def _expanded(location: str) -> str:
    if "${" in location:
        raise InputError(
            f"{public_url(location)} is given with a variable, which is not expanded. "
            "Use --index-url, or put the login in ~/.netrc."
        )
    return location
