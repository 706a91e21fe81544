"""One SBOM for many wheels, in which each build of a library stands once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from compliance.base.codec import to_json
from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.documents.sbom.content import ROOT, Part, Sbom, artifact_part, library_part
from compliance.documents.sbom.identity import system_package
from compliance.documents.sbom.locations import SourceLocator
from compliance.ecosystems.registry import Ecosystems
from compliance.model.assessment import Assessment, Component, InventoryFile
from compliance.model.kinds import Role

# The details that are true of a build, whichever wheel holds it.
_OF_THE_BUILD = ("library", "library-version", "package", "upstream-supplier")
_NO_SOURCES = SourceLocator(())


@dataclass
class _Build:
    part: Part
    details: dict[tuple[str, str], None] = field(default_factory=dict)


class IndexDescriber:
    """Describes an index from its records, with today's purls and CPEs whatever their age."""

    def __init__(self, catalog: Catalog, ecosystems: Ecosystems) -> None:
        self._catalog, self._ecosystems = catalog, ecosystems

    def describe(
        self,
        name: str,
        files: Iterable[tuple[Assessment, bool]],
        publisher: str | None,
        now: datetime,
    ) -> Sbom:
        """Return the SBOM of the index `name`. Each file comes with whether it is yanked."""
        wheels: dict[str, Part] = {}
        builds: dict[str, _Build] = {}
        for assessment, yanked in files:
            held = [self._add(builds, assessment, *each) for each in assessment.components()]
            wheel = artifact_part(assessment, publisher, _NO_SOURCES)
            ref = f"wheel:{assessment.name}/{assessment.version}/{assessment.filename}"
            details = (
                ("wheel", assessment.filename),
                *([("yanked", "true")] if yanked else []),
                *(("unidentified", each.path) for each in unidentified(assessment)),
            )
            holds = tuple(dict.fromkeys(held))
            wheels[ref] = replace(wheel, ref=ref, sources=(), details=details, holds=holds)
        libraries = (replace(each.part, details=tuple(each.details)) for each in builds.values())
        root = Part(ROOT, name, f"{now:%Y-%m-%dT%H:%M:%SZ}", publisher, holds=tuple(wheels))
        return Sbom(now, publisher, root, (*wheels.values(), *sorted(libraries, key=_ref)))

    def _add(
        self, builds: dict[str, _Build], wheel: Assessment, file: InventoryFile, library: Component
    ) -> str:
        part = library_part(self._current(library), self._catalog, _NO_SOURCES)
        identity = to_json((part.name, part.version, part.purl, part.cpe, part.concluded))
        ref = f"library:{part.name}:{sha256_of(identity)[:16]}"
        if ref not in builds:
            shared = replace(part, ref=ref, confidence=None, evidence=(), sources=(), static=False)
            builds[ref] = _Build(shared)
        details = (
            *(each for each in part.details if each[0] in _OF_THE_BUILD),
            ("wheel", wheel.filename),
            ("found-in", f"{wheel.filename}: {file.path}"),
        )
        builds[ref].details.update(dict.fromkeys(details))
        return ref

    def _current(self, library: Component) -> Component:
        package = system_package(library)
        if package is None or (ecosystem := self._ecosystems.of(package.kind)) is None:
            return library
        return replace(library, origin=replace(library.origin, purl=ecosystem.purl(package)))


def unidentified(assessment: Assessment) -> list[InventoryFile]:
    """Return the native files that are neither the project's own nor any known library."""
    return [each for each in assessment.files if each.role is not Role.OWN and not each.components]


def _ref(part: Part) -> str:
    return part.ref
