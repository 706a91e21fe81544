"""The apk database of Alpine: one letter, a colon and a value on each line."""

import base64
import posixpath
from collections.abc import Iterator

from compliance.images.databases.records import Installed, RecordedFile
from compliance.images.tree import Tree
from compliance.model.assessment import Distro, Package
from compliance.model.kinds import PackageKind

_DATABASES = ("/lib/apk/db/installed", "/usr/lib/apk/db/installed")
_ALGORITHMS = {"1": "sha1", "2": "sha256"}


def reads(path: str) -> bool:
    """Tell whether `path` belongs to the apk database."""
    return path in _DATABASES


def installed(tree: Tree, distro: Distro | None) -> Iterator[Installed]:
    """Yield the installed packages."""
    for record in next(filter(None, map(tree.text, _DATABASES)), "").split("\n\n"):
        fields: dict[str, str] = {}
        files = []
        for line in record.split("\n"):
            letter, _, value = line.partition(":")
            fields[letter] = value
            if letter == "Z" and (checksum := _checksum(value)):
                path = posixpath.join("/", fields.get("F", ""), fields.get("R", ""))
                files.append(RecordedFile(path, *checksum))
        if fields.get("P") and fields.get("V"):
            yield Installed(_package(fields, distro), files)


def _package(fields: dict[str, str], distro: Distro | None) -> Package:
    return Package(
        kind=PackageKind.APK,
        name=fields["P"],
        version=fields["V"],
        arch=fields.get("A"),
        distro=distro,
        license=fields.get("L") or None,
        source_name=fields.get("o") or fields["P"],
        source_version=fields["V"],
        commit=fields.get("c") or None,
    )


def _checksum(value: str) -> tuple[str, str] | None:
    """`Q` is base64 and `X` hexadecimal; a digit then names the algorithm."""
    encoding, algorithm, digits = value[:1], _ALGORITHMS.get(value[1:2]), value[2:]
    if algorithm is None or encoding not in "QX":
        return None
    try:
        digest = base64.b64decode(digits) if encoding == "Q" else bytes.fromhex(digits)
    except ValueError:
        return None
    return algorithm, digest.hex()
