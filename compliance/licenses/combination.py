"""Whether some licence allows all that is linked into one program.

A program can be passed on under only a few kinds of terms. Once those are fixed, each `OR` is
settled on its own, so the work grows with the number of expressions and not with their product.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from compliance.licenses import rules
from compliance.licenses.expression import Expression, License, combine, licenses_in, parse
from compliance.licenses.obligations import LicenseClass, class_of, terms, weight
from compliance.licenses.rules import CLOSED, COMMON_TERMS, OPEN, Rule, rule_for

UNKNOWN = "LicenseRef-Unknown"
"""Stands for a project's licence that is not known, which promises no more than a closed one."""


class Part(NamedTuple):
    """A library in a program."""

    name: str
    license: str
    static: bool = False


class Clash(msgspec.Struct, frozen=True):
    """A library that does not fit, and what it does not fit with."""

    part: Part
    with_project: bool
    """No licence allows both it and the project's code."""
    undeclared: bool
    """It would put the program under a licence that the project does not state."""
    others: tuple[Part, ...]
    rules: tuple[Rule, ...]


class Verdict(msgspec.Struct, frozen=True):
    """The terms that suit a program best, and what follows for each part of it."""

    own: str | None
    """The side of the project's licence that applies."""
    chosen: Mapping[Part, str]
    """The side of each library's licence that applies."""
    clashes: tuple[Clash, ...]


def judge(parts: Iterable[Part], own: str | None) -> Verdict:
    """Judge one program. `own` is the project's licence, or None for a third party's program."""
    return _Program(tuple(dict.fromkeys(parts)), parse(own) if own else None).verdict()


def wants_source(expression: str) -> bool:
    """Tell whether a chosen licence asks for the source of the program that uses the code."""
    return any(rule_for(each).wants_source for each in licenses_in(parse(expression)))


