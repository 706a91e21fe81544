"""Telling an sdist from other archives, and reading it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from compliance.artifacts.locks import LockReader
from compliance.artifacts.metadata import parse_metadata, require_identity
from compliance.artifacts.scan import Scan
from compliance.base.files import sha256_of
from compliance.base.limits import Limits
from compliance.formats.archives.members import checked_members, opened
from compliance.formats.archives.streams import Budget
from compliance.model.facts import Artifact, ArtifactKind, Marker

_PKG_INFO = "PKG-INFO"
_FILE_NAME = re.compile(r"([\w.+!-]+)\.(?:tar\.gz|zip)", re.ASCII)


def is_sdist(path: Path, limits: Limits) -> bool:
    """Tell whether a file is an sdist.

    It is named like one and has PKG-INFO in its top folder. Damage raises `FormatError`.
    """
    if not _identities(path):
        return False
    with opened(path) as file:
        members = checked_members(file, path.name, str(path), Budget(limits))
        return any(_is_pkg_info(member.name) for member in members)


def read_sdist(path: Path, markers: Sequence[Marker], limits: Limits) -> Artifact | None:
    """Read an sdist, or return None for another file. Every member is read, so damage shows."""
    identities, found = _identities(path), None
    if not identities or not is_sdist(path, limits):
        return None
    budget, locks = Budget(limits), LockReader()
    scan = Scan(str(path), markers, budget, sdist=True)
    with opened(path) as file:
        for member in checked_members(file, path.name, str(path), budget):
            if found is None and _is_pkg_info(member.name):
                limits.check("header_size", member.size or 0, f"{path}, {member.name}")
                found = b"".join(member.chunks)
            elif locks.wants(member.name):
                budget.spend("header_size", member.size or 0, f"{path}, {member.name}")
                locks.add(member.name, b"".join(member.chunks))
            else:
                scan.take(member)
    if found is None:
        return None
    metadata = parse_metadata(found.decode(errors="replace"), f"{path}: {_PKG_INFO}")
    project = canonicalize_name(metadata.name)
    identity = next((each for each in identities if each[0] == project), identities[-1])
    require_identity(metadata, *identity, f"{path}: {_PKG_INFO}")
    return Artifact(
        filename=path.name,
        sha256=sha256_of(path),
        size=path.stat().st_size,
        kind=ArtifactKind.SDIST,
        metadata=metadata,
        files=scan.found.files(),
        locks=locks.locks(),
    )


def _identities(path: Path) -> list[tuple[str, Version]]:
    """Each way to read the file name. Before PEP 625, project and version could both have a `-`."""
    named = _FILE_NAME.fullmatch(path.name)
    words = named[1].split("-") if named else []
    found: list[tuple[str, Version]] = []
    for at in range(1, len(words)):
        with suppress(InvalidName, InvalidVersion):
            name = canonicalize_name("-".join(words[:at]), validate=True)
            found.append((name, Version("-".join(words[at:]))))
    return found


def _is_pkg_info(name: str) -> bool:
    top, _, rest = name.partition("/")
    return rest == _PKG_INFO and not top.endswith(".egg-info")
