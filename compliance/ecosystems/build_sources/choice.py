"""Choosing the one archive that a library was built from."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from compliance import licenses
from compliance.base.text import decode_prose
from compliance.base.values import replace
from compliance.correspondence import Found, Sought, Verdict, judge
from compliance.correspondence.verdict import holds_signature, lacks_named_symbols, telling_features
from compliance.correspondence.versions import is_confirmed, split_filename, stated_for
from compliance.correspondence.words import name_key
from compliance.formats.archives.members import ARCHIVE_NAME

_LEAD = 3
"""So many more of the binary's messages and symbols are no chance."""
_LITTLE = 50
"""A match of fewer messages and symbols than this needs the library's symbols too."""
_SHOWN = 5
_BESIDE_PATCHES = {".patch", ".diff", ".txt", ".sh", ""}
_CLOSED = re.compile(rb"(?i)proprietary|confidential|internal use")


class Archive(msgspec.Struct, frozen=True):
    """An archive, and what it holds of the libraries that are looked for."""

    filename: str
    path: Path
    found: Found

    @property
    def release(self) -> tuple[str, str | None]:
        """The name and the version of what it holds, by its top folder or else its own name."""
        for text in (self._top, self.filename):
            if (parts := split_filename(text)) and parts[0]:
                return parts
        return ARCHIVE_NAME.sub("", self.filename), None

    @property
    def license(self) -> str | None:
        """The licence, if all the licence files at its top are plainly that one."""
        named = {licenses.identify(decode_prose(each)) for each in self._license_texts}
        only = named.pop() if len(named) == 1 else None
        if only and self.found.copyleft_code and not licenses.terms(only).copyleft:
            return None
        return only

    @property
    def holds_only_patches(self) -> bool:
        """Whether it changes a source, and is none itself."""
        return bool(self.found.patches) and self.found.suffixes <= _BESIDE_PATCHES

    def may_be_private(self, sought: Sought) -> bool:
        """Tell whether it is something larger that holds the library, with no free licence."""
        ours = name_key(self.release[0])
        if not ours or any(word in ours for word in sought.name_words) or ours in sought.keys:
            return False
        return self.is_closed and bool(self._license_texts or sought.keys & self.found.folders)

    @property
    def is_closed(self) -> bool:
        """Whether it has no licence file at its top, or one that calls it proprietary."""
        texts = self._license_texts
        return not texts or any(_CLOSED.search(each[:300]) for each in texts)

    @property
    def _license_texts(self) -> list[bytes]:
        at_top = self.found.licenses.items()
        return [data for path, data in at_top if path.rpartition("/")[0] == self._top]

    @property
    def _top(self) -> str:
        return next(iter(self.found.tops)) if len(self.found.tops) == 1 else ""


class Candidate(msgspec.Struct, frozen=True):
    """An archive, judged as the source of one library."""

    archive: Archive
    verdict: Verdict
    version: str | None
    """The version that it gives the library."""
    confirmed: bool
    """The binary shows that very version."""
    held: frozenset[bytes]
    corresponds: bool

    def __str__(self) -> str:
        check = self.verdict.correspondence
        score = "too little to compare"
        if check.share is not None:
            score = f"{int(check.share * 100 + 1e-9)}% of {check.compared:,} messages and symbols"
        version = f"version {self.version}, " if self.version else ""
        fault = self.verdict.fault
        # The score says all that there is to say of another library's source.
        why = f": {fault.rstrip('.')}" if fault and (self.held or self.archive.found.faults) else ""
        return f"{self.archive.filename} ({version}{score}{why})"


class Choice(msgspec.Struct, frozen=True):
    """The candidates for one library, and those of them that cannot be ruled out."""

    candidates: tuple[Candidate, ...]
    best: tuple[Candidate, ...]

    @property
    def chosen(self) -> Candidate | None:
        """The one archive that corresponds."""
        return self.best[0] if len(self.best) == 1 else None

    def scores(self) -> str:
        """List the candidates that tie, or else the nearest ones."""
        listed = self.best or sorted(self.candidates, key=lambda c: (not c.version, -len(c.held)))
        more = f"; and {len(listed) - _SHOWN} more" if len(listed) > _SHOWN else ""
        return "; ".join(map(str, listed[:_SHOWN])) + more


def choose(
    sought: Sought, archives: Sequence[Archive], patches: Found, *, public: bool = False
) -> Choice:
    """Judge each archive, together with the build's patches, as the source of `sought`.

    `public` archives are published anyway, whatever else they hold.
    """
    added = patches.phrases.intersection((*sought.features.messages, *sought.features.symbols))
    candidates = tuple(_judged(sought, each, added) for each in archives)
    if not public:
        candidates = tuple(_unless_private(sought, each) for each in candidates)
    # The same files may have been downloaded twice, or in two kinds of archive.
    best = list(
        {(c.archive.found.digest, c.version): c for c in candidates[::-1] if c.corresponds}.values()
    )[::-1]
    if any(each.verdict.matches for each in best):
        best = [each for each in best if each.verdict.matches]
    if any(each.confirmed for each in best):
        best = [each for each in best if each.confirmed or not each.version]
    left = (each for each in best if not any(_outdoes(other, each) for other in best))
    return Choice(candidates, tuple(left))


def _judged(sought: Sought, archive: Archive, added: set[bytes]) -> Candidate:
    alone = telling_features(sought, archive.found)
    found = replace(archive.found, phrases=archive.found.phrases | added)
    held = telling_features(sought, found)
    # Patches may change a library, but they cannot make one of another's source.
    if len(held) > 2 * len(alone):
        found, held = archive.found, alone
    # A module's own text often bears the library's name, and speaks neither for nor against.
    library = sought.without(found.used - found.phrases)
    verdict = judge(library, found)
    check = verdict.correspondence
    if verdict.matches and check.compared < _LITTLE:
        verdict = Verdict(check, lacks_named_symbols(library, found))
    stated = stated_for(sought, found)
    confirmed, signed = is_confirmed(sought, found), holds_signature(sought, found)
    corresponds = verdict.matches and not (found.used and signed is False)
    if not corresponds and not verdict.fault and (stated or sought.keys & found.folders):
        # With little to compare, the archive must be named after the library, and show more.
        corresponds = (confirmed and not found.used) if signed is None else signed
    version = stated[0].version if stated else None
    return Candidate(archive, verdict, version, confirmed, held, corresponds)


def _unless_private(sought: Sought, candidate: Candidate) -> Candidate:
    if not (candidate.corresponds and candidate.archive.may_be_private(sought)):
        return candidate
    fault = (
        "It holds more than this library, and no free licence at its top. To publish all of it, "
        "declare it in `sources`."
    )
    return replace(candidate, verdict=replace(candidate.verdict, fault=fault), corresponds=False)


def _outdoes(one: Candidate, other: Candidate) -> bool:
    """Tell whether `one` explains all of the binary that `other` does, and clearly more."""
    return one.held >= other.held and len(one.held) - len(other.held) >= _LEAD
