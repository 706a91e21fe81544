"""Dataclasses to JSON and back."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import TypeVar

import msgspec

from compliance.base.errors import FormatError

T = TypeVar("T")
_NOT_ASCII = re.compile(r"[^ -~]+")


def to_json(value: object) -> bytes:
    """Return JSON that is ASCII and indented, with keys in field order and a final newline."""
    text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
    if not text.isascii() or "\x7f" in text:
        text = _NOT_ASCII.sub(_escaped, text)
    return msgspec.json.format(text.encode(), indent=2) + b"\n"


def _escaped(characters: re.Match[str]) -> str:
    # A name that was not UTF-8 leaves lone surrogates, which strict readers refuse.
    return json.dumps(characters[0].encode(errors="replace").decode())[1:-1]


def json_pieces(content: Mapping[str, object]) -> Iterator[bytes]:
    """Yield the bytes of `to_json(content)` one list item at a time, for very large results."""

    def indented(value: object, margin: bytes) -> bytes:
        return to_json(value).rstrip().replace(b"\n", b"\n" + margin)

    for position, (key, value) in enumerate(content.items()):
        yield (b",\n  " if position else b"{\n  ") + to_json(key).rstrip() + b": "
        if isinstance(value, list | tuple) and value:
            for index, item in enumerate(value):
                yield (b",\n    " if index else b"[\n    ") + indented(item, b"    ")
            yield b"\n  ]"
        else:
            yield indented(value, b"  ")
    yield b"\n}\n" if content else b"{}\n"


def from_json(data: bytes, shape: type[T], subject: str) -> T:
    """Parse and type-check `data`. Keys that `shape` lacks are ignored."""
    try:
        return msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FormatError(f"{subject}: {error}") from error
