"""For one native file: whose it is, which libraries it holds, and where they came from."""

from collections.abc import Sequence

from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.ecosystems.interface import Stated
from compliance.ecosystems.registry import Ecosystems
from compliance.model.assessment import Component
from compliance.model.facts import BinaryKind, Evidence, Format
from compliance.model.kinds import Linkage, Role
from compliance.model.settings import Declaration
from compliance.origins.components import catalogued, packaged
from compliance.origins.conflicts import Conflicts
from compliance.origins.declarations import Declarer
from compliance.origins.embedded import Embedded
from compliance.origins.image_builds import with_recipe
from compliance.origins.packages import Found, PackageFinder
from compliance.origins.statements import Statements
from compliance.origins.static_archive_traces import ArchiveTracer
from compliance.origins.static_code import StaticCode
from compliance.origins.subject import Claim, Subject, Trace, TracedFile


class FileTracer:
    """Traces the files of one artifact, each by itself."""

    def __init__(
        self,
        catalog: Catalog,
        ecosystems: Ecosystems,
        declarer: Declarer,
        conflicts: Conflicts,
        statements: Statements,
        finder: PackageFinder,
        embedded: Embedded,
        archives: ArchiveTracer,
    ) -> None:
        self._catalog = catalog
        self._ecosystems = ecosystems
        self._declarer = declarer
        self._conflicts = conflicts
        self._statements = statements
        self._finder = finder
        self._embedded = embedded
        self._static = StaticCode(catalog, declarer, conflicts, archives)

    def trace(self, subject: Subject, declarations: Sequence[Declaration]) -> TracedFile:
        """Trace one file. `declarations` are the tables whose patterns fit it."""
        traced = self._file(subject, declarations)
        return replace(traced, conflicts=self._conflicts.of(subject.file))

    def claimed(self, sbom: TracedFile, declarations: Sequence[Declaration]) -> TracedFile:
        """Apply the tables that name them to the entries of an SBOM that match no file."""
        tables = [each for each in declarations if each.name and not each.own]
        traces = self._static.declared(sbom.subject, sbom.traces, tables, own=False)
        return replace(sbom, traces=traces, conflicts=self._conflicts.of(sbom.subject.file))

    def _file(self, subject: Subject, declarations: Sequence[Declaration]) -> TracedFile:
        file = subject.file
        foreign = [each for each in declarations if not each.own]
        package = None if subject.match else self._embedded.whole(file)
        own = self._own(subject, package, claimed=len(foreign) < len(declarations))
        found = [*self._static.found(subject, foreign), *self._embedded.linked(file)]
        linked = self._static.declared(subject, found, foreign, own=bool(own))
        if own:
            return TracedFile(subject, Role.OWN, linked, evidence=own)
        table = self._static.of_whole_file(subject, foreign, linked)
        whole = None
        if package:
            whole = self._declared(subject, package, table, None)
        elif table is None and (built_here := self._built_here(subject)):
            return TracedFile(subject, Role.OWN, linked, evidence=built_here)
        elif table or not _is_import_library(subject):
            whole = self._library(subject, table, self._statements.about(subject))
        if whole is None:
            return TracedFile(subject, Role.UNATTRIBUTED, linked)
        return TracedFile(subject, Role.BUNDLED, (whole, *linked))

    def _own(self, subject: Subject, package: Trace | None, *, claimed: bool) -> Evidence | None:
        """Return what makes the file the project's own, whatever other tables say of it."""
        if package is None and _is_extension_module(subject):
            return Evidence("extension-module", subject.name.original)
        if not claimed:
            return None
        stated = self._statements.about(subject)
        shown = package or self._shown(subject, self._finder.nearby(subject, stated))
        admitted = self._conflicts.admits_own(subject, shown.component, stated)
        return Evidence("declared", "own = true") if admitted else None

    def _built_here(self, subject: Subject) -> Evidence | None:
        """Return what the build recorded, unless the catalogue takes the file for another's."""
        if subject.match and not self._conflicts.may_claim(subject.match, subject.file):
            return None
        return self._embedded.own(subject.file)

    def _library(
        self, subject: Subject, table: Declaration | None, stated: Stated | None
    ) -> Trace | None:
        """Return the library that the file is, or None if nothing points to a third party."""
        third_party = bool(subject.repaired or subject.match or stated or table)
        found = self._finder.nearby(subject, stated)
        if refuted := found.refuted:
            stated = None
        trace = self._declared(subject, self._shown(subject, found), table, stated)
        component = trace.component
        if not (trace.declaration and component.origin.source):
            owed = component.needs_source or (third_party and component.license is None)
            found = self._finder.further(subject, stated, found, owed)
            trace = self._declared(subject, self._shown(subject, found), table, stated)
        # The real source, once it is declared, is what the SBOM's entry failed to give.
        if refuted and not (trace.declaration and trace.declaration.sources):
            self._conflicts.add(subject, trace.component.name, Claim.SBOM, refuted)
        return trace if third_party or found.evidence else None

    def _shown(self, subject: Subject, found: Found) -> Trace:
        """Combine the catalogue and the package, in that order."""
        # A static library that is shipped as a file of its own owes what a shared one does.
        match = subject.match
        component = catalogued(match, Linkage.SHARED) if match else Component(subject.library)
        component = packaged(component, found, self._catalog, self._ecosystems)
        return with_recipe(Trace(component, found.repositories_of, notes=found.notes), found.recipe)

    def _declared(
        self, subject: Subject, trace: Trace, table: Declaration | None, stated: Stated | None
    ) -> Trace:
        if table and self._conflicts.admits(subject, trace.component, table, stated):
            return self._declarer.apply(trace, table)
        return trace


def _is_extension_module(subject: Subject) -> bool:
    foreign = subject.name.hashes or subject.match or subject.in_vendor_folder
    return subject.file.facts.python_module and not foreign


def _is_import_library(subject: Subject) -> bool:
    """Tell whether it only names another file's symbols, and holds none of its code."""
    return subject.file.facts.format is Format.AR and subject.file.facts.kind is BinaryKind.DATA
