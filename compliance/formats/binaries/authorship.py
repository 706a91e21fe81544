"""What a binary says of its authors: copyright lines, GPL banners and the prefixes of its names."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from compliance.base.patterns import lazy_pattern
from compliance.base.values import replace
from compliance.formats.binaries.contents import Contents
from compliance.formats.binaries.search import Needles
from compliance.formats.binaries.view import View, decoded
from compliance.model.facts import BinaryFacts, MarkerHit

COPYRIGHT = "authorship:copyright"
BANNER = "authorship:banner"
PREFIX = "authorship:prefix"

_NEEDLES = Needles([b"Copyright", b"General Public Licen", b"GNU GPL", b"GNU LGPL", b"GNU AGPL"])
_MOST_LOOKED_AT = 400
_MOST_KEPT = 12
_AROUND = 120
_COPYRIGHT = lazy_pattern(
    rb"Copyright:? ?(?:\([Cc]\)|\xc2\xa9)?,? ?(?:19|20)\d\d[\x20-\x7e]{0,100}"
    rb"|Copyright:? ?(?:\([Cc]\)|\xc2\xa9) [A-Z][\x20-\x7e]{0,100}"
)
# A comment is part of a script or a template that the file holds, and not about the file.
_COMMENT = lazy_pattern(rb"(?:#|//|\n \*|/\*|::|;;|\bREM) *\Z")
_INDENT = 12
# A grant, and not a mere name: many programs carry the SPDX list of licences.
_BANNER = lazy_pattern(
    rb"(?i)(?:under|licen[cs]e:|license [AL]?GPLv\d\+?:)\s+(?:the\s+)?(?:terms\s+of\s+)?(?:the\s+)?"
    rb"(?:version\s+[\d.]+\s+of\s+the\s+)?"
    rb"(?:(?:GNU\s+)?(?:(?:Lesser|Library|Affero)\s+)?General Public Licen[cs]e|GNU [AL]?GPL)"
)
# A C++ or Rust name's outermost scope, or a C name's first word.
_PREFIX = lazy_pattern(rb"\0_?(?:_ZN?K?(\d\d?)([A-Za-z]\w{1,23})|([A-Za-z][A-Za-z0-9]{1,23}+)_)")
_WINDOWS = 8
_WINDOW = 4096
_OFTEN = 4


def read_authorship(contents: Contents, facts: BinaryFacts) -> BinaryFacts:
    """Add the file's statements of authorship to its markers."""
    found = [MarkerHit(PREFIX, prefix) for prefix in _prefixes(contents)]
    # An extension module is the project's own, whatever the code that is linked into it says.
    if not facts.python_module:
        stated = list(dict.fromkeys(_statements(contents)))
        for kind in (BANNER, COPYRIGHT):
            found += islice((hit for hit in stated if hit.id == kind), _MOST_KEPT)
    return replace(facts, markers=(*facts.markers, *found))


def said(facts: BinaryFacts, kind: str) -> list[str]:
    """Return what the file states of one kind: `COPYRIGHT`, `BANNER` or `PREFIX`."""
    return [hit.text for hit in facts.markers if hit.id == kind]


def _statements(contents: Contents) -> Iterator[MarkerHit]:
    places = ((view, *each) for view in contents.constants for each in _NEEDLES.find(view))
    for view, offset, needle in islice(places, _MOST_LOOKED_AT):
        if needle == b"Copyright":
            if _COMMENT.search(view.peek(max(0, offset - _INDENT), min(offset, _INDENT))):
                continue
            kind, match = COPYRIGHT, _COPYRIGHT.match(view.peek(offset, 2 * _AROUND))
        else:
            kind, match = BANNER, _BANNER.search(view.peek(max(0, offset - _AROUND), 2 * _AROUND))
        if match:
            yield MarkerHit(kind, " ".join(decoded(match[0]).split()))


def _prefixes(contents: Contents) -> list[str]:
    """Return the common prefixes in a sample of the names that the file defines or uses."""
    windows = (window for table in contents.tables for window in _sample(table.names))
    spellings = Counter(chain.from_iterable(map(_PREFIX.findall, windows)))
    counts: Counter[bytes] = Counter()
    for (length, scope, word), times in spellings.items():
        counts[(scope[: int(length)] if length else word).lower()] += times
    enough = min(_OFTEN, counts.total() / 4)
    return [decoded(name) for name, n in counts.most_common(2 * _MOST_KEPT) if n >= enough]


def _sample(names: View) -> Iterator[bytes]:
    step = max(_WINDOW, -(-names.size // _WINDOWS))
    return (names.peek(start, _WINDOW) for start in range(0, names.size, step))
