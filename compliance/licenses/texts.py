"""Which licence a licence file is, and which one a notice in prose grants.

A text is named only where that is plain. Similarity scores would also name a licence to which
somebody has added a clause, and that clause is what matters.
"""

import re
from functools import lru_cache

from compliance.base.patterns import lazy_pattern
from compliance.licenses.expression import family
from compliance.licenses.phrases import LicenseWording, normalise

# Of the licences whose text never changes: its length once normalised, and how its title starts.
_FIXED = {
    "GPL-2.0": (17_300, "gnu general public license version 2 june"),
    "GPL-3.0": (33_600, "gnu general public license version 3 29"),
    "AGPL-3.0": (33_000, "gnu affero general public license version 3 19"),
    "LGPL-2.0": (24_300, "gnu library general public license version 2 june"),
    "LGPL-2.1": (25_400, "gnu lesser general public license version 2 1 february"),
    "LGPL-3.0": (7_200, "gnu lesser general public license version 3 29"),
    "Apache-2.0": (10_000, "apache license version 2 0 january"),
    "MPL-1.1": (22_500, "mozilla public license version 1 1"),
    "MPL-2.0": (14_400, "mozilla public license version 2 0"),
    "EPL-1.0": (11_000, "eclipse public license v 1 0"),
    "EPL-2.0": (13_400, "eclipse public license v 2 0"),
    "CDDL-1.0": (16_000, "common development and distribution license"),
}
_EXCEPTIONS = {"GCC-exception-3.1": "GPL-3.0", "LLVM-exception": "Apache-2.0"}
_LONGEST = 100_000
_INTRODUCTION = 5000
"""How much else may stand in a file that is one such text, in characters."""
_HEAD = 1500
"""How far into a text the work's own licence starts, at the latest."""

_WARRANTY = r"the software is provided as is "
_BSD = (
    r"redistribution and use (?:of this software )?in source and binary forms with or without "
    r"modification are permitted provided that the following conditions are met "
    r"(?:\w )?redistributions of source code must retain .{60,130}?disclaimer "
    r"(?:\w )?redistributions in binary form must reproduce .{130,220}?with the distribution "
)
_THIRD_CLAUSE = r"(?:\w )?(?:neither|the names?) .{0,250}?endorse or promote .{40,110}?permission "
_BSD_END = r"this software is provided .{500,900}?possibility of such damages?"
_ISC = (
    r"permission to use copy modify and (?:or )?distribute this software for any purpose with or "
    r"without fee is hereby granted "
)
_ISC_END = _WARRANTY + r"and .{300,500}?performance of this software"
_MIT = r"permission is hereby granted free of charge to any person obtaining .{250,360}?do so "
_MIT_END = _WARRANTY + r".{350,520}?dealings in the software"
# Each matches a licence from its first word to its last.
_SHORT = {
    "MIT": _MIT + r"subject to the following conditions the above copyright notice and this "
    r"permission notice (?:including the next paragraph )?shall be included in all copies or "
    r"substantial portions of the software " + _MIT_END,
    "MIT-0": _MIT + _MIT_END,
    "BSD-2-Clause": _BSD + _BSD_END,
    "BSD-3-Clause": _BSD + _THIRD_CLAUSE + _BSD_END,
    "BSD-4-Clause": _BSD + r"(?:\w )?all advertising materials .{50,450}?" + _BSD_END,
    "ISC": _ISC + r"provided that the above copyright notice and this permission notice appear in "
    r"all copies " + _ISC_END,
    "0BSD": _ISC + _ISC_END,
    "Zlib": r"this software is provided as is without any express or implied warranty .{150,330}?"
    r"the origin of this software must not be misrepresented .{300,420}?any source distribution",
    "BSL-1.0": r"permission is hereby granted free of charge to any person or organization "
    r".{600,800}?source language processor " + _MIT_END,
    "Unlicense": r"this is free and unencumbered software released into the public domain "
    r".{550,750}?" + _MIT_END,
    "CC0-1.0": r"cc0 1 0 universal .{5500,7000}?this cc0 or use of the work",
    "Apache-2.0": r"licensed under the apache license version 2 0 the license you may not use "
    r".{300,450}?limitations under the license",
}
_OPENING = 17
"""How many characters at the start of each are plain text."""
_ANOTHER_GRANT = lazy_pattern(
    r" (?:redistribution and use in source|permission is hereby granted|permission to use copy) "
)
_FURTHER_TERMS = lazy_pattern(
    r" (?:commons clause|non ?commercial|commercial (?:use|purposes?)|(?:may|must|shall) not"
    r"|prohibited|restrictions?|evil|except|[al]?gpl\w*|general public|mozilla public|proprietary) "
)
_OTHER_WORKS = lazy_pattern(
    r" (?:bundle[sd]?|third party|vendored|depends on|dependenc(?:y|ies)|except|not(?! limited)) "
)
_GRANT = lazy_pattern(
    r" (?:under|subject to) (?:the )?(?:terms (?:and conditions )?of )?(?:the )?"
    r"(?:version (?P<before>[123](?: [01])?) of the )?"
    r"(?:(?:gnu )?(?P<kind>lesser |library |affero )?(?:general public license|gpl)"
    r"|(?:gnu )?(?P<letter>[al])gpl|(?P<other>mozilla|eclipse) public license)"
    r"(?P<rest>(?:v\d)? .{0,220})"
)
_VERSION = lazy_pattern(
    r"(?: [alm]?[gpe]pl)?(?: license)?(?: as published by the free software foundation(?: inc)?)?"
    r"(?: either)? ?(?:version |v ?)?([123])(?: ([01]))? "
)
_LATER = lazy_pattern(r".{0,90}? or (?:at your option )?(?:any )?(?:later|newer|higher) ")
_VERSIONS = {
    "GPL": ("1.0", "2.0", "3.0"),
    "LGPL": ("2.0", "2.1", "3.0"),
    "AGPL": ("3.0",),
    "MPL": ("1.1", "2.0"),
    "EPL": ("1.0", "2.0"),
}
_KINDS = {"lesser": "LGPL", "library": "LGPL", "l": "LGPL", "affero": "AGPL", "a": "AGPL"}
_KINDS |= {"mozilla": "MPL", "eclipse": "EPL", "": "GPL"}


