"""Applying `[[component]]` tables to the components of a file."""

import re

from packageurl import PackageURL

from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.catalog.scope import same_library
from compliance.ecosystems.registry import Ecosystems
from compliance.model.assessment import Component, LicenseText, Origin
from compliance.model.facts import Evidence
from compliance.model.kinds import Confidence
from compliance.model.settings import Declaration, DeclaredSource
from compliance.net.cache import Cache
from compliance.origins.components import with_terms
from compliance.origins.statements import completed
from compliance.origins.subject import Trace, is_language_package
from compliance.origins.versions import same_version

_CHANGE = re.compile(r"(?i)\.(?:patch|diff|sh)(?:\.\w{2,3})?$|(?:^|[/_.-])patches\b[^/]*$")


class Declarer:
    """Merges what a `[[component]]` states into what is known of a library."""

    def __init__(self, catalog: Catalog, ecosystems: Ecosystems, cache: Cache) -> None:
        self._catalog = catalog
        self._ecosystems = ecosystems
        self._cache = cache

    def apply(self, trace: Trace, declaration: Declaration) -> Trace:
        """Return `trace` with the declaration applied. One for another version is only noted."""
        declared, shown = declaration.version, trace.component.version
        if declared and shown and not same_version(declared, shown):
            note = f"Its [[component]] is for version {declared}, but the file shows {shown}."
            return replace(trace, notes=(*trace.notes, note))
        component = self._from_catalog(self._stated(trace.component, declaration))
        component = replace(component, origin=self._origin(component, declaration))
        return replace(trace, component=with_terms(component), declaration=declaration)

    def _stated(self, component: Component, declaration: Declaration) -> Component:
        """Take each value that the table gives."""
        texts = (
            LicenseText(path.name, self._cache.add(path), "configuration")
            for path in declaration.license_files
        )
        return replace(
            component,
            name=self._name(component, declaration.name),
            version=declaration.version or component.version,
            license=declaration.license or component.license,
            supplier=declaration.supplier or component.supplier,
            evidence=(*component.evidence, Evidence("declared", _describe(declaration))),
            texts=(*component.texts, *texts),
        )

    def _name(self, component: Component, declared: str | None) -> str:
        """Keep the more exact name: libavcodec stays so under a table for `ffmpeg`."""
        found = component.name
        if declared is None or is_language_package(component):
            return found
        exact = self._catalog.get(found) and same_library(found, declared, self._catalog)
        return found if exact else declared

    def _from_catalog(self, component: Component) -> Component:
        """Fill the remaining gaps, since the declared name may be one that the catalogue has."""
        library = self._catalog.get(component.name)
        if library is None or is_language_package(component):
            return component
        return replace(
            component,
            name=library.name,
            license=component.license or self._catalog.license_at(library, component.version),
            supplier=component.supplier or library.supplier,
            upstream=component.upstream or library.upstream,
        )

    def _origin(self, component: Component, declaration: Declaration) -> Origin:
        """Return the first of these that exists.

        A proven package; the package that the file names, unless the table has a `purl`; the
        table's `sources`; the package of its `purl`.
        """
        origin = component.origin
        if is_language_package(component) and declaration.sources and not origin.source:
            return replace(origin, source=declared_origin(component, declaration).source)
        if origin.confidence is Confidence.PROVEN or (origin.source and not declaration.purl):
            return origin
        if declaration.sources:
            return declared_origin(component, declaration)
        if named := self._ecosystems.package_of(declaration.purl or ""):
            package = completed(named, None, self._catalog, self._ecosystems)
            purl, source = self._ecosystems.purl(package), self._ecosystems.source_of(package)
            return Origin(Confidence.STATED, purl, source, package=package)
        return replace(origin, purl=origin.purl or declaration.purl)


def joined(main: Declaration, further: Declaration) -> Declaration:
    """Fill the gaps of a table from another for the same library and version.

    Where both give a whole source, `main` overrides the other, and takes only its patches.
    """
    if main.version and further.version and not same_version(main.version, further.version):
        return main
    has_source = main.purl or not all(map(_is_change, main.sources))
    taken = (each for each in further.sources if not has_source or _is_change(each))
    giver = main if has_source or not (further.sources or further.purl) else further
    return replace(
        main,
        versions=giver.versions,
        sha256=giver.sha256,
        name=main.name or further.name,
        version=main.version or giver.version,
        license=main.license or further.license,
        supplier=main.supplier or further.supplier,
        purl=giver.purl,
        sources=tuple(dict.fromkeys((*main.sources, *taken))),
        license_files=tuple(dict.fromkeys((*main.license_files, *further.license_files))),
    )


def _is_change(source: DeclaredSource) -> bool:
    """Tell whether it is named as a patch, a set of patches or a script."""
    return bool(_CHANGE.search(source.filename or source.url or str(source.path)))


def declared_origin(component: Component, declaration: Declaration) -> Origin:
    """Return the origin of a library whose sources are listed by hand."""
    name, version = declaration.name or component.name, component.version
    purl = declaration.purl or PackageURL("generic", name=name, version=version).to_string()
    return Origin(Confidence.STATED, purl, f"{name}-{version}" if version else name)


def _describe(declaration: Declaration) -> str:
    scope = [declaration.project, declaration.versions, *declaration.files, *declaration.sha256]
    return "[[component]] " + " ".join(filter(None, scope))
