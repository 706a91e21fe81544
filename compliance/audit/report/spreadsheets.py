"""The CSV files of an audit, written so that Excel shows each cell as the text it is."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

from compliance.audit.report.libraries import source_proof
from compliance.audit.result import Audit, AuditedWheel
from compliance.audit.verdicts import question_of
from compliance.base.files import atomic_write
from compliance.documents.plain.license_names import license_name
from compliance.model.assessment import Component, Finding
from compliance.model.kinds import Code

_Row = Iterable[str | int | date | None]

_WHEEL_COLUMNS = """project project_version wheel license source notices compatibility libraries
    native_files recorded yanked location wheel_sha256 license_class gpl""".split()  # noqa: SIM905
_COMPONENT_COLUMNS = """project project_version wheel component version license license_chosen
    linkage needs_source source_status source source_location source_detail confidence purl
    supplier upstream evidence path file_sha256 wheel_sha256 license_class gpl
    source_proof""".split()  # noqa: SIM905
_FINDING_COLUMNS = """project project_version wheel question code severity status component path
    message fix waiver_reason waiver_approver waiver_expires wheel_sha256""".split()  # noqa: SIM905

_LONGEST_CELL = 32_000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
# Where the list separator is `;`, Excel also starts a cell after one, or after a line break.
_FORMULA = re.compile(r"(^|[;\t\n])(?=[ \"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_NUMBER_OR_DATE = re.compile(
    rf"(?i)\d[\d.,:/ -]*(?:e[+-]?\d+|%|[ap]m)?|[\d -]*{_MONTH}[\d -]+|\d+[ -]?{_MONTH}|true|false"
)


def write_wheels(audit: Audit, target: Path) -> None:
    """Write one row for each wheel."""
    _write(target, _WHEEL_COLUMNS, map(_wheel, audit.artifacts))


def write_components(audit: Audit, target: Path) -> None:
    """Write one row for each library of each wheel."""
    _write(target, _COMPONENT_COLUMNS, (r for wheel in audit.artifacts for r in _components(wheel)))


def write_findings(audit: Audit, target: Path) -> None:
    """Write one row for each finding, and for each item that could not be read."""
    _write(target, _FINDING_COLUMNS, _findings(audit))


def as_text(value: str) -> str:
    """Return a cell, with an apostrophe before whatever a spreadsheet would compute or convert."""
    text = _CONTROL.sub(" ", value[:_LONGEST_CELL]).strip()
    return f"'{text}" if _NUMBER_OR_DATE.fullmatch(text) else _FORMULA.sub(r"\1'", text)


def _version(version: str | None) -> str | None:
    """Excel reads 1.10 as 1.1 and 2.5.5 as a date. The usual cure, `="1.10"`, is a formula."""
    return f"v{version}" if version and version[0].isdigit() else version


def _wheel(wheel: AuditedWheel) -> _Row:
    verdicts, own = wheel.verdicts, license_name(wheel.license)
    return (
        *(wheel.name, _version(wheel.version), wheel.filename, wheel.license),
        *(verdicts.source, verdicts.notices, verdicts.compatibility),
        *(len(wheel.libraries), wheel.native_files),
        *("yes" if each else "no" for each in (wheel.recorded, wheel.yanked is not None)),
        *(wheel.location, wheel.sha256, own.license_class),
        "yes" if own.is_gpl or any(_is_gpl(each.component) for each in wheel.libraries) else "no",
    )


def _components(wheel: AuditedWheel) -> Iterator[_Row]:
    for library in wheel.libraries:
        component, source = library.component, library.source
        origin, proof = component.origin, source_proof(library)
        yield (
            *(wheel.name, _version(wheel.version), wheel.filename),
            *(component.name, _version(component.version)),
            *(component.license, component.license_chosen, component.linkage),
            "yes" if component.needs_source else "no" if component.license else "unknown",
            *(source.status, origin.source),
            " | ".join(dict.fromkeys(file.url for file in source.files)),
            *(
                source.detail,
                origin.confidence,
                origin.purl,
                component.supplier,
                component.upstream,
            ),
            " | ".join(f"{each.kind}: {each.value}" for each in component.evidence),
            *(library.path, library.sha256, wheel.sha256),
            license_name(component.license).license_class,
            "yes" if _is_gpl(component) else "no" if component.license else "unknown",
            proof.label.lower() if proof else None,
        )


def _is_gpl(component: Component) -> bool:
    return license_name(component.license).is_gpl and not component.build_only


def _findings(audit: Audit) -> Iterator[_Row]:
    for each in audit.unread:
        known = {"wheel": each.subject, "code": Code.FILE_UNREADABLE, "message": each.message}
        known |= {"severity": "block", "status": "not-audited"}
        yield [known.get(column) for column in _FINDING_COLUMNS]
    for wheel in audit.artifacts:
        yield from (_finding(wheel, finding) for finding in wheel.findings)


def _finding(wheel: AuditedWheel, finding: Finding) -> _Row:
    waiver = finding.waiver
    return (
        *(wheel.name, _version(wheel.version), wheel.filename),
        *(
            question_of(finding.code),
            finding.code,
            finding.severity,
            "waived" if waiver else "open",
        ),
        *(finding.component, finding.path, finding.message, finding.fix),
        *((waiver.reason, waiver.approver, waiver.expires) if waiver else (None,) * 3),
        wheel.sha256,
    )


def _write(target: Path, columns: _Row, rows: Iterable[_Row]) -> None:
    with atomic_write(target) as stream:
        # Excel takes a file without a byte order mark to be in the system's code page.
        text = io.TextIOWrapper(stream, "utf-8-sig", errors="backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(columns)
        writer.writerows([as_text(c) if isinstance(c, str) else c for c in row] for row in rows)
        text.detach()
