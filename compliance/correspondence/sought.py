"""The code whose source is looked for."""

from collections.abc import Container
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from compliance.base.values import replace
from compliance.correspondence.features import Features
from compliance.correspondence.words import name_key, phrase, words_of


class Scope(Enum):
    """How much of a file the source must explain."""

    WHOLE = auto()
    """The file is the library, though other code may be linked into it."""
    PART = auto()
    """The library is linked into a file that holds other code."""
    OWN = auto()
    """The file is a project's own, and may be mostly generated code or other people's."""


@dataclass(frozen=True)
class Sought:
    """One library in one file."""

    features: Features
    scope: Scope = Scope.WHOLE
    names: tuple[str, ...] = ()
    """What the library and its project are called."""
    version: str | None = None
    """The version that the catalogue, a package or the configuration gives it."""
    signatures: tuple[str, ...] = ()
    """The strings and symbols by which the library was recognised in the file."""
    named_version: str | None = None
    """The number in the file's name, which may as well count changes of the interface."""

    def without(self, theirs: Container[bytes]) -> "Sought":
        """Return the same code, less the messages and symbols that other code accounts for."""
        messages = tuple(each for each in self.features.messages if each not in theirs)
        symbols = tuple(each for each in self.features.symbols if each not in theirs)
        return replace(self, features=replace(self.features, messages=messages, symbols=symbols))

    @cached_property
    def signature_phrases(self) -> tuple[bytes, ...]:
        """The signatures, in the form in which they are looked for."""
        # Of a file's path, only the end is the same in the source.
        ends = ("/".join(each.split("/")[-2:]) for each in self.signatures if each[:1] == "/")
        texts = (*self.signatures, *ends)
        return tuple(phrase(words) for each in texts if (words := words_of(each.encode())))

    @cached_property
    def keys(self) -> frozenset[str]:
        """The names, in the form in which they are compared."""
        return frozenset(filter(None, map(name_key, self.names)))

    @cached_property
    def name_words(self) -> frozenset[str]:
        """The words of the names, without the numbers that end them."""
        words = (word.rstrip("0123456789") for key in self.keys for word in key.split("-"))
        return frozenset(filter(None, words))
