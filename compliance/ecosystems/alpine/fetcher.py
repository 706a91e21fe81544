"""Gathering a recipe and every file that its checksums list."""

import hashlib
import posixpath
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from urllib.parse import quote

from compliance.base.errors import FormatError, SourceInvalidError
from compliance.base.files import plain_name
from compliance.base.limits import Limits
from compliance.ecosystems.alpine.aports import Aports
from compliance.ecosystems.alpine.ecosystem import recipe_name
from compliance.ecosystems.alpine.index import Indexes, branches_of
from compliance.ecosystems.alpine.recipe import APKBUILD, Recipe
from compliance.ecosystems.base import BaseFetcher
from compliance.ecosystems.interface import LARGEST_RECIPE, Examined, Identity
from compliance.formats.apkbuild import parse_apkbuild
from compliance.formats.archives.members import open_members
from compliance.images.interface import Image
from compliance.model.assessment import Package, Source, SourceFile
from compliance.model.kinds import PackageKind
from compliance.net.cache import Cache
from compliance.net.download import Downloader, WantedFile
from compliance.net.http import Http

_DISTFILES = "https://distfiles.alpinelinux.org/distfiles"
_PKGNAME = re.compile(rb"""^pkgname=["']?([\w.+-]+)""", re.MULTILINE)


class AlpineFetcher(BaseFetcher):
    """The `Fetcher` of Alpine packages."""

    def __init__(self, downloader: Downloader, http: Http, cache: Cache, limits: Limits) -> None:
        self._downloader, self._cache, self._limits = downloader, cache, limits
        self._aports = Aports(downloader, limits, offline=http.offline)
        self._indexes = Indexes(downloader, http, cache, limits)

    def look_up(self, package: Package, images: Sequence[Image]) -> Package | None:
        """Return `package` with its recipe and commit, as an APKINDEX lists them."""
        return None if self._aports.unpacked(package) else self._indexes.find(package, images)

    def fetch(self, package: Package, image: Image | None) -> Source:
        """Fetch the recipe and each file that its checksums list, and check them."""
        name = plain_name(recipe_name(package) or "", "An Alpine package")
        recipe, url = self._aports.find(package)
        _check(recipe, package)
        packed = recipe.packed()
        files = [SourceFile(f"{name}.aports.tar", self._cache.add(packed), len(packed), url)]
        present = set(map(posixpath.basename, recipe.files))
        branches = list(dict.fromkeys([*branches_of(package, [image] if image else []), "edge"]))
        for filename in recipe.apkbuild.sha512:
            if filename not in present:
                files.append(self._tarball(filename, recipe, branches))
        return Source(name, tuple(files))

    def examine(self, filename: str, file: Path) -> Examined | None:
        """Read the identity of an APKBUILD, alone or in a tar. Return None for any other file."""
        if file.stat().st_size > LARGEST_RECIPE:
            return None
        if filename == APKBUILD:
            return Examined(_identity(filename, file.read_bytes()))
        if not filename.endswith((".tar", ".tar.gz")):
            return None
        script, held = None, set()
        for path, stream in open_members(file, self._limits):
            held.add(posixpath.basename(path))
            if posixpath.basename(path) == APKBUILD:
                script = stream.read(LARGEST_RECIPE)
        return Examined(_identity(filename, script, held)) if script else None

    def _tarball(self, filename: str, recipe: Recipe, branches: list[str]) -> SourceFile:
        sha512 = recipe.apkbuild.sha512[filename]

        def validate(path: Path) -> None:
            with path.open("rb") as stream:
                if hashlib.file_digest(stream, "sha512").hexdigest() != sha512:
                    raise _mismatch(filename, recipe)

        folders, repos = self._downloader.folders, self._downloader.repo_urls
        name, upstream = quote(filename), recipe.apkbuild.urls.get(filename)
        urls = [f"{repo}/{name}" for repo in repos]
        urls += [f"{_DISTFILES}/{branch}/{name}" for branch in branches]
        urls += [upstream] if upstream else []
        return self._downloader.obtain(
            WantedFile(filename, validate=validate, key=sha512), folders=folders, urls=urls
        )


def _identity(filename: str, script: bytes, held: Collection[str] = ()) -> Identity | None:
    """Return what an APKBUILD builds. `held` names the files that came with it."""
    apkbuild, name = parse_apkbuild(script, filename), _PKGNAME.search(script)
    if name is None or apkbuild.version is None:
        return None
    parts = tuple(part for part in apkbuild.sha512.items() if part[0] not in held)
    return Identity(PackageKind.APK, name[1].decode(), apkbuild.version, parts=parts)


def _check(recipe: Recipe, package: Package) -> None:
    try:
        apkbuild = recipe.apkbuild
    except FormatError as error:
        raise SourceInvalidError(str(error)) from error
    if apkbuild.version not in (None, package.source_version):
        raise SourceInvalidError(
            f"At commit {package.commit}, the recipe of {recipe.name} builds {apkbuild.version}, "
            f"not {package.source_version}."
        )
    held = {
        (posixpath.basename(path), hashlib.sha512(file.content).hexdigest())
        for path, file in recipe.files.items()
    }
    names = {name for name, _ in held}
    for filename, sha512 in apkbuild.sha512.items():
        if filename in names and (filename, sha512) not in held:
            raise _mismatch(filename, recipe)


def _mismatch(filename: str, recipe: Recipe) -> SourceInvalidError:
    return SourceInvalidError(
        f"{filename} does not have the SHA-512 that the APKBUILD of {recipe.name} gives for it."
    )
