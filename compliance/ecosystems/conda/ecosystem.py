"""How conda packages are named."""

import re
from urllib.parse import unquote

from compliance.base.values import replace
from compliance.ecosystems.base import BaseEcosystem
from compliance.model.assessment import Package
from compliance.model.kinds import PackageKind

_ARCHIVE = re.compile(r"(?:^|/)(([\w.+!-]+)\.(?:conda|tar\.bz2))$")


class CondaEcosystem(BaseEcosystem):
    """The rules of conda packages, which belong to no distribution."""

    def __init__(self) -> None:
        super().__init__(PackageKind.CONDA)

    def purl(self, package: Package) -> str:
        """Return the package URL, which has no vendor."""
        return super().purl(replace(package, distro=None))

    def upstream_version(self, package: Package) -> str:
        """Return the whole version: conda keeps the build string apart from it."""
        return package.version

    def source_of(self, package: Package) -> str | None:
        """Return the name of the build, whose recipe stands for a source package."""
        return build_name(package)

    def is_exact(self, package: Package) -> bool:
        """Return True: there is no vendor to know."""
        return True


def archive_name(package: Package) -> str | None:
    """Return the name of the package's file in its channel, if conda recorded it."""
    match = _ARCHIVE.search(unquote(package.location or ""))
    return match[1] if match else None


def build_name(package: Package) -> str | None:
    """Return `NAME-VERSION-BUILD`, if conda recorded it."""
    match = _ARCHIVE.search(unquote(package.location or ""))
    return match[2] if match else None
