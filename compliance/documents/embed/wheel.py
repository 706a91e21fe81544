"""Copying a wheel, with its SBOM (PEP 770) and notices (PEP 639) added to `.dist-info`."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile, ZipInfo

from compliance.base.clock import Clock
from compliance.base.errors import FormatError, InputError
from compliance.base.files import atomic_write, sha256_of
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.documents.embed.dist_info import updated_record, with_build_tag, with_license_file
from compliance.documents.notices import render_notices
from compliance.documents.privacy import Privacy
from compliance.documents.sbom.content import describe
from compliance.documents.sbom.copyrights import gathered_copyrights
from compliance.documents.sbom.cyclonedx import as_cyclonedx
from compliance.documents.sbom.spdx import as_spdx
from compliance.formats.archives.zip_writer import ZipWriter
from compliance.model.assessment import Checked, PublishedSource
from compliance.model.facts import ArtifactKind, EmbeddedText
from compliance.notices.finder import NoticeFinder
from compliance.notices.own_files import NOTICES, NOTICES_MEMBER, SBOM_MEMBERS, is_own_document

log = logging.getLogger(__name__)

_BUILD_TAG = re.compile(r"[0-9][A-Za-z0-9_.]*")
_RECORD = re.compile(r"[^/]+\.dist-info/RECORD")
_SIGNATURES = ("RECORD.jws", "RECORD.p7s")
_SBOMS = {"cyclonedx": as_cyclonedx, "spdx": as_spdx}


class Embedder:
    """Writes copies of wheels that hold their SBOM and notices."""

    def __init__(
        self,
        notices: NoticeFinder,
        publisher: str | None,
        clock: Clock,
        privacy: Privacy,
        catalog: Catalog,
    ) -> None:
        self._notices, self._publisher, self._clock = notices, publisher, clock
        self._privacy, self._catalog = privacy, catalog

    def embed(
        self,
        file: Checked,
        output: Path,
        *,
        build_tag: str | None = None,
        sources: Sequence[PublishedSource] = (),
        formats: Sequence[str] = ("cyclonedx",),
    ) -> Path:
        """Write the new wheel into the folder `output`, and return its path."""
        target = _target(file, output, build_tag)
        try:
            with file.path.open("rb") as source, ZipFile(source) as archive:
                record = _record_of(archive)
                created = self._clock.now() if self._clock.epoch else _time_of(record)
                documents = self._documents(file, target.name, sources, formats, created)
                written, removed = _changes(archive, record, documents, build_tag)
                with atomic_write(target) as stream:
                    _write(stream, source, archive, record, written, removed)
                    _keep_neighbour(stream, target, file.path)
        except BadZipFile as error:
            raise FormatError(f"{file.path} is damaged: {error}. Build it again.") from error
        except NotImplementedError as error:
            raise FormatError(
                f"{file.path}: {error}. Build it with deflate compression."
            ) from error
        self._warn_of_missing_texts(file, target, documents[NOTICES_MEMBER])
        return target

    def _documents(
        self,
        file: Checked,
        filename: str,
        sources: Sequence[PublishedSource],
        formats: Sequence[str],
        created: datetime,
    ) -> dict[str, bytes]:
        """The documents to add, by their paths below `.dist-info`."""
        # A document inside a wheel cannot know that wheel's hash.
        inside = replace(file, assessment=replace(file.assessment, filename=filename, sha256=""))
        texts = self._privacy.texts(self._notices.gather(inside))
        inside = self._privacy.public(inside)
        documents = {
            NOTICES_MEMBER: render_notices(inside.assessment, sources, texts, self._publisher)
        }
        copyrights = gathered_copyrights(texts)
        sbom = describe(inside, sources, self._publisher, created, self._catalog, copyrights)
        for name in sorted(formats):
            documents[SBOM_MEMBERS[name]] = _SBOMS[name](sbom)
        for name, content in documents.items():
            self._privacy.check(f"{name} in {filename}", content)
        return documents

    def _warn_of_missing_texts(self, file: Checked, target: Path, notices: bytes) -> None:
        added = EmbeddedText(f".dist-info/{NOTICES_MEMBER}", notices.decode())
        texts = (*(each for each in file.artifact.texts if not is_own_document(each.path)), added)
        missing = self._notices.missing(replace(file.artifact, texts=texts), file.assessment.files)
        if missing:
            log.warning(
                "%s still lacks the licence text of %s. Pass the build image with --image, or name "
                "the text in `license-files` of a [[component]].",
                target.name,
                ", ".join(sorted({each.component for each in missing})),
            )


def embedded_name(filename: str, build_tag: str | None) -> str:
    """Return the file name that the new wheel gets."""
    if build_tag is None:
        return filename
    if not _BUILD_TAG.fullmatch(build_tag):
        raise InputError(
            f"{build_tag!r} is not a build tag. Start it with a digit, and use only letters, "
            "digits, dots and underscores: 1, or 2_sbom."
        )
    parts = filename.split("-")
    return "-".join([*parts[:2], build_tag, *parts[-3:]])


def _target(file: Checked, output: Path, build_tag: str | None) -> Path:
    if file.artifact.kind is not ArtifactKind.WHEEL:
        raise InputError(f"{file.path} is not a wheel. Only wheels can be embedded into.")
    target = output / embedded_name(file.artifact.filename, build_tag)
    if target.exists() and target.samefile(file.path):
        raise InputError(
            f"{file.path} would be overwritten. Give another folder as --output, or a --build-tag."
        )
    return target


def _record_of(archive: ZipFile) -> ZipInfo:
    records = [each for each in archive.infolist() if _RECORD.fullmatch(each.filename)]
    if len(records) != 1:
        raise BadZipFile(f"it has {len(records)} .dist-info folders with a RECORD, not one")
    return records[0]


def _time_of(record: ZipInfo) -> datetime:
    """The wheel's own time stands in for the clock, so that every run gives the same bytes."""
    try:
        return datetime(*record.date_time, tzinfo=UTC)
    except ValueError:
        return datetime(1980, 1, 1, tzinfo=UTC)


