"""From a file on disk to an `Artifact`."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from compliance.artifacts.nested import is_walked
from compliance.artifacts.scan import Scan
from compliance.artifacts.sdist import read_sdist
from compliance.artifacts.wheel import read_wheel
from compliance.base.errors import InputError
from compliance.base.files import sha256_of
from compliance.base.limits import Limits
from compliance.formats.archives.head_start import HeadStart
from compliance.formats.archives.members import checked_members, is_container, opened
from compliance.formats.archives.streams import Budget, Member, chunks_of
from compliance.formats.binaries import HEAD_SIZE, sniff
from compliance.model.facts import Artifact, ArtifactKind, Marker, Metadata

log = logging.getLogger(__name__)


def read_artifact(
    path: Path,
    markers: Sequence[Marker],
    limits: Limits,
    *,
    tolerant: bool = False,
    meanwhile: Callable[[Metadata], object] = lambda metadata: None,
    begun: HeadStart | None = None,
) -> Artifact:
    """Check a wheel, an sdist or any other file, and list the native files in it.

    Raises `FormatError` for a file that is damaged or contradicts itself, and `LimitError`.
    With `tolerant`, a wheel that can be read in spite of a fault has it in `faults` instead.
    `meanwhile` is given a wheel's metadata while other cores begin on its members. `begun` may
    be a head start on this file or on another.
    """
    if path.suffix.lower() == ".whl":
        begun = begun if begun and begun.path == path else None
        return read_wheel(
            path, markers, limits, tolerant=tolerant, meanwhile=meanwhile, begun=begun
        )
    return read_sdist(path, markers, limits) or _read_product(path, markers, limits)


def read_artifacts(
    paths: Sequence[Path],
    markers: Sequence[Marker],
    limits: Limits,
    *,
    tolerant: bool = False,
    meanwhile: Callable[[Metadata], object] = lambda metadata: None,
    begun: HeadStart | None = None,
) -> list[tuple[Path, Artifact]]:
    """Read the files of one run in the order of their names, and each name once."""
    read = []
    for path in _distinct(paths):
        log.debug("Reading %s", path)
        artifact = read_artifact(
            path, markers, limits, tolerant=tolerant, meanwhile=meanwhile, begun=begun
        )
        read.append((path, artifact))
    return read


def is_readable(path: Path) -> bool:
    """Tell whether a file is an archive or a native file."""
    with opened(path) as file:
        head = file.read(HEAD_SIZE)
    return bool(is_walked(path, head) or is_container(head) or sniff(head))


def _distinct(paths: Sequence[Path]) -> list[Path]:
    """Return one path for each file name: CI jobs often upload the same file more than once."""
    first: dict[str, Path] = {}
    for path in paths:
        known = first.setdefault(path.name.lower(), path)
        if known != path and sha256_of(known) != sha256_of(path):
            raise InputError(
                f"{known} and {path} have the same name and different contents. "
                "Remove one, or give it a build tag."
            )
    return sorted(first.values(), key=lambda path: path.name)


def _read_product(path: Path, markers: Sequence[Marker], limits: Limits) -> Artifact:
    budget = Budget(limits)
    scan = Scan(str(path), markers, budget)
    with opened(path) as file:
        size = path.stat().st_size
        head = file.read(HEAD_SIZE)
        if is_walked(path, head):
            for member in checked_members(file, path.name, str(path), budget):
                scan.take(member)
            sha256 = sha256_of(path)
        else:
            if b"\0" in head and not (sniff(head) or is_container(head) or head[:2] == b"#!"):
                log.warning("%s is in no format that is known, so nothing in it is checked.", path)
            file.seek(0)
            sha256 = scan.take(Member(path.name, size, chunks_of(file)))
    files, texts = scan.found.files(), scan.found.texts()
    return Artifact(path.name, sha256, size, ArtifactKind.ARCHIVE, files=files, texts=texts)
