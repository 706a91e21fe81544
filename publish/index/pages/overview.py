"""The libraries and findings of a release, each told once however many files share it."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from compliance.base.values import replace
from compliance.documents.plain.languages import language_noun
from compliance.documents.plain.proof import Proof, proof_of
from compliance.model.assessment import Finding, PublishedSource
from compliance.model.kinds import Confidence, Linkage
from compliance.model.record import Record

Row = TypeVar("Row", bound=Hashable)


@dataclass(frozen=True)
class LibraryRow:
    """One row of a release's table of libraries."""

    name: str
    version: str | None
    license: str | None
    license_chosen: str | None
    linkage: Linkage
    upstream: str | None
    confidence: Confidence
    package: str | None
    needs_source: bool
    sources: tuple[PublishedSource, ...]
    source_check: str | None
    """How the source is tied to the binary. Older records do not say."""
    proof: Proof
    language: str | None
    build_only: bool


def libraries(records: Sequence[Record]) -> list[tuple[LibraryRow, list[str]]]:
    """Return each library with the files that hold it, those that owe source first."""
    rows = _grouped((each, record) for record in records for each in _libraries(record))
    return sorted(rows, key=lambda row: (not row[0].needs_source, row[0].name.casefold()))


def findings(records: Sequence[Record]) -> list[tuple[Finding, list[str]]]:
    """Return each finding with the files that have it, waived ones first."""
    rows = _grouped(
        (replace(finding, fix="", chain=()), record)
        for record in records
        for finding in record.artifact.findings
    )
    return sorted(rows, key=lambda row: (row[0].waiver is None, row[0].code))


def _libraries(record: Record) -> Iterator[LibraryRow]:
    published = {(source.filename, source.sha256): source for source in record.sources}
    for _, component in record.artifact.components():
        origin, package = component.origin, component.origin.package
        keys = ((each.filename, each.sha256) for each in origin.source_files)
        distro = f"{package.distro.id} " if package and package.distro else ""
        yield LibraryRow(
            component.name,
            component.version,
            component.license,
            component.license_chosen,
            component.linkage,
            component.upstream,
            origin.confidence,
            f"{distro}{package.name} {package.version}" if package else origin.purl,
            component.needs_source,
            tuple(published[key] for key in keys if key in published),
            origin.correspondence.wording if origin.correspondence else None,
            proof_of(origin.confidence, origin.correspondence),
            language_noun(component),
            component.build_only,
        )


def _grouped(pairs: Iterable[tuple[Row, Record]]) -> list[tuple[Row, list[str]]]:
    groups: dict[Row, set[str]] = {}
    for row, record in pairs:
        groups.setdefault(row, set()).add(record.artifact.filename)
    return [(row, sorted(filenames)) for row, filenames in groups.items()]
