"""Deciding which files need a release, and telling what was done."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote

from compliance.base.clock import Clock
from compliance.base.errors import InputError, TransientError
from compliance.base.values import replace
from compliance.documents.sources_tar import write_sources_tar
from compliance.model.assessment import Checked
from compliance.model.facts import ArtifactKind
from compliance.model.record import Record
from compliance.net.cache import Cache
from publish.destinations.github_release.asset_plan import (
    SOURCES_TAR,
    AssetPlan,
    check_size,
    plan_assets,
)
from publish.destinations.github_release.comment import ContentHashes, ReleaseComment
from publish.destinations.github_release.corrections import REBUILD, Corrections, amendment_tags
from publish.destinations.github_release.drafts import Drafts
from publish.destinations.github_release.known_releases import KnownReleases, PublishedFile
from publish.destinations.github_release.public_files import PublicFiles
from publish.destinations.github_release.release_fields import ReleaseFields
from publish.destinations.github_release.tags import tag_choices
from publish.destinations.interface import Action, Outcome, Verb
from publish.github import retries
from publish.github.environment import WorkflowRun
from publish.github.files import Files, LazyFiles, LocalFiles
from publish.github.git import Git
from publish.github.login import Login
from publish.github.preflight import check_token
from publish.github.releases import Releases
from publish.github.repository import CONTENTS, Repository, Unread
from publish.index.amendments import HOW_TO_AMEND, HOW_TO_SIGN, Amender
from publish.index.documents import Documenter
from publish.index.release import Release
from publish.layouts.interface import Layout
from publish.settings import Commit, GitHubSettings, LayoutName
from publish.signing.statement import bundle_name

_ROUNDS = 6


@dataclass(frozen=True)
class _Result:
    """One release on GitHub, and the files of this run that are in it."""

    verb: Verb
    tag: str
    records: Sequence[Record]
    mutable: bool = False


class GitHubRelease:
    """Publishes files, with their sources and documents, as assets of GitHub releases.

    With a `reason_to_amend`, a file whose record differs from the run gets a further release.
    """

    def __init__(
        self,
        settings: GitHubSettings,
        login: Login,
        layout: Layout,
        documenter: Documenter,
        cache: Cache,
        clock: Clock,
        run: WorkflowRun,
        *,
        dry_run: bool,
        reason_to_amend: str | None = None,
    ) -> None:
        can_amend = settings.layout is not LayoutName.RISE
        if reason_to_amend and not can_amend:
            raise InputError(f"--amend does not work with --layout rise. {REBUILD}")
        self._amender = Amender(documenter, reason_to_amend, HOW_TO_AMEND if can_amend else REBUILD)
        self._settings = settings
        self._login = login
        self._layout = layout
        self._documenter = documenter
        self._cache = cache
        self._dry_run = dry_run
        self._now = clock.now()
        self._sources_tar = settings.sources_tar or layout.sources_in_tar
        self._fields = ReleaseFields(
            settings.prerelease,
            layout.may_be_latest,
            settings.sources_description,
            run,
            documenter.check,
        )
        self._base_files = LazyFiles(self._open_base)
        self._known: KnownReleases | None = None
        self._left_out: set[str] = set()
        self._unsigned: set[str] = set()

    def plan(self, releases: Sequence[Release], earlier: Sequence[Outcome]) -> Outcome:
        """Return what publishing would do, and check that the token may do it."""
        known = None
        if isinstance(self._repository, Repository):
            # An empty repository takes a draft, and fails only when that is to be tagged.
            Git(self._repository).tip(self._repository.default_branch)
            known = self._known_for(releases, self._repository)
            known.refresh()
            self._check_declared(releases)
        corrections = Corrections(self._amender, sources_tar=self._sources_tar)
        results = [each for one in releases for each in self._plan(one, known, corrections)]
        if known and not self._dry_run and any(each.verb is Verb.ADD for each in results):
            check_token(known.releases.repository, [CONTENTS])
        return _with_limit_note(self._outcome(results, corrections))

    def publish(self, releases: Sequence[Release], earlier: Sequence[Outcome]) -> Outcome:
        """Make a release of the files that no release holds yet."""
        if self._dry_run or isinstance(self._repository, Unread):
            return self.plan(releases, earlier)
        known = self._known_for(releases, self._repository)
        corrections = Corrections(self._amender, sources_tar=self._sources_tar)
        results = [each for one in releases for each in self._publish(one, known, corrections)]
        return self._outcome(results, corrections)

    def fetch_published(self, file: Checked, target: Path) -> bool:
        """Copy the public wheel with `file`'s name and other bytes to `target`, if there is one."""
        return self._public is not None and self._public.copy_other(file, target)

    def published_sdist(self, name: str, version: str) -> Path | None:
        """Return a local copy of the release's sdist, if one is public and not yanked."""
        if self._public is None:
            return None
        listed = self._layout.listed(self._base_files, name)
        yanked = {each.filename for each in listed if each.yanked is not None}
        return self._public.sdist(name, version, yanked)

    @cached_property
    def _public(self) -> PublicFiles | None:
        if isinstance(self._repository, Unread):
            return None
        return PublicFiles(Releases(self._repository, self._cache), self._cache)

    @cached_property
    def _repository(self) -> Repository | Unread:
        return self._login.open([CONTENTS], dry_run=self._dry_run)

    def _open_base(self) -> Files:
        if isinstance(self._repository, Unread):
            return LocalFiles()
        return Git(self._repository).tip(self._settings.base or self._repository.default_branch)

    def _known_for(self, releases: Sequence[Release], repository: Repository) -> KnownReleases:
        filenames = {file.artifact.filename for release in releases for file in release.files}
        if self._known is None or not filenames <= self._known.filenames:
            self._known = KnownReleases(Releases(repository, self._cache), filenames)
        return self._known

    def _check_declared(self, releases: Sequence[Release]) -> None:
        """Where there is a commit, its plan makes this check."""
        for release in releases if self._settings.commit is Commit.NONE else ():
            kinds = {file.artifact.kind for file in release.files}
            if self._settings.matrix or ArtifactKind.WHEEL in kinds:
                self._layout.check(self._base_files, release)

    def _drafts(self, known: KnownReleases) -> Drafts:
        return Drafts(known, self._fields, self._documenter, self._cache)

    def _plan(
        self, release: Release, known: KnownReleases | None, corrections: Corrections
    ) -> list[_Result]:
        results, plans = self._sort(release, known, corrections)
        drafts = self._drafts(known) if known else None
        for plan in plans:
            comment = self._comment(plan, drafts)
            base_url = self._repository.address.download_url(comment.tag)
            records = [each.record for each in plan.documents(self._documenter, base_url)]
            # Notes that cannot be published must be known before the first write.
            self._fields.of_public(plan.release, comment, records)
            results.append(_Result(Verb.ADD, comment.tag, records))
        return results

    def _publish(
        self, release: Release, known: KnownReleases, corrections: Corrections
    ) -> list[_Result]:
        drafts, made = self._drafts(known), []
        for _ in retries.backoff(_ROUNDS):
            known.refresh()
            results, plans = self._sort(release, known, corrections)
            for plan in plans:
                comment = self._comment(plan, drafts)
                with self._tar(plan) as tar:
                    new = drafts.release(plan, comment, tar)
                if new is None:
                    break
                mutable = new.remote.immutable is False
                made.append(_Result(Verb.ADD, new.remote.tag_name, new.records, mutable))
            else:
                for each in [plan.release for plan in plans] or [release]:
                    for draft in known.drafts_of(self._contents(each)):
                        known.discard(draft)
                return [r for r in results if all(r.tag != each.tag for each in made)] + made
        raise TransientError(
            f"Other jobs kept changing the releases of {release.name} {release.version}. Run again."
        )

    def _sort(
        self, release: Release, known: KnownReleases | None, corrections: Corrections
    ) -> tuple[list[_Result], list[AssetPlan]]:
        """What is public already, and the releases to make: of new files, and of amendments."""
        if known:
            known.look_up(next(self._tags(release)))
        found = [known.find(release, file) if known else None for file in release.files]
        self._unsigned.update(each.record.filename for each in found if each and not each.is_signed)
        left = [file for file, published in zip(release.files, found, strict=True) if not published]
        rest = replace(release, files=self._not_served(release.name, left))
        plans = [plan_assets(rest, sources_tar=self._sources_tar)] if rest.files else []
        standing, amending = corrections.sort(release, found, known) if known else ([], [])
        return _by_release(standing), plans + amending

    def _not_served(self, name: str, files: Sequence[Checked]) -> tuple[Checked, ...]:
        """An index may keep its link to a wheel that was published by other means."""
        served = self._layout.served(self._base_files, name)
        kept = tuple(f for f in files if (f.artifact.filename, f.artifact.sha256) not in served)
        self._left_out.update(file.artifact.filename for file in files if file not in kept)
        return kept

    def _contents(self, release: Release, *more: object) -> ContentHashes:
        settings = self._settings
        return ContentHashes.of(release, [settings.tag, settings.layout, self._sources_tar, *more])

    def _tags(self, release: Release) -> Iterator[str]:
        template = self._settings.tag or self._layout.tag_template
        return tag_choices(template, release, self._contents(release).files, self._now)

    def _comment(self, plan: AssetPlan, drafts: Drafts | None) -> ReleaseComment:
        amendments = [each.amendments[-1] for each in plan.corrections.values()]
        contents = self._contents(plan.release, *((a.number, a.reason) for a in amendments))
        tags = amendment_tags(plan) if amendments else self._tags(plan.release)
        return ReleaseComment(contents, drafts.choose_tag(contents, tags) if drafts else next(tags))

    @contextmanager
    def _tar(self, plan: AssetPlan) -> Iterator[Path | None]:
        if not plan.in_tar:
            yield None
            return
        with self._cache.scratch() as folder:
            tar = folder / SOURCES_TAR
            write_sources_tar(tar, [f.assessment for f in plan.release.files], self._cache)
            check_size(SOURCES_TAR, tar.stat().st_size)
            yield tar

    def _outcome(self, results: Sequence[_Result], corrections: Corrections) -> Outcome:
        repository, address = self._repository, self._repository.address
        records = tuple(record for result in results for record in result.records)
        sources = tuple(dict.fromkeys(source for record in records for source in record.sources))
        notes = [
            f"{name} was left out: the index already links to it, though not to a record."
            for name in sorted(self._left_out)
        ]
        if isinstance(repository, Unread):
            notes.append(f"The plan assumes that nothing is published yet, since {repository.why}.")
        elif repository.private:
            sources = ()
            notes.append(
                f"{address.full_name} is private: pip cannot install from its releases, and they "
                "are no public home for sources."
            )
        if any(result.mutable for result in results):
            notes.append(
                "The release's assets can still be replaced. To prevent that for later ones, turn "
                f"on release immutability at {address.web_url}/settings."
            )
        signed = {r.filename for r in records if self._documenter.signer} - self._unsigned
        notes += [
            f"{record.artifact.filename} stays unsigned, as its release is public. {HOW_TO_SIGN}"
            for record in records
            if self._documenter.signer and record.filename not in signed
        ]
        actions = [a for r in results for a in _actions(r, address.release_url(r.tag), signed)]
        location = f"{address.web_url}/releases"
        return Outcome(
            "github-release",
            location,
            tuple(actions),
            sources,
            (*corrections.earlier_records(), *records),
            notes=(*corrections.notes(), *notes),
            differences=corrections.differences(),
        )


