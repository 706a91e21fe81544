"""Sorting the files of a build's folder into archives, scripts and patches, and the rest."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import msgspec

from compliance.base.patterns import lazy_pattern
from compliance.ecosystems.build_sources.scripts import named_by
from compliance.formats.archives.members import ARCHIVE_NAME, opened

log = logging.getLogger(__name__)

_HEAD = 1 << 16
_HOMEBREW_HASH = lazy_pattern(r"^[0-9a-f]{64}--")
_SOURCE_RPM = ".src.rpm"
_BINARY_PACKAGE = lazy_pattern(r"\.bottle\.|\.pkg\.tar\.")
_PACKED_PATCHES = lazy_pattern(
    r"(?i)\.debian\.tar\.|\.(?:diff|patch)\.(?:gz|bz2|xz|lz|zst)$|(?<![a-z])patch(?:es)?(?![a-z])"
)
_PATCH_NAME = lazy_pattern(r"(?i)\.(?:patch|diff)(?:\.(?:gz|bz2|xz|lz|zst))?$|^series$")
_PATCH = lazy_pattern(rb"(?m)^--- .*\r?\n\+\+\+ .*\r?\n@@ |^\*\*\* .*\r?\n--- .*\r?\n\*{15}")
_SCRIPT_NAME = lazy_pattern(
    r"(?i)\.(?:sh|bash|zsh|ps1|psm1|bat|cmd|cmake|mk|mak|rb|sed|awk|spec)$"
    r"|^(?:(?:gnu)?makefile|(?:docker|container)file.*|cmakelists\.txt|meson\.build|pkgbuild"
    r"|apkbuild|vcpkg(?:-configuration)?\.json|conan(?:file|data)\.\w+"
    r"|[\w-]*(?:build|install|fetch|before|deps)[\w-]*\.py)$"
)
_OUTPUT = lazy_pattern(
    r"(?i)\.(?:log|l[ao]|pc|d|dsc|asc|sig|incomplete|part|whl)$"
    r"|^(?:config\.(?:status|cache)|libtool|cmake_install\.cmake|cmakecache\.txt|build\.ninja)$"
)
_BUILD_MARKS = {"CMakeCache.txt", "config.status", "build.ninja", "CACHEDIR.TAG", "pyvenv.cfg"}
_RECIPE_MARKS = {"portfile.cmake", "conanfile.py", "PKGBUILD", "APKBUILD"}
_PROJECT_FILES = {"configure", "configure.ac", "CMakeLists.txt", "meson.build", "Makefile"}
_LICENSE_FILE = lazy_pattern(r"(?i)copying|licen[sc]e|copyright")
_TEST_DATA = lazy_pattern(r"(?i)test|fuzz|fixture|corpus|sample|example")


class BuildFolder(msgspec.Struct, frozen=True):
    """What one folder holds of a build."""

    path: Path
    archives: tuple[Path, ...]
    packed_patches: tuple[Path, ...] = ()
    """Archives of patches, such as Debian's."""
    recipe: tuple[Path, ...] = ()
    """The scripts and patches, and the text files that the scripts name."""
    patches: tuple[Path, ...] = ()
    scripts: tuple[Path, ...] = ()


def published_name(path: Path) -> str:
    """Return the name of a download, without what Homebrew's cache adds to it."""
    return _HOMEBREW_HASH.sub("", path.name).replace("--", "-")


