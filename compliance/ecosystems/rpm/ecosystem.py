"""How RPM packages are named, and the marks that rpmbuild leaves in their files."""

import re

from compliance.base.values import replace
from compliance.ecosystems.base import BaseEcosystem
from compliance.ecosystems.distro_purls import distro_purl
from compliance.ecosystems.interface import Stated
from compliance.ecosystems.rpm.profiles import Profiles
from compliance.model.assessment import Package
from compliance.model.facts import Evidence, NativeFile
from compliance.model.kinds import PackageKind

# From EL8 on: libgomp.so.1.0.0-8.5.0-28.el8_10.alma.1.x86_64.debug
_VERSIONED_DEBUGLINK = re.compile(r".+-(?P<build>\d[^-]*-[^-]+)\.(?P<arch>[a-z]\w+)\.debug")
_FIRST_EL_WITH_VERSIONED_DEBUGLINK = 8
_DIST_TAG = re.compile(r"\.el(\d+)")
_RELEASE_TAG = re.compile(r"[.+_](?:el|fc|amzn)(\d+)")
_SOURCE_RPM = ".src.rpm"


def source_rpm(package: Package) -> str | None:
    """Return the file name of the package's source RPM, if it is known."""
    if not package.source_name or not package.source_version:
        return None
    return f"{package.source_name}-{package.source_version}{_SOURCE_RPM}"


class RpmEcosystem(BaseEcosystem):
    """The rules of RPM packages."""

    def __init__(self, profiles: Profiles) -> None:
        super().__init__(PackageKind.RPM)
        self._profiles = profiles

    def purl(self, package: Package) -> str:
        """Return the package URL, which for RPM has the epoch as a qualifier."""
        tag = _RELEASE_TAG.search(package.version)
        return distro_purl(
            package,
            package.version,
            tag[1] if tag else None,
            epoch=str(package.epoch or ""),
            upstream=source_rpm(package),
        )

    def source_of(self, package: Package) -> str | None:
        """Return the file name of the source RPM."""
        return source_rpm(package)

    def is_source_file(self, name: str) -> bool:
        """Tell whether `name` is that of a source RPM."""
        return name.endswith(_SOURCE_RPM)

    def completed(self, package: Package, source_name: str | None, arch: str | None) -> Package:
        """Also fill in the vendor, where the release has its mark."""
        distro = package.distro or self._profiles.distro_of_release(package.version)
        return super().completed(replace(package, distro=distro), source_name, arch)

    def marked(self, file: NativeFile, stem: str) -> Stated | None:
        """Return the build that the package note names, or else the debuglink."""
        noted = super().marked(file, stem)
        link = _VERSIONED_DEBUGLINK.fullmatch(file.facts.debuglink or "")
        if link is None:
            return noted
        linked = Stated(Package(PackageKind.RPM, stem, link["build"], arch=link["arch"]), ())
        stated = noted or linked
        return Stated(stated.package, (*stated.evidence, Evidence("debuglink", link.group())))

    def always_marks(self, package: Package) -> bool:
        """Tell whether the package is from an EL release whose debuglinks name the build."""
        tag = _DIST_TAG.search(package.version)
        return tag is not None and int(tag[1]) >= _FIRST_EL_WITH_VERSIONED_DEBUGLINK

    def links_debug_files(self) -> bool:
        """Return True: rpmbuild splits debug data from every library of a package, or from none."""
        return True

    def searches_repositories(self) -> bool:
        """Return True: repository metadata says which package provides a library."""
        return True

    def _upstream(self, qualifier: str, build: str) -> tuple[str, str | None]:
        """Read the `upstream` qualifier, in which syft writes the SOURCERPM tag."""
        if not qualifier.endswith(_SOURCE_RPM):
            return super()._upstream(qualifier, build)
        name, *version = qualifier.removesuffix(_SOURCE_RPM).rsplit("-", 2)
        return name, "-".join(version) or None