def identify(text: str) -> str | None:
    """Return the SPDX expression of a file that is one licence, or None if that is not plain.

    A GNU licence is `-only`, unless a notice before it allows later versions.
    """
    if len(text) > _LONGEST:
        return None
    wording = LicenseWording("", text)
    if wording.fixed:
        return _fixed(wording)
    words = wording.words
    if len(words) > 10_000:
        return None
    name, match = _first_short(words)
    if match is None:
        return None
    rest = f"{words[: match.start()]} {words[match.end() :]}"
    plain = len(rest) < _HEAD and not (_ANOTHER_GRANT.search(rest) or _FURTHER_TERMS.search(rest))
    return name if plain else None


def granted_license(text: str) -> str | None:
    """Return the copyleft licence that a notice at the start of `text` puts the work under."""
    head = _before_any_text(normalise(text[: 8 * _HEAD].replace("+", " or later ")))
    grant = _GRANT.search(head)
    if grant is None or grant.start() > _HEAD or _is_about_another_work(head[: grant.start()]):
        return None
    name = _KINDS[(grant["kind"] or grant["letter"] or grant["other"] or "").strip()]
    rest = grant["rest"]
    version = _VERSION.match(f" {grant['before']} " if grant["before"] else rest)
    number = version and f"{version[1]}.{version[2] or 0}"
    if number not in _VERSIONS[name]:
        return f"LicenseRef-{name}" if name.endswith("GPL") else None
    if not name.endswith("GPL"):
        return f"{name}-{number}"
    return f"{name}-{number}-{'or-later' if _LATER.match(rest) else 'only'}"


@lru_cache(maxsize=1)
def leading_license(text: str) -> str | None:
    """Return the licence that a text starts with, whatever third parties' licences follow it."""
    if found := identify(text):
        return found
    words = normalise(text[: 8 * _HEAD])
    name, match = _first_short(words)
    granted = granted_license(text)
    if match and match.start() < _HEAD:
        return granted or name
    if granted:
        return granted
    whole = LicenseWording("", text).fixed
    starts = {words.find(_FIXED[name][1], 0, _HEAD): name for name in whole if name in _FIXED}
    first = min((at for at in starts if at >= 0), default=None)
    if first is None or _is_about_another_work(words[:first]):
        return None
    return _only(starts[first])


def _fixed(wording: LicenseWording) -> str | None:
    names = set(wording.fixed)
    room = _INTRODUCTION + sum(_FIXED[name][0] for name in names if name in _FIXED)
    exceptions = [each for each, base in _EXCEPTIONS.items() if {each, base} <= names]
    names -= set(exceptions)
    if "LGPL-3.0" in names:
        # The LGPL 3 is a supplement to the GPL 3, and often printed with it.
        names.discard("GPL-3.0")
    name = names.pop() if len(names) == 1 else ""
    if name not in _FIXED or len(wording.words) > room or _ANOTHER_GRANT.search(wording.words):
        return None
    if " commons clause " in wording.words:
        return None
    granted = granted_license(wording.text)
    stated = granted and family(granted) == family(name) and "LicenseRef-" not in granted
    return " WITH ".join([granted if granted and stated else _only(name), *exceptions])


def _only(name: str) -> str:
    return f"{name}-only" if "GPL" in name else name


def _first_short(words: str) -> tuple[str | None, re.Match[str] | None]:
    begun = ((name, each) for name, each in _SHORT.items() if each[:_OPENING] in words)
    found = [(name, match) for name, each in begun if (match := re.search(each, words))]
    return min(found, key=lambda each: each[1].start(), default=(None, None))


def _before_any_text(words: str) -> str:
    """Cut off a full licence text: the GNU ones end with a sample notice that grants nothing."""
    titles = (words.find(title) for name, (_, title) in _FIXED.items() if "GPL" in name)
    bodies = (words.find(each) for each in (" 1 definitions ", " the accompanying program is "))
    return words[: min((at for at in (*titles, *bodies) if at >= 0), default=None)]


def _is_about_another_work(before: str) -> bool:
    return bool(_ANOTHER_GRANT.search(before) or _OTHER_WORKS.search(f"{before[-200:]} "))
