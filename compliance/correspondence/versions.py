"""The versions that a source and a binary show, and whether they disagree."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from compliance.base.patterns import lazy_pattern
from compliance.correspondence.sought import Scope, Sought
from compliance.correspondence.words import name_key, phrase, words_of

_NUMBER = r"\d{1,9}(?:\.\d{1,9})+"
_FOLDER = lazy_pattern(rf"(?:^|/)([A-Za-z][\w+.-]*?)[-_]v?({_NUMBER})[^/]*(?=/)")
_BUILD_FILES = {
    "configure": rf"(?m)^PACKAGE_TARNAME='([^'\n]+)'\nPACKAGE_VERSION='({_NUMBER})",
    "configure.ac": rf"AC_INIT\(\s*\[?([\w +-]{{1,60}})\]?\s*,\s*\[?({_NUMBER})",
    "CMakeLists.txt": rf"(?i)\bproject\s*\(\s*([\w+-]+)\s[^)]{{0,200}}?VERSION\s+\"?({_NUMBER})",
    "meson.build": rf"\bproject\s*\(\s*'([\w+-]+)'[^)]{{0,200}}?\bversion\s*:\s*'({_NUMBER})",
    "PKG-INFO": rf"(?m)^Name: (\S+)\s+^Version: ({_NUMBER})",
}
_DEFINED = lazy_pattern(
    rb"#[ \t]*define[ \t]+_*([A-Za-z]\w{0,40}?)_(?:THIS_|LIB_)?VERSION(?:_STR|_STRING)?[ \t]+"
    rb'"v?(\d{1,4}(?:\.\d{1,4}){1,3})[^"\n]{0,20}"'
)
_FILE_NAME = lazy_pattern(rf"(?:(.*?)[-_]+)?[vVn]?({_NUMBER})(?![^_]*_\d+\.\d)")
FOLDER, HEADER, FILE_NAME = "folder name", "header", "file name"
_SHOWN = lazy_pattern(
    rf"([A-Za-z][\w+-]{{0,40}}?)(?: [Vv]ersion:? |[- /]|(?<=[a-z])_)[vn]?({_NUMBER})"
)
_BARE = lazy_pattern(rb"\d{1,3}\.\d{1,3}\.\d{1,3}")
# Callers of zlib and libpng pass the version of those libraries' headers.
_OF_HEADERS = lazy_pattern(r"1\.[236]\.")


class Stated(NamedTuple):
    """A name and a version, and the place in a source that gives them."""

    key: str
    version: str
    place: str


class Shown(NamedTuple):
    """A version that a binary gives beside a name."""

    key: str
    version: str
    lead: bytes
    """The words before the number."""
    whole: bytes
    """Those words with the number."""


class Source(Protocol):
    """What a search has found out about the version of a source."""

    stated: set[Stated]
    literals: set[str]
    numbered: dict[bytes, str]

    def holds(self, feature: bytes) -> bool:
        """Tell whether the source has these words."""


def stated_by_folders(folder: str) -> Iterator[Stated]:
    """Yield what a path such as `gmp-6.3.0/mpz/` says."""
    for found in _FOLDER.finditer(folder):
        yield Stated(name_key(found[1]), found[2], FOLDER)


def stated_by_file(name: str, head: bytes) -> Iterator[Stated]:
    """Yield what a build file of this name says in its first bytes."""
    pattern = _BUILD_FILES.get(name)
    if pattern and (found := re.search(pattern, head.decode(errors="replace"))):
        yield Stated(name_key(found[1]), found[2], name)
    elif name.endswith((".h", ".hpp", ".h.in")):
        for prefix, version in _DEFINED.findall(head):
            yield Stated(name_key(prefix.decode()), version.decode(), HEADER)


def split_filename(filename: str) -> tuple[str, str] | None:
    """Return the name and the version in `gmp-6.3.0.tar.lz`. In `v1.2.zip` the name is empty."""
    found = _FILE_NAME.match(filename)
    return (found[1] or "", found[2]) if found else None


def stated_by_filename(filename: str) -> Iterator[Stated]:
    """Yield what an archive's name says. vcpkg puts the owner first: `madler-zlib-v1.3.tar.gz`."""
    if parts := split_filename(filename):
        words = name_key(parts[0]).split("-")
        for start in range(len(words)):
            key = name_key("-".join(words[start:]))
            # Debian adds a number to some names: mpfr4, libpng1.6.
            for each in {key, key.rstrip("0123456789-") or key}:
                yield Stated(each, parts[1], FILE_NAME)


def stated_for(sought: Sought, source: Source) -> list[Stated]:
    """Return the versions that a source gives the library, from the surest places that have one.

    A file's name comes last, since anyone may change it.
    """
    ours = sorted(each for each in source.stated if each.key in sought.keys)
    if sought.scope is Scope.OWN:
        # The build files of Python projects often keep a version that nobody updates.
        return [each for each in ours if each.place in (FOLDER, "PKG-INFO")]
    if sought.features.generator != "Python":
        # An sdist may be named after the library that it vendors, and have versions of its own.
        of_sdist = {each.version for each in ours if each.place == "PKG-INFO"}
        ours = [each for each in ours if each.version not in of_sdist or each.place == HEADER]
    # A header may also give the version of an interface, or of a part.
    sure = [
        each
        for each in ours
        if each.place not in (HEADER, FILE_NAME)
        or (each.place == HEADER and each.version == sought.version)
    ]
    return sure or [each for each in ours if each.place == HEADER] or ours


