"""`<wheel>.record.json`: what ties a published file to its libraries, sources and documents.

Field names are the keys of a stored format: give a new field a default.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from compliance.base.codec import from_json
from compliance.base.errors import FormatError
from compliance.base.files import plain_name
from compliance.model.assessment import Assessment, ImageName, PublishedSource
from compliance.model.settings import Waiver

SCHEMA = 1
RECORD_SUFFIX = ".record.json"
AMENDMENT_NAME = re.compile(r"(.+)\.amendment-([1-9][0-9]{0,3})\.json")


@dataclass(frozen=True)
class Tool:
    """The program that wrote a record."""

    name: str
    version: str


@dataclass(frozen=True)
class Document:
    """A file that stands beside the wheel."""

    filename: str
    sha256: str
    size: int


@dataclass(frozen=True)
class Superseded:
    """The date of the record before an amendment, and the files that it names."""

    created: datetime
    documents: tuple[Document, ...]
    sources: tuple[PublishedSource, ...]


@dataclass(frozen=True)
class Amendment:
    """One correction of a record."""

    number: int
    created: datetime
    reason: str
    changes: tuple[str, ...]
    supersedes: Superseded


@dataclass(frozen=True)
class Record:
    """What was published for one file, and what was concluded about it."""

    schema: int
    tool: Tool
    created: datetime
    artifact: Assessment
    base_url: str = ""
    """Where the wheel and its documents are, ending in `/`. Empty: beside the record."""
    metadata: Document | None = None
    sbom: Document | None = None
    notices: Document | None = None
    sources: tuple[PublishedSource, ...] = ()
    signing_keys: tuple[str, ...] = ()
    images: tuple[ImageName, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    spdx: Document | None = None
    """The SBOM once more, as SPDX, if the publisher asked for it."""
    provenance: Document | None = None
    """The file's attestations, as in PEP 740."""
    amendments: tuple[Amendment, ...] = ()
    """Empty in a file's first record. In a later one, every amendment up to its own."""

    @property
    def number(self) -> int:
        """Which amendment this is, or 0 for the first record."""
        return len(self.amendments)

    @property
    def filename(self) -> str:
        """Return the record's own file name."""
        return record_name(self.artifact.filename, self.number)

    @property
    def stem(self) -> str:
        """What the names of its documents begin with."""
        return document_stem(self.artifact.filename, self.number)

    @property
    def published(self) -> datetime:
        """When the file was published. An amendment does not change that."""
        return self.amendments[0].supersedes.created if self.amendments else self.created

    def every_source(self) -> tuple[PublishedSource, ...]:
        """Return its sources, and those of the records that it supersedes."""
        return (*self.sources, *(s for each in self.amendments for s in each.supersedes.sources))

    def superseded_documents(self) -> tuple[Document, ...]:
        """Return the SBOMs and notices of the records that it supersedes."""
        return tuple(d for each in self.amendments for d in each.supersedes.documents)

    def documents(self) -> tuple[Document, ...]:
        """Return the documents that stand beside the wheel."""
        documents = (self.sbom, self.spdx, self.notices, self.metadata, self.provenance)
        return tuple(each for each in documents if each)


def document_stem(filename: str, number: int) -> str:
    """Return what the names of the documents of a file's amendment begin with. 0 is none."""
    return f"{filename}.amendment-{number}" if number else filename


def record_name(filename: str, number: int) -> str:
    """Return the name of the record of a file's amendment. 0 is its first record."""
    return document_stem(filename, number) + (".json" if number else RECORD_SUFFIX)


def last_amendments(names: Iterable[str]) -> dict[str, int]:
    """Return the highest number of each file that has an amendment among `names`."""
    found = filter(None, map(AMENDMENT_NAME.fullmatch, names))
    return dict(sorted((each[1], int(each[2])) for each in found))


@dataclass(frozen=True)
class _Versioned:
    schema: int


def parse_record(data: bytes, subject: str) -> Record:
    """Read a stored record. `subject` names it in errors."""
    schema = from_json(data, _Versioned, subject).schema
    if schema != SCHEMA:
        raise FormatError(f"{subject} has schema {schema}. Upgrade publish-wheels to read it.")
    record = from_json(data, Record, subject)
    documents = [each.filename for each in (*record.documents(), *record.superseded_documents())]
    sources = [each.filename for each in record.every_source()]
    for name in (record.artifact.filename, *documents, *sources):
        plain_name(name, subject)
    return record
