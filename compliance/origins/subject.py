"""A native file with what its name and the catalogue say, and what tracing makes of it."""

import re
from enum import Enum, auto

import msgspec

from compliance.catalog import Catalog, Match
from compliance.catalog.names import LibraryName, parse_name
from compliance.images.interface import Image
from compliance.model.assessment import Component
from compliance.model.facts import Evidence, NativeFile
from compliance.model.kinds import LANGUAGE_KINDS, Code, Role
from compliance.model.settings import Declaration

# At the top, a name without the underscore is that of a package.
_VENDOR_FOLDER = re.compile(r"(?i)(?:^_|/_?)(?:vendor(?:ed)?|(?:third|3rd)[-_]?party|extern)/")
_DATA_FOLDER = re.compile(r"^[^/]+\.data/[^/]+/")


class Subject(msgspec.Struct, frozen=True):
    """A native file, with its parsed name and the catalogue entry that it matches."""

    file: NativeFile
    name: LibraryName
    match: Match | None

    @property
    def repaired(self) -> bool:
        """Tell whether a repair tool, such as auditwheel, put it into the wheel."""
        return bool(self.name.hashes) or self.name.repair_folder

    @property
    def in_vendor_folder(self) -> bool:
        """Tell whether it lies below a folder that is named for other projects' code."""
        return _VENDOR_FOLDER.search(_DATA_FOLDER.sub("", self.file.path)) is not None

    @property
    def library(self) -> str:
        """Return the catalogue's name for it, else the stem of its file name."""
        return self.match.library.name if self.match else self.name.stem

    @property
    def original_names(self) -> tuple[str, ...]:
        """Its file name and SONAME as they were before any repair."""
        soname = self.file.facts.soname
        names = [self.name.original, *([parse_name(soname).original] if soname else [])]
        return tuple(dict.fromkeys(names))


def subject_of(file: NativeFile, catalog: Catalog) -> Subject:
    """Look a file up in the catalogue."""
    return Subject(file, parse_name(file.path), catalog.identify(file))


class Problem(msgspec.Struct, frozen=True):
    """Why a source could not be used, or not fully checked."""

    code: Code
    reason: str


class Trace(msgspec.Struct, frozen=True):
    """A component, with what is needed to fetch its source and to explain a refusal."""

    component: Component
    image: Image | None = None
    declaration: Declaration | None = None
    notes: tuple[str, ...] = ()
    """Why the origin is not better known."""
    problem: Problem | None = None
    """What went wrong when the source was fetched."""


def is_language_package(component: Component) -> bool:
    """Tell whether it is a crate, a Go module, a Maven artifact or a Python project."""
    package = component.origin.package
    return package is not None and package.kind in LANGUAGE_KINDS


class Claim(Enum):
    """What a statement says of a file."""

    OWN = auto()
    NAME = auto()
    LICENSE = auto()
    BUILD = auto()
    SBOM = auto()


class Conflict(msgspec.Struct, frozen=True):
    """A statement about a library that the evidence refutes."""

    component: str
    claim: Claim
    message: str


class Mark(msgspec.Struct, frozen=True):
    """A sign that a file is a third party's."""

    reason: str
    binding: bool = False
    """It counts even in a file that was built against the project's own."""


class TracedFile(msgspec.Struct, frozen=True):
    """A file, whose it is, and the libraries that it holds."""

    subject: Subject
    role: Role
    traces: tuple[Trace, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    evidence: Evidence | None = None
    """What shows that it is the project's own."""
    mark: Mark | None = None
    """For an unattributed file: what speaks against that."""
