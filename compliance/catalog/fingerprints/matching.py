"""Which fingerprints a native file matches."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from operator import itemgetter
from pathlib import Path

import msgspec

from compliance.base.values import replace
from compliance.catalog.fingerprints.features import SHORTEST_MESSAGE, messages
from compliance.catalog.fingerprints.rules import FEWEST, Found, holds, is_itself
from compliance.catalog.fingerprints.table import NAMED, SYMBOL, Entry, Table
from compliance.catalog.names import parse_name
from compliance.formats.binaries import Contents
from compliance.model.facts import BinaryFacts, BinaryKind, Fingerprint, FingerprintHit

DATA = Path(__file__).with_name("fingerprints.bin")
_QUOTES = 3
_LONGEST_QUOTE = 100


class _Tally(msgspec.Struct):
    """The texts of one entry that a file holds, each with its band."""

    strings: dict[bytes, int] = msgspec.field(default_factory=dict)
    symbols: dict[bytes, int] = msgspec.field(default_factory=dict)

    @property
    def found(self) -> Found:
        strings, symbols = self.strings.values(), self.symbols.values()
        return Found(
            strings=len(strings),
            bands=len({band & ~NAMED for band in strings}),
            named_strings=sum(band >= NAMED for band in strings),
            symbols=len(symbols),
            named_symbols=sum(band >= NAMED for band in symbols),
        )


class Fingerprints:
    """A `Reader` that adds a file's matches to its facts. Threads may share it."""

    def __init__(self, path: Path = DATA) -> None:
        """`path` is not opened before the first native file."""
        self._path = path
        self._table: Table | None = None
        self._lock = threading.Lock()

    def __call__(self, contents: Contents, facts: BinaryFacts) -> BinaryFacts:
        """Return `facts` with the fingerprints that `contents` match."""
        code = contents.section(b".text") or contents.section(b"__text") or contents.file
        find = self.table().find
        strings = contents.strings(SHORTEST_MESSAGE)
        symbols = contents.chosen_symbols(
            lambda names: dict.fromkeys(row.text for row in find(names))
        )
        hits = self.match(strings, symbols, facts, code.size)
        return replace(facts, fingerprints=hits) if hits else facts

    def match(
        self, strings: Iterable[bytes], symbols: Iterable[bytes], facts: BinaryFacts, code_size: int
    ) -> tuple[FingerprintHit, ...]:
        """Return the matches of a file with these strings and defined functions, the best first."""
        table = self.table()
        tallies, total = _tallies(table, strings, symbols)
        called = set(map(library_stem, facts.needed)) if tallies else set()
        candidates = ((table.entry(owner), tally) for owner, tally in tallies.items())
        held = [
            (entry, tally)
            for entry, tally in candidates
            if holds(entry, tally.found, called=library_stem(entry.file) in called)
        ]
        held = sorted(_likeliest(held), key=lambda each: (-_explained(each), each[0].file))
        program = facts.kind is BinaryKind.EXECUTABLE
        alike = (each for each in held if each[0].program == program and not facts.python_module)
        left = total - sum(map(_explained, held))
        wholes = (
            e for e, t in alike if is_itself(e, t.found, left + _explained((e, t)), code_size)
        )
        itself = next(wholes, None)
        return tuple(_hit(entry, tally, entry is itself) for entry, tally in held)

    def table(self) -> Table:
        """Return the fingerprints, which are read once."""
        with self._lock:
            if self._table is None:
                self._table = Table(self._path.read_bytes(), str(self._path))
            return self._table


def library_stem(library: str) -> str:
    """Return what `libglpk-1a2b3c4d.so.40`, `libglpk.40.dylib` and `glpk_5_0.dll` share."""
    return parse_name(library).stem.lower().removeprefix("lib").rstrip("-_.0123456789")


def _tallies(
    table: Table, strings: Iterable[bytes], symbols: Iterable[bytes]
) -> tuple[dict[int, _Tally], int]:
    """What the file holds of each entry that is worth a look, and how many messages it has."""
    tallies: defaultdict[int, _Tally] = defaultdict(_Tally)
    counter = count()
    counted = map(itemgetter(0), zip(messages(strings), counter, strict=False))
    for text, owner, band in table.find(counted):
        if not band & SYMBOL:
            tallies[owner].strings[text] = band
    for text, owner, band in table.find(symbols):
        if band & SYMBOL:
            tallies[owner].symbols[text] = band
    enough = {n: t for n, t in tallies.items() if len(t.strings) + len(t.symbols) >= FEWEST}
    return enough, next(counter)


def _likeliest(held: list[tuple[Entry, _Tally]]) -> Iterator[tuple[Entry, _Tally]]:
    """A fork rules out its parent, and of several versions (Lua 5.3, 5.4) the closest counts."""
    sources = {entry.source for entry, _ in held}
    closest: dict[str, str] = {}
    for entry, tally in sorted(
        held, key=lambda e: (-_explained(e) / (e[0].messages or 1), e[0].file)
    ):
        source = closest.setdefault(library_stem(entry.file), entry.source)
        if source == entry.source and sources.isdisjoint(entry.forks):
            yield entry, tally


def _explained(held: tuple[Entry, _Tally]) -> float:
    """About how many of the file's messages are the entry's, judging by the sample."""
    entry, tally = held
    return entry.messages * len(tally.strings) / (entry.strings or 1)


def _hit(entry: Entry, tally: _Tally, whole: bool) -> FingerprintHit:
    def rank(row: tuple[bytes, int]) -> tuple[int, bool, bool, int, bytes]:
        """One line that names the library convinces most."""
        text, band = row
        return band & SYMBOL, b"\n" in text, band < NAMED, abs(len(text) - 50), text

    texts = [text for text, _ in sorted((tally.strings | tally.symbols).items(), key=rank)]
    lines = (text.splitlines()[0][:_LONGEST_QUOTE] for text in texts[:_QUOTES])
    quotes = (line.decode(errors="replace").replace("\t", " ") for line in lines)
    fingerprint = Fingerprint(
        entry.file,
        entry.package,
        entry.source,
        entry.distribution,
        entry.license,
        entry.stated,
        entry.upstream,
    )
    return FingerprintHit(
        fingerprint, len(texts), entry.strings + entry.symbols, tuple(quotes), whole
    )
