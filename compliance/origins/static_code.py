"""The libraries that are linked into a file, and the declarations that speak of them."""

from collections.abc import Sequence

from compliance.catalog import Catalog
from compliance.catalog.scope import same_library
from compliance.model.assessment import Component
from compliance.model.kinds import Linkage
from compliance.model.settings import Declaration
from compliance.origins.components import catalogued
from compliance.origins.conflicts import Conflicts
from compliance.origins.declarations import Declarer, joined
from compliance.origins.static_archive_traces import ArchiveTracer
from compliance.origins.subject import Subject, Trace, is_language_package


class StaticCode:
    """Finds static code, and tells which declarations are about it."""

    def __init__(
        self, catalog: Catalog, declarer: Declarer, conflicts: Conflicts, archives: ArchiveTracer
    ) -> None:
        self._archives = archives
        self._catalog = catalog
        self._declarer = declarer
        self._conflicts = conflicts

    def found(self, subject: Subject, declarations: Sequence[Declaration]) -> list[Trace]:
        """Return the libraries that the catalogue sees in the file, and the images' archives."""
        known = [Trace(catalogued(m, Linkage.STATIC)) for m in self._catalog.static(subject.file)]
        tables = (each for each in declarations if each.sources or each.purl)
        met = {n for each in tables for n in self._named(each.name or subject.library, known)}
        owed = any(t.component.needs_source for n, t in enumerate(known) if n not in met)
        return self._archives.traced(subject, known, owed=owed)

    def declared(
        self,
        subject: Subject,
        found: Sequence[Trace],
        declarations: Sequence[Declaration],
        *,
        own: bool,
    ) -> tuple[Trace, ...]:
        """Return `found` with the declarations applied, and the libraries that only those add."""
        traces = list(found)
        # Whatever is declared of the project's own extension module can only be linked into it.
        all_static = own and subject.file.facts.python_module
        for table in declarations:
            name = table.name or subject.library
            if (table.static or all_static) and not self._named(name, traces):
                traces.append(Trace(Component(name, linkage=Linkage.STATIC)))
            for position in self._named(name, traces):
                shown = found[position] if position < len(found) else traces[position]
                if self._conflicts.admits(subject, shown.component, table, None):
                    earlier = traces[position].declaration
                    both = joined(table, earlier) if earlier else table
                    traces[position] = self._declarer.apply(traces[position], both)
                    if table.purl and not table.sources:
                        traces[position] = self._archives.completed(subject, traces[position])
        return tuple(traces)

    def of_whole_file(
        self, subject: Subject, declarations: Sequence[Declaration], linked: Sequence[Trace]
    ) -> Declaration | None:
        """Return the first declaration that is about the file itself, and not only its parts.

        Later ones for the same library fill its gaps.
        """
        first = None
        for declaration in declarations:
            name = declaration.name or subject.library
            itself = same_library(subject.library, name, self._catalog)
            if declaration.static or (not itself and self._named(name, linked)):
                continue
            if first is None:
                first = declaration
            elif same_library(first.name or subject.library, name, self._catalog):
                first = joined(first, declaration)
        return first

    def _named(self, name: str, traces: Sequence[Trace]) -> list[int]:
        """Return the positions of the traces that `name` stands for."""
        return [n for n, each in enumerate(traces) if self._is_called(each.component, name)]

    def _is_called(self, component: Component, name: str) -> bool:
        if is_language_package(component):
            return component.name.lower() == name.lower()
        return same_library(component.name, name, self._catalog)
