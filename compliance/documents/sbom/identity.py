"""The name, version and CPE by which scanners know a library."""

import re

from compliance.catalog import Catalog
from compliance.ecosystems.base import with_epoch
from compliance.model.assessment import Component, Package
from compliance.model.kinds import LANGUAGE_KINDS

# What a distribution adds to the version of a source that it has repacked.
_REPACKED = re.compile(r"[.+~](dfsg|ds|repack).*")
_RELEASE = re.compile(r"[vn]?(\d[!-~]*)")


def system_package(component: Component) -> Package | None:
    """Return the package of a distribution, or of conda, that the library was traced to."""
    package = component.origin.package
    return package if package and package.kind not in LANGUAGE_KINDS else None


def is_native(component: Component) -> bool:
    """Tell whether its name is one of the catalogue's kind: the crate `openssl` is not OpenSSL."""
    if package := component.origin.package:
        return package.kind not in LANGUAGE_KINDS
    purl = component.origin.purl or "pkg:generic/"
    return purl.startswith(("pkg:generic/", "pkg:github/", "pkg:rpm/", "pkg:deb/", "pkg:apk/"))


def library_version(component: Component) -> str | None:
    """Return the library's own version, else that of its package."""
    package = component.origin.package
    return component.version or (package and package.version) or None


def listed_as(component: Component) -> tuple[str, str | None]:
    """Return the name and version that an SBOM gives the library.

    Advisories name a distribution's package, and tell a fixed build only by its full version.
    Scanners read both from the component's fields, and not from its purl.
    """
    if package := system_package(component):
        return package.name, with_epoch(package)
    return component.name, library_version(component)


def upstream_release(component: Component) -> str | None:
    """Return the version as the library's makers wrote it, if it begins with a number."""
    version = (component.version or "").rpartition("+really")[2]
    found = _RELEASE.fullmatch(_REPACKED.sub("", version))
    return found[1] if found else None


def cpe_of(component: Component, catalog: Catalog) -> str | None:
    """Return the CPE 2.3 of a catalogued library. Without a version it would fit every advisory."""
    library = catalog.get(component.name) if is_native(component) else None
    version = upstream_release(component)
    if not (library and library.cpe and version):
        return None
    vendor, product = (_quoted(each.replace("\\", "")) for each in library.cpe.split(":"))
    return f"cpe:2.3:a:{vendor}:{product}:{_quoted(version)}:*:*:*:*:*:*:*"


def _quoted(text: str) -> str:
    return re.sub(r"[^a-z0-9._-]", r"\\\g<0>", text.lower())
