"""All that is learnt from an image with layers, kept in the cache under the image's digest."""

import logging
import posixpath
import shutil
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import msgspec

from compliance.base.files import sha256_of
from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.formats.machine_code import Section
from compliance.images.candidates import likeliest_first
from compliance.images.configuration import at_or_below, keys_elsewhere
from compliance.images.databases.records import package_key
from compliance.images.hand_built import HISTORY, stated_builds
from compliance.images.installation import Installation
from compliance.images.interface import PackagedFile, StaticArchive
from compliance.images.layers import Layer, Needs, Unpacker
from compliance.images.license_files import Texts, license_texts
from compliance.images.overlay import Overlay
from compliance.model.assessment import Distro, ImageName, LicenseText, Package
from compliance.model.facts import NativeFile
from compliance.net.cache import Cache

log = logging.getLogger(__name__)

T_co = TypeVar("T_co", covariant=True)

_KIND = "images"
_FORMAT = "0.1.0"
"""Part of each key. Change it when a snapshot must hold more, so that images are read again."""
_HASH_PREFIX = 8


@dataclass(frozen=True)
class Parts:
    """The architecture and the layers of an image."""

    arch: str | None
    layers: Sequence[Layer]
    commands: Sequence[str] = ()
    """What its history says was run to make it."""


class ImageReader(Protocol[T_co]):
    """What makes something of an image's layers, wherever they come from."""

    keeps: bool
    """Whether `cached` can return it in a later run."""

    def cached(self, name: ImageName, *, whole: bool = True) -> T_co | None:
        """Return what was made of the image with this digest before, if it was kept."""

    def image(self, name: ImageName, parts: Callable[[Path], Parts]) -> T_co:
        """Read `parts`, which gets a folder for downloads."""


class _File(NamedTuple):
    path: str
    sha256: str
    build_id: str | None
    code_sha256: str | None
    package: int | None


class _Archive(NamedTuple):
    path: str
    sha256: str
    sections: Sequence[Section]
    package: int | None


@dataclass(frozen=True)
class _Snapshot:
    arch: str | None
    distro: Distro | None
    packages: list[Package]
    built_using: dict[str, Sequence[tuple[str, str]]]
    files: list[_File]
    configuration: dict[str, bytes]
    licenses: list[list[tuple[str, str]]]
    """For each package: file names, with keys of `texts`."""
    texts: dict[str, bytes]
    """Compressed, since few of them are ever asked for."""
    archives: str | None = None
    """The hash of a cached list of `_Archive`. Version 0.1.0 did not write one."""


class Snapshots:
    """Reads the layers of each image once, and keeps what was learnt in the cache."""

    keeps = True

    def __init__(self, cache: Cache, limits: Limits) -> None:
        self._cache, self._limits = cache, limits

    def cached(self, name: ImageName, *, whole: bool = True) -> "LayeredImage | None":
        """Return the image with this digest, if it has been read before.

        Unless it must be `whole`, it may lack its static archives.
        """
        snapshot = self._cache.load(_KIND, _key(name), _Snapshot)
        if snapshot is None:
            return None
        if not (snapshot.archives and self._cache.blob(snapshot.archives)):
            if whole:
                return None
            log.warning(
                "The cache lacks the static archives of %s, so their code is not looked for. "
                "The next run that reaches the registry reads them.",
                name.reference,
            )
            snapshot = replace(snapshot, archives=None)
        return LayeredImage(name, snapshot, self._cache)

    def image(self, name: ImageName, parts: Callable[[Path], Parts]) -> "LayeredImage":
        """Return the image from the cache, or read `parts`, which gets a folder for downloads.

        That folder outlives a run that fails, so that the next one goes on from there.
        """
        if image := self.cached(name):
            return image
        with self._cache.partial(_key(name)) as downloads:
            # Another process may have held the lock for this very work.
            if image := self.cached(name):
                return image
            log.info("Reading the image %s", name.reference)
            snapshot = _read(name.reference, parts(downloads), self._cache, self._limits)
            self._cache.store(_KIND, _key(name), snapshot)
            if downloads.is_dir():
                shutil.rmtree(downloads)
        return LayeredImage(name, snapshot, self._cache)


