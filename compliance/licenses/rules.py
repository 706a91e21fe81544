"""The rules of rules.toml: on which terms each licence lets a linked program be passed on."""

from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path

import msgspec
import tomli

from compliance.licenses.expression import License
from compliance.licenses.obligations import LicenseClass, class_of, has_linking_exception

CLOSED = "closed"
OPEN = "open"
COMMON_TERMS = (CLOSED, OPEN, "GPL-2.0", "GPL-3.0")


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What some licences allow, why, and who says so. rules.toml explains the fields."""

    allows: frozenset[str]
    reason: str
    source: str
    licenses: tuple[str, ...] = ("*",)
    exceptions: tuple[str, ...] = ("*",)
    classes: frozenset[LicenseClass] = frozenset(LicenseClass)
    linking_exception: bool = False
    wants_source: bool = False
    admits: frozenset[str] = frozenset()

    def matches(self, license: License) -> bool:
        """Tell whether the rule is about this licence."""
        return (
            _fits(license.id, self.licenses)
            and _fits(license.exception or "", self.exceptions)
            and class_of(license) in self.classes
            and (not self.linking_exception or has_linking_exception(license))
        )


def _fits(name: str, patterns: tuple[str, ...]) -> bool:
    """The first character rules out most patterns, which then need no compiling."""
    return any(each[0] in f"*?[{name[:1]}" and fnmatchcase(name, each) for each in patterns)


@cache
def all_rules() -> tuple[Rule, ...]:
    """Return the rules, in the order in which they are tried."""
    document = tomli.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))
    return msgspec.convert(document["rule"], tuple[Rule, ...])


@lru_cache(maxsize=1024)
def rule_for(license: License) -> Rule:
    """Return the rule that applies to a licence."""
    return next(rule for rule in all_rules() if rule.matches(license))


def allows(license: License, terms: str) -> bool:
    """Tell whether code under `license` may be part of a program on these terms."""
    allowed = rule_for(license).allows
    if terms in COMMON_TERMS:
        return terms in allowed
    return "other" in allowed or ("itself" in allowed and terms == license.id)
