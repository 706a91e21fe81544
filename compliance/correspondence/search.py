"""Looking for the features of many libraries in one pass over a source."""

import hashlib
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from ahocorasick_rs import BytesAhoCorasick, Implementation

from compliance.base.limits import Limits
from compliance.base.patterns import lazy_pattern
from compliance.correspondence import versions
from compliance.correspondence.sought import Sought
from compliance.correspondence.source_files import UnusableError, walk
from compliance.correspondence.words import name_key, phrase, words_of
from compliance.formats.archives.members import ARCHIVE_NAME

# Prose and lists of symbols name a library's functions too, and nothing is compiled from them.
_NOT_SOURCE = lazy_pattern(
    r"(?i)\.(md|rst|html?|texi|texinfo|info(-\d+)?|tex|pot?|pyi|[1-9]|man|symbols|map|sym|dsc|"
    r"spec|svg|ps|eps|ipynb)$|^(readme|news|changes|changelog|symbols|pkg-info)([.-](?!c)[^/]*)?$"
    r"|^makefile\.(am|in)$|\.mk$"
)
_TEMPLATE = lazy_pattern(r"\.(in|tp|src)$")
_OVERLAP = 512
_OPENING = 1024
_DIGITS = lazy_pattern(rb"(?:\d{1,9} ){2,4}")
_LITERAL = lazy_pattern(rb'"(\d{1,3}\.\d{1,3}\.\d{1,3})"')
_MOST_STATED = 10_000
_LICENSE_FILE = lazy_pattern(r"(?i)(copying|licen[sc]e|unlicense)([._-][\w.-]*)?")
_MOST_LICENSES = 20
_CODE = lazy_pattern(r"(?i)\.(c|cc|cpp|cxx|f|f90|rs|go)$")
_BESIDE_THE_LIBRARY = lazy_pattern(r"(?i)/(tests?|examples?|contrib|docs?|tools|build-aux)/")
_COPYLEFT = lazy_pattern(rb"General\W+Public\W+License|Mozilla Public|Identifier: *(?:[AL]?G|M)PL")
_BINDING_NAME = lazy_pattern(r"\.(py|pyx|pxd|pxi|i|sip|rs|toml|cfg)(\.in|\.tp)?$")
_BINDING = lazy_pattern(rb"Python\.h|\bPyObject\b|pybind11|nanobind|boost/python")
_HEADER_NAME = lazy_pattern(r"\.h(h|pp|xx)?(\.in)?$")
_BODY = lazy_pattern(rb"\)\s*(?:const\s*)?\{")


class Found(msgspec.Struct):
    """What one or more source files hold of the things that were looked for."""

    phrases: set[bytes] = msgspec.field(default_factory=set)
    """The messages and symbols that it holds, as they were looked for."""
    literals: set[str] = msgspec.field(default_factory=set)
    """The versions that stand alone between quotes."""
    stated: set[versions.Stated] = msgspec.field(default_factory=set)
    numbered: dict[bytes, str] = msgspec.field(default_factory=dict)
    """The version that follows words such as `zlib version`."""
    suffixes: set[str] = msgspec.field(default_factory=set)
    """Those of its text files, in lower case, which tell its languages."""
    faults: list[str] = msgspec.field(default_factory=list)
    """Why a file cannot serve as a source."""
    used: set[bytes] = msgspec.field(default_factory=set)
    """In a search for vendored code: what the files that only use a library hold."""
    digest: int = 0
    """Equal for the same text files, in any order, top folder and kind of archive."""
    tops: set[str] = msgspec.field(default_factory=set)
    """The folders at its top; an empty name stands for files there."""
    folders: set[str] = msgspec.field(default_factory=set)
    """The names of the folders that hold code, in the form in which names are compared."""
    licenses: dict[str, bytes] = msgspec.field(default_factory=dict)
    """The licence files at its top or one folder down, by their paths."""
    copyleft_code: bool = False
    """A file of code starts with the notice of a copyleft licence."""
    patches: set[str] = msgspec.field(default_factory=set)
    """The names of the patches that it holds."""
    names: set[str] = msgspec.field(default_factory=set)
    """The words of the libraries' names that its paths, or the starts of its files, have."""

    def holds(self, feature: bytes) -> bool:
        """Tell whether a message or a symbol that was looked for is in the source."""
        return feature in self.phrases

    def add(self, other: "Found") -> None:
        """Count `other` as a further part of this source."""
        self.phrases |= other.phrases
        self.literals |= other.literals
        self.stated |= other.stated
        self.numbered = other.numbered | self.numbered
        self.suffixes |= other.suffixes
        self.faults += other.faults
        self.used |= other.used
        self.folders |= other.folders
        self.digest += other.digest
        self.copyleft_code |= other.copyleft_code
        self.patches |= other.patches
        self.names |= other.names


