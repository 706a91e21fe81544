"""Amendments on GitHub. A release may be immutable, so each is a release of its own."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from compliance.base.errors import ConflictError
from compliance.base.values import replace
from compliance.model.record import Record
from publish.destinations.github_release.asset_plan import AssetPlan, Correction, plan_assets
from publish.destinations.github_release.known_releases import KnownReleases, PublishedFile
from publish.index.amendments import Amender, Review
from publish.index.differences import Difference
from publish.index.release import Release

REBUILD = "Publish a rebuilt wheel with a build tag, and yank this one."


class Corrections:
    """Compares the public files of one run with their records, and keeps the latest answers."""

    def __init__(self, amender: Amender, *, sources_tar: bool) -> None:
        self._amender, self._sources_tar = amender, sources_tar
        self._reviews: dict[tuple[str, str], Review] = {}
        self._earlier: dict[tuple[str, str], list[Record]] = {}

    def sort(
        self, release: Release, found: Sequence[PublishedFile | None], known: KnownReleases
    ) -> tuple[list[PublishedFile], list[AssetPlan]]:
        """Return the files whose records stand, and the plan of a release that amends the rest.

        `found` says where each file of `release` is public.
        """
        standing, corrections, conflicts = [], {}, []
        for file, published in zip(release.files, found, strict=True):
            if published is None:
                continue
            key = name, _ = file.artifact.filename, file.artifact.sha256
            try:
                review = self._amender.review(published.record, file, is_signed=published.is_signed)
            except ConflictError as error:
                conflicts.append(str(error))
                continue
            self._reviews[key], assets = review, published.record_assets
            if review.amendments:
                copied = (*assets, *published.bundles)
                corrections[name] = Correction(published.tag, review.amendments, copied)
            else:
                standing.append(published)
            earlier = assets if review.amendments else assets[:-1]
            self._earlier[key] = [known.releases.record(asset) for asset in earlier]
        if conflicts:
            raise ConflictError("\n".join(conflicts))
        if not corrections:
            return standing, []
        files = tuple(file for file in release.files if file.artifact.filename in corrections)
        plan = plan_assets(replace(release, files=files), sources_tar=self._sources_tar)
        return standing, [replace(plan, corrections=corrections)]

    def earlier_records(self) -> list[Record]:
        """Return the records that amendments supersede."""
        return [record for records in self._earlier.values() for record in records]

    def notes(self) -> list[str]:
        """Return what to tell the user of each amendment."""
        return [note for review in self._reviews.values() for note in review.notes]

    def differences(self) -> tuple[Difference, ...]:
        """Return the differences that no amendment settles."""
        return tuple(each for review in self._reviews.values() for each in review.differences)


def amendment_tags(plan: AssetPlan) -> Iterator[str]:
    """Yield tags for amendments. Rival jobs choose the same, and GitHub gives it to only one."""
    amended = min(each.tag for each in plan.corrections.values())
    first = re.sub(r"-amendment-\d+$", "", amended)
    return (f"{first}-amendment-{number}" for number in count(1))
