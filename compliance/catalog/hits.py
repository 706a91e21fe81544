"""From the markers that a reader found in a file, back to the signatures that asked for them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from compliance.catalog.schema import Library, Signature
from compliance.model.facts import BinaryFacts, Marker

TERMS_MARKERS = tuple(
    Marker(f"terms:{text}", text.encode())
    for text in ("General Public Licen", "on-commercial", "oncommercial", "academic use")
)
"""Words by which code states its terms, even where nothing knows it by name."""
_LONGEST_QUOTE = 200
_RUN_ON = ("go", "rustc")
"""These compilers store strings without an end mark, one after the other."""
_LONGEST_MESSAGE = 160
_TYPE_NAME = re.compile(r"\*?[A-Z_][\w$.]*|\.?\?[\w$@?<>-]*")
_NUMBER = re.compile(r"#(\d{1,10})")


class Hit(NamedTuple):
    """A signature that a file holds."""

    signature: Signature
    text: str
    """The string or the symbol that it stands in."""
    version: str | None = None

    @property
    def quote(self) -> str:
        """The text, short enough for a report."""
        return self.text if len(self.text) <= _LONGEST_QUOTE else f"{self.text[:_LONGEST_QUOTE]}..."


class SignatureIndex:
    """The signatures of a catalogue, by their markers."""

    def __init__(self, libraries: Sequence[Library]) -> None:
        self._asked: dict[str, list[tuple[Library, Signature]]] = {}
        markers: dict[Marker, None] = {}
        for library in libraries:
            for signature in library.signatures:
                for marker in signature.markers:
                    markers[marker] = None
                    self._asked.setdefault(marker.id, []).append((library, signature))
        self.markers = tuple(markers)

    def hits(self, facts: BinaryFacts) -> Iterator[tuple[Library, Hit]]:
        """Yield the hits in a file. Of a namespace's many names, one for each version is kept."""
        namespaces: set[tuple[str, str | None]] = set()
        ports = bool(facts.packages) or any(each.name in _RUN_ON for each in facts.compilers)
        for found in facts.markers:
            for library, signature in self._asked.get(found.id, ()):
                if ports and _runs_on(signature, found.text):
                    continue
                hit = _hit(signature, found.id, found.text.strip())
                if hit and signature.namespace:
                    if (signature.namespace, hit.version) in namespaces:
                        continue
                    namespaces.add((signature.namespace, hit.version))
                if hit:
                    yield library, hit


def stated_license(hits: Iterable[Hit]) -> str | None:
    """Return the licence that the first telling hit states, or None."""
    for signature, text, _ in hits:
        for words, license in signature.licenses.items():
            if f"{signature.text}{words}".strip() in text:
                return license
    return None


def _hit(signature: Signature, marker: str, text: str) -> Hit | None:
    version = _version(signature, text)
    if marker.startswith("value:"):
        # A shim or an import stub has the function's name, but no version to give.
        value = text.removeprefix("#")
        return Hit(signature, f"{signature.symbol} gives {value}", version) if version else None
    if marker.startswith("type:") and not _is_type_name(text, marker.removeprefix("type:")):
        return None
    pattern = signature.version if signature.must_fit else None
    if pattern and not re.search(pattern, text):
        return None
    return Hit(signature, signature.data or text, version)


def _runs_on(signature: Signature, text: str) -> bool:
    """Tell a port to Go or Rust, which keeps a library's messages, from the library's C code."""
    return bool(signature.text and signature.proves) and len(text) > _LONGEST_MESSAGE


def _is_type_name(text: str, namespace: str) -> bool:
    """Tell a mangled name from other text, such as base64, that holds a short namespace."""
    if not _TYPE_NAME.fullmatch(text):
        return False
    member = re.search(rf"{namespace}([1-9]\d?)([A-Za-z_]\w*)", text)
    return namespace[0] == "@" or bool(member and "E" in member[2][int(member[1]) :])


def _version(signature: Signature, text: str) -> str | None:
    if signature.places and (number := _NUMBER.fullmatch(text)):
        rest, parts = int(number[1]), []
        for place in signature.places:
            part, rest = divmod(rest, place)
            parts.append(part)
        return ".".join(map(str, parts)) if any(parts) and parts[0] < 100 else None
    if signature.version and (match := re.search(signature.version, text)):
        return ".".join(group for group in match.groups() if group).rstrip(".") or None
    return None
