"""What is concluded about an artifact.

Field names are the keys of `--json` and of published records, which every later version must
read: give a new field a default.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compliance.model.facts import Artifact, ArtifactKind, Compiler, Evidence, Format
from compliance.model.kinds import (
    BUILD_ONLY,
    OWN_SOURCE,
    Confidence,
    Linkage,
    PackageKind,
    Role,
    Severity,
    Tie,
)
from compliance.model.settings import Waiver


@dataclass(frozen=True)
class Distro:
    """A Linux distribution."""

    id: str
    """The `ID` of os-release: `almalinux`, `rocky`, `centos`, `debian`, `ubuntu`, `alpine`..."""
    version: str | None = None
    """Its `VERSION_ID`, or just the major version."""


@dataclass(frozen=True)
class Package:
    """One binary package of a distribution."""

    kind: PackageKind
    name: str
    version: str
    """With the release or revision, without the epoch: `8.5.0-28.el8_10.alma.1`, `12.2.0-14`."""
    epoch: int | None = None
    arch: str | None = None
    distro: Distro | None = None
    vendor: str | None = None
    license: str | None = None
    """The package's own tag, as declared."""
    source_name: str | None = None
    source_version: str | None = None
    """For RPM as in SOURCERPM; for Debian with the epoch, if it has one."""
    commit: str | None = None
    """The aports commit of an Alpine package."""
    checksum: str | None = None
    """What the build recorded of the source: a crate's SHA-256, or a Go module's `h1:`.
    For a conda package, the SHA-256 of its archive, which holds the recipe."""
    location: str | None = None
    """The repository or registry of a crate that is not from the public registry.
    For a conda package, the address of its archive."""


@dataclass(frozen=True)
class SourceFile:
    """One file of a source package. Its bytes are in the cache, under `sha256`."""

    filename: str
    sha256: str
    size: int
    url: str | None = None
    """Where it was fetched from; None for a local file."""


@dataclass(frozen=True)
class Source:
    """A source package that has been fetched and checked."""

    name: str
    files: tuple[SourceFile, ...]
    signing_key: str | None = None
    """The fingerprint of the OpenPGP key whose signature was verified."""
    unsigned: str | None = None
    """Why a signature that ought to be checked was not."""


@dataclass(frozen=True)
class ImageName:
    """Names one build image exactly."""

    reference: str
    """As it may be published: no credentials, and of a local image only its last path segment."""
    digest: str


@dataclass(frozen=True)
class Correspondence:
    """How well a source is known to be that of a binary."""

    tie: Tie
    share: float | None = None
    """For a check by content: the part of `compared` that was found, from 0 to 1."""
    compared: int = 0
    """How many messages and symbols were looked for."""

    @property
    def wording(self) -> str:
        """What every output says of the source."""
        if self.tie is Tie.DISTRIBUTOR:
            return "vouched for by its distributor"
        if self.tie is Tie.CONTENT and self.share is not None:
            share = f"{int(self.share * 100 + 1e-9)}% of {self.compared:,}"
            return f"matched by content ({share} messages and symbols)"
        if self.tie is Tie.NOT_CHECKED:
            return "not checked: the binary has too little to compare"
        return str(self.tie)


@dataclass(frozen=True)
class Origin:
    """Where a library came from: its package, its source, and how well that is known."""

    confidence: Confidence = Confidence.UNKNOWN
    purl: str | None = None
    source: str | None = None
    source_files: tuple[SourceFile, ...] = ()
    package: Package | None = None
    image: ImageName | None = None
    signing_key: str | None = None
    correspondence: Correspondence | None = None
    """None until the source has been fetched and checked."""


@dataclass(frozen=True)
class LicenseText:
    """A licence or copyright file. Its bytes are in the cache, under `sha256`."""

    filename: str
    sha256: str
    found_in: str
    """The package that holds it, or `configuration`."""


