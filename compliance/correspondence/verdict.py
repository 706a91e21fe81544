"""Deciding from what was found. docs/reference/correspondence.md has the measurements."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from compliance.base.limits import Limits
from compliance.correspondence.search import Found, Search
from compliance.correspondence.sought import Scope, Sought
from compliance.correspondence.versions import FILE_NAME, disagreement
from compliance.model.assessment import Correspondence
from compliance.model.kinds import Tie

FEWEST = 10
"""With fewer features than this, nothing is concluded from their share."""
LEAST_SHARE = 0.6
LEAST_NAMED_SHARE = 0.4
"""Of the features that bear the library's name. Macros paste many of these together."""
LEAST_LOCATED_SHARE = 0.25
"""Of the functions and files that generated code names. Some are the generator's own."""
_ENOUGH = 20
"""With this many messages, symbols are not needed."""
_FEWEST_NAMED = 3
_LONG_RUN = 500
_EXAMPLES = 3
_COMPILED = {
    ".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".hip", ".m", ".mm", ".s", ".asm", ".f", ".for",
    ".f77", ".f90", ".f95", ".f03", ".f08", ".rs", ".go", ".zig", ".d", ".hs", ".ml", ".nim",
    ".swift", ".adb", ".pas", ".java", ".kt", ".scala", ".cs", ".cl", ".v", ".ispc", ".pyx", ".i",
    ".sip", ".wat",
}  # fmt: skip
_FROM_PYTHON = ("Python", "Cython", "cffi", "mypyc", "Nuitka", "Pythran")


class Verdict(msgspec.Struct, frozen=True):
    """Whether a source is that of a library."""

    correspondence: Correspondence
    fault: str | None = None
    """Why it is not, in whole sentences."""

    @property
    def matches(self) -> bool:
        """Whether content ties them. False also where there was too little to compare."""
        return self.fault is None and self.correspondence.tie is Tie.CONTENT


class _Feature(NamedTuple):
    text: bytes
    found: bool


def compare(
    sought: Sequence[Sought], files: Iterable[tuple[str, Path]], limits: Limits
) -> list[Verdict]:
    """Read one source, whose files are given with their names, and judge it for each library."""
    found = Search(sought, limits).read(files)
    return [judge(each, found) for each in sought]


def judge(sought: Sought, found: Found) -> Verdict:
    """Judge a source that a `Search` for `sought` has read."""
    unchecked = Correspondence(Tie.NOT_CHECKED)
    if found.faults:
        return Verdict(unchecked, " ".join(found.faults))
    verdict = _by_content(sought, found)
    if lack := _lacking_code(sought, found):
        return Verdict(verdict.correspondence, f"{lack} {verdict.fault or ''}".strip())
    if differs := disagreement(sought, found):
        return Verdict(verdict.correspondence, f"{differs} {verdict.fault or ''}".strip())
    if not (verdict.fault or verdict.matches) and (other := _another_release(sought, found)):
        fault = f"It is a release of {other}, and does not name {sought.names[0]}."
        return Verdict(verdict.correspondence, fault)
    return verdict


def telling_features(sought: Sought, found: Found) -> frozenset[bytes]:
    """Return what a source holds of the text that is surely the library's."""
    messages, symbols = _looked_up(sought, found)
    features = messages + symbols
    if sought.scope is Scope.PART:
        features = _named(sought, messages, []) + _named(sought, [], symbols)
    return frozenset(each.text for each in features if each.found)


def lacks_named_symbols(sought: Sought, found: Found) -> str | None:
    """Return a sentence if a source has too few of the library's own symbols.

    The library's tools and tests, without the library itself, have those that they call.
    """
    named = _named(sought, [], _looked_up(sought, found)[1])
    if len(named) < _ENOUGH or _share(named) >= LEAST_SHARE:
        return None
    return _refused(named, "that bear the library's name").fault


def holds_signature(sought: Sought, found: Found) -> bool | None:
    """Tell whether a source holds text by which the library was recognised. None if none is."""
    if any(map(found.holds, sought.signature_phrases)):
        return True
    signatures = _signatures(sought)
    signed = [
        f.found for kind in _looked_up(sought, found) for f in kind if _spaced(f) in signatures
    ]
    return any(signed) if signed else None


def _looked_up(sought: Sought, found: Found) -> tuple[list[_Feature], list[_Feature]]:
    messages = [_Feature(each, found.holds(each)) for each in sought.features.messages]
    return messages, [_Feature(each, found.holds(each)) for each in sought.features.symbols]


def _lacking_code(sought: Sought, found: Found) -> str | None:
    """Headers alone, or a project's Python files, may hold every name that the binary has."""
    features = sought.features
    from_python = features.generator in _FROM_PYTHON and ".py" in found.suffixes
    if _COMPILED.isdisjoint(found.suffixes) and not from_python:
        return "It holds no source code that could be compiled."
    from_pyx = any(each.endswith(b" pyx ") for each in features.locations)
    if sought.scope is Scope.OWN and from_pyx and ".pyx" not in found.suffixes:
        return "It holds no .pyx file, and Cython made the binary from one."
    return None


def _another_release(sought: Sought, found: Found) -> str | None:
    """Return what a source says that it is, if nothing in it points to the library."""
    words = sought.name_words
    if sought.scope is Scope.OWN or not words or words & found.names:
        return None
    if holds_signature(sought, found) or telling_features(sought, found):
        return None
    named = (each.key for each in found.stated if each.key and each.place != FILE_NAME)
    return min(named, default=None)


