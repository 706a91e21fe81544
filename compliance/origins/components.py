"""Describing a library from what the catalogue and its package say."""

from compliance import licenses
from compliance.base.values import replace
from compliance.catalog import Catalog, Match
from compliance.ecosystems.registry import Ecosystems
from compliance.model.assessment import Component, Origin, Package
from compliance.model.facts import Evidence
from compliance.model.kinds import Linkage
from compliance.origins.packages import Found


def catalogued(match: Match, linkage: Linkage) -> Component:
    """Return the component for a library that the catalogue has recognised."""
    library = match.library
    component = Component(
        library.name,
        match.version,
        match.license,
        linkage,
        evidence=match.evidence,
        supplier=library.supplier,
        upstream=library.upstream,
    )
    return with_terms(component)


def packaged(
    component: Component, found: Found, catalog: Catalog, ecosystems: Ecosystems
) -> Component:
    """Add what the search for its package found: evidence, origin, version, licence and texts."""
    package, image = found.package, found.image
    component = replace(
        component,
        evidence=(*found.evidence, *component.evidence),
        origin=Origin(image=image.name if image else None),
    )
    if package is None or (ecosystem := ecosystems.of(package.kind)) is None:
        return component
    origin = replace(
        component.origin,
        confidence=found.confidence,
        purl=ecosystem.purl(package),
        source=ecosystem.source_of(package),
        package=package,
    )
    component = replace(
        component,
        version=ecosystem.upstream_version(package),
        origin=origin,
        supplier=component.supplier or package.vendor,
        texts=tuple(image.license_texts(package)) if image else (),
    )
    return with_terms(_licensed(component, package, catalog))


def with_terms(component: Component) -> Component:
    """Fill in what follows from the licence."""
    if component.license is None:
        return component
    terms = licenses.terms(component.license)
    return replace(
        component,
        needs_source=component.can_owe_source and terms.owes_source(component.linkage),
        license_chosen=terms.chosen if " OR " in component.license else None,
    )


def _licensed(component: Component, package: Package, catalog: Catalog) -> Component:
    """Settle the licence, now that the version is known.

    First comes what the binary says of itself, as FFmpeg does; then the catalogue's licence for
    that version; then the package's tag, which covers all that the source package builds.
    """
    library = catalog.get(component.name)
    if library and component.license:
        if component.license != catalog.license_at(library, None):
            return component
        return replace(component, license=catalog.license_at(library, component.version))
    if package.license and (tagged := licenses.from_package_tag(package.license)):
        evidence = (*component.evidence, Evidence("package-license", package.license))
        return replace(component, license=tagged, evidence=evidence)
    return component
