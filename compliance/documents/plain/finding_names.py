"""What each kind of finding is called, and what it means."""

import re

from compliance.documents.plain.license_names import without_references
from compliance.model.kinds import Code

_FINDINGS: dict[str, tuple[str, str]] = {
    Code.SOURCE_MISSING: (
        "Source missing",
        "A copyleft library is passed on, and its exact source was not found with the wheel.",
    ),
    Code.SOURCE_INVALID: (
        "Wrong source",
        "The source on offer is of another build, or is damaged. This cannot be waived.",
    ),
    Code.COPYLEFT_CONFLICT: (
        "Copyleft conflict",
        "GPL or AGPL code is in a wheel under other terms. Publishing source does not cure that.",
    ),
    Code.RESTRICTED: (
        "Restricted",
        "Passing on a proprietary library needs its vendor's approval.",
    ),
    Code.LICENSE_UNKNOWN: (
        "Licence unknown",
        "A bundled library's licence could not be concluded.",
    ),
    Code.FILE_UNREADABLE: ("Unreadable file", "A native file is damaged, or in an unknown format."),
    Code.NOTICE_MISSING: (
        "Notice missing",
        "The wheel lacks the licence text of a bundled library.",
    ),
    Code.FILE_UNATTRIBUTED: (
        "Unattributed file",
        "A native file is neither a known library nor declared to be the project's own.",
    ),
    Code.SOURCE_UNSIGNED: ("Source unsigned", "No key was available to check a source package."),
    Code.OWN_SOURCE_MISSING: (
        "Own source missing",
        "The project's licence, or a library's, asks for the project's own source. None was found.",
    ),
    Code.DECLARATION_CONFLICT: (
        "Declaration conflict",
        "The wheel's own files contradict what its record or the configuration says of them.",
    ),
    Code.LICENSE_UNEXPLAINED: (
        "Licence unexplained",
        "The wheel holds the text of a licence that no library found in it accounts for.",
    ),
    Code.WHEEL_INVALID: ("Invalid wheel", "An installer would refuse the wheel, or misread it."),
}

_NAMED_WAIVER = re.compile(rf"(?<=[:,] )({'|'.join(Code)})(?= (?:of|for) )")


def finding_title(code: str) -> str:
    """Return the name of a kind of finding, even of one from a later version."""
    return _FINDINGS[code][0] if code in _FINDINGS else code.replace("-", " ").capitalize()


def finding_meaning(code: str) -> str:
    """Return one or two sentences on a kind of finding. Empty for one that is not known."""
    return _FINDINGS[code][1] if code in _FINDINGS else ""


def plainly(message: str) -> str:
    """Return a message with words in place of `LicenseRef-` names and the codes of waivers."""
    worded = _NAMED_WAIVER.sub(lambda found: f"“{finding_title(found[1])}”", message)
    return without_references(worded)
