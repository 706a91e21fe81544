"""The packages of other languages in an artifact: crates, Go modules, jars, Python projects."""

import re
from collections.abc import Sequence

from compliance import licenses
from compliance.catalog import Catalog
from compliance.catalog.scope import Project
from compliance.ecosystems.registry import Ecosystems
from compliance.formats.languages.golang import STANDARD_LIBRARY
from compliance.model.facts import Artifact, EmbeddedPackage, Evidence, Format, NativeFile
from compliance.model.kinds import Linkage, PackageKind
from compliance.origins.embedded_claims import unmatched_claims
from compliance.origins.embedded_crates import Crates
from compliance.origins.embedded_packages import (
    StatedPackages,
    evidence_of,
    is_named_after,
    spdx_of,
    trace_of,
)
from compliance.origins.subject import Trace, TracedFile


class Embedded:
    """Joins what files, SBOMs and the sdist's lock files say of the packages in one artifact."""

    def __init__(
        self,
        artifact: Artifact,
        project: Project,
        sdists: Sequence[Artifact],
        catalog: Catalog,
        ecosystems: Ecosystems,
    ) -> None:
        self._artifact, self._project = artifact, project
        self._catalog, self._ecosystems = catalog, ecosystems
        locks = [lock for sdist in sdists for lock in sdist.locks]
        self._stated = StatedPackages(artifact.statements, locks, ecosystems)
        self._crates = Crates(artifact.files, self._stated, locks)
        self._modules = {
            path: (file, package)
            for file in artifact.files
            for package in file.facts.packages
            for path in package.files
        }

    def linked(self, file: NativeFile) -> list[Trace]:
        """Return the crates, Go modules and shaded Maven artifacts in a file."""
        others = (p for p in file.facts.packages if p.kind != PackageKind.CARGO and not p.main)
        found = [*self._crates.of(file), *(self._stated.completed(p) for p in others)]
        found.sort(key=lambda each: (each.package.name, each.package.version or ""))
        foreign = (each for each in found if not self._is_own_part(each.package, file))
        return [trace_of(each, Linkage.STATIC, self._ecosystems) for each in foreign]

    def whole(self, file: NativeFile) -> Trace | None:
        """Return the third party's package that the file is, or that it is a module of."""
        holder, package = self._modules.get(file.path, (file, _main_of(file)))
        if package is None or self.own(holder):
            return None
        # A module whose path names no host was never published, so nothing says whose it is.
        if package.kind == PackageKind.GOLANG and "." not in package.name.partition("/")[0]:
            return None
        return trace_of(self._stated.completed(package), Linkage.SHARED, self._ecosystems)

    def own(self, file: NativeFile) -> Evidence | None:
        """Return what shows that the file was built from this project, if anything does."""
        main = _main_of(file)
        if main is not None:
            # With a checksum, it was downloaded and not checked out.
            ours = not main.checksum and self._is_ours(main, file)
            return evidence_of(main) if ours else None
        if target := self._crates.target_of(file):
            return Evidence("sbom", f"{target.name}, which {target.document} describes")
        roots = (p for p in file.facts.packages if p.main and p.local)
        return next((evidence_of(p) for p in roots if is_named_after(p.name, self._project)), None)

    def claims(self, traced: Sequence[TracedFile]) -> list[TracedFile]:
        """Return each SBOM that has entries which nothing in `traced` accounts for."""
        settled = self._crates.placed
        return unmatched_claims(
            self._artifact, self._project, traced, settled, self._catalog, self._ecosystems
        )

    def _is_ours(self, main: EmbeddedPackage, file: NativeFile) -> bool:
        metadata = self._artifact.metadata
        if file.facts.format is Format.PYTHON:
            return self._project.matches(main.name, None)
        if main.kind == PackageKind.MAVEN:
            # A wrapper is often named after the jar that it wraps, but has a version of its own.
            same = main.version in (None, self._project.version)
            named = is_named_after(re.split("[:.]", main.name)[-1], self._project)
            return same and named and not self._is_foreign_copyleft(main.license)
        home = (metadata.home_page or "") if metadata else ""
        at_home = _repository(main.name) == _repository(home.partition("://")[2])
        return at_home or any(self._project.matches(part, None) for part in main.name.split("/"))

    def _is_own_part(self, package: EmbeddedPackage, file: NativeFile) -> bool:
        if package.kind == PackageKind.CARGO:
            return package.local and not self._is_foreign_copyleft(package.license)
        main = _main_of(file)
        if package.kind != PackageKind.GOLANG or package.name == STANDARD_LIBRARY or main is None:
            return False
        return not package.checksum and _repository(package.name) == _repository(main.name)

    def _is_foreign_copyleft(self, terms: str | None) -> bool:
        """What looks like the project's may be a copy of another's. Its licence shows that."""
        terms = spdx_of(terms)
        if terms is None or not licenses.terms(terms).copyleft:
            return False
        metadata = self._artifact.metadata
        own = licenses.project_license(metadata) if metadata else None
        return not (own and licenses.terms(own).copyleft)


def _main_of(file: NativeFile) -> EmbeddedPackage | None:
    """The Go module, Maven artifact or Python project that the file is."""
    return next((p for p in file.facts.packages if p.main and p.kind != PackageKind.CARGO), None)


def _repository(module: str) -> list[str]:
    return module.lower().removeprefix("www.").split("/")[:3]
