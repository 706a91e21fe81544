"""What the user says about origins, licences and policy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Annotated

from compliance.model.kinds import Code, Severity

Seconds = Annotated[float, "seconds"]
Url = Annotated[str, "URL"]
"""An address whose password, if it has one, is masked in all output."""
UrlOrFolder = Annotated[str, "URL or folder"]
"""A `Url`, or a folder whose path starts from the configuration file."""
PLACEHOLDER = "FILL IN"
"""What a suggested table has where the user must give a value."""


@dataclass(frozen=True)
class DeclaredSource:
    """One entry of `sources`: either `url` with `sha256`, or `path`."""

    url: str | None = None
    sha256: str | None = None
    path: Path | None = None
    filename: str | None = None


@dataclass(frozen=True)
class Declaration:
    """A `[[component]]`."""

    project: str
    files: tuple[str, ...] = ()
    versions: str | None = None
    platforms: tuple[str, ...] = ()
    sha256: tuple[str, ...] = ()
    name: str | None = None
    version: str | None = None
    license: str | None = None
    supplier: str | None = None
    purl: str | None = None
    sources: tuple[DeclaredSource, ...] = ()
    license_files: tuple[Path, ...] = ()
    own: bool = False
    static: bool = False


@dataclass(frozen=True)
class ProjectSettings:
    """A `[[project]]`."""

    name: str
    license: str | None = None
    versions: str | None = None
    sources: tuple[DeclaredSource, ...] = ()


@dataclass(frozen=True)
class Declarations:
    """What the configuration states about libraries and projects."""

    components: tuple[Declaration, ...] = ()
    projects: tuple[ProjectSettings, ...] = ()


@dataclass(frozen=True)
class NetworkSettings:
    """How servers are reached, and where what they send is kept."""

    offline: bool = False
    timeout: Seconds = 60.0
    cache_dir: Path | None = None
    mirrors: Mapping[str, Url] = field(default_factory=dict)


@dataclass(frozen=True)
class SourceSettings:
    """Where source packages are looked for, and who may sign them."""

    source_repos: tuple[UrlOrFolder, ...] = ()
    """URLs or local folders, tried before the distribution's own locations."""
    build_sources: tuple[Path, ...] = ()
    """Folders that hold what the build downloaded, with its scripts and patches."""
    keys: tuple[Path, ...] = ()
    """OpenPGP public keys that are trusted to sign source packages."""
    profiles: tuple[Path, ...] = ()
    """Files that extend the distribution profiles."""


@dataclass(frozen=True)
class Waiver:
    """A named person's decision to accept a finding until a date."""

    project: str
    finding: str
    reason: str
    approver: str
    expires: date
    component: str | None = None
    files: tuple[str, ...] = ()
    versions: str | None = None
    sha256: tuple[str, ...] = ()
    platforms: tuple[str, ...] = ()


@dataclass(frozen=True)
class PolicySettings:
    """Which findings block, and which have been waived."""

    waivers: tuple[Waiver, ...] = ()
    policy: Mapping[Code, Severity] = field(default_factory=dict)
