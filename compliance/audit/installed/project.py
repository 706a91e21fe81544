"""One installed project: where its files are, and what they were called in its wheel."""

import json
import posixpath
import re
from dataclasses import dataclass
from email.parser import HeaderParser
from pathlib import Path

from compliance.artifacts.metadata import parse_metadata
from compliance.audit.installed.record import Row, parse_record
from compliance.base.errors import FormatError
from compliance.images.tree import Tree

_SITE = re.compile(r"(?i)(.*?)/lib(?:64)?/(?:(?:python|pypy)[^/]*/)?(?:site|dist)-packages")
_SCRIPT = re.compile(r"(?:bin|Scripts)/([^/]+)")
_HEADER = re.compile(r"(?i)include/(?:site/)?python[^/]*/[^/]+/(.+)")
_UPWARDS = re.compile(r"^(?:\.\./)+")


@dataclass(frozen=True)
class InstalledFile:
    """A file that RECORD lists."""

    row: Row
    real: str
    """Its real path in the tree."""
    content: Path | None
    """None if it is gone."""
    member: str | None
    """Its name in the wheel. None if the installer made it."""


@dataclass(frozen=True)
class InstalledProject:
    """A `.dist-info` folder, and the files that it lists."""

    name: str
    version: str
    filename: str
    """The name that its wheel had, as far as its metadata tells."""
    info: str
    """The name of the `.dist-info` folder."""
    record: bytes
    files: tuple[InstalledFile, ...]
    outside: tuple[str, ...]
    """What RECORD lists outside the environment. It is not read."""
    editable: bool


def read_project(tree: Tree, folder: str) -> InstalledProject:
    """Read the `.dist-info` folder at a path of `tree`. Raises `FormatError`."""
    site, info = posixpath.split(folder)
    for name in ("METADATA", "RECORD", "WHEEL"):
        if tree.file(f"{folder}/{name}") is None:
            raise FormatError(f"It has no {name}. Reinstall it with pip or uv, or audit its wheel.")
    metadata = parse_metadata(tree.text(f"{folder}/METADATA"), "Its METADATA")
    record = tree.read(f"{folder}/RECORD") or b""
    layout = _SITE.fullmatch(site)
    prefix = layout[1] if layout else site.rstrip("/")
    launchers = set(re.findall(r"(?m)^ *([^\s=]+) *=", tree.text(f"{folder}/entry_points.txt")))
    data = info.removesuffix(".dist-info") + ".data"
    files: dict[str, InstalledFile] = {}
    outside = []
    described = (Row(f"{info}/{name}", "", "") for name in ("METADATA", "WHEEL"))
    for row in (*parse_record(record), *described):
        # `pip install --target` moves scripts and data into the target, and leaves RECORD as it is.
        relative = row.path if layout else _UPWARDS.sub("", row.path)
        path = posixpath.normpath(posixpath.join(site, relative))
        if not path.startswith(f"{prefix}/"):
            # Under PYTHONPYCACHEPREFIX, pip compiles into a folder elsewhere.
            if row.digest or not path.endswith(".pyc"):
                outside.append(row.path)
            continue
        member: str | None = posixpath.relpath(path, site)
        if relative != row.path or not path.startswith(f"{site.rstrip('/')}/"):
            member = _in_data(path[len(prefix) + 1 :], data, launchers)
        elif member == f"{info}/RECORD" or (is_bytecode(path) and not row.digest):
            member = None
        real = tree.resolve(path) or path
        files.setdefault(path, InstalledFile(row, real, tree.file(real), member))
    return InstalledProject(
        metadata.name,
        metadata.version,
        _filename(metadata.name, metadata.version, tree.text(f"{folder}/WHEEL")),
        info,
        record,
        tuple(files.values()),
        tuple(outside),
        _is_editable(tree.text(f"{folder}/direct_url.json")),
    )


def is_bytecode(path: str) -> bool:
    """Tell whether Python makes this file, and makes it again when it pleases."""
    return path.endswith(".pyc") and "__pycache__/" in path


def _in_data(path: str, data: str, launchers: set[str]) -> str | None:
    """The wheel's name for a path below the environment's prefix."""
    if script := _SCRIPT.fullmatch(path):
        stem = script[1].removesuffix(".exe")
        made = stem != script[1] and launchers & {stem, stem.rstrip("0123456789.")}
        return None if made else f"{data}/scripts/{script[1]}"
    if header := _HEADER.fullmatch(path):
        return f"{data}/headers/{header[1]}"
    return f"{data}/data/{path}"


def _filename(name: str, version: str, wheel: str) -> str:
    fields = HeaderParser().parsestr(wheel)
    tags = [each.strip().split("-") for each in fields.get_all("Tag", [])]
    columns = zip(*(each for each in tags if len(each) == 3), strict=True)
    tag = [".".join(dict.fromkeys(column)) for column in columns] or ["py3", "none", "any"]
    build = fields.get("Build", "").strip()
    parts = [re.sub(r"[-_.]+", "_", name).lower(), version.replace("-", "_"), build, *tag]
    return "-".join(filter(None, parts)) + ".whl"


def _is_editable(direct_url: str) -> bool:
    try:
        return bool(json.loads(direct_url)["dir_info"]["editable"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
