"""What is read from an artifact, before anything is concluded from it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import msgspec

from compliance.model.enums import OpenEnum


class Format(OpenEnum):
    """The file formats of native code."""

    ELF = "elf"
    PE = "pe"
    MACHO = "macho"
    AR = "ar"
    WASM = "wasm"
    JAR = "jar"
    PYTHON = "python"
    """A vendored Python project, or a wheel inside the wheel."""
    SBOM = "sbom"
    """An SBOM of the wheel. It stands for the entries in it that match no file."""
    OTHER = "other"
    """A native format that we cannot read, or a nested archive that cannot be opened."""


class BinaryKind(StrEnum):
    """What a native file is for."""

    LIBRARY = "library"
    EXECUTABLE = "executable"
    OBJECT = "object"
    """Relocatable code: an object file or a static library."""
    DATA = "data"
    """No code for the host: an import library, a resource DLL, a GPU kernel, debug symbols."""


class ArtifactKind(OpenEnum):
    """The kinds of file that can be published."""

    WHEEL = "wheel"
    SDIST = "sdist"
    ARCHIVE = "archive"
    """Any other build product: a zip, tar or 7z, or a single file."""


@dataclass(frozen=True)
class Compiler:
    """A compiler, as its mark in a file names it."""

    name: str
    """Lower case: `gcc`, `clang`, `msvc`, `rustc`..."""
    version: str | None = None
    vendor: str | None = None


@dataclass(frozen=True)
class Evidence:
    """One fact that names a library or its origin."""

    kind: str
    """`sha256`, `build-id`, `name-hash`, `code-bytes`, `debuglink`, `package-note`, `sbom`,
    `declared`, `name`, `signature`, `version-resource`..."""
    value: str


class PackageNote(msgspec.Struct, frozen=True):
    """The `.note.package` section that a distribution's linker writes."""

    type: str | None = None
    name: str | None = None
    """The name of the source package."""
    version: str | None = None
    architecture: str | None = None
    os: str | None = None
    os_version: str | None = None
    os_cpe: str | None = None


class Marker(NamedTuple):
    """Bytes to look for in every binary. All are hashed for each one, which a tuple makes quick."""

    id: str
    needle: bytes
    symbol: bool = False
    """True: the whole name of a symbol that the file defines. False: bytes of its constant data."""
    part: bool = False
    """With `symbol`: a part of any symbol's name, such as a C++ namespace."""
    value: bool = False
    """With `symbol`: a further hit gives the constant that it returns or holds."""


class MarkerHit(msgspec.Struct, frozen=True):
    """A marker that was found in a file."""

    id: str
    text: str
    """The printable string that the needle stands in, which may hold a version or a licence."""


class Fingerprint(msgspec.Struct, frozen=True):
    """A library or program of a distribution, of which the distinctive strings are known."""

    file: str
    """Its file name there: `libglpk.so.40`, `pandoc`."""
    package: str
    source: str
    """The source package."""
    distribution: str
    """`debian` or `conda-forge`."""
    license: str | None = None
    """An SPDX expression, if all that the distribution states is permissive."""
    stated: str = ""
    """The licences that the distribution states, in its own words."""
    upstream: str | None = None


class FingerprintHit(msgspec.Struct, frozen=True):
    """A fingerprint that a file matches."""

    fingerprint: Fingerprint
    matched: int
    total: int
    """How many of the fingerprint's strings and symbols the file holds, and how many there are."""
    quotes: tuple[str, ...]
    """A few of them, as they stand in the file."""
    whole: bool = False
    """The file is that library or program, and does not merely hold it."""


class EmbeddedPackage(msgspec.Struct, frozen=True):
    """A crate, Go module, Maven artifact or Python project that a file says it holds."""

    kind: str
    """The type of its package URL."""
    name: str
    version: str | None
    evidence: str
    """The kind of evidence, such as `go-buildinfo`."""
    license: str | None = None
    checksum: str | None = None
    main: bool = False
    """It is what the file was built from, and no dependency."""
    local: bool = False
    """It was built from a folder, as a workspace's crates are, and no registry has it."""
    detail: str | None = None
    """What else the evidence says: the module that it replaces, a licence that is not SPDX."""
    location: str | None = None
    """The repository or registry that it came from, if that is not the public registry."""
    files: tuple[str, ...] = ()
    """For a Python project: the paths of its extension modules within the artifact."""
    as_source: bool = False
    """For a Python project: all its code is in the artifact as `.py` files."""
    needs: tuple[tuple[str, str], ...] = ()
    """For a crate of a lock: the names and versions of those that it may link."""


