"""What later stages may ask of a build image."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import msgspec

from compliance.model.assessment import Distro, ImageName, LicenseText, Package
from compliance.model.facts import NativeFile

if TYPE_CHECKING:
    from compliance.formats.machine_code import Section


class PackagedFile(msgspec.Struct, frozen=True):
    """A native file of an image, or of a package in a repository."""

    path: str
    sha256: str
    build_id: str | None = None
    code_sha256: str | None = None
    package: Package | None = None
    """None if no package owns the file, or if it no longer has the digest that is on record."""


class StaticArchive(msgspec.Struct, frozen=True):
    """A static library of an image."""

    path: str
    sha256: str
    sections: "Sequence[Section]"
    package: Package | None = None
    """None if no package owns the file, or if it no longer has the digest that is on record."""


class Image(Protocol):
    """A build image: its packages, their files and its repositories."""

    @property
    def name(self) -> ImageName:
        """The reference and digest that are published."""

    @property
    def distro(self) -> Distro | None:
        """The distribution, if the image names one."""

    @property
    def arch(self) -> str | None:
        """The architecture, as wheel tags spell it."""

    @property
    def packages(self) -> Sequence[Package]:
        """Every installed package."""

    def candidates(
        self, file: NativeFile, names: Sequence[str], hashes: Sequence[str]
    ) -> Sequence[PackagedFile]:
        """The files that `file` may be a copy of. The caller proves which one it is.

        `names` are the file names that it had before repair, and `hashes` the SHA-256 prefixes
        that repair tools put into its name.
        """

    def static_archives(self) -> Sequence[StaticArchive]:
        """The static libraries, without those that the compiler links into every binary."""

    def configuration(self, folder: str) -> Mapping[str, bytes]:
        """The files, by absolute path, at or below a place that configures package repositories.

        Such places are `/etc/yum.repos.d`, `/etc/dnf`, `/etc/yum`, `/etc/pki/rpm-gpg`,
        `/etc/apt` and `/etc/apk`. The files that describe manylinux's own builds are kept too.
        """

    def license_texts(self, package: Package) -> Sequence[LicenseText]:
        """The licence files of `package`, else of a package that is built from the same source."""

    def kept_files(self, package: Package) -> Mapping[str, Path]:
        """What conda's package cache has of `package`: its archive, and its recipe's files."""

    def built_using(self, package: Package) -> Sequence[tuple[str, str]]:
        """The further source packages whose code is in a Debian package, by name and version."""
