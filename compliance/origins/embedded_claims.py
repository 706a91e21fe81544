"""The entries of a wheel's own SBOMs that match no file. Each counts unless the bytes refute it."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from packageurl import PackageURL
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.catalog.scope import Project
from compliance.ecosystems.registry import Ecosystems
from compliance.model.assessment import Component, Origin
from compliance.model.facts import (
    Artifact,
    BinaryFacts,
    BinaryKind,
    Evidence,
    Format,
    NativeFile,
    Statement,
)
from compliance.model.kinds import LANGUAGE_KINDS, Confidence, Linkage, PackageKind, Role
from compliance.origins.components import with_terms
from compliance.origins.embedded_packages import (
    OWN_DOCUMENTS,
    SBOM,
    Sighting,
    is_named_after,
    key_of,
    spdx_of,
    stated_package,
    trace_of,
)
from compliance.origins.statements import completed
from compliance.origins.subject import Trace, TracedFile, subject_of

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

_OF_GRAFTED_FILES = "/auditwheel.cdx.json"
_ON_PYPI = re.compile(r"(?i)pkg:pypi/([\w.-]+)")
_FOR_AN_EXTRA = re.compile(r"\bextra\b")


def unmatched_claims(
    artifact: Artifact,
    project: Project,
    traced: Sequence[TracedFile],
    settled: Container[Statement],
    catalog: Catalog,
    ecosystems: Ecosystems,
) -> list[TracedFile]:
    """Return each SBOM as a file of the project that holds its unmatched entries."""
    claims = [s for s in artifact.statements if s not in settled and _is_claim(s, project)]
    if not claims:
        return []
    inventory = _Inventory(artifact, traced, catalog, ecosystems)
    traces: dict[str, list[Trace]] = defaultdict(list)
    for claim in claims:
        if trace := inventory.added(claim):
            traces[claim.document].append(trace)
    facts = BinaryFacts(Format.SBOM, BinaryKind.DATA)
    files = (NativeFile(each.path, each.sha256, each.size, facts) for each in artifact.sboms)
    return [
        TracedFile(
            replace(subject_of(file, catalog), match=None), Role.OWN, tuple(traces[file.path])
        )
        for file in files
        if file.path in traces
    ]


def _is_claim(entry: Statement, project: Project) -> bool:
    purl = entry.purl or ""
    if not entry.shipped or OWN_DOCUMENTS in entry.document:
        return False
    # auditwheel names only the packages of files that it copied in, and each file is weighed.
    if entry.document.endswith(_OF_GRAFTED_FILES) and not entry.license:
        return False
    if entry.main:
        # Some SBOMs describe one bundled library, and not the wheel.
        return bool(entry.license) and "#" not in purl and not is_named_after(entry.name, project)
    return canonicalize_name(entry.name) != project.label or purl[:9] not in ("", "pkg:pypi/")


class _Inventory:
    """What is already accounted for."""

    def __init__(
        self,
        artifact: Artifact,
        traced: Sequence[TracedFile],
        catalog: Catalog,
        ecosystems: Ecosystems,
    ) -> None:
        self._catalog, self._ecosystems = catalog, ecosystems
        self._names: set[str] = set()
        self._builds: set[tuple[str, str]] = set()
        self._packages: set[object] = set()
        for file in traced:
            self._packages.update(map(key_of, file.subject.file.facts.packages))
            for trace in file.traces:
                self._note(trace.component)
        self._requirements = artifact.metadata.requires_dist if artifact.metadata else ()
        self._has_go = any(
            p.kind == PackageKind.GOLANG for f in artifact.files for p in f.facts.packages
        )

    def added(self, claim: Statement) -> Trace | None:
        """Return the component for an entry, unless it is known or refuted."""
        evidence = (Evidence(SBOM, f"{claim.purl or claim.name} in {claim.document}"),)
        if self._is_dependency(claim):
            return None
        if package := stated_package(claim, self._ecosystems):
            key = key_of(package)
            # Go's build information is complete.
            refuted = package.kind == PackageKind.GOLANG and self._has_go
            if package.local or refuted or key in self._packages:
                return None
            self._packages.add(key)
            # The package URL of a folder would give away a path of the build machine.
            evidence = (Evidence(SBOM, f"{package.name} {package.version} in {claim.document}"),)
            return trace_of(Sighting(package, evidence), Linkage.STATIC, self._ecosystems)
        component = self._component(claim)
        built = component.origin.package
        if built and (built.kind, built.version) in self._builds:
            return None
        if not self._names.isdisjoint(self._spellings([claim.name, component.name])):
            return None
        self._note(component)
        return Trace(replace(component, evidence=evidence))

    def _is_dependency(self, claim: Statement) -> bool:
        """Tell whether pip installs it beside the wheel. Another release may be a vendored copy."""
        project = _ON_PYPI.match(claim.purl or "")
        ranges = self._required[canonicalize_name(project[1])] if project else ()
        if not claim.version:
            return bool(ranges)
        with suppress(InvalidVersion):
            return any(each.contains(claim.version, prereleases=True) for each in ranges)
        return False

    @cached_property
    def _required(self) -> "defaultdict[str, list[SpecifierSet]]":
        """The versions of each project that the wheel needs without any extra."""
        # Imported late: it is slow to load.
        from packaging.requirements import Requirement

        required: defaultdict[str, list[SpecifierSet]] = defaultdict(list)
        for line in self._requirements:
            with suppress(ValueError, RecursionError):
                needed = Requirement(" ".join(line.split()))
                if not _FOR_AN_EXTRA.search(str(needed.marker)):
                    required[canonicalize_name(needed.name)].append(needed.specifier)
        return required

    def _component(self, claim: Statement) -> Component:
        component = Component(claim.name, claim.version, spdx_of(claim.license), Linkage.STATIC)
        if package := self._ecosystems.package_of(claim.purl or ""):
            package = completed(package, None, self._catalog, self._ecosystems)
            ecosystem = self._ecosystems[package.kind]
            purl, source = ecosystem.purl(package), ecosystem.source_of(package)
            origin = Origin(Confidence.STATED, purl, source, package=package)
            component = replace(
                component, version=ecosystem.upstream_version(package), origin=origin
            )
        else:
            component = replace(component, origin=Origin(Confidence.STATED, _bare(claim.purl)))
        known = (self._catalog.get(name.strip()) for name in claim.name.split(" / "))
        if library := next(filter(None, known), None):
            listed = self._catalog.license_at(library, component.version)
            component = replace(
                component,
                name=library.name,
                license=component.license or listed,
                supplier=library.supplier,
                upstream=library.upstream,
            )
        return with_terms(component)

    def _note(self, component: Component) -> None:
        package = component.origin.package
        if package and package.kind in LANGUAGE_KINDS:
            return
        names = [component.name]
        if package:
            self._builds.add((package.kind, package.version))
            names += filter(None, (package.name, package.source_name))
        if library := self._catalog.get(component.name):
            names += filter(None, (library.family, *library.aliases, *library.packages))
        self._names.update(self._spellings(names))

    def _spellings(self, names: Iterable[str]) -> set[str]:
        """Return each name as `Little CMS 2`, `liblittlecms` and `little-cms` all spell it."""
        parts = (part for name in names for part in name.lower().split(" / "))
        plain = (re.sub(r"[\W_]", "", part).removeprefix("lib") for part in parts)
        return {re.sub(r"(?<=[a-z]{4})\d$", "", each) for each in plain} - {""}


def _bare(purl: str | None) -> str | None:
    """Return a package URL without its qualifiers, which may hold a private address."""
    try:
        parsed = PackageURL.from_string(purl or "")
    except ValueError:
        return None
    return PackageURL(parsed.type, parsed.namespace, parsed.name, parsed.version).to_string()
