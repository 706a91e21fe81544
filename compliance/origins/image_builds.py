"""The sources of libraries that an official image built by hand."""

from compliance.base.values import replace
from compliance.images.hand_built import hand_built
from compliance.images.interface import Image
from compliance.model.facts import Evidence
from compliance.model.settings import Declaration, DeclaredSource
from compliance.net.cache import Cache
from compliance.origins.subject import Trace


def recipe_of(image: Image, path: str, cache: Cache) -> Declaration | None:
    """Return what the image says of an unpackaged file, in the form of a `[[component]]`."""
    built = hand_built(image, path)
    if built is None:
        return None
    tarball = DeclaredSource(built.url, built.sha256, filename=built.filename)
    scripts = (
        DeclaredSource(path=cache.require(cache.add(text)), filename=name)
        for name, text in built.scripts
    )
    return Declaration(
        "*",
        # It is drawn up anew for each file, so it cannot go stale as a table can.
        versions=">=0",
        name=built.name,
        version=built.version,
        purl=f"pkg:generic/{built.name}@{built.version}",
        sources=(tarball, *scripts),
    )


def with_recipe(trace: Trace, recipe: Declaration | None) -> Trace:
    """Return `trace` with the version and the sources that the image gives for it."""
    if recipe is None:
        return trace
    component, source = trace.component, f"{recipe.name}-{recipe.version}"
    component = replace(
        component,
        version=recipe.version,
        origin=replace(component.origin, purl=recipe.purl, source=source),
        evidence=(*component.evidence, Evidence("image-build", recipe.sources[0].url or source)),
    )
    return replace(trace, component=component, declaration=recipe, notes=())
