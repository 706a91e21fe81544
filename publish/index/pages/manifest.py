"""`release.json`: all that a project's pages need to know of one release.

With it, adding a release reads no record of any other. Field names are the keys of a stored format.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from packaging.version import InvalidVersion, Version

from compliance.base.codec import from_json
from compliance.base.values import replace
from compliance.model.assessment import PublishedSource
from compliance.model.facts import ArtifactKind
from compliance.model.record import SCHEMA, Record
from publish.index.pages.layout import file_url
from publish.signing.provenance import PROVENANCE_SUFFIX


@dataclass(frozen=True)
class ListedFile:
    """One file of a release, as the pages link to it."""

    filename: str
    kind: ArtifactKind
    url: str
    """Absolute, or relative to the folder of the release."""
    sha256: str
    size: int
    created: datetime
    requires_python: str | None = None
    metadata_sha256: str | None = None
    yanked: str | None = None
    """The reason, if this file is yanked on its own."""
    amendment: int = 0
    """The number of its last amendment."""
    provenance_url: str | None = None
    """Where its attestations are, in the same way as `url`."""

    @property
    def installable(self) -> bool:
        """Whether it belongs on the simple page."""
        return self.kind is not ArtifactKind.ARCHIVE


@dataclass(frozen=True)
class ReleaseManifest:
    """The contents of `release.json`."""

    schema: int
    name: str
    version: str
    """The name of the release's folder."""
    files: tuple[ListedFile, ...]
    sources: tuple[PublishedSource, ...] = ()
    summary: str | None = None
    yanked: str | None = None

    @property
    def installable(self) -> bool:
        """Whether the release has a wheel or an sdist."""
        return any(file.installable for file in self.files)

    @property
    def created(self) -> datetime:
        """When its first file was published."""
        return min(file.created for file in self.files)

    def yank_of(self, file: ListedFile) -> str | None:
        """Return why a file is yanked, on its own or with the release. None if it is not."""
        return self.yanked if file.yanked is None else file.yanked


def make_manifest(
    name: str,
    version: str,
    records: Iterable[Record],
    yanked: str | None,
    yanked_files: Mapping[str, str] | None = None,
) -> ReleaseManifest:
    """Derive the manifest of a release from its records."""
    ordered = sorted(records, key=lambda record: record.filename)
    sources = {source for record in ordered for source in record.sources}
    reasons = yanked_files or {}
    return ReleaseManifest(
        SCHEMA,
        name,
        version,
        tuple(replace(list_file(r), yanked=reasons.get(r.artifact.filename)) for r in ordered),
        tuple(sorted(sources, key=lambda s: (s.filename, s.sha256, s.url, s.member or ""))),
        next((r.artifact.summary for r in ordered if r.artifact.summary), None),
        yanked,
    )


def list_file(record: Record) -> ListedFile:
    """Return what the pages need to know of a record's file."""
    artifact = record.artifact
    return ListedFile(
        artifact.filename,
        artifact.kind,
        file_url(record, artifact.filename),
        artifact.sha256,
        artifact.size,
        record.published,
        artifact.requires_python,
        record.metadata.sha256 if record.metadata else None,
        amendment=record.number,
        provenance_url=_provenance_url(record),
    )


def _provenance_url(record: Record) -> str | None:
    """An amendment that was made without the attestations at hand does not withdraw them."""
    earlier = () if record.base_url else reversed(record.superseded_documents())
    names = (each.filename for each in (*record.documents(), *earlier))
    return next((file_url(record, n) for n in names if n.endswith(PROVENANCE_SUFFIX)), None)


def parse_manifest(data: bytes, subject: str) -> ReleaseManifest:
    """Read `release.json`. `subject` names it in errors."""
    return from_json(data, ReleaseManifest, subject)


def newest_first(manifests: Iterable[ReleaseManifest]) -> list[ReleaseManifest]:
    """Sort releases by version, with those that are not PEP 440 last."""

    def order(manifest: ReleaseManifest) -> tuple[bool, Version, str]:
        try:
            return True, Version(manifest.version), manifest.version
        except InvalidVersion:
            return False, Version("0"), manifest.version

    return sorted(manifests, key=order, reverse=True)
