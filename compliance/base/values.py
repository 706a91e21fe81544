"""Copying a frozen value with changes, whether it is a dataclass or a msgspec struct."""

import dataclasses
from typing import TYPE_CHECKING

import msgspec

__all__ = ["replace"]

if TYPE_CHECKING:
    # Under this name mypy checks the fields of both kinds.
    from dataclasses import replace  # noqa: TID251
else:

    def replace(value, /, **changes):
        """Return a copy of `value` in which the named fields are changed."""
        if isinstance(value, msgspec.Struct):
            return msgspec.structs.replace(value, **changes)
        return dataclasses.replace(value, **changes)  # noqa: TID251
