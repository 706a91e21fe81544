"""The documents in a jar: its manifest, and what Maven leaves of each artifact."""

import re

import msgspec

from compliance.base.patterns import lazy_pattern
from compliance.base.text import decode_prose

_PROPERTY = lazy_pattern(r"(?m)^[ \t]*(groupId|artifactId|version)[ \t]*[=:][ \t]*(\S+)")
_HEADER = lazy_pattern(r"(?m)^([\w-]+): ?(.*)$")
_COORDINATES = ("groupId", "artifactId", "version")
_SHADING = ("maven-shade-plugin", "maven-assembly-plugin", "jarjar-maven-plugin")


class Pom(msgspec.Struct, frozen=True):
    """What a `pom.xml` says. A field that it inherits from its parent is missing."""

    version: str | None = None
    parent_group: str | None = None
    licenses: tuple[tuple[str, str], ...] = ()
    """The name and the address of each. Either may be empty."""
    shades: bool = False
    """Its build copies the classes of other artifacts into the jar."""
    group: str | None = None
    artifact: str | None = None
    parent: str | None = None
    """As `GROUP:ARTIFACT:VERSION`."""


def parse_manifest(data: bytes) -> dict[str, str]:
    """Return the main section of a `MANIFEST.MF`, with its keys in lower case."""
    main = decode_prose(data).partition("\n\n")[0].replace("\n ", "")
    return {key.lower(): value.strip() for key, value in _HEADER.findall(main)}


def parse_properties(data: bytes) -> dict[str, str]:
    """Return `groupId`, `artifactId` and `version`, as far as a `pom.properties` has them."""
    return dict(_PROPERTY.findall(decode_prose(data)))


def parse_pom(data: bytes) -> Pom:
    """Read a `pom.xml`. One that is not well formed says nothing."""
    # Imported late: few wheels hold a jar.
    from defusedxml import ElementTree

    try:
        root = ElementTree.fromstring(data)
    except (ValueError, SyntaxError, LookupError):
        return Pom()

    def words(text: str | None) -> str:
        return " ".join((text or "").split())

    version = words(root.findtext("{*}version") or root.findtext("{*}parent/{*}version"))
    plugins = root.iterfind(".//{*}plugin/{*}artifactId")
    parent = [words(root.findtext(f"{{*}}parent/{{*}}{key}")) for key in _COORDINATES]
    return Pom(
        version if version and "${" not in version else None,
        parent[0] or None,
        tuple(
            (words(each.findtext("{*}name")), words(each.findtext("{*}url")))
            for each in root.iterfind("{*}licenses/{*}license")
        ),
        any(words(each.text) in _SHADING for each in plugins),
        words(root.findtext("{*}groupId")) or parent[0] or None,
        words(root.findtext("{*}artifactId")) or None,
        ":".join(parent) if all(parent) else None,
    )


def bundle_licenses(header: str) -> list[tuple[str, str]]:
    """Split OSGi's `Bundle-License` into the name and the address of each licence."""
    found = []
    # The comma in "Apache License, Version 2.0" is often left unquoted.
    for clause in re.findall(r'(?i)(?:"[^"]*"|,\s*version\b|[^,])+', header):
        name, *attributes = (part.strip(' "') for part in clause.split(";"))
        links = (each[5:].strip('"') for each in attributes if each.startswith("link="))
        found.append(("", name) if "://" in name else (name, next(links, "")))
    return found