class LayeredImage:
    """An `Image` that answers from a snapshot, without its layers."""

    def __init__(self, name: ImageName, snapshot: _Snapshot, cache: Cache) -> None:
        self.name, self.distro, self.arch = name, snapshot.distro, snapshot.arch
        self.packages: Sequence[Package] = snapshot.packages
        self._snapshot, self._cache = snapshot, cache
        self._files: dict[str | None, list[_File]] = defaultdict(list)
        for file in snapshot.files:
            self._files[file.sha256[:_HASH_PREFIX]].append(file)
            if file.build_id:
                self._files[file.build_id].append(file)
        if not self.packages:
            log.warning("%s has no package database, so it can prove no origin.", name.reference)

    def candidates(
        self, file: NativeFile, names: Sequence[str], hashes: Sequence[str]
    ) -> Sequence[PackagedFile]:
        """Return the files that `file` may be a copy of, the likeliest first."""
        keys = (file.facts.build_id, *(each[:_HASH_PREFIX] for each in (file.sha256, *hashes)))
        found = (self._packaged(each) for key in keys for each in self._files.get(key, ()))
        return likeliest_first(found, file, names, hashes)

    def static_archives(self) -> Sequence[StaticArchive]:
        """Return the static libraries."""
        if self._snapshot.archives is None:
            return ()
        listed = self._cache.require(self._snapshot.archives).read_bytes()
        return [
            StaticArchive(path, sha256, sections, None if owner is None else self.packages[owner])
            for path, sha256, sections, owner in msgspec.msgpack.decode(listed, type=list[_Archive])
        ]

    def configuration(self, folder: str) -> Mapping[str, bytes]:
        """Return the repository and key files at or below `folder`."""
        return at_or_below(folder, self._snapshot.configuration)

    def license_texts(self, package: Package) -> Sequence[LicenseText]:
        """Return the licence files of `package`, else those of a sibling."""
        return license_texts(package, self.packages, self._texts, self._cache)

    def kept_files(self, package: Package) -> Mapping[str, Path]:
        """Return nothing: conda's package cache is not kept of an image's layers."""
        return {}

    def built_using(self, package: Package) -> Sequence[tuple[str, str]]:
        """Return the further source packages whose code is in `package`."""
        return self._snapshot.built_using.get(package_key(package), ())

    def _packaged(self, file: _File) -> PackagedFile:
        package = None if file.package is None else self.packages[file.package]
        return PackagedFile(file.path, file.sha256, file.build_id, file.code_sha256, package)

    def _texts(self, package: int) -> Texts:
        texts = self._snapshot.texts
        return [(name, zlib.decompress(texts[k])) for name, k in self._snapshot.licenses[package]]


def _key(name: ImageName) -> str:
    return f"{_FORMAT} {name.digest}"


def _read(subject: str, parts: Parts, cache: Cache, limits: Limits) -> _Snapshot:
    """One pass, unless it shows that a rare digest or a file that was passed over is needed."""
    needs = Needs()
    while True:
        with cache.scratch() as scratch:
            unpacker = Unpacker(subject, limits, scratch, needs)
            for layer in parts.layers:
                unpacker.apply(layer)
            installation = _installation(unpacker.tree)
            algorithms = {each.file.algorithm for each in installation.owned}
            keys = map(unpacker.tree.resolve, keys_elsewhere(installation.configuration))
            # No tool writes a hard link to a hard link, so one more pass finds every target.
            paths = needs.paths or frozenset((*unpacker.missed, *filter(None, keys)))
            more = Needs(needs.algorithms | algorithms, paths)
            if more == needs:
                return _snapshot(unpacker.tree, installation, parts, cache)
            needs = more


def _installation(tree: Overlay) -> Installation:
    names = {posixpath.basename(path) for path, _ in (*tree.elf_files(), *tree.archives())}
    return Installation(tree, lambda path: path.rpartition("/")[2] in names)


def _snapshot(tree: Overlay, installation: Installation, parts: Parts, cache: Cache) -> _Snapshot:
    owner = installation.owner
    archives = [
        _Archive(path, code.digests["sha256"], code.sections, owner(path, code.digests))
        for path, code in tree.archives()
    ]
    files = [
        _File(path, f.digests["sha256"], f.build_id, f.code_sha256, owner(path, f.digests))
        for path, f in tree.elf_files()
    ]
    texts: dict[str, bytes] = {}
    size = 0

    def keep(content: bytes) -> str:
        nonlocal size
        key = sha256_of(content)
        if key not in texts:
            texts[key] = zlib.compress(content)
            size += len(texts[key])
            tree.limits.check("header_size", size, f"The licence files of {tree.subject}")
        return key

    packages = installation.packages
    licenses = [
        [(name, keep(content)) for name, content in installation.licenses(index)]
        for index in range(len(packages))
    ]
    history = stated_builds(parts.commands)
    return _Snapshot(
        parts.arch,
        installation.distro,
        packages,
        installation.built_using,
        files,
        installation.configuration | ({HISTORY: history} if history else {}),
        licenses,
        texts,
        cache.add(msgspec.msgpack.encode(archives)),
    )
