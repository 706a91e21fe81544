"""Recognising licence texts by their phrases, whatever their wrapping, case or comment marks.

Full matchers take seconds to load, and this runs on every inspection.
"""

import string
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

from compliance.base.text import decode_prose

_SEPARATORS = bytes(
    byte if chr(byte) in string.ascii_lowercase + string.digits else ord(" ") for byte in range(256)
)

# Licences whose text is the same for every work. A phrase from the start and one from the end
# of the terms must both be there, so that a file header or a mention does not count.
_FIXED = {
    "GPL-2.0": (
        "gnu general public license version 2 june 1991",
        "this general public license applies to most of the free software foundation s software",
        "because the program is licensed free of charge there is no warranty",
    ),
    "GPL-3.0": (
        "the gnu general public license is a free copyleft license for software",
        "13 use with the gnu affero general public license",
        "17 interpretation of sections 15 and 16",
    ),
    "AGPL-3.0": (
        "the gnu affero general public license is a free copyleft license for software",
        "13 remote network interaction",
        "17 interpretation of sections 15 and 16",
    ),
    "LGPL-2.0": (
        "this license the library general public license applies to some specially designated",
        "because the library is licensed free of charge there is no warranty",
    ),
    "LGPL-2.1": (
        "this license the lesser general public license applies to some specially designated",
        "because the library is licensed free of charge there is no warranty",
    ),
    "LGPL-3.0": (
        "this version of the gnu lesser general public license incorporates the terms",
        "6 revised versions of the gnu lesser general public license",
    ),
    "GCC-exception-3.1": (
        "this gcc runtime library exception exception is an additional permission",
        "you have permission to propagate a work of target code formed by combining",
    ),
    "LLVM-exception": (
        "llvm exceptions to the apache 2 0 license",
        "you may redistribute such embedded portions in such object form",
    ),
    "Apache-2.0": (
        "apache license version 2 0 january 2004",
        "accepting warranty or additional liability",
    ),
    "MPL-1.1": ("mozilla public license version 1 1", "13 multiple licensed code"),
    "MPL-2.0": ("mozilla public license version 2 0", "10 versions of the license"),
    "EPL-1.0": ("eclipse public license v 1 0", "the eclipse foundation is the initial agreement"),
    "EPL-2.0": ("eclipse public license v 2 0", "the eclipse foundation is the initial agreement"),
    "CDDL-1.0": (
        "common development and distribution license",
        "sun microsystems inc is the initial license steward",
    ),
    "GFDL": (
        "the purpose of this license is to make a manual textbook or other",
        "future revisions of this license",
    ),
}
FIXED = frozenset(_FIXED)

# Licences that begin with the work's own copyright line, by the start of their SPDX identifier.
_BSD = ("redistribution and use in source and binary forms",)
_MIT = ("permission is hereby granted",)
_ISC = ("permission to use copy modify", "permission to use copy and distribute")
_GRANTS = {"BSD-": _BSD, "MIT": _MIT + _ISC, "X11": _MIT + _ISC, "ISC": _ISC}
_ANY_GRANT = (
    *_BSD,
    *_MIT,
    *_ISC,
    "redistribution and use of this software",
    "permission is granted",
    "permission has been granted",
    "hereby grant",
    "grants you a",
    "grants a worldwide",
    "license agreement",
    "license terms",
    "you may use and redistribute",
    "may be freely",
)
_REACH = 4000
"""How far before a grant the name of its work may stand, in characters."""
_CLAUSES = 700
"""How far after it: BSD's third clause names the work."""


def normalise(text: str) -> str:
    """Return the lower-case words of `text` between single spaces, with one at either end."""
    words = text.lower().encode("ascii", "replace").translate(_SEPARATORS).split()
    return f" {b' '.join(words).decode()} ".replace("licence", "license")


# Several checks ask about a wheel's main licence file.
_normalised_file = lru_cache(maxsize=2)(normalise)


@dataclass(frozen=True)
class LicenseWording:
    """The text of one file, which can be asked which licences it holds."""

    path: str
    text: str

    @classmethod
    def of(cls, path: str, data: bytes) -> Self:
        """Decode a file, in whatever encoding it was saved."""
        return cls(path, decode_prose(data))

    @cached_property
    def words(self) -> str:
        """The text, normalised for searching."""
        return _normalised_file(self.text)

    @cached_property
    def fixed(self) -> frozenset[str]:
        """The members of `FIXED` whose whole text it holds."""
        return frozenset(
            name for name, phrases in _FIXED.items() if all(p in self.words for p in phrases)
        )

    def grants(self, license_id: str) -> bool:
        """Tell whether the text holds a grant of the kind that this licence makes."""
        return next(self._grants(license_id), None) is not None

    def grants_for(self, license_id: str, names: frozenset[str]) -> bool:
        """Tell whether such a grant goes with one of `names`, which are normalised."""
        # The first folder is named after the project.
        path = normalise(self.path.split("/", 1)[-1])
        if any(name in path for name in names):
            return self.grants(license_id)
        return any(
            self.words.find(name, max(0, at - _REACH), at + _CLAUSES) >= 0
            for at in self._grants(license_id)
            for name in names
        )

    def _grants(self, license_id: str) -> Iterator[int]:
        known = (phrases for start, phrases in _GRANTS.items() if license_id.startswith(start))
        for phrase in next(known, _ANY_GRANT):
            yield from self._places[phrase]

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {phrase: [] for phrase in _ANY_GRANT}
        for phrase, found in places.items():
            at = -1
            while (at := self.words.find(phrase, at + 1)) >= 0:
                found.append(at)
        return places
