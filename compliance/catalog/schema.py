"""The shape of a catalogue file. docs/reference/catalogue.md describes each key."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from compliance.model.facts import Format, Marker
from compliance.model.kinds import PackageKind

SHORTEST_NEEDLE = 12
# Debian 13 and Ubuntu 24.04 renamed many libraries when time_t grew to 64 bits.
_RENAMED = {PackageKind.DEB: ("t64",)}

_Text = Annotated[str, Meta(min_length=1)]
_Needle = Annotated[str, Meta(min_length=4)]
_Namespace = Annotated[str, Meta(pattern=r"^[A-Za-z]\w+(::\w+)*$")]
_Cpe = Annotated[str, Meta(pattern=r"^[^:\s]+:[^:\s]+$")]
_Bytes = Annotated[str, Meta(pattern=rf"^(?:[0-9a-fA-F]{{2}} ?){{{SHORTEST_NEEDLE},}}$")]


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Signature(_Table, frozen=True):
    """Something that a build of the library holds."""

    text: _Needle | None = None
    symbol: _Needle | None = None
    namespace: _Namespace | None = None
    """A C++ namespace, which shows in the names of types and symbols."""
    data: _Bytes | None = None
    """Constant data that is not text."""
    beside: _Text | None = None
    """It counts only in a file that also holds this other library."""
    version: _Text | None = None
    """A regular expression, whose groups are the version.

    It reads the string around `text`, a name in `namespace`, or the string that `symbol` gives.
    """
    places: tuple[Annotated[int, Meta(ge=1)], ...] = ()
    """For a `symbol` that gives the version as one number: what each of its parts counts for."""
    licenses: dict[str, str] = {}
    """What may follow `text`, and the licence that each means."""
    lists: dict[str, str] = {}
    """Words of the string around `text`, and the library that each shows to be linked in."""
    proves: bool = True
    """False for text that other code may hold too: it only describes a library already found."""
    needs_version: bool = False
    """It counts only where `version` fits, since other code may mention the bare text."""

    def __post_init__(self) -> None:
        if (self.text, self.symbol, self.namespace, self.data).count(None) != 3:
            raise ValueError("a signature has either `text` or `symbol`, `namespace` or `data`")
        if not self.text and (self.licenses or self.lists):
            raise ValueError("only a `text` signature can give a licence or list libraries")
        if (self.data and self.version) or (self.places and not self.symbol):
            raise ValueError("`data` gives no `version`, and only a `symbol` has `places`")
        if self.is_short and not self.version and self.proves:
            raise ValueError(f"without a version, a `text` needs a length >= {SHORTEST_NEEDLE}")

    @property
    def is_short(self) -> bool:
        """Whether other code could hold it by chance, so that it needs its version."""
        return 0 < len(self.text or "") < SHORTEST_NEEDLE

    @property
    def must_fit(self) -> bool:
        """Whether it counts only in a string that `version` fits."""
        return self.is_short or self.needs_version

    @property
    def markers(self) -> tuple[Marker, ...]:
        """What the reader of binaries must look for.

        Each id names the needle, so that facts cached under another catalogue cannot mislead.
        """
        if self.text:
            return (Marker(f"text:{self.text}", self.text.encode()),)
        if self.symbol:
            value = bool(self.version or self.places)
            kind = "value" if value else "symbol"
            return (Marker(f"{kind}:{self.symbol}", self.symbol.encode(), True, value=value),)
        if self.namespace:
            names = self.namespace.split("::")
            itanium = "N" + "".join(f"{len(name)}{name}" for name in names)
            microsoft = f"@{'@'.join(reversed(names))}@@"
            return (
                Marker(f"type:{itanium}", itanium.encode()),
                Marker(f"type:{microsoft}", microsoft.encode()),
                Marker(f"part:{itanium}", itanium.encode(), True, part=True),
            )
        return (Marker(f"data:{self.data}", bytes.fromhex(self.data or "")),)


class EarlierLicense(_Table, frozen=True):
    """The licence of the versions before `below`."""

    below: Annotated[str, Meta(pattern=r"^\d+(\.\d+)*$")]
    license: _Text
    abi: tuple[_Text, ...] = ()
    """ABI numbers that only those versions have."""


class VersionInName(_Table, frozen=True):
    """How to read the version from a library's file name, for the few that spell it."""

    pattern: _Text
    version: _Text = r"\1"

    def of(self, filename: str) -> str | None:
        """Return the version in `filename`, or None."""
        match = re.search(self.pattern, filename)
        return match.expand(self.version) if match else None


class Library(_Table, frozen=True):
    """One entry of the catalogue: a library, its licence, and how it is recognised."""

    name: _Text
    license: _Text
    files: tuple[_Text, ...] = ()
    programs: tuple[_Text, ...] = ()
    products: tuple[_Text, ...] = ()
    folders: tuple[_Text, ...] = ()
    formats: tuple[Format, ...] = ()
    aliases: tuple[_Text, ...] = ()
    family: str | None = None
    replaces: tuple[_Text, ...] = ()
    """Libraries that it was forked from or imitates, and whose marks it therefore bears."""
    cpe: _Cpe | None = None
    """`vendor:product`, as NVD spells them."""
    supplier: str | None = None
    upstream: str | None = None
    license_url: str | None = None
    checked: Literal["upstream", "debian", "packager", "wheel", "recalled"] | None = None
    version_in_name: VersionInName | None = None
    version_beside: tuple[_Text, ...] = ()
    """Texts that stand next to the string that is its version."""
    earlier: tuple[EarlierLicense, ...] = ()
    signatures: tuple[Signature, ...] = ()
    rpm: dict[str, str] = {}
    deb: dict[str, str] = {}
    apk: dict[str, str] = {}

    @property
    def group(self) -> str:
        """Its family, or its own name if it has none."""
        return self.family or self.name

    def answers_to(self, name: str) -> bool:
        """Tell whether `name` is its name or an alias, letter case and a leading `lib` aside."""
        return name_key(name) in map(name_key, (self.name, *self.aliases))

    @property
    def packages(self) -> tuple[str, ...]:
        """The binary packages that carry it, in any distribution."""
        return tuple(dict.fromkeys(name for kind in PackageKind for name in self.packages_of(kind)))

    def packages_of(self, kind: PackageKind) -> tuple[str, ...]:
        """Return the binary packages of one kind, the usual one first."""
        return tuple(dict.fromkeys(key.partition("@")[0] for key in self.sources_of(kind)))

    def sources_of(self, kind: PackageKind) -> dict[str, str]:
        """Return the source package of each binary package, whose name may end in `@release`."""
        if not (table := {"rpm": self.rpm, "deb": self.deb, "apk": self.apk}.get(kind)):
            return {}
        endings = ("", *_RENAMED.get(kind, ()))
        return {f"{name}{end}": source for end in endings for name, source in table.items()}


def name_key(name: str) -> str:
    """Return the form in which library names are compared."""
    return name.lower().removeprefix("lib")


class CatalogFile(_Table, frozen=True):
    """The content of one catalogue file."""

    library: tuple[Library, ...]
