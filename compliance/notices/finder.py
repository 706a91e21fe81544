"""Finding the licence texts of the libraries in a wheel, and telling which the wheel lacks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from compliance.notices.check import MissingNotice, missing_notices
from compliance.notices.needs import third_party
from compliance.notices.selection import ChosenTexts, TextSelector
from compliance.notices.unowed_sources import UnowedSources

if TYPE_CHECKING:
    from compliance.base.limits import Limits
    from compliance.catalog import Catalog
    from compliance.images.store import ImageStore
    from compliance.model.assessment import Checked, Component, InventoryFile
    from compliance.model.facts import Artifact
    from compliance.net.cache import Cache
    from compliance.origins.collect import Collector


class LibraryTexts(msgspec.Struct, frozen=True):
    """One build of a library, the files that hold it, and its licence texts."""

    component: Component
    files: tuple[InventoryFile, ...]
    chosen: ChosenTexts


class NoticeFinder:
    """Finds licence texts, for the checks and for the notices file."""

    def __init__(
        self,
        catalog: Catalog,
        cache: Cache,
        images: ImageStore,
        collector: Collector,
        limits: Limits,
    ) -> None:
        self._catalog, self._cache, self._limits = catalog, cache, limits
        self._unowed = UnowedSources(images, collector)

    def missing(self, artifact: Artifact, files: Sequence[InventoryFile]) -> list[MissingNotice]:
        """Return the texts that `artifact` owes and does not ship. Nothing is downloaded."""
        return missing_notices(artifact, files, self._catalog, self._cache)

    def gather(self, file: Checked) -> list[LibraryTexts]:
        """Return the texts of each third-party library, sorted by name and version.

        A source package is downloaded if nothing else has its library's text.
        """
        builds: dict[object, tuple[Component, list[InventoryFile]]] = {}
        for native, c in sorted(third_party(file.assessment.files), key=lambda p: _order(p[1])):
            key = (c.name, c.version, c.license, c.linkage, c.origin, c.texts)
            builds.setdefault(key, (c, []))[1].append(native)
        selector = TextSelector(
            file.artifact, self._catalog, self._cache, self._unowed, self._limits
        )
        return [
            LibraryTexts(c, tuple(files), selector.select(c, next(iter(files[0].arches), None)))
            for c, files in builds.values()
        ]


def _order(component: Component) -> tuple[str, bool, str]:
    return component.name.lower(), component.version is None, component.version or ""
