"""Reading one value. The type of a setting chooses its reader, in the two tables at the end."""

import glob
import os
import re
from collections.abc import Callable, Collection
from datetime import date, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from compliance.base.errors import InputError
from compliance.base.limits import Size
from compliance.base.redaction import keep_url_secret
from compliance.base.urls import is_url
from compliance.images.references import anchored
from compliance.model.settings import PLACEHOLDER, Seconds, Url, UrlOrFolder
from publish.config.document import Keys, plain_key
from publish.settings import ImageReference, IndexLocation, PathPattern

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}
_SIZE = re.compile(r"(\d{1,18})\s*(?:([kmgt])(i?)b?)?", re.IGNORECASE)


class BadValueError(InputError):
    """A value that cannot be used, with the keys that lead to it."""

    def __init__(self, keys: Keys, message: str) -> None:
        super().__init__(message)
        self.keys = keys


def read_value(raw: object, shape: Any, keys: Keys, base: Path) -> object:
    """Return `raw` as a value of the type `shape`. A relative path in it starts from `base`."""
    if shape in _PLACES:
        return _PLACES[shape](_text(raw, keys), base)
    if shape in _READERS:
        return _READERS[shape](raw, keys)
    return choice(_text(raw, keys), shape, keys)


def choice(text: str, shape: type[StrEnum], keys: Keys) -> StrEnum:
    """Return the member of `shape` that `text` names, in any letter case."""
    try:
        return shape(plain_key(text))
    except ValueError as error:
        known = [each.value for each in shape]
        hint = suggestion(text, known)
        raise BadValueError(keys, f"`{text}` is not one of {', '.join(known)}.{hint}") from error


def suggestion(word: str, known: Collection[str]) -> str:
    """Return a sentence that offers the nearest of `known`, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(plain_key(word), [plain_key(each) for each in known], 1)
    return f" Did you mean `{close[0]}`?" if close else ""


def key_name(keys: Keys) -> str:
    """Return the last of `keys` that is a name, quoted for a message."""
    return f"`{next((key for key in reversed(keys) if isinstance(key, str)), '')}`"


def _text(raw: object, keys: Keys) -> str:
    if isinstance(raw, int | float) and not isinstance(raw, bool):
        raise BadValueError(
            keys, f"put {key_name(keys)} in quotes: as a number, 1.10 would be 1.1."
        )
    if not isinstance(raw, str | Path):
        raise BadValueError(keys, f"{key_name(keys)} must be text in quotes.")
    text = str(raw).strip()
    if not text:
        raise BadValueError(keys, f"{key_name(keys)} is empty. Give it a value, or leave it out.")
    if text == PLACEHOLDER:
        raise BadValueError(keys, f"{key_name(keys)} has yet to be filled in.")
    if "\0" in text:
        raise BadValueError(keys, f"{key_name(keys)} holds a NUL character.")
    return text


def _flag(raw: object, keys: Keys) -> bool:
    truth = _TRUTH.get(str(raw).strip().lower())
    if truth is None:
        raise BadValueError(keys, f"{key_name(keys)} must be true or false, not {raw!r}.")
    return truth


def _size(raw: object, keys: Keys) -> int:
    found = _SIZE.fullmatch(str(raw).strip())
    if not found:
        raise BadValueError(
            keys, f'{key_name(keys)} must be a whole number, or a size like "64 GiB".'
        )
    power = "kmgt".index(found[2].lower()) + 1 if found[2] else 0
    return int(int(found[1]) * (1024 if found[3] else 1000) ** power)


def _seconds(raw: object, keys: Keys) -> float:
    if re.fullmatch(r"\d{1,6}(\.\d*)?", text := str(raw).strip()) and float(text) > 0:
        return float(text)
    raise BadValueError(keys, f"{key_name(keys)} must be a number of seconds above 0, not {raw!r}.")


def _date(raw: object, keys: Keys) -> date:
    try:
        return datetime.fromisoformat(str(raw).strip()).date()
    except ValueError as error:
        raise BadValueError(keys, f"{key_name(keys)} must be a date such as 2030-12-31.") from error


def _count(raw: object, keys: Keys) -> int:
    if re.fullmatch(r"[0-9]{1,18}", text := str(raw).strip()):
        return int(text)
    raise BadValueError(keys, f"{key_name(keys)} must be a whole number, not {raw!r}.")


def _url(raw: object, keys: Keys) -> str:
    keep_url_secret(url := _text(raw, keys))
    return url


def _path(text: str, base: Path) -> Path:
    # Unlike pathlib, this keeps a `~name` that is no user's, as a shell does.
    return base / os.path.expanduser(text)  # noqa: PTH111


def _pattern(text: str, base: Path) -> str:
    return str(Path(glob.escape(str(base))) / text)


def _url_or_folder(text: str, base: Path) -> str:
    if not re.match(r"(?i)(https?|file):|[a-z]+://", text):
        return str(_path(text, base))
    keep_url_secret(text)
    return text


def _index_location(text: str, base: Path) -> Path | str:
    if not is_url(text):
        return _path(text, base)
    keep_url_secret(text)
    return text


_READERS: dict[object, Callable[[object, Keys], object]] = {
    str: _text,
    bool: _flag,
    int: _count,
    date: _date,
    Size: _size,
    Seconds: _seconds,
    Url: _url,
}
_PLACES: dict[object, Callable[[str, Path], object]] = {
    Path: _path,
    PathPattern: _pattern,
    UrlOrFolder: _url_or_folder,
    ImageReference: anchored,
    IndexLocation: _index_location,
}
"""The types that may name something on disk."""
