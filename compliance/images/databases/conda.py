"""The `conda-meta` folder of each conda environment: one JSON file for each package."""

import logging
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from compliance.base.codec import from_json
from compliance.base.errors import FormatError
from compliance.base.redaction import public_url
from compliance.base.urls import is_web_url
from compliance.images.databases.records import Installed, RecordedFile
from compliance.images.tree import Tree
from compliance.model.assessment import Distro, Package
from compliance.model.kinds import PackageKind

log = logging.getLogger(__name__)

FOLDER = "conda-meta"
_TOKEN = re.compile(r"(?<=[^/])/t/[^/]+(?=/)")


class _Path(msgspec.Struct):
    path: str = msgspec.field(name="_path")
    sha256: str | None = None
    sha256_in_prefix: str | None = None
    """After conda has written the environment's path into the file."""


class _Paths(msgspec.Struct):
    paths: tuple[_Path, ...] = ()


class _Record(msgspec.Struct):
    name: str
    version: str
    license: str | None = None
    paths_data: _Paths | None = None
    url: str | None = None
    fn: str | None = None
    sha256: str | None = None
    extracted_package_dir: str | None = None


def reads(path: str) -> bool:
    """Tell whether `path` belongs to a conda environment's records."""
    return path.endswith(".json") and posixpath.dirname(path).endswith(f"/{FOLDER}")


def provides(package: Package | None) -> bool:
    """Tell whether `package` is one of conda's."""
    return package is not None and package.kind is PackageKind.CONDA


def installed(tree: Tree, distro: Distro | None) -> Iterator[Installed]:
    """Yield the packages of every environment. They are not `distro`'s, so that is unused."""
    for prefix in tree.conda_prefixes():
        for record in _records(tree, prefix):
            files = [
                RecordedFile(posixpath.join(prefix, each.path), "sha256", digest)
                for each in (record.paths_data or _Paths()).paths
                if (digest := each.sha256_in_prefix or each.sha256)
            ]
            home = record.extracted_package_dir
            texts = list(tree.walk(f"{home}/info/licenses")) if home else []
            yield Installed(_package(record), files, texts)


def kept_files(tree: Tree, package: Package) -> dict[str, Path]:
    """Return what conda's package cache has: the archive by its name, and the recipe's files."""
    for prefix in tree.conda_prefixes():
        for record in _records(tree, prefix, f"{package.name}-{package.version}-"):
            if (home := record.extracted_package_dir) and _package(record) == package:
                recipe, name = f"{home}/info/recipe", posixpath.basename(record.fn or "")
                paths = {each.removeprefix(f"{recipe}/"): each for each in tree.walk(recipe)}
                paths[name] = posixpath.join(posixpath.dirname(home), name)
                return {key: file for key, path in paths.items() if (file := tree.file(path))}
    return {}


def _records(tree: Tree, prefix: str, start: str = "") -> Iterator[_Record]:
    for path in filter(reads, tree.children(posixpath.join(prefix, FOLDER))):
        if posixpath.basename(path).startswith(start):
            try:
                yield from_json(tree.read(path) or b"", _Record, tree.describe(path))
            except (FormatError, PermissionError) as error:
                log.warning("A conda package is left out: %s", error)


def _package(record: _Record) -> Package:
    """A channel's token is part of its address, and a local channel is a path of the builder."""
    url = record.url or ""
    return Package(
        PackageKind.CONDA,
        record.name,
        record.version,
        license=record.license or None,
        checksum=record.sha256 or None,
        location=_TOKEN.sub("", public_url(url)) if is_web_url(url) else record.fn or None,
    )
