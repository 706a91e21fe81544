"""Reading a wheel: its name, its own documents and its members."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from compliance.artifacts import installable
from compliance.artifacts.embedded_sboms import read_statements
from compliance.artifacts.metadata import parse_metadata, require_identity
from compliance.artifacts.wheel_members import MemberReader
from compliance.artifacts.wheel_record import WheelRecord
from compliance.base.errors import FormatError
from compliance.base.files import sha256_of
from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.formats.archives.head_start import HeadStart
from compliance.formats.archives.members import opened
from compliance.formats.archives.streams import ArchiveError, Budget
from compliance.formats.archives.zip_data import require_unambiguous, zip_member
from compliance.formats.archives.zip_directory import read_directory
from compliance.model.facts import (
    Artifact,
    ArtifactKind,
    Marker,
    Metadata,
    NativeFile,
    SbomFile,
    Statement,
)

_SOURCE_SUFFIXES = ("asm", "s", "S", "c", "cc", "cpp")


def read_wheel(
    path: Path,
    markers: Sequence[Marker],
    limits: Limits,
    *,
    tolerant: bool,
    meanwhile: Callable[[Metadata], object],
    begun: HeadStart | None,
) -> Artifact:
    """Check a wheel against its RECORD and its name, and list what is in it."""
    name, version = _identity(path)
    subject, budget = str(path), Budget(limits)
    with opened(path) as file:
        wheel = _Wheel(path, file, budget)
        info = installable.info_folder(wheel.entries, name, subject)
        listing = f"{info}/RECORD"
        record = WheelRecord(wheel.document(listing), listing, subject, tolerant=tolerant)
        reader = MemberReader(path, info, record, markers, budget, begun)
        with reader.reading(wheel.entries) as finish:
            metadata = wheel.metadata(f"{info}/METADATA")
            require_identity(metadata, name, version, f"{path}: METADATA")
            installable.require_wheel_version(wheel.document(f"{info}/WHEEL"), subject)
            installable.require_layout(wheel.entries, info, name, subject)
            if wheel.has(entry_points := f"{info}/entry_points.txt"):
                installable.require_entry_points(wheel.document(entry_points), subject)
            faults = list(installable.installer_faults(wheel.entries, metadata))
            sboms, statements = wheel.sboms(f"{info}/sboms/")
            record.require_listed(wheel.entries)
            meanwhile(metadata)
            members = finish()
        size = os.fstat(file.fileno()).st_size
    if faults and not tolerant:
        raise FormatError(f"{path}: {faults[0]}. Build it again.")
    return Artifact(
        filename=path.name,
        sha256=members.sha256,
        size=size,
        kind=ArtifactKind.WHEEL,
        metadata=metadata,
        platforms=tuple(path.stem.rpartition("-")[2].lower().split(".")),
        files=tuple(map(wheel.with_source, members.found.files())),
        statements=tuple(statements),
        texts=members.found.texts(),
        sboms=tuple(sboms),
        faults=(*record.faults(members.faults), *faults),
    )


def _identity(path: Path) -> tuple[str, Version]:
    try:
        if not path.name.isascii() or not path.name.isprintable() or " " in path.name:
            raise InvalidWheelFilename("it has a space or a special character")
        return parse_wheel_filename(path.name)[:2]
    except (InvalidWheelFilename, InvalidVersion) as error:
        raise FormatError(
            f"{path}: installers would refuse this file name ({error}). "
            "A wheel is named NAME-VERSION-PYTHON-ABI-PLATFORM.whl."
        ) from error


class _Wheel:
    def __init__(self, path: Path, file: IO[bytes], budget: Budget) -> None:
        self._path, self._subject, self._file, self._budget = path, str(path), file, budget
        self.entries = read_directory(file, self._subject, self._budget)
        require_unambiguous(self.entries, self._subject)
        if self.entries and self.entries[0].offset:
            raise ArchiveError(self._subject, "it begins with bytes that belong to no member")
        self._files = {entry.name: entry for entry in self.entries if not entry.is_folder}

    def has(self, name: str) -> bool:
        return name in self._files

    def with_source(self, file: NativeFile) -> NativeFile:
        stem, _, suffix = file.path.rpartition(".")
        sources = (f"{stem}.{each}" for each in _SOURCE_SUFFIXES if suffix in ("o", "obj"))
        return replace(file, source_beside=next(filter(self.has, sources), None))

    def sboms(self, folder: str) -> tuple[list[SbomFile], list[Statement]]:
        """The SBOMs in `folder`, and what those that can be read state."""
        sboms, statements = [], []
        for name in sorted(each for each in self._files if each.startswith(folder)):
            data, cause = self.document(name), None
            try:
                statements += read_statements(name, data, self._path.name, self._budget.limits)
            except FormatError as error:
                cause = str(error)
            sboms.append(SbomFile(name, sha256_of(data), len(data), cause))
        return sboms, statements

    def document(self, name: str) -> bytes:
        """A member that is parsed in memory."""
        if name not in self._files:
            raise ArchiveError(self._subject, f"it has no {name}")
        entry = self._files[name]
        self._budget.spend("header_size", entry.size, f"{self._subject}, {name}")
        return b"".join(zip_member(self._file, entry, self._subject).chunks)

    def metadata(self, name: str) -> Metadata:
        try:
            text = self.document(name).decode()
        except UnicodeDecodeError as error:
            raise ArchiveError(self._subject, "METADATA is not UTF-8, which pip needs") from error
        if text.startswith("\ufeff"):
            cause = "METADATA begins with a byte order mark"
            raise installable.UninstallableError(self._subject, cause)
        return parse_metadata(text, f"{self._subject}: METADATA")
