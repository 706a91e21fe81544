"""The third-party notices of one wheel or archive, as plain text."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

from compliance.documents.sbom.locations import (
    SourceLocation,
    SourceLocator,
    is_public_url,
    web_address,
)
from compliance.documents.templating import render
from compliance.model.assessment import Assessment, Component, InventoryFile, PublishedSource
from compliance.model.kinds import Linkage, Role
from compliance.notices.applies_to import applies_to_line
from compliance.notices.finder import LibraryTexts
from compliance.notices.selection import ChosenTexts

# Form feeds are kept: they are part of the GNU licences.
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0d-\x1f\x7f-\x9f]")
_WIDTH = 79
_WIDEST_CELL = 44


@dataclass
class _NumberedText:
    """One text of the appendix."""

    number: int
    body: str
    found_in: str
    licenses: dict[str, dict[str, None]] = field(default_factory=dict)
    """The licences that it is the text of, by library."""

    @property
    def applies_to(self) -> list[str]:
        return [applies_to_line(_line(name), ids) for name, ids in self.licenses.items()]


@dataclass
class _Section:
    """What the notices say of one library."""

    component: Component
    sources: tuple[SourceLocation, ...]
    missing: tuple[str, ...]
    texts: list[int]
    files: tuple[InventoryFile, ...]

    @property
    def version(self) -> str:
        component, package = self.component, self.component.origin.package
        return component.version or (package.version if package else "")

    @property
    def license(self) -> str:
        return self.component.license_chosen or self.component.license or ""

    @property
    def static(self) -> bool:
        return self.component.linkage is Linkage.STATIC

    @property
    def patched(self) -> bool:
        return not self.static and any(file.repaired for file in self.files)

    @property
    def lesser(self) -> bool:
        return "LGPL" in self.license

    @property
    def lacks_text(self) -> bool:
        return bool(self.missing) or not (self.license or self.texts)

    @property
    def lacks_source(self) -> bool:
        return self.component.needs_source and not self.sources


def render_notices(
    assessment: Assessment,
    sources: Sequence[PublishedSource],
    libraries: Sequence[LibraryTexts],
    publisher: str | None,
) -> bytes:
    """Return the notices file. `libraries` come from `NoticeFinder.gather`."""
    locator = SourceLocator(sources)
    texts: dict[str, _NumberedText] = {}
    entries = [
        _Section(
            each.component,
            locator.locate(each.component.origin.source_files),
            each.chosen.missing,
            _number(each.chosen, each.component, texts),
            each.files,
        )
        for each in libraries
    ]
    notices = render(
        "notices.txt",
        assessment=assessment,
        publisher=publisher,
        entries=entries,
        overview=_overview(entries),
        texts=list(texts.values()),
        unidentified=[f for f in assessment.files if _is_unidentified(f)],
        own_sources=locator.locate(assessment.own_sources),
        line=_line,
        paragraph=_paragraph,
        is_public_url=is_public_url,
        web_address=web_address,
    )
    return notices.encode(errors="replace")


def _number(
    chosen: ChosenTexts, component: Component, texts: dict[str, _NumberedText]
) -> list[int]:
    """Add the texts to the appendix, where each wording stands once."""
    numbers = set()
    for text, licenses in chosen.texts.items():
        body = _CONTROLS.sub("", text.wording.text).strip("\n").rstrip()
        entry = texts.setdefault(_line(body), _NumberedText(len(texts) + 1, body, text.found_in))
        entry.licenses.setdefault(component.name, {}).update(dict.fromkeys(licenses))
        numbers.add(entry.number)
    return sorted(numbers)


def _overview(entries: Sequence[_Section]) -> list[str]:
    rows = [("Library", "Version", "Licence")]
    for each in entries:
        cells = (each.component.name, each.version or "unknown", each.license or "unknown")
        rows.append((_line(cells[0]), _line(cells[1]), cells[2]))
    first, second = (min(max(len(row[i]) for row in rows), _WIDEST_CELL) for i in (0, 1))
    return [f"{a:{first}}  {b:{second}}  {c}" for a, b, c in dict.fromkeys(rows)]


def _is_unidentified(file: InventoryFile) -> bool:
    named = any(component.linkage is Linkage.SHARED for component in file.components)
    return file.role is not Role.OWN and not named


def _line(value: str) -> str:
    """Text from a wheel must not start a line of its own."""
    return _CONTROLS.sub("", " ".join(value.split()))


def _paragraph(value: str) -> str:
    return textwrap.fill(_line(value), _WIDTH, break_long_words=False, break_on_hyphens=False)
