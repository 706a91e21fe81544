"""A library's file name, with the renaming of repair tools undone."""

import re
from functools import lru_cache

import msgspec

# auditwheel and maturin put 8 digits before the first dot, delvewheel 32 before the last;
# PyTorch's own scripts put 8 after a dot.
_HASHES = re.compile(r"(?:-[0-9a-f]{8}|-[0-9a-f]{32})+(?=\.|$)|\.[0-9a-f]{8}(?=\.so\b)", re.I)
_SUFFIX = re.compile(r"\.(?:so((?:\.[\w-]+)*)|dylib|dll|dll\.a|a|lib)$", re.I)
_TRAILING_VERSION = re.compile(r"[-.](\d+(?:[._]\d+)*)(?:-(?:x64|x86|arm64))?$", re.I)
_REPAIR_FOLDER = re.compile(r".*\.(libs|dylibs)|\.libs.+", re.I)
_PYTHON_TAG = re.compile(r"\.((cpython|pypy|graalpy)[^.]*\.so|abi3t?\.so|pyd)$", re.I)


class LibraryName(msgspec.Struct, frozen=True):
    """The parts of a library's file name."""

    original: str
    """The file name before any repair."""
    stem: str
    """`original` without its suffix and ABI number: `libgfortran`, `avcodec`, `libglib-2.0`."""
    hashes: tuple[str, ...]
    """What repair tools added, the first repair first."""
    repair_folder: bool
    abi_version: str | None
    """The number in the name. It counts interface changes, and is not the library's version."""
    project: str
    """The top folder in lower case, without `.libs`: as a rule, the wheel's own name."""

    @property
    def library_suffix(self) -> bool:
        """Whether the name has the suffix of a library."""
        return _SUFFIX.search(self.original) is not None

    @property
    def windows(self) -> bool:
        """Whether the name is that of a Windows library."""
        return self.original.lower().endswith((".dll", ".lib"))

    @property
    def python_tag(self) -> bool:
        """Whether the name has the tag of a Python extension module."""
        return _PYTHON_TAG.search(self.original) is not None


@lru_cache(maxsize=1024)
def parse_name(path: str) -> LibraryName:
    """Split the file name of `path`, and undo the renaming of repair tools."""
    *folders, filename = re.split(r"!?/|\\", path)
    original, hashes = filename, list[str]()
    if (renamed := _HASHES.search(filename)) and renamed.start():
        original = filename[: renamed.start()] + filename[renamed.end() :]
        hashes = renamed[0][1:].lower().split("-")
    stem, abi_version = _split(original)
    repair_folder = any(_REPAIR_FOLDER.fullmatch(folder) for folder in folders)
    project = folders[0].lower().removesuffix(".libs") if folders else ""
    return LibraryName(original, stem, tuple(hashes), repair_folder, abi_version, project)


def _split(name: str) -> tuple[str, str | None]:
    suffix = _SUFFIX.search(name)
    if not suffix:
        return name, None
    stem = name[: suffix.start()]
    if suffix[1]:
        return stem, suffix[1][1:]
    number = _TRAILING_VERSION.search(stem)
    return (stem[: number.start()], number[1].replace("_", ".")) if number else (stem, None)
