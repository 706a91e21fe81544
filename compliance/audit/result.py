"""What an audit finds. Field names are the keys of `audit.json`: add to them, never rename."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from compliance.model.assessment import Component, Correspondence, Finding, PublishedSource
from compliance.model.settings import Waiver


class Availability(StrEnum):
    """Whether the source of one library is available."""

    NOT_OWED = "not-owed"
    PROVIDED = "provided"
    MISSING = "missing"
    WRONG = "wrong"
    """What is offered is another build, or is damaged."""
    UNCONFIRMED = "unconfirmed"
    """Something is offered, and nothing shows that it is the source of this very build."""
    UNKNOWN = "unknown"
    """The licence is not known, so neither is whether source is owed."""


class Verdict(StrEnum):
    """The answer to one of the three questions about a wheel, from worst to best."""

    FAILED = "failed"
    WARNING = "warning"
    UNKNOWN = "unknown"
    WAIVED = "waived"
    PASSED = "passed"
    NOT_OWED = "not-owed"


@dataclass(frozen=True)
class SourceCheck:
    """The result of looking for one library's source."""

    status: Availability
    detail: str | None = None
    files: tuple[PublishedSource, ...] = ()
    """Where the source was found. `url` is a web address, or a path for a local file."""
    correspondence: Correspondence | None = None
    """What the audit's own check by content found, where it matched."""


@dataclass(frozen=True)
class AuditedLibrary:
    """One component of one file of a wheel."""

    path: str
    sha256: str
    component: Component
    source: SourceCheck


@dataclass(frozen=True)
class Verdicts:
    """The answers to the three questions about a wheel."""

    source: Verdict
    notices: Verdict
    compatibility: Verdict


@dataclass(frozen=True)
class AuditedWheel:
    """All that an audit finds in one wheel."""

    filename: str
    sha256: str
    name: str
    version: str
    location: str
    license: str | None
    summary: str | None
    native_files: int
    verdicts: Verdicts
    libraries: tuple[AuditedLibrary, ...] = ()
    findings: tuple[Finding, ...] = ()
    recorded: bool = False
    """A record of its publication was found, and used."""
    yanked: str | None = None

    @property
    def blocked(self) -> bool:
        """Whether a finding would block its publication."""
        return any(finding.blocks for finding in self.findings)


@dataclass(frozen=True)
class UnreadItem:
    """A wheel or a project's page that could not be audited."""

    subject: str
    message: str
    transient: bool = False
    """A service or the disk failed, so a second audit may succeed."""


@dataclass(frozen=True)
class WaiverUse:
    """A waiver that speaks of an audited project, and what it covers."""

    waiver: Waiver
    expired: bool
    findings: int
    """How many findings it covers."""


@dataclass(frozen=True)
class ArchiveMember:
    """One file of an archive of sources, as the report lists it."""

    filename: str
    sha256: str
    size: int
    identity: str | None
    """The source package that the file says it is."""
    fault: str | None
    wheels: int
    """How many of the audited wheels it is a source for."""


@dataclass(frozen=True)
class CheckedArchive:
    """An archive of sources that the audit read."""

    location: str
    members: tuple[ArchiveMember, ...]


@dataclass(frozen=True)
class AuditChange:
    """One difference from an earlier audit. `old` is None for an addition, `new` for a removal."""

    project: str
    kind: str
    """`project`, `wheel`, `finding`, `source`, `library`, `version`, `license` or `origin`."""
    subject: str
    old: str | None
    new: str | None
    code: str | None = None
    """For a finding, its code."""


@dataclass(frozen=True)
class Comparison:
    """An earlier audit, and what has changed since."""

    created: datetime
    targets: tuple[str, ...]
    changes: tuple[AuditChange, ...]


@dataclass(frozen=True)
class Audit:
    """The whole result of an audit."""

    schema: int
    tool_version: str
    created: datetime
    targets: tuple[str, ...]
    projects: tuple[str, ...]
    """The filter, as given."""
    blocked: bool
    """A finding blocks, or something could not be read."""
    artifacts: tuple[AuditedWheel, ...]
    unread: tuple[UnreadItem, ...] = ()
    waivers: tuple[WaiverUse, ...] = ()
    source_archives: tuple[CheckedArchive, ...] = ()
    waiver_warnings: tuple[str, ...] = ()
    """What ships without source under a waiver, and which waivers soon expire."""
    baseline: Comparison | None = None

    @property
    def interrupted(self) -> bool:
        """Whether a temporary failure left a gap."""
        return any(each.transient for each in self.unread)
