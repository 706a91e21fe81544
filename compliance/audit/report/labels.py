"""The results of an audit in plain words, the same in the report and on the terminal."""

from collections import Counter
from dataclasses import dataclass

from compliance.audit.result import Audit, Availability, Verdict
from compliance.base.wording import count
from compliance.model.kinds import Confidence

QUESTIONS = {
    "source": "Is the exact source of each copyleft library available?",
    "notices": "Does the wheel carry the licence text of all that it bundles?",
    "compatibility": "Do the bundled licences allow the wheel to be passed on under its own?",
}


@dataclass(frozen=True)
class Label:
    """A few words, and the colour that they are shown in."""

    text: str
    tone: str = ""
    """A class of the style sheet."""


VERDICTS = {
    Verdict.FAILED: Label("Failed", "bad"),
    Verdict.WARNING: Label("Warning", "warn"),
    Verdict.UNKNOWN: Label("Unknown", "unknown"),
    Verdict.WAIVED: Label("Waived", "waived"),
    Verdict.PASSED: Label("Passed", "ok"),
    Verdict.NOT_OWED: Label("None owed"),
}
MEANINGS = {
    Verdict.FAILED: "A finding is open that would block publication.",
    Verdict.WARNING: "A finding is open that would not block publication.",
    Verdict.UNKNOWN: "Nothing is wrong with what is known, but the terms of some file are not.",
    Verdict.WAIVED: "There is a finding, and a waiver that has not expired covers it.",
    Verdict.PASSED: "The check found nothing wrong.",
    Verdict.NOT_OWED: "Nothing that was found in the wheel asks for it.",
}
AVAILABILITY = {
    Availability.WRONG: Label("Wrong source", "bad"),
    Availability.MISSING: Label("Source missing", "bad"),
    Availability.UNCONFIRMED: Label("Source unconfirmed", "bad"),
    Availability.UNKNOWN: Label("Licence unknown", "unknown"),
    Availability.PROVIDED: Label("Source provided", "ok"),
    Availability.NOT_OWED: Label("No source owed"),
}
LACKING = (Availability.WRONG, Availability.MISSING, Availability.UNCONFIRMED)
UNEXPLAINED = {
    Availability.MISSING: "No source was found with the wheel.",
    Availability.UNKNOWN: "Without the licence, it is not known whether source is owed.",
    Availability.NOT_OWED: "Its licence asks for no source here.",
}
EVIDENCE = {
    "sha256": "Same SHA-256",
    "build-id": "Same build id",
    "name-hash": "Hash in its name",
    "archive-code": "Code of a static archive",
    "image-build": "Built by the image from",
    "code-bytes": "Same code",
    "original-file": "The package's file",
    "debuglink": "Debug link",
    "package-note": "Package note",
    "package-license": "Package's licence",
    "sbom": "The wheel's SBOM",
    "declared": "Declared",
    "record": "The wheel's record",
    "name": "Its name",
    "soname": "Its inner name",
    "folder": "Its folder",
    "signature": "Found in its bytes",
    "version-resource": "Version resource",
}
CONFIDENCE = {
    Confidence.PROVEN: "Proven: the file was matched by its content to a file of this package.",
    Confidence.STATED: "Stated: the wheel or the publisher names this build.",
    Confidence.UNKNOWN: "Nothing shows which build this is.",
}


def headline(audit: Audit) -> tuple[Label, str]:
    """Return the verdict on the whole audit, and the sentences that go with it."""
    wheels = count(len(audit.artifacts), "wheel")
    blocked = sum(wheel.blocked for wheel in audit.artifacts)
    findings = [finding for wheel in audit.artifacts for finding in wheel.findings]
    waived = sum(finding.waiver is not None for finding in findings)
    warnings = sum(not finding.waiver and not finding.blocks for finding in findings)
    sentences = [f"No blocking finding in {wheels}."] if audit.artifacts else []
    if blocked:
        sentences = [
            f"{blocked:,} of {wheels} {'has' if blocked == 1 else 'have'} a blocking finding."
        ]
    if audit.unread:
        sentences.append(f"{count(len(audit.unread), 'item')} could not be read.")
    if warnings:
        sentences.append(f"{count(warnings, 'warning')} to review.")
    if waived:
        sentences.append(f"{count(waived, 'finding is', 'findings are')} waived.")
    waivers = len({finding.waiver for finding in findings if finding.waiver})
    passed = "Checks passed" + (f" with {count(waivers, 'waiver')}" if waivers else "")
    label = Label(passed, "warn" if findings else "ok")
    if audit.blocked:
        label = Label("Checks failed" if blocked else "Audit incomplete", "bad")
    return label, " ".join([*audit.waiver_warnings, *sentences])


def tally(audit: Audit, question: str) -> dict[Verdict, int]:
    """Return how many wheels have each verdict, the worst first."""
    counts = Counter(getattr(wheel.verdicts, question) for wheel in audit.artifacts)
    return {verdict: counts[verdict] for verdict in Verdict if counts[verdict]}
