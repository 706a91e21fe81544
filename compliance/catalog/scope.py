"""Whether a `[[component]]`, `[[project]]` or `[[waiver]]` speaks of a given project or file."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from compliance.catalog import Catalog
from compliance.catalog.names import parse_name
from compliance.model.facts import Artifact


class Project(msgspec.Struct, frozen=True):
    """The release that an artifact belongs to."""

    name: str | None
    version: str | None
    filename: str

    @classmethod
    def of(cls, artifact: Artifact, name: str | None, version: str | None) -> "Project":
        """Return the release that `artifact` belongs to.

        `name` and `version` serve for an archive, which has no metadata.
        """
        if artifact.metadata:
            name, version = artifact.metadata.name, artifact.metadata.version
        return cls(canonicalize_name(name) if name else None, version, artifact.filename)

    @property
    def label(self) -> str:
        """The name; for a nameless archive, its file name up to the version or the extension."""
        return self.name or canonicalize_name(re.split(r"[-_]v?\d|\.", self.filename)[0])

    @property
    def platforms(self) -> tuple[str, ...]:
        """The platform tags in a wheel's name. Any other file has none."""
        stem, _, suffix = self.filename.lower().rpartition(".")
        return tuple(stem.rpartition("-")[2].split(".")) if suffix == "whl" else ()

    def matches(self, pattern: str, versions: str | None, platforms: Sequence[str] = ()) -> bool:
        """Tell whether the name fits `pattern`, and the version the specifier `versions`.

        If there are `platforms`, one of these patterns must also fit one of the wheel's tags.
        """
        if not fnmatchcase(self.label, canonicalize_name(pattern)):
            return False
        if platforms and not any(fnmatchcase(t, p) for t in self.platforms for p in platforms):
            return False
        if versions is None:
            return True
        try:
            return SpecifierSet(versions).contains(Version(self.version or ""), prereleases=True)
        except InvalidVersion:
            return False


def matches_file(path: str, sha256: str, patterns: Sequence[str], hashes: Sequence[str]) -> bool:
    """Tell whether a file fits the patterns and the hashes that are given.

    A pattern may fit the path, the file name, or the name before repair, in any letter case.
    """
    if hashes and sha256 not in hashes:
        return False
    if not patterns:
        return True
    names = (path, path.rpartition("/")[2], parse_name(path).original)
    return any(fnmatchcase(n.lower(), pattern.lower()) for pattern in patterns for n in names)


def same_library(one: str, other: str, catalog: Catalog) -> bool:
    """Tell whether two names mean one library.

    Either may be the name of the other's project: `ffmpeg` is each of its libraries.
    """
    known = ((catalog.get(a), b) for a, b in ((one, other), (other, one)))
    return one.lower() == other.lower() or any(lib and lib.answers_to(name) for lib, name in known)
