"""Uploading into a draft, from whatever an earlier run, or a job beside this one, has put there."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from compliance.base.codec import to_json
from compliance.base.errors import FormatError, InputError, TransientError
from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.model.record import Document, Record
from compliance.net.cache import Cache
from publish.destinations.github_release.asset_plan import SOURCES_TAR, AssetPlan
from publish.github import retries
from publish.github.errors import RefusedError, UncertainError
from publish.github.releases import Asset, Releases, RemoteRelease
from publish.index.documents import Documents
from publish.signing.bundle import can_adopt
from publish.signing.statement import bundle_name, make_statement

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Upload:
    name: str
    content: bytes | Path
    sha256: str
    label: str | None = None
    adoptable: bool = False
    """It bears a date, so another run's differs from ours and is as good."""


class AssetUploader:
    """Uploads the assets that a draft lacks.

    Uploads go one at a time: parallel ones run into GitHub's secondary rate limit.
    """

    def __init__(self, releases: Releases, draft: RemoteRelease, cache: Cache) -> None:
        self._releases = releases
        self._draft = draft
        self._cache = cache
        self._assets = self._releases.assets(draft.id)
        self._checked: dict[str, int] = {}

    def upload(
        self, plan: AssetPlan, documents: Iterable[Documents], tar: Path | None
    ) -> list[Record]:
        """Upload sources, then documents, then the files, and return the records."""
        if tar:
            self._put(_Upload(SOURCES_TAR, tar, sha256_of(tar)))
        for name, source in plan.source_assets().items():
            label = None if name == source.filename else source.filename
            self._put(_Upload(name, self._cache.require(source.sha256), source.sha256, label))
        for asset in (a for each in plan.corrections.values() for a in each.earlier_records):
            self._copy(asset)
        records = [self._put_signed(each) for each in documents]
        for file in plan.release.files:
            self._put(_Upload(file.artifact.filename, file.path, file.artifact.sha256))
        return records

    def is_intact(self) -> bool:
        """Tell whether every asset that was checked is still there."""
        now = self._releases.assets(self._draft.id)
        return all(name in now and now[name].id == seen for name, seen in self._checked.items())

    def _copy(self, asset: Asset) -> None:
        with self._cache.scratch() as folder:
            self._releases.download(asset, folder / "asset")
            self._put(_Upload(asset.name, folder / "asset", sha256_of(folder / "asset")))

    def _put_signed(self, documents: Documents) -> Record:
        """Another run's documents are adopted with their bundle, and never signed by this one."""
        name, signer = bundle_name(documents.record), documents.signer
        held = self._assets.get(name)
        if held and held.whole:
            record = self._put_documents(documents, adopt=True)
            if can_adopt(self._releases.read(held), record, to_json(record), signer):
                self._checked[name] = held.id
                return record
        if held:
            self._releases.delete_asset(self._assets.pop(name))
        record = self._put_documents(documents, adopt=signer is None)
        if signer:
            bundle = signer.sign(make_statement(record, to_json(record)))
            self._put(_Upload(name, bundle, sha256_of(bundle)))
        return record

    def _put_documents(self, documents: Documents, *, adopt: bool) -> Record:
        def put(document: Document | None, *, adoptable: bool) -> Document | None:
            if document is None:
                return None
            name = document.filename
            upload = _Upload(name, documents.files[name], document.sha256, adoptable=adoptable)
            asset = self._put(upload)
            return Document(name, self._releases.sha256(asset), asset.size)

        record = replace(
            documents.record,
            sbom=put(documents.record.sbom, adoptable=adopt),
            spdx=put(documents.record.spdx, adoptable=adopt),
            notices=put(documents.record.notices, adoptable=adopt),
            metadata=put(documents.record.metadata, adoptable=False),
            provenance=put(documents.record.provenance, adoptable=False),
        )
        return self._put_record(record)

    def _put_record(self, record: Record) -> Record:
        content = to_json(record)
        upload = _Upload(record.filename, content, sha256_of(content))
        asset = self._put(replace(upload, adoptable=True))
        if self._releases.sha256(asset) == upload.sha256:
            return record
        try:
            theirs = self._releases.record(asset)
            is_as_written = sha256_of(to_json(theirs)) == self._releases.sha256(asset)
            if is_as_written and _undated(theirs) == _undated(record):
                return theirs
        except FormatError as error:
            log.info("Replacing a damaged record: %s", error)
        self._put(upload)
        return record

    def _put(self, upload: _Upload) -> Asset:
        failure = ""
        for attempt in retries.backoff():
            if attempt:
                log.info("%s", failure)
                self._assets = self._releases.assets(self._draft.id)
            try:
                if asset := self._usable(upload) or self._send(upload):
                    self._assets[upload.name], self._checked[upload.name] = asset, asset.id
                    return asset
                failure = f"{upload.name} arrived with other bytes than were checked."
            except UncertainError as error:
                failure = str(error)
            except RefusedError as refusal:
                if not refusal.says("already_exists"):
                    raise
                failure = f"Another job is uploading {upload.name}."
        raise TransientError(f"{failure} The release is still a draft. Run again to finish it.")

    def _usable(self, upload: _Upload) -> Asset | None:
        """GitHub overwrites nothing, so an asset that is of no use is deleted."""
        asset = self._assets.get(upload.name)
        if asset is None:
            return None
        if asset.whole and (upload.adoptable or self._releases.sha256(asset) == upload.sha256):
            return asset
        self._releases.delete_asset(asset)
        return None

    def _send(self, upload: _Upload) -> Asset | None:
        log.info("Uploading %s", upload.name)
        asset = self._releases.upload(self._draft, upload.name, upload.label, upload.content)
        if asset.name == upload.name and self._releases.sha256(asset) == upload.sha256:
            return asset
        self._releases.delete_asset(asset)
        if asset.name != upload.name:
            raise InputError(
                f"GitHub renamed {upload.name} to {asset.name}, so links to it would not work. "
                "Nothing was published. Use only letters, digits, `.`, `_` and `-` in the name."
            )
        return None


def _undated(record: Record) -> Record:
    never = datetime.fromtimestamp(0, UTC)
    amendments = tuple(replace(each, created=never) for each in record.amendments)
    return replace(record, created=never, amendments=amendments)
