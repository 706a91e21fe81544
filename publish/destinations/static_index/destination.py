"""The destination itself: what each command plans, and what it tells the user."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from urllib.parse import quote

from packaging.utils import canonicalize_name

from compliance.base import redaction
from compliance.base.codec import to_json
from compliance.base.errors import InputError
from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.model.assessment import Checked, PublishedSource
from compliance.model.facts import ArtifactKind
from compliance.model.record import Amendment, Record
from compliance.net.cache import Cache
from compliance.net.http import Http
from compliance.net.stores import Store
from publish.destinations.interface import Action, Outcome, Verb
from publish.destinations.static_index.additions import Additions
from publish.destinations.static_index.claims import Claims
from publish.destinations.static_index.derived import Pages
from publish.destinations.static_index.files import Files, Step
from publish.destinations.static_index.live import LiveIndex
from publish.destinations.static_index.names import identity
from publish.destinations.static_index.pruning import Pruning
from publish.destinations.static_index.reindexing import every_page
from publish.destinations.static_index.stored_project import StoredProject
from publish.destinations.static_index.stored_release import StoredRelease
from publish.destinations.static_index.writer import Plan, Writer
from publish.destinations.static_index.yanking import plan_yank
from publish.index.amendments import Amender
from publish.index.documents import Documenter, Documents
from publish.index.pages import layout
from publish.index.release import Release
from publish.index.retention import Retention


class StaticIndex:
    """Publishes to an index in `store`, which is served at `public_url`.

    `also_hosted` says that the run uploads its files to another index too. With a
    `reason_to_amend`, a record that differs from the run gets an amendment.
    """

    def __init__(
        self,
        store: Store,
        public_url: str | None,
        documenter: Documenter,
        cache: Cache,
        http: Http,
        *,
        dry_run: bool = False,
        also_hosted: bool = False,
        reason_to_amend: str | None = None,
    ) -> None:
        self._store, self._files = store, Files(store)
        self._writer = Writer(store, documenter.check)
        self._url = _base_url(public_url) if public_url else None
        self._live = LiveIndex(public_url, http, cache) if public_url else None
        self._documenter, self._cache = documenter, cache
        self._dry_run, self._also_hosted = dry_run, also_hosted
        self._amender = Amender(documenter, reason_to_amend)
        self._documents: dict[Path, tuple[Checked, Documents]] = {}

    def plan(self, releases: Sequence[Release], earlier: Sequence[Outcome] = ()) -> Outcome:
        """Return what publishing would do, and write nothing."""
        return self._outcome(self._writer.checked(self._plan_releases(releases, True)), releases)

    def publish(self, releases: Sequence[Release], earlier: Sequence[Outcome] = ()) -> Outcome:
        """Add what the index lacks: sources, documents, files, then pages."""
        return self._carry_out(lambda alone: self._plan_releases(releases, alone), releases)

    def yank(
        self, name: str, version: str, reason: str | None, files: Sequence[str] = ()
    ) -> Outcome:
        """Yank `files`, or else every file of a release. A `reason` of None undoes that."""
        name = canonicalize_name(name)

        def make_plan(_: bool) -> Plan:
            pages = self._pages()
            project = pages.read_project(name)
            stored, plan = plan_yank(self._files, project, version, reason, files)
            return self._with_pages(plan, pages, {project: [stored]})

        return self._carry_out(make_plan)

    def reindex(self, *, drop_missing: bool = False) -> Outcome:
        """Make every page again from the records."""

        def make_plan(_: bool = False) -> Plan:
            pages = Pages(self._files, self._url, self._live, drop_missing=drop_missing)
            steps = every_page(self._store, pages, drop_missing=drop_missing)
            return Plan(
                pages=steps,
                pages_again=lambda: make_plan().pages,
                contested=drop_missing,
                notes=pages.notes,
            )

        return self._carry_out(make_plan)

    def prune(
        self, patterns: Sequence[str], retention: Retention, today: date, *, delete: bool
    ) -> Outcome:
        """Plan the removal of old releases and of sources that nothing needs, and maybe do it."""

        def pruning() -> Pruning:
            return Pruning(self._store, self._pages(), patterns, retention, today)

        # This refuses a wrong location or pattern before any lock is made there.
        first = pruning()
        if not delete or self._dry_run:
            return self._outcome(first.plan())
        return self._outcome(self._writer.write(lambda _: pruning().plan(), alone=True))

    def fetch_published(self, file: Checked, target: Path) -> bool:
        """Copy the public wheel that has `file`'s name and other bytes to `target`, if any."""
        artifact, assessment = file.artifact, file.assessment
        if not assessment.name or not assessment.version:
            return False
        stored = self._release(assessment.name, assessment.version)
        wanted = identity(artifact.filename, artifact.kind)
        return any(
            self._fetch(stored, record, target)
            for record in stored.published
            if identity(record.artifact.filename, record.artifact.kind) == wanted
            and record.artifact.sha256 != artifact.sha256
        )

    def published_sdist(self, name: str, version: str) -> Path | None:
        """Return a local copy of the release's sdist, if the index has one that is not yanked."""
        stored = self._release(name, version)
        for record in stored.published if stored.yanked is None else ():
            artifact = record.artifact
            if artifact.kind == ArtifactKind.SDIST and artifact.filename not in stored.yanked_files:
                with self._cache.scratch() as folder:
                    if self._fetch(stored, record, folder / "sdist"):
                        return self._cache.blob(self._cache.add(folder / "sdist"))
        return None

    def _release(self, name: str, version: str) -> StoredRelease:
        project = StoredProject(self._files, name)
        return project.release(layout.folder_version(version, project.filenames))

    def _fetch(self, stored: StoredRelease, record: Record, target: Path) -> bool:
        found = self._store.download(stored.path(record.artifact.filename), target)
        return found and sha256_of(target) == record.artifact.sha256

    def _carry_out(
        self, make_plan: Callable[[bool], Plan], releases: Sequence[Release] = ()
    ) -> Outcome:
        return self._outcome(self._writer.carry_out(make_plan, dry_run=self._dry_run), releases)

    def _pages(self) -> Pages:
        return Pages(self._files, self._url, self._live)

    def _plan_releases(self, releases: Sequence[Release], alone: bool) -> Plan:
        pages, claims = self._pages(), Claims(self._store, alone=alone)
        additions = Additions(
            self._files,
            self._cache,
            claims,
            self._documents_of,
            self._amender,
            also_hosted=self._also_hosted,
            signer=self._documenter.signer,
        )
        projects = {n: pages.read_project(n) for n in dict.fromkeys(r.name for r in releases)}
        changed: dict[StoredProject, list[StoredRelease]] = {}
        for release in releases:
            project = projects[release.name]
            stored = project.release(
                claims.folder(release.name, release.version, project.filenames)
            )
            changed.setdefault(project, []).append(additions.add(stored, release.files))
        plan = Plan(
            claims.steps,
            additions.steps(),
            contested=claims.contested or additions.amends,
            records=additions.records,
            notes=additions.notes,
            differences=additions.differences,
        )
        return self._with_pages(plan, pages, changed)

    def _with_pages(
        self, plan: Plan, pages: Pages, changed: Mapping[StoredProject, Sequence[StoredRelease]]
    ) -> Plan:
        def again() -> list[Step]:
            fresh = self._pages()
            projects = {fresh.read_project(old.name): each for old, each in changed.items()}
            return _page_steps(
                fresh, {p: [p.release(r.version) for r in each] for p, each in projects.items()}
            )

        steps = _page_steps(pages, changed)
        return replace(plan, pages=steps, pages_again=again, notes=[*plan.notes, *pages.notes])

    def _documents_of(
        self, file: Checked, amendments: Sequence[Amendment], created: datetime | None
    ) -> Documents:
        """Made once for each file, and so not while other jobs wait for the lock."""
        if amendments:
            return self._make_documents(file, self._documenter.amending(amendments))
        known, documents = self._documents.get(file.path, (None, None))
        if documents is None or known != file or created not in (None, documents.record.created):
            documenter = self._documenter.dated(created) if created else self._documenter
            documents = self._make_documents(file, documenter)
            self._documents[file.path] = file, documents
        return documents

    def _make_documents(self, file: Checked, documenter: Documenter) -> Documents:
        """SBOMs and notices travel, so they get the public URL. A record moves with its index."""
        relative = _published_sources(file, layout.RELEASE_TO_ROOT)
        shown = _published_sources(file, self._url) if self._url else relative
        documents = documenter.documents(file, shown)
        record = replace(documents.record, sources=relative)
        files = {**documents.files, record.filename: to_json(record)}
        return replace(documents, record=record, files=files)

    def _outcome(self, plan: Plan, releases: Sequence[Release] = ()) -> Outcome:
        url = self._url
        files = (file for release in releases for file in release.files)
        sources = [each for file in files for each in _published_sources(file, url)] if url else []
        actions = {
            step.path: Action(step.verb, str(step.kind), step.path, url and url + quote(step.path))
            for step in plan.steps
        }
        has_changes = any(step.verb is not Verb.SKIP for step in plan.steps)
        return Outcome(
            "index",
            self._store.location,
            tuple(actions.values()),
            tuple(dict.fromkeys(sources)),
            tuple(plan.records),
            notes=(*plan.notes, *(self._live.notes if self._live and has_changes else ())),
            differences=tuple(plan.differences),
        )


def _page_steps(
    pages: Pages, changed: Mapping[StoredProject, Sequence[StoredRelease]]
) -> list[Step]:
    steps = [step for each in changed.items() for step in pages.project_steps(*each)]
    return steps + pages.root_steps([project.name for project in changed]) if changed else []


def _published_sources(file: Checked, root: str) -> tuple[PublishedSource, ...]:
    return tuple(
        PublishedSource(s.filename, s.sha256, s.size, root + quote(layout.source_path(s)))
        for s in file.assessment.source_files()
    )


def _base_url(given: str) -> str:
    try:
        url = redaction.public_url(given.strip())
    except ValueError:
        url = ""
    if not url.startswith(("http://", "https://", "file://")) or "?" in url or "#" in url:
        raise InputError(
            f"--public-url must be where the index folder is served, such as "
            f"https://example.org/wheels, not {redaction.redact(given)!r}."
        )
    return url.rstrip("/") + "/"
