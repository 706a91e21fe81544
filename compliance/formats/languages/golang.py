"""The modules in a Go binary, from the build information that `go version -m` prints."""

import re
from collections.abc import Iterable, Iterator

from compliance.base.limits import MIB
from compliance.base.patterns import lazy_pattern
from compliance.base.values import replace
from compliance.formats.binaries.search import Needles
from compliance.formats.binaries.view import View, decoded
from compliance.model.facts import EmbeddedPackage

BUILD_INFO = "go-buildinfo"
STANDARD_LIBRARY = "stdlib"
START = bytes.fromhex("3077af0c9274080241e1c107e6d618e6")
"""What the list of modules follows, in every version of Go that has modules."""

_END = bytes.fromhex("f932433186182072008242104116d8f2")
_HEADER = b"\xff Go buildinf:"
# Since Go 1.18 the version follows the 32 bytes of the header, after its length.
_VERSION = lazy_pattern(rb".{32}.(?:devel )?go(\d+(?:\.\d+)*(?:(?:rc|beta)\d+)?)", re.DOTALL)
_NEEDLES = Needles([START + b"path\t", START + b"mod\t", _HEADER])
_LARGEST_LIST = 2 * MIB
_MOST_LISTS = 64
_LOCAL_PATH = lazy_pattern(r"\.{0,2}[/\\]|\.{1,2}$|[A-Za-z]:[/\\]")


def modules_in(constants: Iterable[View]) -> list[EmbeddedPackage]:
    """Return the main module, each dependency as it was replaced, and the standard library."""
    lists: list[bytes] = []
    version = None
    for view in constants:
        for offset, needle in _NEEDLES.find(view):
            if needle == _HEADER:
                match = _VERSION.match(view.peek(offset, 128))
                version = version or (match[1].decode() if match else None)
            elif len(lists) < _MOST_LISTS:
                lists.append(view.peek(offset + len(START), _LARGEST_LIST).partition(_END)[0])
    if not lists:
        return []
    modules = [module for text in dict.fromkeys(lists) for module in parse_modules(decoded(text))]
    runtime = EmbeddedPackage("golang", STANDARD_LIBRARY, version, BUILD_INFO, "BSD-3-Clause")
    return list(dict.fromkeys([*modules, runtime]))


def parse_modules(text: str) -> list[EmbeddedPackage]:
    """Read the `mod`, `dep` and `=>` lines of build information."""
    modules: list[EmbeddedPackage] = []
    for line in text.split("\n"):
        word, name, version, checksum, *_ = (*line.split("\t"), "", "", "")
        if word not in ("mod", "dep", "=>") or not name:
            continue
        module = EmbeddedPackage(
            "golang",
            name,
            version if version.startswith("v") else None,
            BUILD_INFO,
            checksum=checksum or None,
            main=word == "mod",
        )
        if word != "=>":
            modules.append(module)
        elif modules:
            modules[-1] = _replaced(modules[-1], module)
    return modules


def parse_sums(text: str) -> Iterator[EmbeddedPackage]:
    """Yield the modules of a `go.sum`, each with the hash of its source."""
    for line in text.splitlines():
        match line.split():
            case [name, version, checksum] if not version.endswith("/go.mod"):
                yield EmbeddedPackage("golang", name, version, "go-sum", checksum=checksum)


def _replaced(old: EmbeddedPackage, new: EmbeddedPackage) -> EmbeddedPackage:
    # The folder is a path of the build machine, which must not be published.
    if _LOCAL_PATH.match(new.name) or not new.version:
        return replace(old, checksum=None, local=True, detail="replaced by a local folder")
    return replace(new, main=old.main, detail=f"replaces {old.name} {old.version or ''}".strip())
