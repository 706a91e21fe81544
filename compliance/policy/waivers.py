"""What waivers let through, in the words that every summary leads with."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from compliance.base.wording import count
from compliance.model.assessment import Assessment, Finding
from compliance.model.kinds import Code
from compliance.model.settings import Waiver

SOON = timedelta(days=30)
_MOST_NAMED = 6
_NO_SOURCE = {Code.SOURCE_MISSING, Code.OWN_SOURCE_MISSING}
_UNKNOWN_CODE = {Code.LICENSE_UNKNOWN, Code.FILE_UNATTRIBUTED, Code.FILE_UNREADABLE}


def passed(assessments: Sequence[Assessment]) -> str:
    """Return `Checks passed`, or `Checks passed with 2 waivers`, with no full stop."""
    waivers = _in_use(assessments)
    return "Checks passed" + (f" with {count(len(waivers), 'waiver')}" if waivers else "")


def waiver_warnings(assessments: Sequence[Assessment], today: date | None) -> list[str]:
    """Return the plain sentences that go before `passed`; none if nothing is waived.

    They say what ships without source, and which waivers end within `SOON` of `today`. A document
    that must not depend on the day passes None, and is told of the first waiver to end.
    """
    waived = [(each, f) for each in assessments for f in each.findings if f.waiver]
    lacking = [_subject(f) for each, f in waived if _lacks_source(each, f)]
    unknown = [_subject(f) for _, f in waived if f.code in _UNKNOWN_CODE]
    sentences = []
    if lacking:
        sentences.append(f"Ships without source: {_listed(lacking)}.")
    if unknown:
        sentences.append(f"Ships with no known licence or source: {_listed(unknown)}.")
    waivers = sorted(_in_use(assessments), key=lambda each: each.expires)
    if today is None:
        return sentences + [f"First waiver to expire: {_dated(each)}." for each in waivers[:1]]
    if ending := [_dated(each) for each in waivers if each.expires <= today + SOON]:
        sentences.append(f"Waivers that expire within {SOON.days} days: {_listed(ending)}.")
    return sentences


def describe_waiver(waiver: Waiver) -> str:
    """Return enough of a waiver to find it in the configuration: `source-missing of libgmp`."""
    return f"{waiver.finding} of {waiver.component or ', '.join(waiver.files) or waiver.project}"


def _in_use(assessments: Iterable[Assessment]) -> list[Waiver]:
    return list(dict.fromkeys(f.waiver for each in assessments for f in each.findings if f.waiver))


def _lacks_source(assessment: Assessment, finding: Finding) -> bool:
    """A waived conflict lets a declaration stand, which may be all that spares a source."""
    if finding.code != Code.DECLARATION_CONFLICT or finding.path is None:
        return finding.code in _NO_SOURCE
    held = (c for file, c in assessment.components() if file.path == finding.path)
    return not any(each.origin.source for each in held)


def _subject(finding: Finding) -> str:
    return finding.component or (finding.path or "").rpartition("/")[2]


def _dated(waiver: Waiver) -> str:
    return f"{describe_waiver(waiver)} on {waiver.expires}"


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct[_MOST_NAMED:])
    return ", ".join(distinct[:_MOST_NAMED]) + (f" and {more} more" if more else "")