class _Program:
    """The licences in one program, with the side of each that fits each kind of terms."""

    def __init__(self, parts: Sequence[Part], own: Expression | None) -> None:
        self._parts = parts
        self._own = own
        trees = {key: _without_paid_side(parse(key[0])) for key in map(_key, parts)}
        everything = [*trees.values(), *([own] if own else [])]
        named = [each for tree in everything for each in licenses_in(tree)]
        special = (each.id for each in named if "itself" in rule_for(each).allows)
        self._kinds = tuple(dict.fromkeys((*COMMON_TERMS, *special)))
        self._admitted = _admitted(everything)
        self._sides = {key: self._sides_of(tree, key[1]) for key, tree in trees.items()}

    def verdict(self) -> Verdict:
        offered = self._offered()
        if not offered:
            return self._self_contradictory()
        best = min(offered, key=lambda kind: self._cost(kind, offered[kind]))
        unfit = [part for part in self._parts if best not in self._sides[_key(part)]]
        own = offered[best]
        return Verdict(
            str(own) if own else None,
            {part: self._chosen(part, best) for part in self._parts},
            tuple(self._clash(part, [self._own] if self._own else []) for part in unfit),
        )

    def _offered(self) -> dict[str, Expression | None]:
        """Return the terms that the project's licence states, each with the side that does."""
        if self._own is None:
            return dict.fromkeys(self._kinds)
        sides = {
            kind: (self._fit if kind in (CLOSED, OPEN) else self._stating)(self._own, kind)
            for kind in self._kinds
        }
        return {kind: side for kind, side in sides.items() if side}

    def _self_contradictory(self) -> Verdict:
        """Judge a project whose `AND` no licence allows: it may list files that are not linked."""
        own = _conjuncts(self._own) if self._own else []
        allowed = [self._sides_of(each).keys() for each in own]
        unfit = (
            part
            for part in self._parts
            if any(self._sides[_key(part)].keys().isdisjoint(kinds) for kinds in allowed if kinds)
            or (not all(allowed) and CLOSED not in self._sides[_key(part)])
        )
        clashes = [self._clash(part, own) for part in unfit]
        if not clashes:
            clashes = list(_Program(self._parts, None).verdict().clashes)
        chosen = {part: terms(part.license).chosen for part in self._parts}
        return Verdict(terms(str(self._own)).chosen, chosen, tuple(clashes))

    def _cost(self, kind: str, own: Expression | None) -> tuple[int, int, int, int]:
        """Prefer few clashes, then that copyleft is kept, then that little is owed."""
        sides = [self._sides[_key(part)] for part in self._parts]
        unfit = [each for each in sides if kind not in each]
        return (
            len(unfit),
            sum(CLOSED not in each for each in unfit),
            weight(own)[0] if own else 0,
            sum(weight(each[kind])[0] for each in self._sides.values() if kind in each),
        )

    def _chosen(self, part: Part, kind: str) -> str:
        side = self._sides[_key(part)].get(kind)
        return str(side) if side else terms(part.license).chosen

    def _clash(self, part: Part, own: Sequence[Expression]) -> Clash:
        kinds = self._sides[_key(part)].keys()
        opposed = {key for key, sides in self._sides.items() if sides and kinds.isdisjoint(sides)}
        others = [each for each in self._parts if kinds and _key(each) in opposed]
        against = [each for each in own if kinds and kinds.isdisjoint(self._sides_of(each))]
        stated = self._offered() if own else self._kinds
        undeclared = bool(kinds) and not against and kinds.isdisjoint(stated)
        if kinds and not (others or against or undeclared):
            # Each pair fits, but not all three.
            others = [p for p in self._parts if not kinds <= self._sides[_key(p)].keys()]
        blamed = [parse(part.license), *against, *(parse(each.license) for each in others[:1])]
        reasons = (rule_for(each) for tree in blamed for each in licenses_in(tree))
        telling = (rule for rule in reasons if not rule.allows.issuperset(COMMON_TERMS))
        return Clash(part, bool(against), undeclared, tuple(others), tuple(dict.fromkeys(telling)))

    def _sides_of(self, tree: Expression, static: bool = False) -> dict[str, Expression]:
        return {kind: side for kind in self._kinds if (side := self._fit(tree, kind, static))}

    def _fit(self, tree: Expression, kind: str, static: bool = False) -> Expression | None:
        """Return the least demanding side of `tree` that allows these terms."""
        if isinstance(tree, License):
            return tree if rules.allows(tree, kind) or tree.id in self._admitted else None
        sides = [side for part in tree.parts if (side := self._fit(part, kind, static))]
        if tree.operator == "AND":
            return combine("AND", sides) if len(sides) == len(tree.parts) else None
        return min(
            sides,
            key=lambda side: (weight(side), static and terms(str(side)).relinking),
            default=None,
        )

    def _stating(self, tree: Expression, kind: str) -> Expression | None:
        """Return a side of the project's licence that allows these terms and names them."""
        if isinstance(tree, License):
            return self._fit(tree, kind) if _is_strong(tree) else None
        stating = [self._stating(part, kind) for part in tree.parts]
        if tree.operator == "OR":
            return min(filter(None, stating), key=weight, default=None)
        first = next((at for at, side in enumerate(stating) if side), None)
        if first is None:
            return None
        parts = [(at == first and stating[at]) or part for at, part in enumerate(tree.parts)]
        return self._fit(combine("AND", parts), kind)


def _key(part: Part) -> tuple[str, bool]:
    return part.license, part.static


def _is_strong(license: License) -> bool:
    return class_of(license) is LicenseClass.STRONG_COPYLEFT


def _conjuncts(tree: Expression) -> list[Expression]:
    return [tree] if isinstance(tree, License) or tree.operator == "OR" else list(tree.parts)


def _without_paid_side(tree: Expression) -> Expression:
    """Drop the commercial side of a dual licence: nothing shows that it was bought."""
    if isinstance(tree, License):
        return tree
    parts = [_without_paid_side(part) for part in tree.parts]
    free = [part for part in parts if not terms(str(part)).restricted]
    return combine(tree.operator, free if tree.operator == "OR" and free else parts)


def _admitted(trees: Sequence[Expression]) -> frozenset[str]:
    """Return the licences for which all the GPL code in a program makes an exception."""
    named = [each for tree in trees if terms(str(tree)).strong for each in licenses_in(tree)]
    binding = [rule_for(each) for each in named if not rules.allows(each, OPEN)]
    admitted = [rule.admits for rule in binding if CLOSED not in rule.allows]
    return frozenset.intersection(*admitted) if admitted else frozenset()
