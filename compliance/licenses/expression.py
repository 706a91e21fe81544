"""SPDX licence expressions: license-expression parses them, and `packaging` knows the identifiers.

Both are imported where they are used, so that a command that reads no licence starts sooner.
"""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import accumulate
from typing import Any

import msgspec

from compliance.base.errors import InputError

_MAX_DEPTH = 20
_OPERATORS = ("AND", "OR", "WITH")
_DEPRECATED_GNU = re.compile(r"((?:A|L)?GPL-\d\.\d|GFDL-\d\.\d)(\+?)")
_DEPRECATED_WITH_EXCEPTION = {
    "gpl-2.0-with-gcc-exception": "GCC-exception-2.0",
    "gpl-3.0-with-gcc-exception": "GCC-exception-3.1",
    "gpl-2.0-with-classpath-exception": "Classpath-exception-2.0",
    "gpl-2.0-with-bison-exception": "Bison-exception-2.2",
}


class License(msgspec.Struct, frozen=True):
    """One licence, perhaps with an exception."""

    id: str
    exception: str | None = None

    def __str__(self) -> str:
        return f"{self.id} WITH {self.exception}" if self.exception else self.id


class Combination(msgspec.Struct, frozen=True):
    """Two or more expressions, joined by `AND` or by `OR`."""

    operator: str
    parts: tuple[Expression, ...]

    def __str__(self) -> str:
        texts = (f"({part})" if isinstance(part, Combination) else str(part) for part in self.parts)
        return f" {self.operator} ".join(texts)


Expression = License | Combination


def normalize(expression: str) -> str:
    """Check `expression`, and spell it the one way: current identifiers, in their own case."""
    from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

    try:
        return str(parse(canonicalize_license_expression(str(parse(expression)))))
    except InvalidLicenseExpression as error:
        raise _invalid(expression, str(error)) from error


@lru_cache(maxsize=1024)
def parse(expression: str) -> Expression:
    """Read the structure of `expression`, without looking its identifiers up."""
    from license_expression import ExpressionError, Licensing, ParseError  # type: ignore[import-untyped]

    depths = accumulate(1 if each == "(" else -1 for each in expression if each in "()")
    if max(depths, default=0) > _MAX_DEPTH:
        raise _invalid(expression, "too many brackets")
    # The library lets a stray operator pass, as in `A OR B OR`, which may be a list cut short.
    operators = [word.upper() in _OPERATORS for word in re.findall(r"[^\s()]+", expression)]
    if operators != [False, *[True, False] * (len(operators) // 2)]:
        raise _invalid(expression, "an identifier or an operator is missing")
    try:
        tree = Licensing().parse(expression, simple=True)
    except (ExpressionError, ParseError) as error:
        raise _invalid(expression, str(error)) from error
    except (IndexError, AssertionError, TypeError) as error:
        # The library fails in these ways on empty or misplaced brackets.
        raise _invalid(expression, "a bracket is out of place") from error
    return _converted(tree)


def combine(operator: str, parts: list[Expression]) -> Expression:
    """Join `parts`, without repeats or needless brackets."""
    flat: dict[Expression, None] = {}
    for part in parts:
        if isinstance(part, Combination) and part.operator == operator:
            flat.update(dict.fromkeys(part.parts))
        else:
            flat[part] = None
    return Combination(operator, tuple(flat)) if len(flat) > 1 else next(iter(flat))


def licenses_in(expression: Expression) -> list[License]:
    """Return the licences of an expression, from left to right."""
    if isinstance(expression, License):
        return [expression]
    return [each for part in expression.parts for each in licenses_in(part)]


def family(identifier: str) -> str:
    """Return a licence's name without its version or variant: `GPL`, `BSD`, `Apache`..."""
    return identifier.removeprefix("LicenseRef-").partition("-")[0]


def families(expression: str) -> set[str]:
    """Return the family of each licence in an expression."""
    return {family(each.id) for each in licenses_in(parse(expression))}


def _converted(node: Any) -> Expression:
    """Turn the library's tree into ours, with current identifiers for deprecated ones."""
    if not node.isliteral:
        return combine(node.operator.strip(), [_converted(each) for each in node.args])
    name, *exceptions = (symbol.key for symbol in node.decompose())
    if exception := _DEPRECATED_WITH_EXCEPTION.get(name.lower()):
        name, exceptions = name.upper().partition("-WITH-")[0], [exception, *exceptions]
    return License(_current(name), " WITH ".join(exceptions) or None)


def _current(identifier: str) -> str:
    old = _DEPRECATED_GNU.fullmatch(identifier)
    return f"{old[1]}-{'or-later' if old[2] else 'only'}" if old else identifier


def _invalid(expression: str, cause: str) -> InputError:
    return InputError(
        f"{expression!r} is not an SPDX licence expression ({cause}). Use identifiers from "
        "https://spdx.org/licenses/, or LicenseRef-NAME for a licence that is not listed."
    )