def sort_files(
    folder: Path, paths: Sequence[Path], ignored_in: Callable[[Path, Collection[Path]], set[Path]]
) -> BuildFolder:
    """Tell apart the files `paths` of `folder`. Unpacked sources and build output are left out."""
    files = [each for each in paths if each.is_file()]
    packed = [each for each in files if _is_archive(each.name)]
    made = _made_folders(folder, files, packed)

    def inside(path: Path) -> Path | None:
        return next((each for each in reversed(path.parents) if each in made), None)

    archives: list[Path] = []
    packed_patches: list[Path] = []
    for path in packed:
        tree = inside(path)
        if not (tree and _TEST_DATA.search(str(path.parent.relative_to(tree)))):
            (packed_patches if _PACKED_PATCHES.search(path.name) else archives).append(path)
    patches: list[Path] = []
    deep: list[Path] = []
    scripts, others = [], []
    for path in sorted(set(files).difference(packed)):
        tree = inside(path)
        if _OUTPUT.search(path.name) or _is_alias(path):
            continue
        if tree:
            # A script may download a patch into the tree that it has unpacked.
            near = path.parent == tree or "patches" in path.relative_to(tree).parts[:2]
            if _PATCH_NAME.search(path.name):
                (patches if near else deep).append(path)
            continue
        with opened(path) as file:
            head = file.read(_HEAD)
        if _PATCH_NAME.search(path.name) or _PATCH.search(head):
            patches.append(path)
        elif _SCRIPT_NAME.search(path.name) or (head.startswith(b"#!") and b"\0" not in head):
            scripts.append(path)
        elif b"\0" not in head and not path.name.startswith("."):
            others.append(path)
    scripts = _shared(scripts, ignored_in(folder, scripts), packed)
    patches += named_by(scripts, deep)
    recipe = sorted([*patches, *scripts, *named_by(scripts, others)])
    return BuildFolder(folder, *map(tuple, (archives, packed_patches, recipe, patches, scripts)))


def _shared(scripts: Sequence[Path], ignored: set[Path], archives: Sequence[Path]) -> list[Path]:
    """Leave out the scripts that git ignores, unless they belong to the build.

    They do if another script names them, or if they are the only ones beside a download.
    """
    kept = [each for each in scripts if each not in ignored]
    downloads = {each.parent for each in archives} - {each.parent for each in kept}
    if not kept:
        return list(scripts)
    kept += (each for each in ignored if each.parent in downloads)
    while named := named_by(kept, ignored.difference(kept)):
        kept += named
    for each in sorted(ignored.difference(kept)):
        log.info("Left out, as git ignores it and no script names it: %s", each)
    return kept


def _is_archive(name: str) -> bool:
    is_packed = ARCHIVE_NAME.search(name) or name.endswith(_SOURCE_RPM)
    return bool(is_packed) and not _BINARY_PACKAGE.search(name) and not name.startswith("._")


def _is_alias(path: Path) -> bool:
    """Homebrew's cache links to each download under a second name."""
    return path.is_symlink() and bool(_HOMEBREW_HASH.match(path.resolve().name))


def _made_folders(top: Path, files: Sequence[Path], archives: Sequence[Path]) -> set[Path]:
    """Return the folders that the build has unpacked, cloned, compiled in or installed into."""
    entries: dict[Path, set[str]] = defaultdict(set)
    for path in files:
        while path != top and path.name not in entries[path.parent]:
            entries[path.parent].add(path.name)
            path = path.parent
    stems = {_stem(each) for each in archives}

    def is_made(folder: Path, names: set[str]) -> bool:
        if names & _RECIPE_MARKS:
            return False
        is_project = names & _PROJECT_FILES and any(map(_LICENSE_FILE.match, names))
        is_prefix = names & {"lib", "lib64", "share"} and names & {"bin", "include"}
        is_vcpkgs = folder.parts[-2:] == ("downloads", "tools")
        # The folder `gmp` may hold `gmp.tar.gz`, with the script for it.
        # And `gmp-6.3.0` may hold nothing but the script and the patches for that version.
        is_recipe = all(_PATCH_NAME.search(each) or _SCRIPT_NAME.search(each) for each in names)
        is_unpacked = folder.name in stems and not (is_recipe or any(map(_is_archive, names)))
        return bool(is_project or is_prefix or is_vcpkgs or is_unpacked or names & _BUILD_MARKS)

    return {folder for folder, names in entries.items() if folder != top and is_made(folder, names)}


def _stem(archive: Path) -> str | None:
    """Return the folder that an archive most likely unpacks to, if its name has a version."""
    stem = ARCHIVE_NAME.sub("", published_name(archive)).removesuffix(".orig").replace("_", "-")
    return stem if re.search(r"\d\.\d", stem) else None