def _changes(
    archive: ZipFile, record: ZipInfo, documents: Mapping[str, bytes], build_tag: str | None
) -> tuple[dict[str, bytes], set[str]]:
    """The members to write anew, RECORD last, and those to leave out."""
    folder = record.filename.removesuffix("RECORD")
    edited = {"METADATA": with_license_file(archive.read(f"{folder}METADATA"), NOTICES)}
    if build_tag:
        edited["WHEEL"] = with_build_tag(archive.read(f"{folder}WHEEL"), build_tag)
    written = {folder + name: content for name, content in {**edited, **documents}.items()}
    for name in sorted({folder + name for name in _SIGNATURES}.intersection(archive.namelist())):
        log.warning("%s is left out, because it signs the old RECORD.", name)
    removed = {folder + name for name in (*_SIGNATURES, *SBOM_MEMBERS.values())}
    rows = updated_record(archive.read(record), record.filename, written, removed)
    return {**written, record.filename: rows}, removed


def _write(
    target: BinaryIO,
    source: BinaryIO,
    archive: ZipFile,
    record: ZipInfo,
    written: Mapping[str, bytes],
    removed: Collection[str],
) -> None:
    writer = ZipWriter(target)
    for member in archive.infolist():
        if member.filename not in written and member.filename not in removed:
            writer.copy(member, source)
    for name, content in written.items():
        writer.add(name, content, record.date_time)
    writer.finish()


def _keep_neighbour(stream: BinaryIO, target: Path, original: Path) -> None:
    """A different wheel of that name beside the input is likely to be another input."""
    stream.flush()
    beside = target.exists() and target.parent.samefile(original.parent)
    if beside and sha256_of(target) != sha256_of(Path(stream.name)):
        raise InputError(
            f"{target} would be overwritten. Give another folder as --output, or another "
            "--build-tag."
        )
