"""Sources that are not owed, and are fetched only for their licence texts.

Alpine packages hold no licence file, and many images are built without documentation.
"""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from compliance.base.errors import PublishWheelsError
from compliance.model.assessment import Distro, Origin, SourceFile
from compliance.model.kinds import Confidence

if TYPE_CHECKING:
    from compliance.images.interface import Image
    from compliance.images.store import ImageStore
    from compliance.origins.collect import Collector

log = logging.getLogger(__name__)


class UnowedSources:
    """Fetches such sources. A failure is a warning, and is not tried again in the same run."""

    def __init__(self, images: ImageStore, collector: Collector) -> None:
        self._images, self._collector = images, collector
        self._files: dict[tuple[str, Distro | None], tuple[SourceFile, ...]] = {}

    def files(self, origin: Origin, arch: str | None) -> tuple[SourceFile, ...]:
        """Return the files of the exact source package, or none if it is not available."""
        package = origin.package
        if not package or not origin.source or origin.confidence is Confidence.UNKNOWN:
            return ()
        key = (origin.source, package.distro)
        if key not in self._files:
            try:
                image = self._image(package.distro, origin, arch)
                self._files[key] = self._collector.package_source(package, image).files
            except PublishWheelsError as error:
                log.warning("No licence text was taken from %s: %s", origin.source, error)
                self._files[key] = ()
        return self._files[key]

    def _image(self, distro: Distro | None, origin: Origin, arch: str | None) -> Image | None:
        """The image whose repositories and keys go with the package."""
        images = self._images.given(arch).images
        fitting = [image for image in images if image.name == origin.image]
        fitting += [i for i in images if distro and i.distro and i.distro.id == distro.id]
        return next(iter(fitting), None)
