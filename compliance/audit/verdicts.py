"""The findings of an audit: those of the checks, settled against the sources that were found."""

from collections.abc import Iterable, Iterator, Sequence

from compliance.audit.result import AuditedLibrary, Availability, SourceCheck, Verdict, Verdicts
from compliance.base.values import replace
from compliance.catalog.scope import Project
from compliance.model.assessment import Assessment, Finding
from compliance.model.kinds import Code, Severity
from compliance.model.record import Record
from compliance.policy.findings import Observation
from compliance.policy.weighing import Policy

_SOURCE = {Code.SOURCE_MISSING, Code.SOURCE_INVALID, Code.SOURCE_UNSIGNED, Code.OWN_SOURCE_MISSING}
_NOTICES = {Code.NOTICE_MISSING}
_UNSEEN = {Code.LICENSE_UNKNOWN, Code.FILE_UNREADABLE, Code.FILE_UNATTRIBUTED}
_OFFER = (
    "Publish {} where the wheel is downloaded; `publish-wheels sources` collects it. If it is "
    "published already, pass the archive that holds it with --sources."
)


def question_of(code: str) -> str:
    """Return the field of `Verdicts` that a finding counts towards."""
    return "source" if code in _SOURCE else "notices" if code in _NOTICES else "compatibility"


def source_observations(
    assessment: Assessment, libraries: Sequence[AuditedLibrary]
) -> Iterator[Observation]:
    """Yield an observation for each library whose source is wrong, or is owed and not provided."""
    earlier = {
        (f.path, f.component): f for f in assessment.findings if f.code == Code.SOURCE_MISSING
    }
    for library in libraries:
        component, check = library.component, library.source
        wrong = check.status is Availability.WRONG
        if not (component.needs_source or wrong) or check.status is Availability.PROVIDED:
            continue
        source = component.origin.source or "the source of this very build"
        message = f"{component.name} ({component.license}) needs {source}."
        if not component.needs_source:
            message = f"A wrong source is published for {component.name}."
        fix = _OFFER.format(source)
        finding = earlier.get((library.path, component.name))
        if finding and not wrong:
            message, fix = finding.message, finding.fix
        detail = check.detail or "No source was found with the wheel."
        yield Observation(_code(check), library.path, component.name, f"{message} {detail}", fix)


def own_source_observations(project: Project, check: SourceCheck) -> Iterator[Observation]:
    """Yield an observation if the project's own published sources are no longer whole."""
    if check.status is not Availability.PROVIDED:
        message = f"{project.label} has declared sources of its own. {check.detail}"
        yield Observation(_code(check), None, project.label, message, "Put that file back.")


def settle(
    assessment: Assessment,
    observations: Iterable[Observation],
    project: Project,
    policy: Policy,
) -> tuple[Finding, ...]:
    """Return the final findings, with `observations` in place of those on missing sources."""
    ours = set(Code)
    kept = [
        Observation(Code(f.code), f.path, f.component, f.message, f.fix, _severity(f))
        for f in assessment.findings
        if f.code in ours - {Code.SOURCE_MISSING, Code.OWN_SOURCE_MISSING}
    ]
    weighed = policy.weigh([*kept, *observations], assessment.files, project)
    return (*weighed, *(f for f in assessment.findings if f.code not in ours))


def with_waivers_of(record: Record | None, policy: Policy) -> Policy:
    """Return `policy` with the publisher's waivers, but not the publisher's severities."""
    waivers = (*policy.settings.waivers, *(record.waivers if record else ()))
    return policy.with_settings(replace(policy.settings, waivers=waivers))


def verdicts_of(findings: Sequence[Finding], libraries: Sequence[AuditedLibrary]) -> Verdicts:
    """Return the answers to the three questions about a wheel."""
    unseen = [f for f in findings if f.code in _UNSEEN]

    def verdict(question: str, owed: bool) -> Verdict:
        own = [f for f in findings if question_of(f.code) == question]
        if any(f.blocks for f in own):
            return Verdict.FAILED
        if any(not f.waiver and f.code not in _UNSEEN for f in own):
            return Verdict.WARNING
        if any(not f.waiver for f in unseen):
            return Verdict.UNKNOWN
        return Verdict.WAIVED if own or unseen else Verdict.PASSED if owed else Verdict.NOT_OWED

    return Verdicts(
        verdict("source", any(each.component.needs_source for each in libraries)),
        verdict("notices", bool(libraries)),
        verdict("compatibility", True),
    )


def _severity(finding: Finding) -> Severity | None:
    """A missing text blocks or warns according to its licence."""
    return finding.severity if finding.code == Code.NOTICE_MISSING else None


def _code(check: SourceCheck) -> Code:
    return Code.SOURCE_INVALID if check.status is Availability.WRONG else Code.SOURCE_MISSING