def is_confirmed(sought: Sought, source: Source) -> bool:
    """Tell whether the binary shows the very version that the source gives the library."""
    shown = [sought.version, sought.named_version, *_bare_versions(sought)]
    shown += (each.version for each in shown_by(sought))
    stated = {_exactly(each.version) for each in stated_for(sought, source)} - {()}
    return any(_exactly(each) in stated for each in shown if each)


def shown_by(sought: Sought) -> Iterator[Shown]:
    """Yield the versions that the binary gives beside one of the library's names."""
    for text in sought.features.versions:
        for found in _SHOWN.finditer(text.decode()):
            if (key := name_key(found[1])) in sought.keys:
                lead = phrase(words_of(text[found.start() : found.start(2)]))
                yield Shown(key, found[2], lead, phrase(words_of(found[0].encode())))


def disagreement(sought: Sought, source: Source) -> str | None:
    """Return a sentence on how the versions of the binary and the source differ, or None."""
    ours = stated_for(sought, source) or _under_another_name(sought, source)
    shown = [] if sought.scope is Scope.OWN else list(shown_by(sought))
    # A version that the source spells out, as in "needs foo 1.2", need not be the library's own.
    unexplained = [each for each in shown if not source.holds(each.whole)]

    def fits(version: str) -> bool:
        return any(agree(version, each.version) for each in ours)

    if ours:
        said = f"The source is version {ours[0].version}, by its {ours[0].place}"
        if sought.version and (not fits(sought.version) or _is_later(sought, ours, source)):
            return f"{said}; the binary is {sought.version}."
        bare = _bare_versions(sought)
        others = [each.version for each in unexplained]
        if not sought.version:
            major = ours[0].version.partition(".")[0]
            others += (v for v in bare if v.startswith(f"{major}.") and v not in source.literals)
        if others and not any(map(fits, [*bare, *(each.version for each in shown)])):
            return f"{said}; the binary shows {others[0]}."
    for each in unexplained:
        other = source.numbered.get(each.lead, each.version)
        if not (agree(other, each.version) or source.holds(number_of(each)) or fits(each.version)):
            return f"The source shows version {other}; the binary shows {each.version}."
    return None


def _under_another_name(sought: Sought, source: Source) -> list[Stated]:
    """Return the archive's own version, if it seems to count the library's releases too.

    Those of a collection, such as SuiteSparse, have another first number than its libraries.
    """
    places = {each.place for each in source.stated}
    if not sought.version or sought.scope is Scope.OWN or "PKG-INFO" in places:
        return []
    if source.holds(spelt(sought.version)):
        return []
    own = sorted(each for each in source.stated if each.place == FILE_NAME)
    return [each for each in own if _exactly(each.version)[:1] == _exactly(sought.version)[:1]]


def _is_later(sought: Sought, ours: list[Stated], source: Source) -> bool:
    """Tell whether the binary spells out a later release, such as 1.3.1, than the source's 1.3."""
    version = sought.version or ""
    numbers = _exactly(version)
    # A larger number counts commits, as that of x264 does.
    if not re.fullmatch(r"\d+\.\d+\.[1-9]\d?", version) or source.holds(spelt(version)):
        return False
    shorter = all(len(_exactly(each.version)) < len(numbers) for each in ours)
    return shorter and any(version.encode() in text for text in sought.features.versions)


def _bare_versions(sought: Sought) -> list[str]:
    """Return the strings that are nothing but a version, in a file that is just the library."""
    texts = sought.features.versions if sought.scope is Scope.WHOLE else ()
    bare = (each.decode() for each in texts if _BARE.fullmatch(each))
    callee = not sought.keys.isdisjoint(("z", "zlib", "png"))
    return [each for each in bare if callee or not _OF_HEADERS.match(each)]


def number_of(shown: Shown) -> bytes:
    """Return the phrase that finds the number alone, wherever the source defines it."""
    return spelt(shown.version)


def spelt(version: str) -> bytes:
    """Return the phrase that finds a version in a source."""
    return phrase(words_of(version.encode()))


def agree(one: str, other: str) -> bool:
    """Compare as far as both go: x264 0.165 shows itself as 165 or 0.165.3222."""
    return all(a == b for a, b in zip(_numbers(one), _numbers(other), strict=False))


def _exactly(version: str) -> tuple[int, ...]:
    """Return the leading dotted numbers, so that 1.3 equals 1.3.0 and not 1.3.1."""
    found = re.match(rf"[vn]?({_NUMBER})", version)
    return tuple(map(int, re.sub(r"(\.0+)+$", "", found[1]).split("."))) if found else ()


def _numbers(version: str) -> list[int]:
    """Return the leading dotted numbers; none for a commit id or a date."""
    found = re.match(r"[vn]?(\d{1,9}(?:\.\d{1,9})+|\d{1,4}(?![0-9a-z]))", version)
    numbers = [int(part) for part in found[1].split(".")] if found else []
    return numbers[1:] if numbers[:1] == [0] else numbers
