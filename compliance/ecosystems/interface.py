"""What the rest of the program may ask about a kind of package.

`Ecosystem` only knows things, and every inspection loads it. `Fetcher` reads repositories and
source packages, and is loaded when a run first needs one.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

import msgspec
from packageurl import PackageURL

from compliance.base.limits import MIB
from compliance.images.interface import Image, PackagedFile
from compliance.model.assessment import Package, Source
from compliance.model.facts import Evidence, NativeFile

LARGEST_RECIPE = 4 * MIB
"""No larger file is examined as a build recipe or a list of source files."""


class Stated(msgspec.Struct, frozen=True):
    """The exact build that a wheel names as a file's package, and what names it."""

    package: Package
    evidence: tuple[Evidence, ...]


class Identity(msgspec.Struct, frozen=True):
    """Which source package a file says that it is. The file's name does not count."""

    kind: str
    name: str
    version: str
    """With the release, without the epoch, which a wheel's own marks may leave out."""
    vendor: str | None = None
    parts: tuple[tuple[str, str], ...] = ()
    """The name and the SHA-256 or SHA-512 of each further file that belongs to it."""

    def __str__(self) -> str:
        return f"{self.name} {self.version}" + (f" ({self.vendor})" if self.vendor else "")


class Examined(msgspec.Struct, frozen=True):
    """What was learnt by opening a source file."""

    identity: Identity | None = None
    fault: str | None = None
    """Why it cannot serve as a source."""


class Ecosystem(Protocol):
    """How one kind of package is named, and which marks it leaves in its files."""

    def purl(self, package: Package) -> str:
        """Return the package URL."""

    def package_of(self, purl: PackageURL) -> Package | None:
        """Return the package that `purl` names, if it gives an exact build."""

    def upstream_version(self, package: Package) -> str:
        """Return the version of the packaged software, without the packager's release."""

    def source_of(self, package: Package) -> str | None:
        """Return the name of the source package, such as `gcc-8.5.0-28.el8.src.rpm`, if known."""

    def is_source_file(self, name: str) -> bool:
        """Tell whether a name from `source_of` is that of a file, which is published under it."""

    def completed(self, package: Package, source_name: str | None, arch: str | None) -> Package:
        """Fill in what a statement leaves out and this kind's conventions tell.

        That is the vendor where the release shows it, the source package's version once its name
        is known, and the architecture, given that of the file.
        """

    def is_exact(self, package: Package) -> bool:
        """Tell whether `package` is one build. Several vendors may use one name and version."""

    def can_fetch(self, package: Package) -> bool:
        """Tell whether enough is known of `package` to ask for its source."""

    def marked(self, file: NativeFile, stem: str) -> Stated | None:
        """Return the build of this kind that the file's own marks name. `stem` is `libgomp`."""

    def always_marks(self, package: Package) -> bool:
        """Tell whether each file of `package` names its build, so that one without is not of it."""

    def links_debug_files(self) -> bool:
        """Tell whether all libraries of a package have a debuglink, if any one has."""

    def searches_repositories(self) -> bool:
        """Tell whether the fetcher's `locate` and `look_up` can find anything."""

    def plain_names(self, package: Package) -> set[str]:
        """Return the package's name in lower case, also without a suffix such as Debian's `t64`."""


class Fetcher(Protocol):
    """Finds packages of one kind in repositories, and fetches and examines their sources."""

    def locate(
        self, file: NativeFile, names: Sequence[str], hint: Package | None, images: Sequence[Image]
    ) -> Iterable[PackagedFile]:
        """Yield the files in repositories that `file` may be a copy of. The caller proves it.

        `names` are those that it had before repair, and `hint` is what the wheel states.
        """

    def look_up(self, package: Package, images: Sequence[Image]) -> Package | None:
        """Return `package` as a repository describes it, with what is needed for its source."""

    def fetch(self, package: Package, image: Image | None) -> Source:
        """Fetch and check the exact source. `image` lends its repositories and keys.

        Raises `SourceMissingError`, `SourceInvalidError` or `TransientError`.
        """

    def examine(self, filename: str, file: Path) -> Examined | None:
        """Open a source package of this kind. Return None for any other file.

        Raises `FormatError` or `LimitError` if it cannot be read.
        """