def _by_content(sought: Sought, found: Found) -> Verdict:
    features = sought.features
    messages, symbols, locations = (
        [_Feature(each, found.holds(each)) for each in kind]
        for kind in (features.messages, features.symbols, features.locations)
    )
    if sought.scope is Scope.PART:
        verdict = _of_part(sought, messages, symbols)
        # Macros and a binding's manual may have made most of the text that bears the name.
        if verdict.fault and sought.keys & found.folders and holds_signature(sought, found):
            named = sum(each.found for each in _named(sought, messages, []))
            if named >= FEWEST and len(run := _best_run(messages)) >= _LONG_RUN:
                return Verdict(_tied(run))
        return verdict
    by_locations = _of_locations(locations)
    # Any source that holds Cython's output has most of the text of any Cython module.
    if by_locations.matches or (features.generator == "Cython" and sought.scope is Scope.OWN):
        return by_locations
    verdict = _of_file(sought, messages, symbols)
    return by_locations if features.generator and not verdict.matches else verdict


def _of_locations(locations: list[_Feature]) -> Verdict:
    if len(locations) >= FEWEST and _share(locations) >= LEAST_SHARE:
        return Verdict(_tied(locations))
    if len(locations) >= _FEWEST_NAMED and _share(locations) < LEAST_LOCATED_SHARE:
        return _refused(locations, "that its generated code keeps")
    return _undecided(locations)


def _of_file(sought: Sought, messages: list[_Feature], symbols: list[_Feature]) -> Verdict:
    # A header, or any caller, has the symbols too. And macros paste together many that are right.
    telling = messages if len(messages) >= _ENOUGH else messages + symbols
    if len(telling) >= FEWEST and _share(telling) >= LEAST_SHARE:
        return Verdict(_tied(telling))
    own, run = sought.scope is Scope.OWN, _run(messages, symbols)
    named = _named(sought, messages, symbols)
    if run and (own or (named and _share(named) >= LEAST_NAMED_SHARE)):
        return Verdict(_tied(run))
    if len(telling) < (_ENOUGH if own else FEWEST):
        return _undecided(telling)
    return _refused(telling, "of the binary")


def _of_part(sought: Sought, messages: list[_Feature], symbols: list[_Feature]) -> Verdict:
    """Without text that bears its name, the library cannot be told from the code around it."""
    named = _named(sought, messages, symbols)
    if named and _share(named) < LEAST_NAMED_SHARE:
        return _refused(named, "that bear the library's name")
    signatures = _signatures(sought)
    signed = any(each.found and _spaced(each) in signatures for each in (*messages, *symbols))
    if (named or signed) and (run := _run(messages, symbols)):
        return Verdict(_tied(run))
    if len(named) >= FEWEST and _share(named) >= LEAST_SHARE:
        return Verdict(_tied(named))
    return _undecided(named)


def _named(sought: Sought, messages: list[_Feature], symbols: list[_Feature]) -> list[_Feature]:
    """Return the features that are surely the library's; none if they are too few to tell."""
    stems = [key.rstrip("0123456789-").replace("-", "_").encode() for key in sought.keys]
    stems = [stem for stem in stems if len(stem) > 2]
    stems += [key.encode() for key in sought.keys if len(key) > 2]
    name = re.compile(rb" (?:lib)?(?:%b)" % b"|".join(map(re.escape, stems or [b"\0"])))
    signatures = _signatures(sought)

    def is_named(feature: _Feature) -> bool:
        spaced = _spaced(feature)
        return spaced in signatures or bool(name.search(spaced))

    named = list(filter(is_named, messages))
    if len(named) < FEWEST:
        named += filter(is_named, symbols)
    return named if len(named) >= _FEWEST_NAMED else []


def _signatures(sought: Sought) -> bytes:
    return b"\n".join(sought.signature_phrases)


def _spaced(feature: _Feature) -> bytes:
    return b" %b " % feature.text.strip(b" _")


def _run(messages: list[_Feature], symbols: list[_Feature]) -> list[_Feature]:
    """Return the part of a file that is from the source; nothing if it is too short to tell."""
    run = _best_run(messages)
    if len(run) < _ENOUGH:
        run += _best_run(symbols)
    return run if len(run) >= FEWEST else []


def _best_run(features: list[_Feature]) -> list[_Feature]:
    """Return the stretch of the file that the source explains best.

    A linker keeps the data of one library together. A miss counts as two finds, so at least two
    thirds of any stretch are found.
    """
    best, best_score, start, score = slice(0), 0, 0, 0
    for position, feature in enumerate(features):
        score += 1 if feature.found else -2
        if score <= 0:
            start, score = position + 1, 0
        elif score > best_score:
            best, best_score = slice(start, position + 1), score
    return features[best]


def _share(features: Sequence[_Feature]) -> float:
    return sum(each.found for each in features) / len(features)


def _tied(features: Sequence[_Feature]) -> Correspondence:
    return Correspondence(Tie.CONTENT, round(_share(features), 3), len(features))


def _undecided(features: Sequence[_Feature]) -> Verdict:
    return Verdict(Correspondence(Tie.NOT_CHECKED, compared=len(features)))


def _refused(features: Sequence[_Feature], which: str) -> Verdict:
    missing = [each.text.strip().decode() for each in features if not each.found]
    examples = ", ".join(f'"{each[:60]}"' for each in missing[:: len(missing) // _EXAMPLES + 1])
    held = len(features) - len(missing)
    return Verdict(
        _tied(features),
        f"It holds {held:,} of the {len(features):,} messages and symbols {which} "
        f"({_share(features):.0%}), and lacks, for example, {examples}.",
    )
