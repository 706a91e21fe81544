"""How Alpine packages and their recipes are named."""

import re

from packageurl import PackageURL

from compliance.ecosystems.base import BaseEcosystem
from compliance.ecosystems.distro_purls import distro_purl, source_qualifier
from compliance.model.assessment import Package
from compliance.model.kinds import PackageKind

_NAME_AND_BUILD = re.compile(r"(.+)-(\d[^-]*-r\d+)")


def recipe_name(package: Package) -> str | None:
    """Return the name and version of the package's recipe, as `gcc-14.2.0-r6`, if known."""
    if not package.source_name or not package.source_version:
        return None
    return f"{package.source_name}-{package.source_version}"


class AlpineEcosystem(BaseEcosystem):
    """The rules of Alpine packages."""

    def __init__(self) -> None:
        super().__init__(PackageKind.APK)

    def purl(self, package: Package) -> str:
        """Return the package URL. An Alpine version does not tell its release."""
        return distro_purl(package, package.version, None, upstream=source_qualifier(package))

    def package_of(self, purl: PackageURL) -> Package | None:
        """Return the package that `purl` names, wherever its writer split name from version."""
        # auditwheel cuts `krb5-libs-1.21.3-r0` at its first hyphen, giving `krb5@libs-1.21.3-r0`.
        if purl.version and (whole := _NAME_AND_BUILD.fullmatch(f"{purl.name}-{purl.version}")):
            purl = purl._replace(name=whole[1], version=whole[2])
        return super().package_of(purl)

    def source_of(self, package: Package) -> str | None:
        """Return the name and version of the recipe."""
        return recipe_name(package)

    def searches_repositories(self) -> bool:
        """Return True: a repository's index names the recipe and the commit of each build."""
        return True

    def can_fetch(self, package: Package) -> bool:
        """Tell whether both the recipe and its commit of aports are known."""
        return super().can_fetch(package) and package.commit is not None
