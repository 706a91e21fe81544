"""The crates in a Rust binary: cargo-auditable's list, and the source paths in panic messages."""

import json
import zlib
from collections.abc import Iterable

from compliance.base.limits import MIB
from compliance.base.patterns import lazy_pattern
from compliance.formats.binaries.search import Needles
from compliance.formats.binaries.view import DamageError, View
from compliance.model.facts import EmbeddedPackage

AUDITABLE = "dep-v0"
PATH = "crate-path"
SECTION = b".dep-v0"
SIGNS = (b"/rustc/", b"registry/src/", b"registry\\src\\", b"index.crates.io-")
"""A file that has none of these in its constant data shows no crate's path."""

# The bound that cargo-auditable's own readers use.
_LARGEST_LIST = 8 * MIB
_LONGEST_PATH = 320
_MOST_CRATES = 20_000
_CRATE = rb"(?P<name>[A-Za-z_][\w-]{0,63}?)-(?P<version>\d+\.\d+\.\d+(?:[-+][\w.+-]{1,64})?)"
_REGISTRY = lazy_pattern(
    rb"(?:registry[/\\]src[/\\])?[\w.-]+-[0-9a-f]{16}[/\\]" + _CRATE + rb"[/\\]"
)
# `cargo vendor --versioned-dirs`, and the crates that distributions package.
_FOLDER = lazy_pattern(rb"[\w/]+[/\\]" + _CRATE + rb"[/\\][\w/\\-]+\.rs")
_CHECKOUT = lazy_pattern(
    rb"git[/\\]checkouts[/\\](?P<name>[\w.-]+)-[0-9a-f]{16}[/\\](?P<commit>[0-9a-f]{7,40})[/\\]"
)
_PATTERNS = {
    b"registry/src/": _REGISTRY,
    b"registry\\src\\": _REGISTRY,
    b"index.crates.io-": _REGISTRY,
    b"github.com-1ecc6299db9ec823": _REGISTRY,
    b"cargo/registry/": _FOLDER,
    b"vendor/": _FOLDER,
    b"vendor\\": _FOLDER,
    b"git/checkouts/": _CHECKOUT,
    b"git\\checkouts\\": _CHECKOUT,
}
_PUBLIC = lazy_pattern(
    rb"(?:registry.src.)?(?:index\.crates\.io-|github\.com-1ecc6299db9ec823)|cargo/registry/"
)
_PLACES = {_REGISTRY: "registry", _FOLDER: "vendor", _CHECKOUT: "git"}
_NEEDLES = Needles(_PATTERNS)


def crates_in_paths(constants: Iterable[View]) -> list[EmbeddedPackage]:
    """Return the crates whose source files are named. Most crates name none."""
    found: dict[tuple[str, str | None], EmbeddedPackage] = {}
    for view in constants:
        for offset, needle in _NEEDLES.find(view):
            if not (match := _PATTERNS[needle].match(view.peek(offset, _LONGEST_PATH))):
                continue
            parts = {key: value.decode() for key, value in match.groupdict().items()}
            name, version = parts["name"], parts.get("version")
            detail = f"{name}-{version}/" if version else f"a git checkout at {parts['commit']}"
            location = None if _PUBLIC.match(match[0]) else _PLACES[_PATTERNS[needle]]
            crate = EmbeddedPackage("cargo", name, version, PATH, detail=detail, location=location)
            found.setdefault((name, version), crate)
            if len(found) > _MOST_CRATES:
                raise DamageError(f"it names over {_MOST_CRATES:,} crates")
    return list(found.values())


def audited_crates(section: View) -> list[EmbeddedPackage]:
    """Return the crates of a `.dep-v0` section, without those that only served the build."""
    inflater = zlib.decompressobj()
    try:
        text = inflater.decompress(section.peek(0, _LARGEST_LIST), _LARGEST_LIST)
        if not inflater.eof:
            raise ValueError(f"it is cut short, or over {_LARGEST_LIST // MIB} MiB")
        entries = json.loads(text)["packages"]
        return [_audited(each) for each in entries if each.get("kind") != "build"]
    except (
        zlib.error,
        ValueError,
        RecursionError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise DamageError(f"its list of crates, .dep-v0, cannot be read ({error})") from error


def _audited(entry: dict[str, str]) -> EmbeddedPackage:
    name, version, source = entry["name"], entry["version"], entry.get("source")
    if not (name and name.isprintable() and version.isprintable()):
        raise ValueError("a crate has no printable name or version")
    return EmbeddedPackage(
        "cargo",
        name,
        version,
        AUDITABLE,
        main=bool(entry.get("root")),
        local=source == "local",
        # The section says of which kind another source is, and never gives its address.
        location=source if source in ("git", "registry") else None,
    )
