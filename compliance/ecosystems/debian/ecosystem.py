"""How Debian packages and their sources are named."""

import re

from compliance.base.values import replace
from compliance.ecosystems.base import BaseEcosystem, with_epoch
from compliance.ecosystems.distro_purls import distro_purl, source_qualifier
from compliance.model.assessment import Package
from compliance.model.kinds import PackageKind

_ABI_TRANSITION = re.compile(r"(?<=\d)(t64|v5)$")
# An update to a stable release names it: `3.0.13-1~deb12u1`, `10.5.0-1ubuntu1~20.04`.
_RELEASE_TAG = re.compile(r"[+~]deb(\d+)u\d|ubuntu[\d.]*?[.~](\d\d\.(?:04|10))\b")
_BINARY_REBUILD = re.compile(r"\+b\d+$")


def dsc_name(package: Package) -> str | None:
    """Return the file name of the package's .dsc, which has no epoch, if it is known."""
    if not package.source_name or not package.source_version:
        return None
    return f"{package.source_name}_{package.source_version.split(':', 1)[-1]}.dsc"


class DebianEcosystem(BaseEcosystem):
    """The rules of Debian and Ubuntu packages."""

    def __init__(self) -> None:
        super().__init__(PackageKind.DEB)

    def purl(self, package: Package) -> str:
        """Return the package URL, with any epoch in its version."""
        tag = _RELEASE_TAG.search(package.version)
        vendor = package.distro.id if package.distro else None
        # Ubuntu takes over Debian's builds with their versions, and so with Debian's tag.
        release = tag[2 if vendor == "ubuntu" else 1] if tag else None
        upstream = source_qualifier(package)
        return distro_purl(package, with_epoch(package), release, upstream=upstream)

    def source_of(self, package: Package) -> str | None:
        """Return the file name of the .dsc."""
        return dsc_name(package)

    def is_source_file(self, name: str) -> bool:
        """Tell whether `name` is that of a .dsc."""
        return name.endswith(".dsc")

    def completed(self, package: Package, source_name: str | None, arch: str | None) -> Package:
        """Fill in the source package. `arch` is no help: Debian has its own names for machines."""
        source_name = package.source_name or source_name
        if not source_name or package.source_version:
            return package
        # A binary-only rebuild adds +bN to the version of its source.
        version = _BINARY_REBUILD.sub("", with_epoch(package))
        return replace(package, source_name=source_name, source_version=version)

    def links_debug_files(self) -> bool:
        """Return True: dh_strip splits debug data from every library of a package, or from none."""
        return True

    def plain_names(self, package: Package) -> set[str]:
        """Return the name in lower case, with and without a suffix such as `t64`."""
        name = package.name.lower()
        return {name, _ABI_TRANSITION.sub("", name)}

    def _source_version(self, build: str) -> str:
        """Keep the epoch, which is part of a source package's version."""
        return build
