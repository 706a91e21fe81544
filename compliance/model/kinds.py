"""The fixed words of an assessment. Their values stand in `--json` and in published records."""

from enum import StrEnum

from compliance.model.enums import OpenEnum


class Role(OpenEnum):
    """Whose a file is."""

    BUNDLED = "bundled"
    OWN = "own"
    UNATTRIBUTED = "unattributed"


class Linkage(OpenEnum):
    """Whether a library is a file of its own, or code linked into another file."""

    SHARED = "shared"
    STATIC = "static"


class Confidence(OpenEnum):
    """How an origin is known: by content, by a statement, or not at all."""

    PROVEN = "proven"
    STATED = "stated"
    UNKNOWN = "unknown"


class Severity(StrEnum):
    """Whether a finding stops the job."""

    BLOCK = "block"
    WARN = "warn"


class Code(StrEnum):
    """The kinds of finding."""

    SOURCE_MISSING = "source-missing"
    SOURCE_INVALID = "source-invalid"
    LICENSE_UNKNOWN = "license-unknown"
    COPYLEFT_CONFLICT = "copyleft-conflict"
    RESTRICTED = "restricted"
    FILE_UNREADABLE = "file-unreadable"
    FILE_UNATTRIBUTED = "file-unattributed"
    NOTICE_MISSING = "notice-missing"
    SOURCE_UNSIGNED = "source-unsigned"
    OWN_SOURCE_MISSING = "own-source-missing"
    DECLARATION_CONFLICT = "declaration-conflict"
    LICENSE_UNEXPLAINED = "license-unexplained"
    WHEEL_INVALID = "wheel-invalid"


class PackageKind(OpenEnum):
    """The kinds of package, named as in package URLs."""

    RPM = "rpm"
    DEB = "deb"
    APK = "apk"
    CONDA = "conda"
    CARGO = "cargo"
    GOLANG = "golang"
    MAVEN = "maven"
    PYPI = "pypi"


LANGUAGE_KINDS = (PackageKind.CARGO, PackageKind.GOLANG, PackageKind.MAVEN, PackageKind.PYPI)
"""Their names are not the catalogue's: the crate `openssl` is not OpenSSL."""


BUILD_ONLY = "build-only"
"""The kind of evidence which shows that a listed crate is not linked."""
OWN_SOURCE = "own-source"
"""The kind of evidence which shows that a component is shipped as source code."""


class Tie(OpenEnum):
    """What ties a source to a binary."""

    DISTRIBUTOR = "distributor"
    """The binary was traced to a package, whose signature or checksum covers the source."""
    CONTENT = "content"
    """The binary's messages and symbols were found in the source."""
    NOT_CHECKED = "not-checked"
    """The binary has too little to compare."""
