"""What a record says, against itself and against the facts of its file."""

from collections.abc import Iterator
from datetime import UTC, datetime

from packaging.utils import canonicalize_name

from compliance.base.files import sha256_of
from compliance.ecosystems.registry import Ecosystems
from compliance.formats.archives.members import ARCHIVE_NAME
from compliance.model.facts import Artifact, ArtifactKind, Format, NativeFile
from compliance.model.kinds import Code, Role
from compliance.model.record import Record
from compliance.policy.findings import lacking_package
from compliance.policy.recheck import is_static

_ALWAYS_READ = (Format.ELF, Format.PE, Format.MACHO, Format.AR)


def contradictions(record: Record, ecosystems: Ecosystems) -> Iterator[str]:
    """Yield what no run that passed its checks would have written."""
    assessment = record.artifact
    if assessment.kind != ArtifactKind.SDIST and not (record.sbom and record.notices):
        yield f"It names no {'notices' if record.sbom else 'SBOM'}."
    for file in assessment.files:
        if file.role == Role.BUNDLED and all(map(is_static, file.components)):
            yield f"It calls {file.path} bundled, and leaves out the library that it is."
    yield from _source_contradictions(record, ecosystems)
    for finding in assessment.findings:
        about_source = finding.code in (Code.SOURCE_MISSING, Code.SOURCE_INVALID)
        if finding.blocks or (about_source and not finding.waiver):
            yield f"It has a finding that blocks, and no waiver: {finding.code}, {finding.path}."
    if {f.waiver for f in assessment.findings if f.waiver} != set(record.waivers):
        yield "Its list of waivers differs from the waivers of its findings."


def _source_contradictions(record: Record, ecosystems: Ecosystems) -> Iterator[str]:
    assessment = record.artifact
    published = {(source.sha256, source.size) for source in record.sources}
    for source in assessment.source_files():
        if (source.sha256, source.size) not in published:
            yield f"It does not say where the source {source.filename} is published."
    excused = {(f.path, f.component) for f in assessment.findings if f.code == Code.SOURCE_MISSING}
    for file, component in assessment.components():
        library, origin = f"{component.name} in {file.path}", component.origin
        unmet = component.needs_source and not origin.source_files
        if unmet and (file.path, component.name) not in excused:
            yield f"{library} needs its source: it has none, and no waiver."
        if lacking := lacking_package(origin, ecosystems):
            yield f"It gives other files in place of {lacking}, the source of {library}."


def standing_advice(record: Record) -> Iterator[str]:
    """Yield the waivers that have expired, or that let a source go unpublished."""
    today = datetime.now(UTC).date()
    for finding in record.artifact.findings:
        subject = finding.component or finding.path
        if finding.code == Code.SOURCE_MISSING and finding.waiver:
            yield f"{subject} was knowingly published without its source."
        if finding.waiver and finding.waiver.expires < today:
            yield f"The waiver of {finding.code} for {subject} expired on {finding.waiver.expires}."


def later_discoveries(record: Record, artifact: Artifact) -> Iterator[str]:
    """Yield the files that the record lacks, of kinds that not every version could find."""
    recorded = {file.path for file in record.artifact.files}
    for file in artifact.files if artifact.kind is not ArtifactKind.SDIST else ():
        if file.path not in recorded and not _always_seen(file):
            yield f"It does not list {file.path}, which this version finds."


def _always_seen(file: NativeFile) -> bool:
    """Tell whether it is machine code, in the artifact itself or in plain archives within it."""
    containers = file.path.split("!/")[:-1]
    return file.facts.format in _ALWAYS_READ and all(map(ARCHIVE_NAME.search, containers))


def omissions(record: Record, artifact: Artifact) -> Iterator[str]:
    """Yield where the record differs from the facts of its file, which no catalogue changes."""
    assessment = record.artifact
    recorded = {file.path: file.sha256 for file in assessment.files}
    for file in artifact.files:
        if (sha256 := recorded.pop(file.path, None)) is None:
            if artifact.kind is not ArtifactKind.SDIST and _always_seen(file):
                yield f"It leaves out the native file {file.path}."
        elif sha256 != file.sha256:
            yield f"It has the wrong SHA-256 for the native file {file.path}."
    for sbom in artifact.sboms:
        if recorded.get(sbom.path) == sbom.sha256:
            del recorded[sbom.path]
    unread = {file.path for file in assessment.files if file.format is Format.OTHER}
    # One version may read, or pass over, what another could not open.
    for path in recorded.keys() - unread:
        yield f"It lists {path}, which is not a native file of {artifact.filename}."
    compared: dict[str, tuple[object, object]] = {
        "size": (assessment.size, artifact.size),
        "kind": (assessment.kind, artifact.kind),
    }
    if metadata := artifact.metadata:
        compared["name"] = assessment.name, canonicalize_name(metadata.name)
        compared["version"] = assessment.version, metadata.version
        compared["Requires-Python"] = assessment.requires_python, metadata.requires_python
        if record.metadata:
            compared["metadata hash"] = record.metadata.sha256, sha256_of(metadata.text.encode())
    for label, (said, found) in compared.items():
        if said != found:
            yield f"It gives the {label} as {said}, and {artifact.filename} has {found}."
