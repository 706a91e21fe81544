"""Sentences which say that some code is under a GNU licence, or not for commercial use."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from compliance.base.patterns import lazy_pattern
from compliance.licenses.phrases import normalise

NON_COMMERCIAL = "non-commercial"
_LONGEST_SECTION = 3000
_LONGEST_QUOTE = 200
_LEAD = 160
_HEADING = lazy_pattern(r"(?m)^(?:#{1,6} +(.{1,80})|(\w.{0,80})\n[-=~^*#]{3,80} *)$")
_ABOUT_TERMS = lazy_pattern(r"(?i)licen[cs]|copyright|legal")
_SENTENCE_END = lazy_pattern(r"[.!?]\s+(?![a-z\d])|\n[ \t]*\n")
_GNU = lazy_pattern(
    r" (?:gnu )?(?:(?P<kind>lesser|library|affero) (?:gnu )?(?:general public license|gpl)"
    r"|general public license|(?P<letter>[al]?)gpl(?:v?\d)?)(?= )"
)
_FAMILIES = {"lesser": "LGPL", "library": "LGPL", "l": "LGPL", "affero": "AGPL", "a": "AGPL"}
_LIMITED = lazy_pattern(
    r" (?:(?:free|only|solely) for (?:non ?commercial|academic) "
    r"|(?:non ?commercial|academic) (?:\w+ ){0,3}(?:use|purposes?) only )"
)
# The sentence is about what the wheel lacks, what it once had, or what is not compiled code.
_ASIDE = lazy_pattern(
    r" (?:not|no|unlike|instead|avoids?|if|when|unless|optional(?:ly)?|separately|formerly"
    r"|previous(?:ly)?|original(?:ly)?|was|were|until|(?:in)?compatible|exception|depends?"
    r"|dependenc(?:y|ies)|installs?|docs|documentation|tests?|examples?|scripts?|data|datasets?"
    r"|models?|weights|fonts?|icons?|build system|relicensing) "
)
_PERMISSIVE = lazy_pattern(r" (?:bsd|mit|apache|isc|zlib|boost|artistic|freetype|public domain) ")
_CHOICE = lazy_pattern(r" (?:or(?! (?:modify|later|at your option|any later))|dual|alternatively) ")


class Mention(NamedTuple):
    """Terms that a sentence puts some code under."""

    terms: str
    """`GPL`, `LGPL`, `AGPL` or `NON_COMMERCIAL`."""
    quote: str


def license_sections(description: str) -> str:
    """Return the sections of a Markdown or reStructuredText page that are about licences."""
    page = description.replace("\r\n", "\n")
    headings = list(_HEADING.finditer(page))
    ends = [*(each.start() for each in headings[1:]), len(page)]
    return "\n\n".join(
        page[heading.end() : end][:_LONGEST_SECTION]
        for heading, end in zip(headings, ends, strict=False)
        if _ABOUT_TERMS.search(heading[0])
    )


def mentions(text: str) -> Iterator[Mention]:
    """Yield the plain statements in `text`. Terms with a permissive alternative are left out."""
    lead = ""
    offered: set[str] = set()
    for sentence in _SENTENCE_END.split(text.replace("\r\n", "\n")):
        words = lead + normalise(sentence)
        # The items of a list continue the sentence that introduces it.
        lead = words[-_LEAD:].rstrip() if sentence.rstrip().endswith(":") else ""
        if _PERMISSIVE.search(words) and _CHOICE.search(words):
            offered.update(map(_family, _GNU.finditer(words)))
        if _ASIDE.search(words):
            continue
        quote = " ".join(sentence.split())[:_LONGEST_QUOTE]
        if _LIMITED.search(words):
            yield Mention(NON_COMMERCIAL, quote)
        gnu = _GNU.search(words, words.find(" under ")) if " under " in words else None
        if gnu and _family(gnu) not in offered:
            yield Mention(_family(gnu), quote)


def _family(gnu: re.Match[str]) -> str:
    return _FAMILIES.get(gnu["kind"] or gnu["letter"] or "", "GPL")
