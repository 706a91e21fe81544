"""Naming the packages of static code, from the archives of the build image."""

import re
from collections.abc import Sequence

from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.catalog.names import parse_name
from compliance.catalog.scope import same_library
from compliance.ecosystems.registry import Ecosystems
from compliance.images.interface import Image
from compliance.model.assessment import Component, Package
from compliance.model.facts import BinaryFacts, BinaryKind, Evidence, Format, NativeFile
from compliance.model.kinds import Confidence, Linkage
from compliance.origins.components import catalogued, packaged
from compliance.origins.image_builds import with_recipe
from compliance.origins.packages import Found, PackageFinder
from compliance.origins.project_names import ProjectNames
from compliance.origins.static_archives import ArchiveSearch, LinkedArchive, OpenFile
from compliance.origins.subject import Subject, Trace, is_language_package
from compliance.origins.versions import same_build, same_version

_DEVELOPMENT = re.compile(r"(?:-(?:dev|devel|static|pic))+$")
_LEAST_IF_CHANGED = 1024
"""The bytes by which a partial match names a library that nothing else shows."""


class ArchiveTracer:
    """Adds what the images show to the static code of one artifact's files."""

    def __init__(
        self,
        open_file: OpenFile | None,
        names: ProjectNames,
        search: ArchiveSearch,
        finder: PackageFinder,
        catalog: Catalog,
        ecosystems: Ecosystems,
    ) -> None:
        self._open_file, self._names = open_file, names
        self._search, self._finder = search, finder
        self._catalog, self._ecosystems = catalog, ecosystems

    def traced(self, subject: Subject, known: Sequence[Trace], *, owed: bool) -> list[Trace]:
        """Return `known` with the packages that are proven, and the libraries that only code shows.

        `owed` says that one of them needs a source which nothing else names.
        """
        facts, traces = subject.file.facts, list(known)
        is_linked = facts.kind in (BinaryKind.LIBRARY, BinaryKind.EXECUTABLE) and not facts.error
        if self._open_file is None or facts.format is not Format.ELF or not is_linked:
            return traces
        # What a distribution linked into its own file need not be what the image holds today.
        if self._finder.nearby(subject, None).confidence is Confidence.PROVEN:
            return traces
        opened = self._finder.build_images(subject, owed=owed)
        images = opened.images
        for linked in self._search.linked(self._open_file, subject.file, images) if images else ():
            self._add(subject, linked, traces)
        notes = opened.notes
        if images:
            names = ", ".join(image.name.reference for image in images)
            notes += (f"Its code is that of no static archive of {names}.",)
        return [t if _has_code(t.component) else replace(t, notes=notes) for t in traces]

    def completed(self, subject: Subject, trace: Trace) -> Trace:
        """Find the source package of a package that a table names, such as `libgsl-dev`."""
        origin = trace.component.origin
        named = origin.package
        if named is None or origin.confidence is Confidence.PROVEN:
            return trace
        if is_language_package(trace.component):
            return trace
        images = self._finder.build_images(subject, owed=False).images
        image, package = _installed(named, images) or (trace.image, named)
        ecosystem = self._ecosystems[named.kind]
        package = ecosystem.completed(package, self._source_name(package, trace.component), None)
        package = self._finder.listed(package, images)
        origin = replace(origin, package=package, source=ecosystem.source_of(package))
        return replace(trace, component=replace(trace.component, origin=origin), image=image)

    def _source_name(self, package: Package, component: Component) -> str | None:
        """Return the source of the library's other packages, if `package` is named like them."""
        bare = _DEVELOPMENT.sub("", package.name)
        library = self._catalog.get(component.name)
        siblings = (name for name in (library.packages if library else ()) if bare in name)
        names = {self._catalog.source_name(package.kind, n, package.version) for n in siblings}
        sources = sorted(filter(None, names))
        own = self._catalog.source_name(package.kind, bare, package.version)
        return own or (sources[0] if len(sources) == 1 else None)

    def _add(self, subject: Subject, linked: LinkedArchive, traces: list[Trace]) -> None:
        shown = self._library(linked)
        stem, package = parse_name(linked.archive.path).stem, linked.archive.package
        # A shared library and its archive are often made of the same objects.
        if stem == subject.name.stem or same_library(subject.library, shown.name, self._catalog):
            return
        if package is None and shown.license is None and self._names.named_in(stem):
            return
        for position, each in enumerate(traces):
            if each.component.name == shown.name:
                if each.component.origin.confidence is not Confidence.PROVEN:
                    traces[position] = self._trace(each.component, linked)
                    return
                proven = each.component.origin.package
                if package and proven and same_build(package, proven):
                    return
        if not linked.changed or linked.matched >= _LEAST_IF_CHANGED:
            traces.append(self._trace(shown, linked))

    def _library(self, linked: LinkedArchive) -> Component:
        archive, facts = linked.archive, BinaryFacts(Format.AR, BinaryKind.OBJECT)
        name = parse_name(archive.path)
        match = self._catalog.identify(NativeFile(name.original, archive.sha256, 0, facts))
        if match:
            return replace(catalogued(match, Linkage.STATIC), evidence=())
        # Such as libgslcblas.a, where the package's copyright file is not for machines to read.
        package = archive.package
        unlicensed = package and not package.license and package.source_name
        if unlicensed and (library := self._catalog.get(unlicensed)):
            terms = self._catalog.license_at(library, None)
            return Component(library.name, license=terms, linkage=Linkage.STATIC)
        return Component(name.stem, linkage=Linkage.STATIC)

    def _trace(self, component: Component, linked: LinkedArchive) -> Trace:
        archive, image = linked.archive, linked.image
        evidence = (
            Evidence("archive-code", f"{linked.matched:,} bytes in {linked.sections} sections"),
            Evidence("original-file", f"{archive.path} sha256:{archive.sha256}"),
        )
        where = f"{archive.path} of {image.name.reference}"
        if doubt := self._doubt(component, linked):
            found = Found(evidence=evidence, notes=(f"It has code of {where}, but {doubt}.",))
        elif archive.package is None:
            note = f"It is {where}, which no package owns, or which has changed since then."
            recipe = self._finder.recipe(image, archive.path)
            found = Found(image=image, evidence=evidence, notes=(note,), recipe=recipe)
        else:
            found = Found(Confidence.PROVEN, archive.package, image, image, evidence)
        component = packaged(component, found, self._catalog, self._ecosystems)
        return with_recipe(Trace(component, found.repositories_of, notes=found.notes), found.recipe)

    def _doubt(self, component: Component, linked: LinkedArchive) -> str | None:
        """Return why the match does not prove the archive's package."""
        package = linked.archive.package
        if linked.changed:
            return "only in part, so it is from another build"
        if package is None:
            return None
        ecosystems = self._ecosystems
        version = ecosystems[package.kind].upstream_version(package)
        if component.version and not same_version(component.version, version):
            return f"it shows version {component.version}, and that is {version}"
        for twin in linked.twins:
            if twin.package and ecosystems.source_of(twin.package) != ecosystems.source_of(package):
                return f"{twin.package.name} {twin.package.version} has the same code"
        return None


def _has_code(component: Component) -> bool:
    return any(each.kind == "archive-code" for each in component.evidence)


def _installed(named: Package, images: Sequence[Image]) -> tuple[Image, Package] | None:
    pairs = ((image, each) for image in images for each in image.packages)
    return next((p for p in pairs if p[1].name == named.name and same_build(p[1], named)), None)
