"""Which licence texts a wheel lacks for what it bundles."""

from collections.abc import Sequence
from functools import cached_property

import msgspec

from compliance.catalog import Catalog
from compliance.licenses.phrases import LicenseWording
from compliance.model.assessment import Component, InventoryFile
from compliance.model.facts import Artifact
from compliance.net.cache import Cache
from compliance.notices.applies_to import covered_licenses
from compliance.notices.needs import Need, names_of, needs_of, third_party
from compliance.notices.own_files import is_own_document
from compliance.origins.subject import is_language_package


class MissingNotice(msgspec.Struct, frozen=True):
    """The licences of one library whose texts a wheel lacks."""

    path: str
    component: str
    licenses: tuple[str, ...]
    copyleft: bool = False
    """One of them is a copyleft licence, which asks for a copy with the program itself."""
    language_package: bool = False


def missing_notices(
    artifact: Artifact, files: Sequence[InventoryFile], catalog: Catalog, cache: Cache
) -> list[MissingNotice]:
    """Return what `artifact` lacks for each library in `files`."""
    shipped = _Shipped(artifact, catalog, cache)
    lacking: dict[Component, list[Need]] = {}
    missing = []
    for file, component in third_party(files):
        if component not in lacking:
            lacking[component] = [n for n in needs_of(component) if not shipped.meets(n, component)]
        if unmet := lacking[component]:
            texts = tuple(need.license for need in unmet)
            copyleft, language = any(n.copyleft for n in unmet), is_language_package(component)
            # Source that has its own licence's text is as its authors gave it. They often leave
            # out the GPL, which the LGPL 3 supplements.
            supplement = texts == ("GPL-3.0-only",) and "LGPL-3.0" in (component.license or "")
            copyleft = copyleft and not (supplement and not component.can_owe_source)
            missing.append(MissingNotice(file.path, component.name, texts, copyleft, language))
    return missing


def wheel_wordings(artifact: Artifact) -> list[LicenseWording]:
    """Return the licence texts that the artifact had before `embed`."""
    found = [LicenseWording(t.path, t.text) for t in artifact.texts if not is_own_document(t.path)]
    if artifact.metadata and artifact.metadata.license:
        found.append(LicenseWording("METADATA", artifact.metadata.license))
    return found


class _Shipped:
    """The licence texts that one artifact ships."""

    def __init__(self, artifact: Artifact, catalog: Catalog, cache: Cache) -> None:
        self._catalog, self._cache = catalog, cache
        self._wordings = wheel_wordings(artifact)
        self._embedded = [
            LicenseWording(t.path, t.text) for t in artifact.texts if is_own_document(t.path)
        ]

    def meets(self, need: Need, component: Component) -> bool:
        """Tell whether they include what `component` needs."""
        if need.options:
            return need.met_by(self._fixed)
        if (" ".join(component.name.split()), need.license) in self._covered_by_embed:
            return True
        names = names_of(component, self._catalog)
        named = any(wording.grants_for(need.license, names) for wording in self._wordings)
        return named or self._holds_texts_of(component)

    @cached_property
    def _fixed(self) -> frozenset[str]:
        return frozenset().union(*(each.fixed for each in (*self._wordings, *self._embedded)))

    @cached_property
    def _covered_by_embed(self) -> set[tuple[str, str]]:
        """Our notices also name the libraries whose text is missing, so a name proves nothing."""
        return {pair for each in self._embedded for pair in covered_licenses(each.text)}

    def _holds_texts_of(self, component: Component) -> bool:
        blobs = (self._cache.blob(text.sha256) for text in component.texts)
        texts = (LicenseWording.of("", blob.read_bytes()) for blob in blobs if blob)
        return any(
            own.words.strip() and not own.fixed and own.words in wording.words
            for own in texts
            for wording in self._wordings
        )
