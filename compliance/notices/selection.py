"""Choosing the texts for one library: from its package, its source, the wheel, or the standard."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from compliance.base.limits import Limits
from compliance.catalog import Catalog
from compliance.licenses.phrases import LicenseWording, normalise
from compliance.model.assessment import Component, SourceFile
from compliance.model.facts import Artifact
from compliance.net.cache import Cache
from compliance.notices.check import wheel_wordings
from compliance.notices.needs import Need, names_of, needs_of
from compliance.notices.source_texts import SourceText, texts_in
from compliance.notices.unowed_sources import UnowedSources

_STANDARD_TEXTS = Path(__file__).with_name("standard_texts")
_CONFIGURATION = "configuration"
_STATEMENT = re.compile(r"(?i)(^|/)(copyright|notice)[^/]*$")
_PACKAGING = re.compile(r"^$|\.rpm$|\.debian\.tar\.")
_FAR = 2
_GENERAL_FOLDERS = {"debian", "doc", "docs", "documentation", "lib", "license", "licenses", "src"}


class Text(msgspec.Struct, frozen=True):
    """A licence text or a statement of copyright, and where it was found."""

    wording: LicenseWording
    found_in: str
    """Completes the words "Taken from"."""
    near: bool = True
    """It speaks for the library, and not for something else in the same source tree."""
    given: bool = False
    """The configuration names it, so it is used whatever it says."""


class ChosenTexts(msgspec.Struct, frozen=True):
    """The texts that go with one library, and the licences for which none was found."""

    texts: dict[Text, list[str]]
    """Each with the licences that it is the text of: none for a statement of copyright."""
    missing: tuple[str, ...]


class TextSelector:
    """Chooses texts for the libraries of one artifact."""

    def __init__(
        self,
        artifact: Artifact,
        catalog: Catalog,
        cache: Cache,
        unowed: UnowedSources,
        limits: Limits,
    ) -> None:
        self._catalog, self._cache, self._unowed, self._limits = catalog, cache, unowed, limits
        self._shipped = wheel_wordings(artifact)
        self._sources: dict[SourceFile, list[tuple[SourceText, LicenseWording]]] = {}

    def select(self, component: Component, arch: str | None) -> ChosenTexts:
        """Return the library's texts, each from the best place that has it."""
        needs = needs_of(component)
        unmet = list(needs)
        chosen: dict[Text, list[str]] = {}
        for pool in self._pools(component, needs, arch):
            for need in list(unmet):
                for text in _texts_for(need, pool):
                    chosen.setdefault(text, []).append(need.license)
                    unmet = [each for each in unmet if each != need]
            for text in filter(_adds_something, pool):
                chosen.setdefault(text, [])
            if chosen and not unmet:
                break
        return ChosenTexts(chosen, tuple(need.license for need in unmet))

    def _pools(
        self, component: Component, needs: Sequence[Need], arch: str | None
    ) -> Iterator[list[Text]]:
        """The texts of each place, best first. Lazy, so that a source is opened only if needed."""
        yield list(self._from_package(component))
        origin, names = component.origin, names_of(component, self._catalog)
        yield self._from_source(component, origin.source_files, names)
        yield list(self._from_wheel(needs, names))
        if needs and not component.needs_source and not origin.source_files:
            yield self._from_source(component, self._unowed.files(origin, arch), names)
        yield list(_standard(needs))

    def _from_package(self, component: Component) -> Iterator[Text]:
        for text in component.texts:
            wording = LicenseWording.of(
                text.filename, self._cache.require(text.sha256).read_bytes()
            )
            given = text.found_in == _CONFIGURATION
            holder = "the publisher's configuration" if given else f"the package {text.found_in}"
            if wording.text.strip():
                yield Text(wording, f"{holder}, {text.filename}", given=given)

    def _from_source(
        self, component: Component, files: Sequence[SourceFile], names: frozenset[str]
    ) -> list[Text]:
        found = [each for file in files for each in self._read(file)]
        library = self._catalog.get(component.name)
        family = {normalise(library.family)} if library and library.family else set()
        foreign = _foreign_trees({text.tree for text, _ in found}, names | family)
        own = normalise(component.name)
        ranked = [
            ((_FAR if t.tree in foreign else _distance(t, own, names), t.depth, t.path), wording)
            for t, wording in found
        ]
        ranked.sort(key=lambda each: each[0])
        return [Text(w, f"the source, {path}", near=far < _FAR) for (far, _, path), w in ranked]

    def _read(self, file: SourceFile) -> list[tuple[SourceText, LicenseWording]]:
        if file not in self._sources:
            texts = texts_in(file, self._cache, self._limits)
            self._sources[file] = [
                (text, LicenseWording.of(text.path, text.content)) for text in texts
            ]
        return self._sources[file]

    def _from_wheel(self, needs: Sequence[Need], names: frozenset[str]) -> Iterator[Text]:
        """At most one file for each need, and only a file that names the library."""
        wanted = frozenset().union(*(option for need in needs for option in need.options))
        for need in needs:
            for wording in self._shipped:
                if need.options:
                    fits = need.met_by(wording.fixed) and wording.fixed <= wanted
                    fits = fits and any(name in wording.words for name in names)
                else:
                    fits = wording.grants_for(need.license, names)
                if fits:
                    place = f"the wheel, {wording.path} (it may also cover other code)"
                    yield Text(wording, place, given=not need.options)
                    break


def _foreign_trees(trees: set[str], names: frozenset[str]) -> set[str]:
    """The tarballs of other projects: gcc's source package also holds isl and newlib."""
    upstream = {tree for tree in trees if not _PACKAGING.search(tree)}
    own = {tree for tree in upstream if any(name in normalise(tree) for name in names)}
    return upstream - own if own else set()


def _distance(text: SourceText, own: str, names: frozenset[str]) -> int:
    """0 in the library's own folder, 1 where a project keeps its licences, else `_FAR`."""
    path = text.path.rpartition("!/")[2]
    folders = path.split("/")[:-1][-text.depth :] if text.depth else []
    others = [normalise(f) for f in folders if f.lower() not in _GENERAL_FOLDERS]
    if others and others[-1] == own:
        return 0
    return 1 if not others or others[-1] in names else _FAR


def _texts_for(need: Need, pool: Sequence[Text]) -> list[Text]:
    """The texts of `pool` that meet `need`, or none."""
    if not need.options:
        near = [text for text in pool if text.near]
        granting = [text for text in near if text.wording.grants(need.license)]
        plain = [text for text in near if text.given or not text.wording.fixed]
        return ([t for t in granting if t in plain] or granting or plain)[:1]
    for option in need.options:
        holders = [[text for text in pool if name in text.wording.fixed] for name in sorted(option)]
        if all(holders):
            return [min(texts, key=lambda text: len(text.wording.fixed)) for texts in holders]
    return []


def _adds_something(text: Text) -> bool:
    """Whether a text is worth giving unasked. The copy of a fixed text is not."""
    statement = _STATEMENT.search(text.wording.path)
    return text.given or (text.near and bool(statement or not text.wording.fixed))


def _standard(needs: Sequence[Need]) -> Iterator[Text]:
    for name in sorted({name for need in needs if need.options for name in need.options[0]}):
        path = _STANDARD_TEXTS / f"{name}.txt"
        if path.is_file():
            wording = LicenseWording.of(path.name, path.read_bytes())
            yield Text(wording, f"the standard text of {name}, not the library's own copy")