def _with_limit_note(plan: Outcome) -> Outcome:
    uploads = sum(each.verb is Verb.ADD and each.kind != "release" for each in plan.actions)
    if uploads <= retries.WRITES_PER_HOUR:
        return plan
    note = (
        f"This takes {uploads} uploads, and GitHub may allow only {retries.WRITES_PER_HOUR} writes "
        "an hour. The run then waits, so give the job the time."
    )
    return replace(plan, notes=(*plan.notes, note))


def _by_release(found: Sequence[PublishedFile]) -> list[_Result]:
    return [
        _Result(Verb.SKIP, tag, [published.record for published in found if published.tag == tag])
        for tag in dict.fromkeys(published.tag for published in found)
    ]


def _actions(result: _Result, url: str, signed: set[str]) -> Iterator[Action]:
    verb, records = result.verb, result.records
    yield Action(verb, "release", result.tag, url)
    for place in dict.fromkeys(source.url for record in records for source in record.sources):
        yield Action(verb, "source", unquote(place.rpartition("/")[2]), place)
    for record in records:
        bundles = [bundle_name(record)] if record.filename in signed else []
        for name in (*(each.filename for each in record.documents()), record.filename, *bundles):
            yield Action(verb, "document", name, record.base_url + quote(name))
    for record in records:
        name = record.artifact.filename
        yield Action(verb, record.artifact.kind.value, name, record.base_url + quote(name))
