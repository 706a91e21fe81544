"""The audit, wheel by wheel: read, assess, add the record, look for the sources, judge."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from packaging.version import InvalidVersion, Version

from compliance import __version__
from compliance.assess import Assessor
from compliance.audit import verdicts
from compliance.audit.archive import SourceArchive
from compliance.audit.availability import SourceFinder
from compliance.audit.deployments import Deployments
from compliance.audit.locks.machine import LockOptions
from compliance.audit.own_source import ask_own_source
from compliance.audit.recorded_assessment import RecordedAssessment
from compliance.audit.records import find_record
from compliance.audit.result import (
    ArchiveMember,
    Audit,
    AuditedLibrary,
    AuditedWheel,
    CheckedArchive,
    UnreadItem,
    WaiverUse,
)
from compliance.audit.targets import WheelLink, list_wheels, shown_target
from compliance.audit.wheel_reader import WheelReader
from compliance.base.clock import Clock
from compliance.base.errors import FormatError, InputError, TransientError
from compliance.base.limits import Limits
from compliance.base.redaction import redact
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.catalog.scope import Project
from compliance.ecosystems.registry import Ecosystems
from compliance.images.store import ImageStore
from compliance.model.assessment import Assessment
from compliance.model.facts import Artifact
from compliance.model.kinds import Code
from compliance.model.settings import Waiver
from compliance.net.cache import Cache
from compliance.net.http import Http
from compliance.origins.source_copies import SourceCopies
from compliance.origins.source_review import features_from
from compliance.policy.findings import Observation
from compliance.policy.waivers import waiver_warnings
from compliance.policy.weighing import Policy

log = logging.getLogger(__name__)

SCHEMA = 1


@dataclass(frozen=True)
class _Pending:
    """A wheel that has been assessed, and whose sources have yet to be searched."""

    wheel: WheelLink
    assessment: Assessment
    recorded: bool
    policy: Policy
    libraries: Sequence[Callable[[], AuditedLibrary]]
    own_source: Callable[[], list[Observation]]
    remarks: Sequence[Observation | UnreadItem]

    @property
    def project(self) -> Project:
        return Project(self.assessment.name, self.assessment.version, self.assessment.filename)


class Auditor:
    """Audits wheels that are already published."""

    def __init__(
        self,
        assessor: Assessor,
        catalog: Catalog,
        ecosystems: Ecosystems,
        images: ImageStore,
        http: Http,
        cache: Cache,
        limits: Limits,
        clock: Clock,
    ) -> None:
        self._policy = policy = assessor.policy
        # Waivers are applied at the end, with the record's. Those that let a declaration stand
        # are needed for tracing too.
        today = datetime.now(UTC).date()
        lasting = (each for each in policy.settings.waivers if each.expires >= today)
        early = tuple(each for each in lasting if each.finding == Code.DECLARATION_CONFLICT)
        tracing = policy.with_settings(replace(policy.settings, waivers=early))
        self._assessor = assessor.with_policy(tracing)
        self._reader = WheelReader(catalog, cache, limits)
        self._catalog, self._ecosystems, self._images = catalog, ecosystems, images
        self._http, self._cache, self._limits, self._clock = http, cache, limits, clock

    def audit(
        self,
        targets: Sequence[str],
        *,
        projects: Sequence[str] = (),
        sources_tar: Path | None = None,
        locks: LockOptions | None = None,
    ) -> Audit:
        """Audit wheels, indexes, lock files, environments and images.

        No source is fetched from a distribution.
        """
        created = self._clock.now()
        ecosystems, cache, limits = self._ecosystems, self._cache, self._limits
        with ExitStack() as stack:
            options, http = locks or LockOptions(), self._http
            others = Deployments(targets, options, self._images, http, cache, limits, stack)
            listing = list_wheels(targets, projects, others, http, cache)
            copies = SourceCopies(ecosystems, cache, limits, remember=True)
            stack.enter_context(closing(copies))
            sources = SourceFinder(
                sources_tar, copies, self._assessor, self._catalog, ecosystems, cache, limits
            )
            read = []
            for number, wheel in enumerate(listing.wheels, 1):
                log.info("Auditing %s (%d of %d)", wheel.link.filename, number, len(listing.wheels))
                read.append(self._attempt(wheel, sources, listing.sdists_of(wheel)))
            results = [_judged(each) if isinstance(each, _Pending) else each for each in read]
        found: dict[tuple[str, str], tuple[AuditedWheel, Assessment]] = {}
        unread = list(listing.unread)
        waivers: set[Waiver] = set()
        for pending, result in zip(read, results, strict=True):
            if isinstance(result, UnreadItem):
                unread.append(result)
            elif isinstance(pending, _Pending):
                project, given = pending.project, pending.policy.settings.waivers
                waivers.update(
                    w for w in given if project.matches(w.project, w.versions, w.platforms)
                )
                unread += (each for each in pending.remarks if isinstance(each, UnreadItem))
                key = (result.filename, result.sha256)
                if key not in found or _best_copy_first(result) < _best_copy_first(found[key][0]):
                    found[key] = result, replace(pending.assessment, findings=result.findings)
        wheels = sorted((each for each, _ in found.values()), key=_by_release)
        waived = [found[each.filename, each.sha256][1] for each in wheels]
        return Audit(
            SCHEMA,
            __version__,
            created,
            tuple(dict.fromkeys(map(shown_target, targets))),
            tuple(projects),
            blocked=bool(unread) or any(wheel.blocked for wheel in wheels),
            artifacts=tuple(wheels),
            unread=tuple(dict.fromkeys(unread)),
            waivers=_waiver_uses(waivers, wheels),
            source_archives=tuple(_checked(each, wheels) for each in sources.archives),
            waiver_warnings=tuple(waiver_warnings(waived, datetime.now(UTC).date())),
        )

    def _attempt(
        self, wheel: WheelLink, sources: SourceFinder, sdists: Sequence[WheelLink]
    ) -> _Pending | UnreadItem:
        """Raises only for a fault in the configuration, which every other wheel would meet too."""
        try:
            artifact = self._reader.read(wheel)
        except (InputError, TransientError, OSError) as error:
            return _unread(wheel, error)
        try:
            return self._assessed(wheel, artifact, sources, sdists)
        except (FormatError, TransientError, OSError) as error:
            return _unread(wheel, error)

    def _assessed(
        self,
        wheel: WheelLink,
        artifact: Artifact,
        sources: SourceFinder,
        sdists: Sequence[WheelLink],
    ) -> _Pending:
        assessment = self._assessor.assess(artifact)
        record = find_record(wheel, artifact.sha256)
        policy, declared = verdicts.with_waivers_of(record, self._policy), None
        if record:
            both = RecordedAssessment(artifact, self._assessor, policy, self._ecosystems)
            assessment = both.combine(assessment, record.artifact)
            if assessment.own_sources:
                declared = sources.published.check(assessment.own_sources, record, wheel)
        with ExitStack() as stack:
            features = features_from(lambda: _fetched(wheel, stack), self._limits)
            libraries = list(sources.libraries(wheel, artifact, assessment, record, features))
            own_source = ask_own_source(
                artifact,
                assessment,
                declared,
                lambda: sources.sdists(wheel, sdists),
                features,
                sources.review,
                self._catalog,
            )
        remarks = list(wheel.remarks(artifact)) if wheel.remarks else []
        recorded = record is not None
        return _Pending(wheel, assessment, recorded, policy, libraries, own_source, remarks)


def _fetched(wheel: WheelLink, stack: ExitStack) -> Path:
    """The wheel is not kept after it has been read, and few need their text compared."""
    path = stack.enter_context(wheel.index.fetch(wheel.link.url, wheel.link.filename))
    if path is None:
        raise TransientError(f"{wheel.link.filename} was removed during the audit.")
    return path


def _judged(pending: _Pending) -> AuditedWheel | UnreadItem:
    wheel, assessment, project = pending.wheel, pending.assessment, pending.project
    try:
        libraries = tuple(library() for library in pending.libraries)
        observations = [*verdicts.source_observations(assessment, libraries), *pending.own_source()]
    except (TransientError, OSError) as error:
        return _unread(wheel, error)
    observations += (each for each in pending.remarks if isinstance(each, Observation))
    findings = verdicts.settle(assessment, observations, project, pending.policy)
    return AuditedWheel(
        assessment.filename,
        assessment.sha256,
        project.label,
        project.version or "",
        wheel.place or wheel.shown(wheel.link.url),
        assessment.license,
        assessment.summary,
        len(assessment.files),
        verdicts.verdicts_of(findings, libraries),
        libraries,
        findings,
        recorded=pending.recorded,
        yanked=wheel.link.yanked,
    )


def _unread(wheel: WheelLink, error: Exception) -> UnreadItem:
    transient, message = not isinstance(error, InputError | PermissionError), redact(str(error))
    log.warning("%s", message)
    return UnreadItem(wheel.place or wheel.link.filename, message, transient)


def _best_copy_first(wheel: AuditedWheel) -> tuple[bool, int]:
    """A wheel that was uploaded to one index has its record and its sources in another."""
    return not wheel.recorded, sum(finding.blocks for finding in wheel.findings)


def _by_release(wheel: AuditedWheel) -> tuple[str, Version, str, str]:
    try:
        version = Version(wheel.version)
    except InvalidVersion:
        version = Version("0")
    return wheel.name, version, wheel.filename, wheel.sha256


def _waiver_uses(waivers: set[Waiver], wheels: Sequence[AuditedWheel]) -> tuple[WaiverUse, ...]:
    uses = Counter(finding.waiver for wheel in wheels for finding in wheel.findings)
    today = datetime.now(UTC).date()
    ordered = sorted(waivers, key=lambda each: (each.expires, repr(each)))
    return tuple(WaiverUse(each, each.expires < today, uses[each]) for each in ordered)


def _checked(archive: SourceArchive, wheels: Sequence[AuditedWheel]) -> CheckedArchive:
    uses = Counter(
        sha256
        for wheel in wheels
        for sha256 in {file.sha256 for each in wheel.libraries for file in each.source.files}
    )
    members = (
        ArchiveMember(
            m.path,
            m.sha256,
            m.size,
            str(m.identity) if m.identity else None,
            m.fault,
            uses[m.sha256],
        )
        for m in archive.members
    )
    return CheckedArchive(archive.location, tuple(members))
