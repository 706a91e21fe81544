"""What changed since an earlier audit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from compliance.audit.auditor import SCHEMA
from compliance.audit.result import Audit, AuditChange, AuditedWheel, Availability, Comparison
from compliance.base.codec import from_json
from compliance.base.errors import FormatError, InputError
from compliance.base.values import replace
from compliance.catalog.names import parse_name
from compliance.documents.diff import compare
from compliance.documents.plain.changes import gravity
from compliance.model.assessment import Assessment, Finding, InventoryFile
from compliance.model.facts import Format
from compliance.model.kinds import Role

_Fact = tuple[tuple[str, str | None], str]
"""A subject with the code of its finding, if it has one, and what is said of it."""


def read_baseline(path: Path) -> Audit:
    """Read the `audit.json` of an earlier audit. `path` may be the folder that holds it."""
    file = path / "audit.json" if path.is_dir() else path
    advice = "Give --baseline the audit.json of an earlier audit."
    try:
        audit = from_json(file.read_bytes(), Audit, str(file))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. {advice}") from error
    except FormatError as error:
        raise InputError(f"{error}. {advice}") from error
    if audit.schema != SCHEMA:
        raise InputError(f"{file} has schema {audit.schema}. Upgrade publish-wheels to read it.")
    return audit


def with_changes(audit: Audit, baseline: Audit) -> Audit:
    """Return `audit` with what has changed since `baseline`, project by project."""
    was, now = _by_project(baseline), _by_project(audit)
    changes = (
        change
        for name in sorted(was.keys() | now.keys())
        for change in _project_changes(name, was.get(name, []), now.get(name, []))
    )
    return replace(audit, baseline=Comparison(baseline.created, baseline.targets, tuple(changes)))


def _by_project(audit: Audit) -> dict[str, list[AuditedWheel]]:
    projects: dict[str, list[AuditedWheel]] = {}
    for wheel in audit.artifacts:
        projects.setdefault(wheel.name, []).append(wheel)
    return projects


def _project_changes(
    name: str, old: Sequence[AuditedWheel], new: Sequence[AuditedWheel]
) -> Iterator[AuditChange]:
    def differences(
        kind: str, facts: Callable[[AuditedWheel], Iterable[_Fact]]
    ) -> list[AuditChange]:
        was, now = (_joined(f for wheel in each for f in facts(wheel)) for each in (old, new))
        return [
            AuditChange(name, kind, key[0], was.get(key), now.get(key), key[1])
            for key in sorted(was.keys() | now.keys())
            if was.get(key) != now.get(key)
        ]

    releases = differences("project", lambda wheel: [((name, None), wheel.version)])
    yield from releases
    # A project that was left out, or could not be read, has not had its findings resolved.
    if not new:
        return
    yield from differences("finding", _findings)
    yield from (each for each in differences("source", _sources) if each.old and each.new)
    for each in sorted(compare(_assessments(old), _assessments(new)), key=gravity):
        if old or each.kind == "library":
            yield AuditChange(name, each.kind, each.subject, each.old, each.new)
    for file in differences("wheel", lambda wheel: [((wheel.filename, None), wheel.sha256)]):
        if not releases or (file.old and file.new):
            yield file


def _joined(facts: Iterable[_Fact]) -> dict[tuple[str, str | None], str]:
    values: dict[tuple[str, str | None], set[str]] = {}
    for key, value in facts:
        values.setdefault(key, set()).add(value)
    return {key: ", ".join(sorted(each)) for key, each in values.items()}


def _findings(wheel: AuditedWheel) -> Iterator[_Fact]:
    for each in wheel.findings:
        # A repair tool puts a hash in a file's name, which differs with every build.
        subject = each.component or (parse_name(each.path).stem if each.path else wheel.name)
        yield (subject, each.code), _state(each)


def _state(finding: Finding) -> str:
    if waiver := finding.waiver:
        return f"accepted by {waiver.approver} until {waiver.expires}"
    return "blocking" if finding.blocks else "warning"


def _sources(wheel: AuditedWheel) -> Iterator[_Fact]:
    for each in wheel.libraries:
        if each.source.status not in (Availability.NOT_OWED, Availability.UNKNOWN):
            yield (each.component.name, None), each.source.status


def _assessments(wheels: Sequence[AuditedWheel]) -> list[Assessment]:
    """As much of each wheel's assessment as an audit keeps."""
    return [
        Assessment(
            wheel.filename,
            wheel.sha256,
            wheel.name,
            wheel.version,
            files=tuple(
                InventoryFile(e.path, e.sha256, Format.OTHER, (), Role.BUNDLED, (e.component,))
                for e in wheel.libraries
            ),
            license=wheel.license,
        )
        for wheel in wheels
    ]