@dataclass(frozen=True)
class Component:
    """One library, as found in one file."""

    name: str
    version: str | None = None
    license: str | None = None
    """The concluded SPDX expression."""
    linkage: Linkage = Linkage.SHARED
    needs_source: bool = False
    origin: Origin = Origin()
    evidence: tuple[Evidence, ...] = ()
    license_chosen: str | None = None
    """Where `license` has an `OR`: the side that the findings are based on."""
    supplier: str | None = None
    upstream: str | None = None
    texts: tuple[LicenseText, ...] = ()

    @property
    def build_only(self) -> bool:
        """Tell whether it only served the build, so that its licence asks nothing."""
        return any(each.kind == BUILD_ONLY for each in self.evidence)

    @property
    def can_owe_source(self) -> bool:
        """Tell whether any of it is shipped in another form than source code."""
        return not any(each.kind in (BUILD_ONLY, OWN_SOURCE) for each in self.evidence)


@dataclass(frozen=True)
class InventoryFile:
    """One native file of an artifact, with the libraries that it holds."""

    path: str
    sha256: str
    format: Format
    arches: tuple[str, ...]
    role: Role
    components: tuple[Component, ...] = ()
    size: int = 0
    soname: str | None = None
    needed: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    """The paths of the files in the same artifact that `needed` resolves to."""
    build_id: str | None = None
    debuglink: str | None = None
    package_note: str | None = None
    compilers: tuple[Compiler, ...] = ()
    repaired: bool = False
    """A repair tool renamed or moved it, and so patched it."""
    own_evidence: Evidence | None = None
    """For the role `own`: what shows it."""


@dataclass(frozen=True)
class Toolchain:
    """A compiler, and the number of files that bear its mark."""

    compiler: str
    version: str | None
    vendor: str | None
    files: int


@dataclass(frozen=True)
class Finding:
    """Something that is wrong or unknown about an artifact, with its fix."""

    code: str
    """A `Code`; a plain string, so that codes of later versions can be read."""
    severity: Severity
    path: str | None
    component: str | None
    message: str
    fix: str
    waiver: Waiver | None = None
    chain: tuple[str, ...] = ()
    """The files that brought `path` in, from the project's own code down to it."""

    @property
    def blocks(self) -> bool:
        """Tell whether it stops the job."""
        return self.severity is Severity.BLOCK and self.waiver is None


@dataclass(frozen=True)
class Assessment:
    """Everything that is concluded about one artifact: an entry of `artifacts` in `--json`."""

    filename: str
    sha256: str
    name: str | None
    """Normalised as in PEP 503. None for an archive that was given no `--name`."""
    version: str | None
    """As the metadata spells it."""
    toolchains: tuple[Toolchain, ...] = ()
    files: tuple[InventoryFile, ...] = ()
    findings: tuple[Finding, ...] = ()
    kind: ArtifactKind = ArtifactKind.WHEEL
    size: int = 0
    license: str | None = None
    """The project's own licence, as an SPDX expression."""
    summary: str | None = None
    author: str | None = None
    home_page: str | None = None
    requires_python: str | None = None
    own_sources: tuple[SourceFile, ...] = ()
    """Declared sources of the project's own code."""
    own_correspondence: Correspondence | None = None
    """How the project's own source, where one is owed, is tied to its compiled code."""
    covering_license: str | None = None
    """The `License-Expression` (PEP 639) that would cover the project and all that it bundles."""
    input_sha256: str | None = None
    """The hash of the wheel as it was given, if `--embed` made this one from it."""

    @property
    def blocked(self) -> bool:
        """Tell whether any finding stops the job."""
        return any(finding.blocks for finding in self.findings)

    def components(self) -> Iterator[tuple[InventoryFile, Component]]:
        """Yield each library with the file that holds it."""
        return ((file, component) for file in self.files for component in file.components)

    def source_files(self) -> tuple[SourceFile, ...]:
        """Every fetched source file, once, sorted by name."""
        files = [each for _, c in self.components() for each in c.origin.source_files]
        unique = {(each.filename, each.sha256): each for each in (*files, *self.own_sources)}
        return tuple(unique[key] for key in sorted(unique))


@dataclass(frozen=True)
class Checked:
    """A file on disk, what it holds, and what follows from that."""

    path: Path
    artifact: Artifact
    assessment: Assessment


@dataclass(frozen=True)
class PublishedSource:
    """Where the public gets one source file."""

    filename: str
    sha256: str
    size: int
    url: str
    """Absolute, or relative to the document that names it."""
    member: str | None = None
    """Set when `url` is a tar, which holds the file under this name."""
