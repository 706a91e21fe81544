"""Packing an installed project into a wheel, so that it is read exactly as its wheel would be."""

import csv
import hashlib
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from compliance.audit.installed.project import InstalledFile, InstalledProject, is_bytecode
from compliance.audit.installed.record import encoded
from compliance.base.files import CHUNK
from compliance.base.limits import Limits
from compliance.model.facts import Artifact
from compliance.model.kinds import Code, Severity
from compliance.net.cache import Cache
from compliance.net.http import Http
from compliance.net.simple_api import IndexFile, SimpleIndex
from compliance.policy.findings import Observation

_NAMES_SHOWN = 3
_REINSTALL = "Reinstall the project, or find out what changed it."


class RepackedWheel(SimpleIndex):
    """An index of one wheel, which is made from the installed files whenever it is fetched."""

    def __init__(self, project: InstalledProject, http: Http, cache: Cache, limits: Limits) -> None:
        super().__init__("/", http, cache)
        self._project, self._limits = project, limits
        self._changed: dict[str, InstalledFile] = {}
        self.link = IndexFile(project.filename, "installed:wheel")

    def read(self, url: str) -> None:
        """Return None: nothing lies beside an installed project."""

    @contextmanager
    def fetch(self, url: str, filename: str = "download") -> Iterator[Path | None]:
        """Yield the wheel, which is deleted afterwards. The same files give the same bytes."""
        if url != self.link.url:
            yield None
            return
        present = [each.content for each in self._project.files if each.content]
        size = sum(each.stat().st_size for each in present)
        self._limits.check("unpacked_size", size, self._project.info)
        with self._cache.scratch() as folder:
            with zipfile.ZipFile(folder / filename, "w") as archive:
                self._pack(archive)
            yield folder / filename

    def differences(self, _: Artifact) -> Iterator[Observation]:
        """Yield how the files differed from RECORD when the wheel was fetched."""
        for path, file in self._changed.items():
            message = f"{path} has changed since it was installed: it lacks its hash in RECORD."
            yield Observation(Code.WHEEL_INVALID, file.member, None, message, _REINSTALL)
        listed = (each for each in self._project.files if not is_bytecode(each.row.path))
        if gone := [each.row.path for each in listed if each.content is None]:
            more = f" and {len(gone) - _NAMES_SHOWN:,} more" * (len(gone) > _NAMES_SHOWN)
            message = f"Removed since it was installed: {', '.join(gone[:_NAMES_SHOWN])}{more}."
            yield Observation(Code.WHEEL_INVALID, None, None, message, _REINSTALL, Severity.WARN)

    def _pack(self, archive: zipfile.ZipFile) -> None:
        project, listing = self._project, io.StringIO()
        rows = csv.writer(listing)
        for file in project.files:
            if file.content and (file.member or file.row.digest):
                digest = self._copy(file, file.content, archive)
                if file.member:
                    rows.writerow([file.member, f"sha256={encoded(digest)}", ""])
        # Two installations that differ only in what they claim must not count as one.
        kept = f"{project.info}/RECORD.installed"
        archive.writestr(zipfile.ZipInfo(kept), project.record)
        rows.writerow([kept, f"sha256={encoded(hashlib.sha256(project.record).digest())}", ""])
        archive.writestr(zipfile.ZipInfo(f"{project.info}/RECORD"), listing.getvalue())

    def _copy(self, file: InstalledFile, content: Path, archive: zipfile.ZipFile) -> bytes:
        """Add the file, compare it with its row, and return its SHA-256."""
        row, entry = file.row, zipfile.ZipInfo(file.member or "")
        entry.file_size = content.stat().st_size
        names = {"sha256", row.algorithm or "sha256"}
        digests = {name: hashlib.new(name, usedforsecurity=False) for name in names}
        with (
            content.open("rb") as source,
            archive.open(entry, "w") if file.member else nullcontext() as target,
        ):
            while chunk := source.read(CHUNK):
                for digest in digests.values():
                    digest.update(chunk)
                if target:
                    target.write(chunk)
        if row.digest and not (row.has(digests[row.algorithm].digest()) or is_bytecode(row.path)):
            self._changed[row.path] = file
        return digests["sha256"].digest()
