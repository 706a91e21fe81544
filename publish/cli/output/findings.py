"""Findings as text: each with its file, its reason, what brought the file in, and the fix."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from compliance.base.wording import count
from compliance.model.assessment import Assessment, Finding
from compliance.model.settings import Waiver
from compliance.policy.fixes import tables_in
from compliance.policy.waivers import waiver_warnings
from publish.cli.terminal import one_line

_INDENT = " " * 7
_WIDTH = 100


def verdict_of(finding: Finding) -> str:
    """Return `block`, `warn` or `waived`."""
    return "waived" if finding.waiver else finding.severity


def describe(artifacts: Sequence[Assessment], *, every_fix: bool) -> str:
    """Return the findings as text, the blocking ones first.

    No fix is given twice. Without `every_fix`, and for warnings, one for each code serves.
    """
    alike: dict[tuple[str, str, Waiver | None], list[tuple[str, Finding]]] = {}
    for artifact in artifacts:
        for finding in artifact.findings:
            wheel = artifact.filename if len(artifacts) > 1 or not finding.path else None
            place = ": ".join(filter(None, (wheel, finding.path)))
            key = (finding.code, finding.message, finding.waiver)
            alike.setdefault(key, []).append((place, finding))
    lines: list[str] = []
    given: set[str] = set()
    for group in sorted(alike.values(), key=lambda group: not group[0][1].blocks):
        lines += [f"{verdict_of(f):<6} {f.code}  {one_line(place)}" for place, f in group]
        lines += _explained([finding for _, finding in group])
        for _, finding in group:
            subject = finding.fix if every_fix and finding.blocks else finding.code
            if not finding.waiver and subject not in given:
                given.add(subject)
                lines += _fix(finding.fix)
    return "\n".join(lines).rstrip()


def waived(artifacts: Sequence[Assessment]) -> list[str]:
    """Return the sentences that lead a summary: what waivers let through, and which soon end."""
    return [one_line(each) for each in waiver_warnings(artifacts, datetime.now(UTC).date())]


def tally(artifacts: Sequence[Assessment]) -> str:
    """Return one sentence that counts the findings."""
    findings = [finding for artifact in artifacts for finding in artifact.findings]
    verdicts = Counter(map(verdict_of, findings))
    parts = (
        verdicts["block"] and count(verdicts["block"], "blocking finding"),
        verdicts["warn"] and count(verdicts["warn"], "warning"),
        verdicts["waived"] and f"{verdicts['waived']} waived",
    )
    text = ", ".join(part for part in parts if part) or "No findings"
    if sum(bool(tables_in(each.fix)) for each in findings if not each.waiver) > 1:
        text += ". `publish-wheels inspect --suggest` prints the configuration for them"
    return f"{text}."


def _explained(findings: Sequence[Finding]) -> list[str]:
    """What findings with one message have to say. `--json` has the chain of each."""
    first = findings[0]
    lines = _wrapped(first.message)
    if chain := next((each.chain for each in findings if len(each.chain) > 1), None):
        lines += _wrapped("Brought in by " + " -> ".join(p.rpartition("/")[2] for p in chain))
    if waiver := first.waiver:
        lines += _wrapped(f"Waived by {waiver.approver} until {waiver.expires}: {waiver.reason}")
    return lines


def _fix(fix: str) -> list[str]:
    tables = tables_in(fix)
    lines = _wrapped("Fix: " + fix.removesuffix(tables or ""))
    if tables:
        lines += ["", *(f"{_INDENT}  {line}" for line in tables.split("\n")), ""]
    return lines


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=_INDENT,
        subsequent_indent=_INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )
