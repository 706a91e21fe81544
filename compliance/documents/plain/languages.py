"""The packages of a language, which a wheel can hold by the hundred."""

from collections import Counter
from collections.abc import Iterable

from compliance.base.wording import count
from compliance.model.assessment import Component
from compliance.model.kinds import PackageKind

FOLD_FROM = 6
"""This many packages that ask for nothing but a notice are folded away."""

_NOUNS: dict[str, str] = {
    PackageKind.CARGO: "Rust crate",
    PackageKind.GOLANG: "Go module",
    PackageKind.MAVEN: "Java package",
    PackageKind.PYPI: "Python package",
}


def language_noun(component: Component) -> str | None:
    """Return `Rust crate`, `Go module` and so on, or None for any other library."""
    package = component.origin.package
    return _NOUNS.get(package.kind) if package else None


def counted(nouns: Iterable[str]) -> str:
    """Return a phrase such as `300 Rust crates and 2 Go modules`."""
    return " and ".join(count(number, noun) for noun, number in Counter(nouns).most_common())