class LockFile(msgspec.Struct, frozen=True):
    """The crates of a `Cargo.lock` in an sdist, or the modules of a `go.sum`."""

    path: str
    packages: tuple[EmbeddedPackage, ...]


class Banner(msgspec.Struct, frozen=True):
    """A version number among a file's strings, with what tells whose it is."""

    version: str
    name: str | None = None
    """The name before it, as in `zlib 1.3.1`. None for a string that is only a version."""
    folder: bool = False
    """The two are a folder in the path of a source file: `/pcre2-10.42/`."""
    around: str = ""
    """For a version without a name: the neighbouring text."""


class BinaryFacts(msgspec.Struct, frozen=True):
    """What the headers and the constant data of one native file say."""

    format: Format
    kind: BinaryKind = BinaryKind.LIBRARY
    arches: tuple[str, ...] = ()
    """As wheel tags spell them: `x86_64`, `i686`, `aarch64`, `armv7l`, `riscv64`..."""
    soname: str | None = None
    """SONAME, a DLL's export name, or a Mach-O install name."""
    needed: tuple[str, ...] = ()
    search_paths: tuple[str, ...] = ()
    build_id: str | None = None
    code_sha256: str | None = None
    """SHA-256 of ELF `.text`, which no repair tool changes. Only for files without a build id."""
    debuglink: str | None = None
    package_note: PackageNote | None = None
    compilers: tuple[Compiler, ...] = ()
    """Every compiler that left a mark, in the order of the file."""
    python_module: bool = False
    """It exports a module initialiser such as `PyInit_*`."""
    product: str | None = None
    product_version: str | None = None
    """These two come from a PE version resource."""
    markers: tuple[MarkerHit, ...] = ()
    banners: tuple[Banner, ...] = ()
    packages: tuple[EmbeddedPackage, ...] = ()
    fingerprints: tuple[FingerprintHit, ...] = ()
    error: str | None = None
    """Why the file could not be read."""


class NativeFile(msgspec.Struct, frozen=True):
    """A file of compiled code within an artifact."""

    path: str
    """Within the artifact; `!/` enters a nested archive."""
    sha256: str
    size: int
    facts: BinaryFacts
    source_beside: str | None = None
    """For an object file: the source file of the same name that a wheel holds next to it."""


class Statement(msgspec.Struct, frozen=True):
    """One component that an SBOM inside the wheel claims."""

    document: str
    name: str
    version: str | None = None
    purl: str | None = None
    license: str | None = None
    checksum: str | None = None
    shipped: bool = True
    """False if it is optional, or only served the build."""
    main: bool = False
    """It is what the document describes, or one of that one's build targets."""
    supplier: str | None = None
    """Its supplier, else its publisher or authors."""


class SbomFile(msgspec.Struct, frozen=True):
    """An SBOM inside the wheel."""

    path: str
    sha256: str
    size: int
    error: str | None = None
    """Why it cannot be read, if it is damaged or too large."""


class EmbeddedText(msgspec.Struct, frozen=True):
    """A licence or notice file that the artifact ships."""

    path: str
    text: str


class Metadata(msgspec.Struct, frozen=True):
    """The fields of METADATA or PKG-INFO that later stages use."""

    name: str
    version: str
    text: str
    """The whole file; `text.encode()` gives its exact bytes."""
    summary: str | None = None
    author: str | None = None
    home_page: str | None = None
    requires_python: str | None = None
    requires_dist: tuple[str, ...] = ()
    license: str | None = None
    license_expression: str | None = None
    classifiers: tuple[str, ...] = ()


class Artifact(msgspec.Struct, frozen=True):
    """The contents of one file. It depends on the bytes and the name alone, so it can be cached."""

    filename: str
    sha256: str
    size: int
    kind: ArtifactKind
    metadata: Metadata | None = None
    """None for an `ARCHIVE`."""
    platforms: tuple[str, ...] = ()
    """A wheel's platform tags."""
    files: tuple[NativeFile, ...] = ()
    """Sorted by path."""
    statements: tuple[Statement, ...] = ()
    texts: tuple[EmbeddedText, ...] = ()
    sboms: tuple[SbomFile, ...] = ()
    locks: tuple[LockFile, ...] = ()
    faults: tuple[str, ...] = ()
    """What is wrong with a wheel that can still be read, such as its RECORD."""