class Search:
    """Reads sources for any number of libraries at once.

    With `vendored`, code that only calls or declares a library does not count: a Python project's
    bindings name much of it.
    """

    def __init__(self, sought: Iterable[Sought], limits: Limits, *, vendored: bool = False) -> None:
        self._limits = limits
        self.vendored = vendored
        self._by_word: dict[bytes, list[bytes]] = {}
        self._leads: set[bytes] = set()
        self._names: set[str] = set()
        phrases: set[bytes] = set()
        for each in sought:
            self._names |= each.name_words
            shown = list(versions.shown_by(each))
            self._leads.update(s.lead for s in shown)
            phrases.update(each.features.messages, each.features.locations)
            phrases.update(p for s in shown for p in (s.whole, versions.number_of(s)))
            phrases.update(each.features.symbols)
            phrases.update(each.signature_phrases)
            if each.version:
                phrases.add(versions.spelt(each.version))
        # A set finds single words several times faster than the automaton reports them.
        single = {each for each in phrases if _is_word(each)}
        for name in single:
            for word in spellings(name.strip()):
                self._by_word.setdefault(word, []).append(name)
        self._phrases = sorted(phrases - single | self._leads)
        self._automaton = BytesAhoCorasick(
            self._phrases or [b"\0"], implementation=Implementation.ContiguousNFA
        )

    def read(self, files: Iterable[tuple[str, Path]]) -> Found:
        """Read the files of one source, each given with its name. Raises `LimitError`."""
        sink = _Sink(self)
        for filename, path in files:
            self.note_names(filename, sink.found)
            if ARCHIVE_NAME.search(filename):
                sink.found.stated.update(versions.stated_by_filename(filename))
            try:
                walk(filename, path, sink, self._limits)
            except UnusableError as error:
                sink.found.faults.append(str(error))
        return sink.found

    def note_names(self, text: str, found: Found) -> None:
        """Note in `found` which of the libraries a path or a piece of text names."""
        lower = text.lower()
        found.names.update([each for each in self._names - found.names if each in lower])

    def look(self, text: bytes, found: Found) -> None:
        """Note in `found` what a piece of text holds."""
        words = words_of(text)
        for word in self._by_word.keys() & set(words):
            found.phrases.update(self._by_word[word])
        found.literals.update(each.decode() for each in _LITERAL.findall(text)[:_MOST_STATED])
        joined = phrase(words)
        for index, _, end in self._automaton.find_matches_as_indexes(joined, overlapping=True):
            found.phrases.add(match := self._phrases[index])
            if match in self._leads and (digits := _DIGITS.match(joined, end)):
                found.numbered.setdefault(match, ".".join(digits[0].decode().split()))


def spellings(name: bytes) -> set[bytes]:
    """Return the ways in which a source may write a name.

    Fortran's has no last underscore. Macros and templates add a prefix or a suffix: FFTW writes
    `X(plan_dft)` for `fftw_plan_dft`, and scikit-learn `Tree{{bits}}` for `Tree64`.
    """
    bare = name.strip(b"_")
    rest = bare.partition(b"_")[2]
    cut = (rest, bare.rpartition(b"_")[0], rest.rpartition(b"_")[0], bare.rstrip(b"0123456789"))
    telling = (each for each in cut if len(each) >= (6 if b"_" in each else 10))
    return {name, bare, *telling}


def _is_word(text: bytes) -> bool:
    return b" " not in text.strip()


def _only_uses(name: str, text: bytes) -> bool:
    if _BINDING_NAME.search(name) or _BINDING.search(text):
        return True
    return bool(_HEADER_NAME.search(name)) and not _BODY.search(text)


class _Sink:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._folder = ""
        self.found = Found()

    def take(self, name: str, chunks: Iterator[bytes]) -> None:
        name = name.removeprefix("./")
        folder, base = posixpath.split(name)
        first = next(chunks, b"")
        self._describe(name, base, first)
        self._search.note_names(f"{name} {first[:_OPENING].decode('latin-1')}", self.found)
        if len(self.found.stated) < _MOST_STATED:
            self.found.stated.update(versions.stated_by_file(base, first))
            if folder != self._folder:
                self._folder = folder
                self.found.stated.update(versions.stated_by_folders(f"{folder}/"))
        if _NOT_SOURCE.search(base) or not first.strip():
            return
        text = name.encode(errors="replace") + b"\n" + first
        only_uses = self._search.vendored and _only_uses(base, first)
        found = Found() if only_uses else self.found
        if base != "setup.py":
            found.suffixes.add(posixpath.splitext(_TEMPLATE.sub("", base))[1].lower()[:8])
        digest = hashlib.sha256(base.encode(errors="replace") + b"\0" + first)
        for chunk in chunks:
            digest.update(chunk)
            self._search.look(text, found)
            text = text[-_OVERLAP:] + chunk
        self._search.look(text, found)
        if only_uses:
            self.found.used |= found.phrases
        elif _CODE.search(base) and len(found.folders) < _MOST_STATED:
            found.folders.update(map(name_key, folder.split("/")))
        self.found.digest += int.from_bytes(digest.digest())

    def _describe(self, name: str, base: str, first: bytes) -> None:
        found = self.found
        if len(found.tops) < 2:
            found.tops.add(name.partition("/")[0] if "/" in name else "")
        if base.endswith((".patch", ".diff")):
            found.patches.add(base)
        near_top = name.count("/") < 2 and len(found.licenses) < _MOST_LICENSES
        if _CODE.search(base):
            head = first[:3000]
            # Bison's parsers carry the GPL's notice, with an exception that lifts it.
            if not _BESIDE_THE_LIBRARY.search(name) and b"Bison" not in head:
                found.copyleft_code |= bool(_COPYLEFT.search(head))
        elif near_top and _LICENSE_FILE.fullmatch(base):
            found.licenses[name] = first

    def inner(self) -> "_Sink":
        return _Sink(self._search)

    def adopt(self, inner: "_Sink") -> None:
        self.found.add(inner.found)
