"""Turning tables and lists, as a person wrote them, into the dataclasses of the settings."""

import dataclasses
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import msgspec

from publish.config.document import Keys, plain_key
from publish.config.values import BadValueError, key_name, read_value, suggestion

# Left out, these keys mean "every file". An empty list must not come to mean the same.
_NARROWING = ("files", "sha256", "platforms")


def fields_of(shape: type) -> dict[str, Any]:
    """Return the type of each field of a dataclass."""
    return get_type_hints(shape, include_extras=True)


def is_list(shape: Any) -> bool:
    """Return whether a field of this type holds several values."""
    return get_origin(shape) is tuple


def field_for(key: str, shapes: Mapping[str, Any]) -> str | None:
    """Return the field that `key` sets, or None. `[[waiver]]` is one table of `waivers`."""
    name = plain_key(key).replace("-", "_")
    if name in shapes:
        return name
    plural = shapes.get(f"{name}s")
    return f"{name}s" if is_list(plural) and dataclasses.is_dataclass(get_args(plural)[0]) else None


class Converter(msgspec.Struct, frozen=True):
    """Reads raw values by the types of the fields that they are for."""

    base: Path
    """What relative paths start from."""
    check: Callable[[Any, Keys], Any]
    """Sees each finished table, and returns it as it is to be kept."""

    def table(self, raw: object, shapes: Mapping[str, Any], keys: Keys) -> dict[str, Any]:
        """Return the typed values of a table, by the names of their fields in `shapes`."""
        values: dict[str, Any] = {}
        for key, value in _expect_table(raw, keys).items():
            name = field_for(key, shapes)
            if name is None:
                hint = suggestion(key, shapes) or _misplaced(keys, shapes)
                raise BadValueError((*keys, key), f"unknown key `{key}`.{hint}")
            if name in values:
                raise BadValueError((*keys, key), f"`{key}` is given twice, in two spellings.")
            values[name] = self.value(value, shapes[name], (*keys, key))
        return values

    def value(self, raw: object, shape: Any, keys: Keys) -> Any:
        """Return `raw` as a value of the type `shape`. `keys` say where it stands."""
        if get_origin(shape) in (Union, UnionType):
            shape = next(each for each in get_args(shape) if each is not NoneType)
        if is_list(shape):
            items = raw if isinstance(raw, list | tuple) else [raw]
            item_shape = get_args(shape)[0]
            return tuple(self.value(item, item_shape, (*keys, i)) for i, item in enumerate(items))
        if get_origin(shape) is Mapping:
            key_shape, value_shape = get_args(shape)
            return {
                self.value(key, key_shape, (*keys, key)): self.value(v, value_shape, (*keys, key))
                for key, v in _expect_table(raw, keys).items()
            }
        if isinstance(shape, type) and dataclasses.is_dataclass(shape):
            return self._dataclass(raw, shape, keys)
        return read_value(raw, shape, keys, self.base)

    def _dataclass(self, raw: object, shape: type, keys: Keys) -> Any:
        values = self.table(raw, fields_of(shape), keys)
        for field in dataclasses.fields(shape):
            if field.name not in values and field.default is dataclasses.MISSING:
                raise BadValueError(keys, f"this {key_name(keys)} lacks `{plain_key(field.name)}`.")
        for name in _NARROWING:
            if values.get(name) == ():
                message = f"`{name}` is an empty list. List what it is for, or leave it out."
                raise BadValueError((*keys, name), message)
        return self.check(shape(**values), keys)


def _misplaced(keys: Keys, shapes: Collection[str]) -> str:
    if not keys:
        return ""
    return (
        f" {key_name(keys)} takes {', '.join(map(plain_key, shapes))}. "
        "General settings go above the first table."
    )


def _expect_table(raw: object, keys: Keys) -> dict[str, object]:
    if not isinstance(raw, dict):
        raise BadValueError(keys, f"{key_name(keys)} must be a table of keys and values.")
    return raw
