"""Which files of a folder are its source: what git tracks, or else what no ignore file names."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from compliance.artifacts.sdist import is_sdist
from compliance.base.errors import InputError, SourceMissingError
from compliance.base.limits import Limits
from compliance.formats.archives.members import ARCHIVE_NAME

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILE = ".publish-wheels-ignore"
"""Has the syntax of `.gitignore`, and leaves out even what git tracks."""
_IGNORE_FILES = (".gitignore", ".ignore", IGNORE_FILE)
_VERSION_CONTROL = {".git", ".hg", ".svn", ".bzr", ".jj"}
_SUBMODULE = b"160000"


class FolderFiles(msgspec.Struct, frozen=True):
    """The files and links that are the source in a folder."""

    folder: Path
    paths: tuple[Path, ...]
    """Absolute, and sorted."""
    by_git: bool | None
    """None if the caller chose the files."""
    untracked: tuple[Path, ...] = ()
    """What was left out only because git has not been told of it."""


def list_source(folder: Path, left_out: Collection[Path] = ()) -> FolderFiles:
    """List the source in `folder`, without the files and folders of `left_out`."""
    folder = folder.resolve()
    top = next(filter(_is_repository, (folder, *folder.parents)), None)
    places = {each.resolve() for each in left_out}
    # The run's files may lie among the sources, as with `--artifacts .`.
    among_inputs = any(folder.is_relative_to(place) for place in places)
    places = {place for place in places if not folder.is_relative_to(place)}

    def wanted(path: Path) -> bool:
        is_input = among_inputs and _is_distribution(path)
        return places.isdisjoint((path, *path.parents)) and not is_input

    own_rules = _Rules((IGNORE_FILE,), folder, top or _project_of(folder))
    if top and (tracked := list(_tracked(top, folder, own_rules))):
        others = _git_files(top, folder, "--others", "--exclude-standard")
        untracked = (folder / os.fsdecode(name) for name in others)
        return FolderFiles(
            folder,
            tuple(sorted(set(filter(wanted, tracked)))),
            by_git=True,
            untracked=tuple(p for p in untracked if wanted(p) and not own_rules.ignore(p)),
        )
    rules = _Rules(_IGNORE_FILES, folder, top or _project_of(folder))
    paths = (p for p in _walk(folder, rules, places) if wanted(p) and p.suffix != ".whl")
    return FolderFiles(folder, tuple(sorted(paths)), by_git=False)


def list_all(folder: Path, left_out: Collection[Path] = ()) -> list[Path]:
    """List every file in `folder` that the ignore file of this program does not name."""
    folder = folder.resolve()
    places = {place for each in left_out if not folder.is_relative_to(place := each.resolve())}
    top = next(filter(_is_repository, (folder, *folder.parents)), None)
    rules = _Rules((IGNORE_FILE,), folder, top or _project_of(folder))
    return sorted(_walk(folder, rules, places, clones=False))


def ignored_in(folder: Path, paths: Collection[Path]) -> set[Path]:
    """Return those of `paths` that an ignore file names, and that git does not track."""
    top = next(filter(_is_repository, (folder, *folder.parents)), None)
    rules = _Rules(_IGNORE_FILES, folder, top or _project_of(folder))
    ignored = set(filter(rules.ignore, paths))
    if ignored and top:
        ignored -= {folder / os.fsdecode(name) for name in _git_files(top, folder)}
    return ignored


class _Rules:
    """The ignore files in a folder, and those above it as far as `top`."""

    def __init__(self, names: Sequence[str], folder: Path, top: Path) -> None:
        self._names, self._folder, self._top = names, folder, top
        self._specs: dict[Path, GitIgnoreSpec | None] = {}
        self._folders = {folder: False}

    def ignore(self, path: Path, *, is_folder: bool = False) -> bool:
        if path.parent not in self._folders:
            self._folders[path.parent] = self.ignore(path.parent, is_folder=True)
        if self._folders[path.parent]:
            return True
        for parent in path.parents:
            if spec := self._spec(parent):
                name = path.relative_to(parent).as_posix() + "/" * is_folder
                if (verdict := spec.check_file(name).include) is not None:
                    return verdict
            if parent == self._top:
                break
        return False

    def _spec(self, parent: Path) -> GitIgnoreSpec | None:
        if parent not in self._specs:
            files = [parent / name for name in self._names if (parent / name).is_file()]
            texts = (file.read_text("utf-8-sig", "surrogateescape") for file in files)
            lines = [line for text in texts for line in text.splitlines()]
            self._specs[parent] = self._parse(parent, lines) if lines else None
        return self._specs[parent]

    def _parse(self, parent: Path, lines: list[str]) -> GitIgnoreSpec:
        from pathspec import GitIgnoreSpec

        # A folder that is named as a source is wanted, though a rule above it ignores all of it.
        above = parent in self._folder.parents
        any_file = f"{self._folder.relative_to(parent).as_posix()}/\1" if above else None
        kept = []
        for line in lines:
            try:
                rule = GitIgnoreSpec.from_lines([line])
            except ValueError:
                continue  # To git too, a malformed pattern matches nothing.
            if any_file is None or rule.check_file(any_file).include is None:
                kept.append(line)
        return GitIgnoreSpec.from_lines(kept)


def _is_distribution(path: Path) -> bool:
    with suppress(InputError):
        archive = ARCHIVE_NAME.search(path.name) and path.is_file()
        return path.suffix == ".whl" or bool(archive and is_sdist(path, Limits()))
    return False


def _project_of(folder: Path) -> Path:
    """Outside a repository, the ignore files of the working folder hold for all below it."""
    here = Path.cwd().resolve()
    return here if folder.is_relative_to(here) else folder


def _walk(
    folder: Path, rules: _Rules, places: Collection[Path], *, clones: bool = True
) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name in _VERSION_CONTROL or path in places:
            continue
        if path.is_symlink() or path.is_file():
            if not rules.ignore(path):
                yield path
        elif path.is_dir() and not rules.ignore(path, is_folder=True):
            clone = clones and _is_repository(path) and list(_tracked(path, path, rules))
            yield from clone or _walk(path, rules, places, clones=clones)


def _tracked(top: Path, folder: Path, rules: _Rules) -> Iterator[Path]:
    for entry in _git_files(top, folder, "--stage"):
        path = folder / os.fsdecode(entry.partition(b"\t")[2])
        submodule = entry.startswith(_SUBMODULE)
        if path != folder and rules.ignore(path, is_folder=submodule):
            continue
        if not submodule:
            yield path
        elif _is_repository(path):
            yield from _tracked(path, path, rules)
        else:
            raise SourceMissingError(
                f"The submodule {path} is not checked out. Run `git submodule update --init "
                f"--recursive`, or name it in {IGNORE_FILE} if the build does not use it."
            )


def _is_repository(folder: Path) -> bool:
    marker = folder / ".git"
    if not marker.is_file():
        return (marker / "HEAD").is_file()
    # A submodule that was copied out of its project keeps a pointer that leads nowhere.
    pointer = os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
    return (folder / pointer / "HEAD").is_file()


def _git_files(top: Path, folder: Path, *options: str) -> list[bytes]:
    git = shutil.which("git")
    if git is None:
        raise InputError(f"{folder} is in a git repository. Install git, to list what it tracks.")
    # A file monitor is the one program that a repository's settings could make this run.
    command = [git, "-c", "core.fsmonitor=false", f"--git-dir={top / '.git'}", f"--work-tree={top}"]
    done = subprocess.run(
        [*command, "ls-files", "-z", *options], cwd=folder, capture_output=True, check=False
    )
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()
        raise InputError(f"git cannot list the files of {folder}: {reason}")
    return done.stdout.split(b"\0")[:-1]
