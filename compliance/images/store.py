"""The build images of a run, each opened once, and only when a file needs it."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from compliance.base.errors import InputError, NoSuchPlatformError, OfflineError
from compliance.base.limits import Limits
from compliance.images.cibuildwheel import Cibuildwheel
from compliance.images.defaults import default_image, earlier_images
from compliance.images.environment import ImageEnvironment
from compliance.images.interface import Image
from compliance.images.references import LocalReference, Transport, parse_reference
from compliance.net.cache import Cache
from compliance.net.http import Http

if TYPE_CHECKING:
    from compliance.images.tree import Tree

__all__ = ["ImageEnvironment", "ImageStore", "Opened"]

log = logging.getLogger(__name__)


class Opened(msgspec.Struct, frozen=True):
    """The images that could be opened."""

    images: tuple[Image, ...] = ()
    notes: tuple[str, ...] = ()
    """Why an image could not be used."""


class ImageStore:
    """Opens the images that the user gave, or the one that a wheel's tags suggest."""

    def __init__(
        self,
        references: Sequence[str],
        http: Http,
        cache: Cache,
        limits: Limits,
        environment: ImageEnvironment,
    ) -> None:
        self.references = tuple(references)
        self._http, self._cache, self._limits = http, cache, limits
        self._environment = environment
        self._cibuildwheel = Cibuildwheel(environment.cibuildwheel, environment.project_file)
        self._opened: dict[tuple[str, str | None], Image | str] = {}

    def given(self, arch: str | None) -> Opened:
        """Open the images that the user gave."""
        return self._open_all(self.references, arch, (NoSuchPlatformError, OfflineError))

    def default(self, filename: str, platforms: Sequence[str], arch: str | None) -> Opened:
        """Open the image that a wheel with this name and these tags was most likely built in.

        A guess is safe, because a match is by content: a wrong image only fails to match.
        """
        official = filter(None, [default_image(platforms)])
        references = self.configured(filename, platforms) or list(official)
        return self._open_all(references, arch, (InputError,))

    def configured(self, filename: str, platforms: Sequence[str]) -> list[str]:
        """Return the images that the project's settings for cibuildwheel name for a wheel."""
        return self._cibuildwheel.images(filename, platforms)

    def earlier(self, platforms: Sequence[str], arch: str | None) -> Iterator[Opened]:
        """Open, one by one, the official images that a wheel within this wheel may come from."""
        for reference in earlier_images(platforms):
            yield self._open_all([reference], arch, (InputError,))

    def open(self, reference: str, arch: str | None) -> Image:
        """Open a registry reference, `oci:`, `oci-archive:`, `docker-archive:` or `rootfs:`.

        `arch`, as wheel tags spell it, chooses from a multi-platform image; `NoSuchPlatformError`
        says that it has no such entry. `OfflineError` says that the image is not in the cache.
        """
        # Imported here because they load sqlite3 and every reader, which most wheels never need.
        from compliance.images import local, registry, rootfs, snapshot

        snapshots = snapshot.Snapshots(self._cache, self._limits)
        parsed = parse_reference(reference)
        if not isinstance(parsed, LocalReference):
            logins = self._environment.login_files
            return registry.Puller(self._http, self._cache, snapshots, logins).open(parsed, arch)
        if parsed.transport is Transport.ROOTFS:
            conda_prefix = self._environment.conda_prefix
            return rootfs.open_rootfs(parsed.location, self._cache, self._limits, conda_prefix)
        return local.open_saved(parsed, arch, snapshots, self._limits)

    def unpack(self, reference: str, arch: str | None, scratch: Path, *, exact: bool) -> "Tree":
        """Return every file of an image that has layers. The files last as long as `scratch`.

        If `exact`, a single-platform image must be for `arch` too.
        """
        from compliance.images import local, registry, unpacking

        reader = unpacking.WholeImages(scratch, self._limits, arch if exact else None)
        parsed = parse_reference(reference)
        if isinstance(parsed, LocalReference):
            return local.open_saved(parsed, arch, reader, self._limits)
        if self._http.offline:
            raise OfflineError(f"The files of {parsed} must be pulled, and --offline is set.")
        logins = self._environment.login_files
        return registry.Puller(self._http, self._cache, reader, logins).open(parsed, arch)

    def _open_all(
        self, references: Sequence[str], arch: str | None, tolerated: tuple[type[Exception], ...]
    ) -> Opened:
        for reference in references:
            if (reference, arch) not in self._opened:
                try:
                    self._opened[reference, arch] = self.open(reference, arch)
                except tolerated as error:
                    log.warning("Going on without an image: %s", error)
                    self._opened[reference, arch] = f"An image could not be used: {error}"
        results = [self._opened[reference, arch] for reference in references]
        return Opened(
            tuple(each for each in results if not isinstance(each, str)),
            tuple(each for each in results if isinstance(each, str)),
        )
