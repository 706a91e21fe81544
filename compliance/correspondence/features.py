"""What a binary keeps of its source: messages, names and versions."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from compliance.artifacts.nested import open_nested
from compliance.base.limits import Limits
from compliance.base.patterns import lazy_pattern
from compliance.correspondence.symbols import source_name
from compliance.correspondence.words import phrase, words_of
from compliance.formats.binaries import Contents, read_binary
from compliance.formats.binaries.view import Seekable
from compliance.model.facts import BinaryFacts, NativeFile

_MOST = 200_000
_MOST_VERSIONS = 2_000
_SHORTEST_TEXT = 5
_LONGEST_PHRASE = 6
_SHORTEST_PHRASE = 12
# A macro often supplies a conversion's letters, and a message's numbers.
_GAP = lazy_pattern(rb"%[-+#0-9.*$]*(?:I64|[hlLzjtq]{0,2})[a-zA-Z]|\b\d+\b|\n")
_PROSE = lazy_pattern(rb"[a-z]{2}[a-z_]* +[(\"'`]?[A-Za-z]{2}|[A-Z]{3} [A-Z]{3}")
_NAME = lazy_pattern(rb"[\w./*()-]*?\b([A-Za-z_]\w{7,})")
_COMPOUND = lazy_pattern(rb"[A-Za-z]{2}[A-Za-z0-9]*_[A-Za-z0-9]{2}|[a-z]{3}[A-Z][a-z]{2}")
_OWN_RUST_FILE = lazy_pattern(rb"(?<!/)src/([a-z0-9_/]+\.rs)")
_VERSION = lazy_pattern(rb"\d\.\d")
# Text that compilers and their runtimes add, such as the signature of a function that asserts.
_TOOLCHAIN = lazy_pattern(
    rb"GCC: |GNU C|clang version|basic_string|vector::|std::|cannot create std|Mingw|mingw|"
    rb"^N?S?t?\d+[a-z_]\w+E?$|VirtualProtect|VirtualQuery|pseudo relocation|^\.\?A[UV]|"
    rb"\w::[\w~]+\(.*(?:\)|\) const|\])$|^[\w:*& ]+ \w+\(\w[\w:*&, <>]*\)$"
)
_GENERATORS = {
    "Cython": rb"cython_runtime|_cython_\d|cython_function",
    "SWIG": rb"swig_runtime_data|SwigPyObject",
    "cffi": rb"_cffi_backend",
    "mypyc": rb"__mypyc",
    "Nuitka": rb"__nuitka",
    "Pythran": rb"__pythran__",
    "f2py": rb"__f2py_numpy_version__",
    "Rust": rb"/rustc/[0-9a-f]{8}|RUST_BACKTRACE",
}
_GENERATOR = lazy_pattern(
    "|".join(f"(?P<{k}>{v.decode()})" for k, v in _GENERATORS.items()).encode()
)
# Cython adds functions of its own: memory views, conversions, and those of its .pxd files.
_QUALIFIED = lazy_pattern(
    rb"(?!View\.|cpython\.|numpy\.\w+$|Buffer|Enum|_cython_|\w+\.(?:to|from)_py|.*fused_)"
    rb"(?:\w+\.)+([a-zA-Z]\w{5,}|_[a-z]\w{4,})"
)
_CYTHON_FILE = lazy_pattern(rb"(?:[\w.-]+[/\\])*((?!_cyutility)\w+\.pyx)")


class Features(msgspec.Struct, frozen=True):
    """The text of one binary that its source should hold too, each kind in the file's order."""

    messages: tuple[bytes, ...] = ()
    """Phrases and compound names from the constant data, each with a space at both ends."""
    symbols: tuple[bytes, ...] = ()
    versions: tuple[bytes, ...] = ()
    """The strings that hold a dotted number, as they are."""
    generator: str | None = None
    """The tool, such as Cython, whose own text outweighs that of the source."""
    locations: tuple[bytes, ...] = ()
    """The functions and files that Cython's tracebacks and Rust's panics name."""


def features_in(artifact: Path, files: Iterable[NativeFile], limits: Limits) -> dict[str, Features]:
    """Return the features of some native files of a wheel or archive, by their paths."""
    features = {}
    for file in files:
        with open_nested(artifact, file, limits) as stream:
            features[file.path] = features_of(stream)
    return features


def features_of(binary: bytes | Seekable) -> Features:
    """Return the features of a native file. One that cannot be read has none."""
    reading = _Reading()
    read_binary(binary, readers=[reading.take])
    return reading.features()


class _Reading:
    """Gathers the features of each image in a file. Dictionaries keep their order."""

    def __init__(self) -> None:
        self._messages: dict[bytes, None] = {}
        self._symbols: dict[bytes, None] = {}
        self._versions: dict[bytes, None] = {}
        self._functions: dict[bytes, None] = {}
        self._rust_files: dict[bytes, None] = {}
        self._generator: str | None = None

    def take(self, contents: Contents, facts: BinaryFacts) -> BinaryFacts:
        for text in contents.strings(_SHORTEST_TEXT):
            if len(self._messages) + len(self._functions) >= _MOST:
                break
            self._text(text)
        for name in filter(None, map(source_name, contents.symbols())):
            if len(self._symbols) >= _MOST:
                break
            self._symbols[name] = None
        return facts

    def features(self) -> Features:
        locations = {"Cython": self._functions, "Rust": self._rust_files}.get(self._generator or "")
        return Features(
            tuple(self._messages),
            tuple(self._symbols),
            tuple(self._versions),
            self._generator,
            tuple(locations or ()),
        )

    def _text(self, text: bytes) -> None:
        if len(self._versions) < _MOST_VERSIONS and _VERSION.search(text):
            self._versions[text] = None
        if len(text) < 8 or _TOOLCHAIN.search(text):
            return
        if self._generator is None and (generator := _GENERATOR.search(text)):
            self._generator = generator.lastgroup
        if b".rs" in text:
            paths = _OWN_RUST_FILE.findall(text)
            self._rust_files.update((phrase([b"src", *words_of(each)]), None) for each in paths)
        if place := _QUALIFIED.fullmatch(text) or _CYTHON_FILE.fullmatch(text):
            self._functions[phrase(words_of(place[1]))] = None
        self._messages.update(dict.fromkeys(_messages_in(text)))


def _messages_in(text: bytes) -> Iterator[bytes]:
    """Yield the parts of a string that are unlikely to be in an unrelated source by chance."""
    if b" " not in text:
        if (name := _NAME.fullmatch(text)) and _COMPOUND.search(name[1]):
            yield phrase([name[1].lower()])
        return
    for part in _GAP.split(text):
        words = words_of(part) if _PROSE.search(part) else []
        for start in range(0, len(words), _LONGEST_PHRASE):
            piece = words[start : start + _LONGEST_PHRASE]
            if len(piece) > 1 and len(found := phrase(piece)) - 2 >= _SHORTEST_PHRASE:
                yield found
