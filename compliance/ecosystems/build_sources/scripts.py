"""What a build's scripts name. They are read as text, and never run."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from compliance.base.limits import MIB
from compliance.base.patterns import lazy_pattern
from compliance.formats.archives.members import opened

_WORD = lazy_pattern(rb"[\w.+-]+")
_APPLIES = lazy_pattern(rb"(?<![\w.-])(?:g?patch[ \t]+[-<]|git\b.{0,80}?[ \t](?:apply|am)[ \t])")
_PATCH = lazy_pattern(rb"(?<![^\s\"'</\\=])([\w.+-]{1,200}\.(?:patch|diff))(?![^\s\"');|])")
_MADE = lazy_pattern(rb">[ \t]*\S{0,200}?([\w.+-]{1,200}\.(?:patch|diff))\b")


def named_by(scripts: Iterable[Path], files: Iterable[Path]) -> list[Path]:
    """Return those of `files` that a script names, such as a `config.h` that it copies."""
    words = {word for script in scripts for word in _WORD.findall(_text(script))}
    return [each for each in files if each.name.encode(errors="replace") in words]


def patches_applied(script: Path) -> Iterator[str]:
    """Yield the file name of each patch that a script spells out and applies."""
    text = _text(script)
    made = set(_MADE.findall(text))
    for line in re.sub(rb"\\\r?\n", b" ", text).splitlines():
        line = re.sub(rb"(?:^|\s)#.*", b"", line)
        # vcpkg lists patches line by line, and saves a downloaded one under another name.
        listed = script.name == "portfile.cmake" and b"://" not in line
        if listed or _APPLIES.search(line):
            yield from (each.decode() for each in _PATCH.findall(line) if each not in made)


def _text(script: Path) -> bytes:
    with opened(script) as file:
        return file.read(MIB)
