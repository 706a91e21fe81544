"""What the repository's releases already hold."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from compliance.base.errors import ConflictError
from compliance.base.values import replace
from compliance.model.assessment import Checked
from compliance.model.facts import ArtifactKind
from compliance.model.record import RECORD_SUFFIX, Record, last_amendments, record_name
from publish.destinations.github_release.comment import (
    ContentHashes,
    ReleaseComment,
    read_comment,
    version_hash,
)
from publish.github.releases import LISTED_RELEASES, Asset, Releases, RemoteRelease
from publish.index.release import Release, version_key
from publish.signing.statement import bundle_name, bundle_names

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PublishedFile:
    """A file that is public, with its current record."""

    tag: str
    record: Record
    record_assets: tuple[Asset, ...]
    """Its first record, and each amendment."""
    bundles: tuple[Asset, ...] = ()
    """The signatures of those that are signed."""

    @property
    def is_signed(self) -> bool:
        """Whether the current record has a bundle."""
        return any(each.name == bundle_name(self.record) for each in self.bundles)


@dataclass(frozen=True)
class Draft:
    """A draft release of this run's files."""

    remote: RemoteRelease
    comment: ReleaseComment


class KnownReleases:
    """The releases and drafts of a repository, as far as they concern `filenames`."""

    def __init__(self, releases: Releases, filenames: Iterable[str]) -> None:
        self.releases = releases
        self.filenames = frozenset(filenames)
        self._by_id: dict[int, RemoteRelease] = {}

    def refresh(self) -> None:
        """Read the list of releases: all of it at first, then as far as there is news."""
        old = {each.id for each in self._by_id.values() if not each.draft}
        awaited = self._by_id.keys() - old
        for page in self.releases.pages():
            for release in page:
                self.note(release)
            ids = {release.id for release in page}
            awaited -= ids
            if ids <= old and not awaited:
                return
        for release_id in awaited:
            # The list can lag behind a write.
            del self._by_id[release_id]
            if found := self.releases.by_id(release_id):
                self.note(found)

    def look_up(self, tag: str) -> None:
        """Read the release with this tag, if it may be too old for the list."""
        if len(self._by_id) >= LISTED_RELEASES and (found := self.releases.by_tag(tag)):
            self.note(found)

    def note(self, release: RemoteRelease) -> None:
        """Remember a release, with its assets only if one is a file of this run.

        Of the thousands of releases that a repository may have, few matter to this run.
        """
        comment = read_comment(release.body)
        matters = any(asset.name in self.filenames for asset in release.assets)
        self._by_id[release.id] = replace(
            release,
            body=comment.render() if comment else None,
            assets=release.assets if matters else (),
        )

    def discard(self, draft: RemoteRelease) -> None:
        """Delete a draft, and forget it."""
        self.releases.delete_draft(draft.id)
        self._by_id.pop(draft.id, None)

    def find(self, release: Release, file: Checked) -> PublishedFile | None:
        """Return the release with `file`'s current record. Raise if its name has other bytes."""
        name = file.artifact.filename
        holders = [
            (remote, asset)
            for remote in self._oldest_first()
            if not remote.draft and (asset := remote.asset(name))
            if file.artifact.kind is not ArtifactKind.ARCHIVE or self._is_of(remote, release, name)
        ]
        same = [r for r, asset in holders if self.releases.sha256(asset) == file.artifact.sha256]
        if holders and not same:
            raise ConflictError(self._conflict(file, *holders[-1]))
        # The sort is stable, so that of two with one amendment the older counts.
        same.sort(key=lambda remote: -_last_amendment(remote, name))
        return next(filter(None, (self._published(remote, file) for remote in same)), None)

    def own_draft(self, contents: ContentHashes) -> Draft | None:
        """Return the draft with these contents. Of twins, it is the oldest."""
        for draft in self.drafts_of(contents):
            if (comment := read_comment(draft.body)) and comment.contents == contents:
                return Draft(draft, comment)
        return None

    def drafts_of(self, contents: ContentHashes) -> list[RemoteRelease]:
        """Return the drafts of the same files, whatever was concluded about them."""
        return [each for each in self._oldest_first() if each.draft and _holds(each, contents)]

    def is_taken(self, tag: str, contents: ContentHashes, own: RemoteRelease | None = None) -> bool:
        """Tell whether a public release has the tag, or a draft of other files.

        A draft that is newer than `own` does not count.
        """
        return any(
            not each.draft or not (_holds(each, contents) or (own and own.id < each.id))
            for each in self._by_id.values()
            if each.tag_name == tag
        )

    def lacking(self, record: Record, assets: Mapping[str, Asset]) -> list[str]:
        """Return the sources and documents that the record names and `assets` lack."""
        wanted: dict[str, str | None] = {each.filename: each.sha256 for each in record.documents()}
        for source in record.sources:
            name = unquote(source.url.rpartition("/")[2])
            wanted[name] = None if source.member else source.sha256
        return [
            name
            for name, sha256 in wanted.items()
            if not (name in assets and assets[name].whole)
            or (sha256 and self.releases.sha256(assets[name]) != sha256)
        ]

    def _oldest_first(self) -> Iterator[RemoteRelease]:
        return (self._by_id[key] for key in sorted(self._by_id))

    def _published(self, remote: RemoteRelease, file: Checked) -> PublishedFile | None:
        """A release counts only if its record is true: a mutable one can be edited by hand."""
        name = file.artifact.filename
        names = [record_name(name, number) for number in range(_last_amendment(remote, name) + 1)]
        assets = tuple(filter(None, map(remote.asset, names)))
        if len(assets) < len(names):
            return None
        asset = assets[-1]
        record = self.releases.record(asset)
        links_here = unquote(record.base_url).endswith(f"/download/{remote.tag_name}/")
        if record.artifact.sha256 != file.artifact.sha256 or not links_here:
            log.warning("%s is for another file or tag than %s.", asset.name, remote.tag_name)
            return None
        if lost := self.lacking(record, {each.name: each for each in remote.assets}):
            log.warning("The release %s has lost %s.", remote.tag_name, ", ".join(lost))
            return None
        bundles = tuple(filter(None, map(remote.asset, bundle_names(record))))
        return PublishedFile(remote.tag_name, record, assets, bundles)

    def _is_of(self, remote: RemoteRelease, release: Release, filename: str) -> bool:
        """Unlike a wheel's name, an attached file's may come again with every version."""
        if comment := read_comment(remote.body):
            return comment.contents.version == version_hash(release)
        asset = remote.asset(filename + RECORD_SUFFIX)
        if asset is None:
            return False
        stated = self.releases.record(asset).artifact
        same_version = version_key(stated.version or "") == version_key(release.version)
        return stated.name == release.name and same_version

    def _conflict(self, file: Checked, remote: RemoteRelease, asset: Asset) -> str:
        url = self.releases.repository.address.release_url(remote.tag_name)
        advice = (
            "Give the rebuilt wheel a build tag (`--embed --build-tag 1`)"
            if file.artifact.kind is ArtifactKind.WHEEL
            else "Give the file another name"
        )
        return (
            f"{asset.name} is already in {url} with other bytes (SHA-256 "
            f"{self.releases.sha256(asset)}, not {file.artifact.sha256}). Published bytes never "
            f"change. {advice}, or a new version."
        )


def _last_amendment(remote: RemoteRelease, filename: str) -> int:
    return last_amendments(asset.name for asset in remote.assets).get(filename, 0)


def _holds(remote: RemoteRelease, contents: ContentHashes) -> bool:
    comment = read_comment(remote.body)
    return comment is not None and comment.contents.files == contents.files
