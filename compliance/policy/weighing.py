"""Weighing findings: their severity, and the waivers that apply."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from compliance.base.clock import Clock
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.catalog.scope import Project, matches_file, same_library
from compliance.model.assessment import Assessment, Finding, InventoryFile
from compliance.model.facts import Artifact, ArtifactKind, NativeFile
from compliance.model.kinds import Code, Severity
from compliance.model.settings import PolicySettings, Waiver
from compliance.origins.inventory import chains_of
from compliance.origins.subject import TracedFile
from compliance.policy.compatibility import observe_conflicts, settle
from compliance.policy.findings import Observation, observe_file, observe_sboms
from compliance.policy.license_files import observe_unexplained
from compliance.policy.recheck import as_recorded, readable
from compliance.policy.unknown_packages import observe_unknown_packages
from compliance.policy.waivers import describe_waiver

_WARNINGS = {Code.SOURCE_UNSIGNED}
_NEVER_WAIVED = {Code.SOURCE_INVALID, Code.WHEEL_INVALID}
_NOT_OF_SDISTS = {Code.FILE_UNREADABLE, Code.FILE_UNATTRIBUTED, Code.LICENSE_UNKNOWN}
_SEEN_ON_FETCHING = {Code.SOURCE_MISSING, Code.SOURCE_UNSIGNED, Code.OWN_SOURCE_MISSING}

log = logging.getLogger(__name__)


class Policy:
    """Says what is wrong with traced files, and which of that blocks."""

    def __init__(self, settings: PolicySettings, catalog: Catalog, clock: Clock) -> None:
        self.settings = settings
        self._catalog = catalog
        self._clock = clock

    def with_settings(self, settings: PolicySettings) -> "Policy":
        """Return the same policy with other waivers and severities."""
        return Policy(settings, self._catalog, self._clock)

    def observe(
        self,
        artifact: Artifact,
        files: Sequence[TracedFile],
        project: Project,
        own_license: str | None,
    ) -> Iterator[Observation]:
        """Yield what is wrong with each file, and with the files together."""
        today = self._clock.now().date()
        for fault in artifact.faults:
            fix = "Build it again, or repack it with `wheel pack`."
            yield Observation(Code.WHEEL_INVALID, None, None, f"{fault.rstrip('.')}.", fix)
        seen = (each for f in files for each in observe_file(f, project, today))
        if artifact.kind is ArtifactKind.SDIST:
            # Nothing in an sdist is linked yet, and much of what it holds is test data.
            yield from (each for each in seen if each.code not in _NOT_OF_SDISTS)
            return
        yield from seen
        yield from observe_sboms(artifact, project, today)
        yield from observe_unknown_packages(files, project, today)
        yield from observe_conflicts(files, project, own_license, today)
        yield from observe_unexplained(artifact, files, project, own_license, today)

    def observe_recorded(self, artifact: Artifact, assessment: Assessment) -> Iterator[Observation]:
        """Yield what is wrong with each file, if it holds what `assessment` says it does."""
        project = Project(assessment.name, assessment.version, assessment.filename)
        own_license = readable(assessment.license)
        files = settle(list(as_recorded(artifact, assessment, self._catalog)), own_license)
        return self.observe(artifact, files, project, own_license)

    def weigh(
        self, observations: Iterable[Observation], files: Sequence[InventoryFile], project: Project
    ) -> tuple[Finding, ...]:
        """Return the findings, with those that block first."""
        chains = chains_of(files)
        hashes = {file.path: file.sha256 for file in files}
        waivers = self._waivers_of(project)
        findings = []
        for seen in observations:
            path = seen.path or ""
            waiver = self._waiver(waivers, seen.code, path, hashes.get(path, ""), seen.component)
            findings.append(self._finding(seen, waiver, chains.get(path, ())))
        return tuple(
            sorted(_approved(findings), key=lambda f: (not f.blocks, f.code, f.path or ""))
        )

    def accepts_conflict(self, project: Project, file: NativeFile | None, component: str) -> bool:
        """Tell whether a waiver lets a statement about a library, or the project, stand."""
        waivers, code = self._waivers_of(project), Code.DECLARATION_CONFLICT
        path, sha256 = (file.path, file.sha256) if file else ("", "")
        waiver = self._waiver(waivers, code, path, sha256, component)
        return waiver is not None and not _expired(waiver)

    def report_idle_waivers(self, assessments: Sequence[Assessment], *, fetched: bool) -> None:
        """Warn of each waiver that matches no finding of a run.

        Unless sources were `fetched`, nothing can be said of a waiver about them.
        """
        projects = [Project(each.name, each.version, each.filename) for each in assessments]
        elsewhere = []
        for waiver in self.settings.waivers:
            if not any(project.matches(waiver.project, None) for project in projects):
                elsewhere.append(waiver.project)
            elif (fetched or waiver.finding not in _SEEN_ON_FETCHING) and not any(
                self._matches(waiver, assessment)
                for project, assessment in zip(projects, assessments, strict=True)
                if project.matches(waiver.project, waiver.versions, waiver.platforms)
            ):
                message = "The waiver for %s matches nothing in %s. Correct or remove it."
                log.warning(message, describe_waiver(waiver), waiver.project)
        if elsewhere and assessments:
            names = ", ".join(dict.fromkeys(elsewhere))
            log.warning("A waiver matches nothing, as this run has no file of %s.", names)

    def _matches(self, waiver: Waiver, assessment: Assessment) -> bool:
        hashes = {file.path: file.sha256 for file in assessment.files}
        return any(
            self._waiver([waiver], f.code, f.path or "", hashes.get(f.path or "", ""), f.component)
            for f in assessment.findings
        )

    def _waivers_of(self, project: Project) -> list[Waiver]:
        waivers = self.settings.waivers
        return [w for w in waivers if project.matches(w.project, w.versions, w.platforms)]

    def _finding(self, seen: Observation, waiver: Waiver | None, chain: tuple[str, ...]) -> Finding:
        message = seen.message
        if waiver and _expired(waiver):
            message, waiver = f"{message} Its waiver expired on {waiver.expires}.", None
        default = seen.severity or (Severity.WARN if seen.code in _WARNINGS else Severity.BLOCK)
        severity = self.settings.policy.get(seen.code, default)
        return Finding(
            seen.code.value, severity, seen.path, seen.component, message, seen.fix, waiver, chain
        )

    def _waiver(
        self, waivers: Iterable[Waiver], code: str, path: str, sha256: str, component: str | None
    ) -> Waiver | None:
        """Return the waiver that covers a finding for longest."""
        fitting = (
            each
            for each in waivers
            if each.finding == code and code not in _NEVER_WAIVED
            if not each.component or same_library(each.component, component or "", self._catalog)
            if matches_file(path, sha256, each.files, each.sha256)
        )
        return max(fitting, key=lambda each: each.expires, default=None)


def _approved(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Let the waiver that records a commercial licence be the approval which that licence needs."""
    accepted = {
        (each.path, each.component): each.waiver
        for each in findings
        if each.code == Code.DECLARATION_CONFLICT
    }
    for each in findings:
        unapproved = each.code == Code.RESTRICTED and each.waiver is None
        waiver = accepted.get((each.path, each.component))
        yield replace(each, waiver=waiver) if unapproved else each


def _expired(waiver: Waiver) -> bool:
    # The real clock: SOURCE_DATE_EPOCH must not keep a waiver alive.
    return waiver.expires < datetime.now(UTC).date()
