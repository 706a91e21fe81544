"""`Cargo.lock` and `Cargo.toml`: which crates a build of a workspace may have linked."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import tomli

from compliance.base.errors import FormatError
from compliance.base.text import decode_text
from compliance.model.facts import EmbeddedPackage

LOCK, UNLINKED = "cargo-lock", "cargo-lock-unlinked"
_Key = tuple[str, str]
_PUBLIC = (
    "registry+https://github.com/rust-lang/crates.io-index",
    "sparse+https://index.crates.io/",
)


class Manifest(msgspec.Struct, frozen=True):
    """What one `Cargo.toml` says of its crate."""

    name: str
    version: str | None
    license: str | None
    is_macro: bool
    unlinked: frozenset[str]
    """The dependencies that serve only its build or its tests, or that no default feature needs."""
    build_only: frozenset[str] = frozenset()
    """Those of them that no feature can link."""
    license_file: str | None = None


def parse_manifest(data: bytes, subject: str) -> Manifest | None:
    """Read a `Cargo.toml`. Return None for one that only describes a workspace."""
    document = _toml(data, subject)
    package = _table(document, "package")
    if not (name := _text(package, "name")):
        return None
    scopes = [document, *(each for each in _table(document, "target").values())]
    enabled = _default_features(_table(document, "features"))
    linked: set[str] = set()
    unlinked: set[str] = set()
    runtime: set[str] = set()
    for scope in scopes:
        for section in ("dependencies", "dev-dependencies", "build-dependencies"):
            for key, entry in _table(scope, section).items():
                optional = isinstance(entry, dict) and entry.get("optional") and key not in enabled
                names = linked if section == "dependencies" and not optional else unlinked
                names.add(crate := _text(entry, "package") or key)
                if section == "dependencies":
                    runtime.add(crate)
    return Manifest(
        name,
        _text(package, "version"),
        _text(package, "license"),
        any(_table(document, "lib").get(key) is True for key in ("proc-macro", "proc_macro")),
        frozenset(unlinked - linked),
        frozenset(unlinked - runtime),
        (_text(package, "license-file") or "").removeprefix("./") or None,
    )


def parse_lock(data: bytes, subject: str, manifests: Iterable[Manifest]) -> list[EmbeddedPackage]:
    """Return the crates of a `Cargo.lock`. Those that no default build links get `UNLINKED`.

    A lock does not say why a crate is needed. The manifests do, as far as they are at hand.
    """
    document = _toml(data, subject)
    listed = document.get("package")
    entries = {
        (name, version): entry
        for entry in (listed if isinstance(listed, list) else ())
        if (name := _text(entry, "name")) and (version := _text(entry, "version"))
    }
    known = {(each.name, each.version): each for each in manifests}
    # A workspace's crates may inherit their version.
    found = {key: known.get(key) or known.get((key[0], None)) for key in entries}
    needs = _needs(entries)
    linked = _linked(entries, needs, found)
    crates = []
    for (name, version), entry in entries.items():
        source, manifest = _text(entry, "source"), found[name, version]
        unused = manifest.build_only if manifest else ()
        is_macro = manifest and manifest.is_macro
        old_style = _text(_table(document, "metadata"), f"checksum {name} {version} ({source})")
        crates.append(
            EmbeddedPackage(
                "cargo",
                name,
                version,
                LOCK if (name, version) in linked else UNLINKED,
                license=manifest.license if manifest else None,
                checksum=_text(entry, "checksum") or old_style,
                local=source is None,
                location=None if source in _PUBLIC else source,
                needs=tuple(n for n in needs[name, version] if not (is_macro or n[0] in unused)),
            )
        )
    return crates


def _needs(entries: Mapping[_Key, Any]) -> dict[_Key, list[_Key]]:
    versions = defaultdict(list)
    for name, version in entries:
        versions[name].append(version)
    return {
        key: [
            (words[0], version)
            for words in filter(None, map(str.split, _texts(entry, "dependencies")))
            for version in versions[words[0]]
            if words[1:2] in ([], [version])
        ]
        for key, entry in entries.items()
    }


def _linked(
    entries: Mapping[_Key, Any],
    needs: Mapping[_Key, list[_Key]],
    manifests: Mapping[_Key, Manifest | None],
) -> set[_Key]:
    local = [key for key, entry in entries.items() if not _text(entry, "source")]
    needed = {each for key in entries for each in needs[key]}
    pending = [key for key in local if key not in needed] or list(local)
    linked = set()
    while pending:
        key = pending.pop()
        manifest = manifests[key]
        if key not in linked and not (manifest and manifest.is_macro):
            linked.add(key)
            # A lock lists another crate's optional dependency only if something switches it on.
            unused = manifest and (manifest.unlinked if key in local else manifest.build_only)
            pending += (each for each in needs[key] if each[0] not in (unused or ()))
    return linked


def _default_features(features: Mapping[str, Any]) -> set[str]:
    """Return the features and optional dependencies that `default` switches on."""
    enabled, pending = set(), ["default"]
    while pending:
        name = pending.pop().removeprefix("dep:").partition("/")[0]
        if name not in enabled:
            enabled.add(name)
            pending += _texts(features, name)
    return enabled


def _toml(data: bytes, subject: str) -> dict[str, Any]:
    try:
        return tomli.loads(decode_text(data, subject))
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{subject} is not valid TOML: {error}.") from error


def _table(value: object, key: str) -> dict[str, Any]:
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def _text(value: object, key: str) -> str | None:
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, str) else None


def _texts(value: Mapping[str, Any], key: str) -> list[str]:
    found = value.get(key)
    return [each for each in found if isinstance(each, str)] if isinstance(found, list) else []
