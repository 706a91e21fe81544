"""One crate, module, Maven artifact or Python project: joining its evidence into a component."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

import msgspec
from packaging.utils import canonicalize_name

from compliance import licenses
from compliance.base.urls import is_web_url
from compliance.base.values import replace
from compliance.catalog.scope import Project
from compliance.ecosystems.registry import Ecosystems
from compliance.formats.languages.rust import PATH
from compliance.model.assessment import Component, Origin, Package
from compliance.model.facts import EmbeddedPackage, Evidence, LockFile, Statement
from compliance.model.kinds import LANGUAGE_KINDS, OWN_SOURCE, Confidence, Linkage, PackageKind
from compliance.origins.components import with_terms
from compliance.origins.subject import Trace

SBOM = "sbom"
OWN_DOCUMENTS = "/sboms/publish-wheels."
_LOCATION = re.compile(r"[?&](?:vcs_url|repository_url|download_url)=([^&#]+)")
_SOURCE_KIND = re.compile(r"[a-z]+\+")
_BINDINGS = re.compile(
    r"^(?:py(?:thon)?-?|lib)|-(?:py(?:thon)?|rs|rust|core|cli|bin|jni|java)$|\d$"
)
_AS_SOURCE = Evidence(OWN_SOURCE, "it is shipped as Python source")
_Key = tuple[str, str, str | None]


class Sighting(msgspec.Struct, frozen=True):
    """A package, with everything that names it."""

    package: EmbeddedPackage
    evidence: tuple[Evidence, ...]


class StatedPackages:
    """What SBOMs and lock files add to a name and a version: a licence, a checksum."""

    def __init__(
        self, statements: Sequence[Statement], locks: Sequence[LockFile], ecosystems: Ecosystems
    ) -> None:
        self.entries = [
            (statement, package)
            for statement in statements
            if OWN_DOCUMENTS not in statement.document
            and (package := stated_package(statement, ecosystems))
        ]
        self._known: dict[_Key, dict[str, Sighting]] = {}
        for statement, package in self.entries:
            self._note(package, f"{package.name} {package.version} in {statement.document}", SBOM)
        for lock in locks:
            for package in lock.packages:
                where = f"{package.name} {package.version} in the sdist's {lock.path}"
                self._note(package, where, "lock-file")

    def completed(self, package: EmbeddedPackage, *seen: EmbeddedPackage) -> Sighting:
        """Return `package` with its gaps filled. `seen` are further mentions in the same file."""
        direct = (each for each in (package, *seen) if each.evidence != SBOM)
        evidence = [evidence_of(each) for each in direct if not each.evidence.startswith("cargo-")]
        known = self._known.get(key_of(package), {})
        if package.evidence == PATH and (known or seen):
            # A path shows the mirror or the folder that cargo read, and a list shows the origin.
            package = replace(package, location=next((each.location for each in seen), None))
        for other in known.values():
            evidence += other.evidence
            # A local copy may have been changed, so the registry's checksum is not its own.
            package = replace(
                package,
                license=package.license or other.package.license,
                checksum=None if package.local else package.checksum or other.package.checksum,
                location=other.package.location or package.location,
                detail=package.detail or other.package.detail,
            )
        return Sighting(package, tuple(evidence))

    def _note(self, package: EmbeddedPackage, where: str, kind: str) -> None:
        sighting = Sighting(package, (Evidence(kind, where),))
        self._known.setdefault(key_of(package), {}).setdefault(kind, sighting)


def key_of(package: EmbeddedPackage) -> _Key:
    """Return what makes two mentions the same package."""
    return package.kind, canonicalize_name(package.name), package.version


def stated_package(statement: Statement, ecosystems: Ecosystems) -> EmbeddedPackage | None:
    """Return the package of another language that an entry of an SBOM names, if it names one."""
    package = ecosystems.package_of(statement.purl or "")
    if package is None or package.kind not in LANGUAGE_KINDS:
        return None
    match = _LOCATION.search(statement.purl or "")
    location = unquote(match[1]) if match else None
    local = bool(location and location.startswith("file:"))
    terms = spdx_of(statement.license)
    return EmbeddedPackage(
        package.kind.value,
        package.name,
        package.version,
        SBOM,
        terms,
        # Go's checksum is not the hash of a file, which is all that an SBOM can hold.
        statement.checksum if package.kind is not PackageKind.GOLANG else None,
        statement.main,
        local,
        f"licence given as {statement.license}" if statement.license and not terms else None,
        None if local else location,
    )


def spdx_of(stated: str | None) -> str | None:
    """Return a licence as an SPDX expression, or None unless all of it is understood."""
    return licenses.from_package_tag(stated) if stated else None


def evidence_of(package: EmbeddedPackage) -> Evidence:
    """Return what a file says of a package."""
    words = " ".join(filter(None, (package.name, package.version)))
    return Evidence(package.evidence, f"{words} ({package.detail})" if package.detail else words)


def is_named_after(name: str, project: Project) -> bool:
    """Tell whether a crate or a jar has the project's name, alone or before a suffix."""
    name, label = canonicalize_name(name), project.label
    return name.startswith(f"{label}-") or _BINDINGS.sub("", name) == _BINDINGS.sub("", label)


def trace_of(sighting: Sighting, linkage: Linkage, ecosystems: Ecosystems) -> Trace:
    """Return the component for a package."""
    found = sighting.package
    kind = PackageKind(found.kind)
    package = Package(
        kind,
        found.name,
        found.version or "",
        checksum=found.checksum,
        location="local" if found.local else _without_address(found.location),
    )
    ecosystem = ecosystems[kind]
    confidence = Confidence.STATED if found.version else Confidence.UNKNOWN
    name = found.name
    if kind is PackageKind.MAVEN:
        name = name.rpartition(":")[2] or name
    component = Component(
        name,
        ecosystem.upstream_version(package) or None,
        spdx_of(found.license),
        linkage,
        origin=Origin(confidence, ecosystem.purl(package), package=package),
        evidence=(*sighting.evidence, *([_AS_SOURCE] if found.as_source else [])),
    )
    unclear = found.detail and found.detail.startswith("licence given as")
    notes = (f"{name} has its {found.detail}.",) if unclear and not component.license else ()
    return Trace(with_terms(component), notes=notes)


def _without_address(location: str | None) -> str | None:
    """Keep the kind of source, and its address only if that is a plain one on the web."""
    if location is None or "://" not in location:
        return location
    kind = _SOURCE_KIND.match(location)
    address = location[kind.end() :] if kind else location
    host = address.partition("://")[2].partition("/")[0]
    if is_web_url(address) and "@" not in host:
        return location
    return "git" if location.startswith("git") else "registry"
