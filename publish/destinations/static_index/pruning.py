"""Planning a clean-up: markers, pages, files, and last the sources that nothing needs any more."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from fnmatch import fnmatchcase

from packaging.utils import canonicalize_name

from compliance.base.codec import to_json
from compliance.base.errors import InputError
from compliance.base.values import replace
from compliance.base.wording import count
from compliance.model.facts import ArtifactKind
from compliance.model.record import Record, parse_record, record_name
from compliance.net.stores import Store
from publish.destinations.interface import Verb
from publish.destinations.static_index.derived import Pages
from publish.destinations.static_index.files import Files, Step
from publish.destinations.static_index.losses import (
    lost_entries,
    named,
    refuse_bare_records,
    refuse_lost_files,
)
from publish.destinations.static_index.reindexing import project_names
from publish.destinations.static_index.stored_project import StoredProject
from publish.destinations.static_index.stored_release import StoredRelease
from publish.destinations.static_index.writer import Plan
from publish.index.markers import HOSTED_SUFFIX, PRUNED_SUFFIX, Pruned, parse_pruned
from publish.index.pages import layout
from publish.index.retention import SOURCE_PERIOD, Retention
from publish.index.sdists import needs_sdist
from publish.signing.statement import bundle_names

_READERS = 8
_NO_MARKERS = "0.1.0"
"""This version left no trace of an upload to another index."""


@dataclass
class _Share:
    """What one project adds to the plan."""

    markers: list[Step] = field(default_factory=list)
    pages: list[Step] = field(default_factory=list)
    removals: list[Step] = field(default_factory=list)
    needed: set[str] = field(default_factory=set)
    """The hashes of the sources that must stay."""
    waiting: dict[str, date] = field(default_factory=dict)
    """The hashes of the sources of pruned files, with the day until which each stays."""
    released: dict[str, str] = field(default_factory=dict)
    """The paths and hashes of the sources that this project is done with."""
    maybe_hosted: set[str] = field(default_factory=set)
    """The pruned files whose sources stay for want of `--only-here`."""
    absent: set[str] = field(default_factory=set)
    """The files to delete that this copy of the index does not hold."""
    notes: list[str] = field(default_factory=list)


class Pruning:
    """One plan to prune the projects that match `patterns`. It reads every record."""

    def __init__(
        self,
        store: Store,
        pages: Pages,
        patterns: Sequence[str],
        retention: Retention,
        today: date,
    ) -> None:
        self._store, self._pages = store, pages
        self._retention, self._today = retention, today
        self._names = project_names(store, self._pages)
        self._chosen: set[str] = set()
        for pattern in patterns:
            matching = [
                n for n in self._names if fnmatchcase(n, canonicalize_name(pattern.strip()))
            ]
            if not matching:
                raise InputError(f"{store.location} has no project that matches {pattern!r}.")
            self._chosen.update(matching)

    def plan(self) -> Plan:
        """Return the plan, or raise if it cannot be known which sources are needed."""
        self._pages.refuse_lost_projects(self._names)
        with ThreadPoolExecutor(_READERS) as pool:
            shares = list(pool.map(self._share, self._names))
        needed = set().union(*(share.needed for share in shares))
        waiting: dict[str, date] = {}
        for sha256, until in (each for share in shares for each in share.waiting.items()):
            if sha256 not in needed:
                waiting[sha256] = max(until, waiting.get(sha256, until))
        released = {path: sha256 for share in shares for path, sha256 in share.released.items()}
        held = {f"{layout.SOURCES}/{path}" for path in self._store.files(layout.SOURCES)}
        sources = [
            Step(Verb.DELETE, "source", path)
            for path, sha256 in sorted(released.items())
            if path in held and sha256 not in needed and sha256 not in waiting
        ]
        notes = [note for share in shares for note in share.notes]
        if absent := set().union(*(share.absent for share in shares)):
            notes.append(f"Not in this copy, so delete them where it is served: {named(absent)}.")
        if unsure := set().union(*(share.maybe_hosted for share in shares)):
            notes.append(
                f"Version {_NO_MARKERS} may also have uploaded these to another index, so their "
                f"sources stay: {named(unsure)}. If it did not, prune with --only-here."
            )
        if waiting:
            notes.append(
                f"Kept for pruned files: {count(len(waiting), 'source file')}. A prune on or after "
                f"{min(waiting.values())} can delete the first."
            )
        return Plan(
            files=[step for share in shares for step in share.markers],
            pages=[*(step for share in shares for step in share.pages), *self._pages.front_steps()],
            removals=[*(step for share in shares for step in share.removals), *sources],
            notes=notes,
        )

    def _share(self, name: str) -> _Share:
        is_chosen, share = name in self._chosen, _Share()
        # Each project has a reader of its own, so that no record stays in memory.
        files = Files(self._store)
        project = StoredProject(files, name, self._pages.live_links(name))
        releases = [project.release(version) for version in sorted(project.filenames)]
        self._refuse_gaps(project, releases)
        if is_chosen:
            releases = self._pruned(releases, share)
        for stored in releases:
            for record in (*stored.published, *stored.unfinished):
                share.needed |= _hashes(record)
            # An sdist can be a wheel's source, so it is settled, and deleted, after the wheels.
            is_owed = any(map(needs_sdist, (*stored.published, *stored.unfinished)))
            for record in sorted(stored.pruned, key=_is_sdist):
                stays = is_owed and _is_sdist(record)
                is_over = self._settle(files, project, stored, record, share, is_chosen, stays)
                is_owed |= not is_over and needs_sdist(record)
        if is_chosen and (touched := [each for each in releases if each.pruned]):
            share.pages = self._pages.project_steps(project, touched)
            share.pages += self._pages.removal_steps(project, touched)
        return share

    def _refuse_gaps(self, project: StoredProject, releases: Sequence[StoredRelease]) -> None:
        """A file without a record may need any source."""
        location = self._store.location
        refuse_lost_files(location, project, (), [each.manifest() for each in releases])
        refuse_bare_records(location, project, releases)
        if project.name in self._pages.listed and not project.filenames and not project.is_foreign:
            raise lost_entries("The lists of projects", [project.name], location)
        for stored in releases:
            wheels = {each for each in stored.filenames if each.lower().endswith(".whl")}
            if strays := wheels - project.recorded(stored.version):
                raise InputError(
                    f"{location}/{stored.path(min(strays))} has no record, so its sources are not "
                    "known, and nothing was deleted. Restore the record, or move the wheel away."
                )

    def _pruned(self, releases: Sequence[StoredRelease], share: _Share) -> list[StoredRelease]:
        """Return the releases as they will be."""
        dates = {r.version: max(f.published for f in r.published) for r in releases if r.published}
        going, after = self._retention.select(dates), []
        for stored in releases:
            if stored.version not in going:
                after.append(stored)
                continue
            here = tuple(record for record in stored.published if not record.base_url)
            elsewhere = tuple(record for record in stored.published if record.base_url)
            after.append(replace(stored, published=elsewhere, pruned=(*stored.pruned, *here)))
            share.absent |= {record.artifact.filename for record in here} - stored.filenames
            if elsewhere:
                names = named([record.artifact.filename for record in elsewhere])
                share.notes.append(f"Hosted elsewhere, and so not pruned: {names}.")
        left = [each for each in after if each.published]
        if going and all(each.yanked is not None for each in left):
            what = "only yanked releases" if left else "no release"
            share.notes.append(f"This leaves {releases[0].name} with {what}.")
        return after

    def _settle(
        self,
        files: Files,
        project: StoredProject,
        stored: StoredRelease,
        record: Record,
        share: _Share,
        is_chosen: bool,
        stays: bool,
    ) -> bool:
        """Plan what becomes of a pruned file, and return whether its sources may go.

        One that `stays` only leaves the pages.
        """
        filename = record.artifact.filename
        path = stored.path(filename + PRUNED_SUFFIX)
        data = project.read(stored.version, filename + PRUNED_SUFFIX)
        old = None if data is None else parse_pruned(data, files.name(path))
        is_there = filename in stored.filenames
        is_marked = filename + HOSTED_SUFFIX in stored.filenames
        marker = old
        if is_chosen or marker is None:
            unsure = old.maybe_hosted if old else _may_be_hosted(project, stored, record)
            marker = self._marker(old, is_there and not stays, unsure and not is_marked)
        is_hosted = is_marked or marker.maybe_hosted
        is_over = marker.sources_until <= self._today and not is_hosted
        if is_hosted or (is_there and not is_chosen):
            share.needed |= _hashes(record)
        elif not is_over:
            for sha256 in _hashes(record):
                until = marker.sources_until
                share.waiting[sha256] = max(until, share.waiting.get(sha256, until))
        if not is_chosen:
            return is_over
        if marker != old:
            share.markers.append(files.put("marker", path, to_json(marker)))
        if stays:
            share.notes.append(
                f"{filename} stays, unlisted, as the source of its release's wheels."
            )
            return is_over
        share.removals += _removals(stored, record, is_over)
        if is_over:
            share.released |= {layout.source_path(s): s.sha256 for s in record.every_source()}
        elif marker.maybe_hosted:
            share.maybe_hosted.add(filename)
        elif is_hosted and is_there:
            share.notes.append(f"{filename} was also uploaded elsewhere, so its sources stay.")
        return is_over

    def _marker(self, old: Pruned | None, is_there: bool, maybe_hosted: bool) -> Pruned:
        """The period starts when the file is really gone, however long ago a run marked it."""
        day = old.pruned if old and not is_there else self._today
        period = self._retention.keep_sources
        if period is None:
            period = old.sources_until - old.pruned if old else SOURCE_PERIOD
        return Pruned(1, day, day + period, maybe_hosted and not self._retention.only_here)


def _may_be_hosted(project: StoredProject, stored: StoredRelease, record: Record) -> bool:
    """Tell whether a file has sources, and could be on another index without a marker."""
    first, name = record, record_name(record.artifact.filename, 0)
    if record.amendments:
        first = parse_record(project.read(stored.version, name) or b"", stored.path(name))
    has_sdist = needs_sdist(record) and any(map(_is_sdist, stored.pruned))
    return first.tool.version == _NO_MARKERS and (has_sdist or bool(_hashes(record)))


def _is_sdist(record: Record) -> bool:
    return record.artifact.kind is ArtifactKind.SDIST


def _removals(stored: StoredRelease, record: Record, is_over: bool) -> Iterator[Step]:
    """The SBOM and the notices lead to the sources, and stay as long as those are promised."""
    artifact = record.artifact
    if artifact.filename in stored.filenames:
        yield Step(Verb.DELETE, artifact.kind, stored.path(artifact.filename))
    for document in (*record.superseded_documents(), *record.documents()):
        if document.filename in stored.filenames and (is_over or document is record.metadata):
            yield Step(Verb.DELETE, "document", stored.path(document.filename))
    for name in bundle_names(record) if is_over else ():
        if name in stored.filenames:
            yield Step(Verb.DELETE, "document", stored.path(name))


def _hashes(record: Record) -> set[str]:
    """A source that was replaced stays too, since copies of the earlier SBOM lead to it."""
    return {each.sha256 for each in record.every_source()} | {
        each.sha256 for each in record.artifact.source_files()
    }
