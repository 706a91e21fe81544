"""GitHub's API for git data: reading a commit's files, making a commit, moving a branch."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from urllib.parse import quote

from compliance.base.errors import InputError, TransientError
from compliance.base.limits import MIB
from compliance.base.values import replace
from publish.github.errors import RefusedError
from publish.github.preflight import BYPASS
from publish.github.repository import Repository

_FILE_MODE = "100644"
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
"""The tree of a branch that was begun with an empty commit. A repository need not store it."""
_LARGEST_INLINE = MIB
_LONGEST_HISTORY = 200
_RACES = ("not a fast forward", "reference already exists", "reference does not exist")


class LostRaceError(TransientError):
    """The branch is no longer where it was read."""


@dataclass(frozen=True)
class TreeEntry:
    """A file or folder in a git tree."""

    path: str
    mode: str
    type: str
    sha: str


@dataclass(frozen=True)
class _Object:
    sha: str


@dataclass(frozen=True)
class _Ref:
    ref: str
    object: _Object


@dataclass(frozen=True)
class _Commit:
    tree: _Object
    parents: tuple[_Object, ...] = ()


@dataclass(frozen=True)
class _Tree:
    tree: list[TreeEntry]
    truncated: bool = False


@dataclass(frozen=True)
class _Blob:
    content: str


@dataclass(frozen=True)
class _Comparison:
    merge_base_commit: _Object


class Git:
    """Reads and writes the commits and branches of one repository.

    Objects never change, so each is read once.
    """

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._api = repository.api
        self._path = f"{repository.path}/git"
        self._commits: dict[str, _Commit] = {}
        self._trees: dict[str, dict[str, TreeEntry]] = {_EMPTY_TREE: {}}
        self._blobs: dict[str, bytes] = {}

    def head(self, branch: str) -> str | None:
        """Return the commit that a branch is at, or None if there is no such branch."""
        try:
            ref = self._api.find(f"{self._path}/ref/heads/{quote(branch)}", _Ref)
        except RefusedError as refusal:
            if refusal.status != 409:
                raise
            raise InputError(
                f"{self._repository.address.full_name} is empty, and GitHub's API can neither tag "
                "nor commit there. Push a first commit, such as a README."
            ) from refusal
        return ref.object.sha if ref else None

    def tip(self, branch: str) -> "Snapshot":
        """Return the files of a branch, which must exist."""
        head = self.head(branch)
        if head is None:
            raise InputError(
                f"{self._repository.address.full_name} has no branch {branch}. "
                "Create it, or name another with --base."
            )
        return Snapshot(self, head)

    def heads(self, prefix: str) -> dict[str, str] | None:
        """Return the commit of each branch that starts with `prefix`.

        None if the server does not list branches.
        """
        pages = self._api.pages(f"{self._path}/matching-refs/heads/{quote(prefix)}", list[_Ref])
        try:
            return {r.ref.removeprefix("refs/heads/"): r.object.sha for page in pages for r in page}
        except RefusedError:
            return None

    def merge_base(self, one: str, other: str) -> str | None:
        """Return the newest common ancestor of two commits, or None.

        GitHub may decline a large comparison, and then the commits are read one by one.
        """
        path = f"{self._repository.path}/compare/{one}...{other}"
        if comparison := self._api.optional(path, _Comparison, per_page="1"):
            return comparison.merge_base_commit.sha
        common = self._history(one) & self._history(other)
        older = {parent.sha for each in common for parent in self._read_commit(each).parents}
        return min(common - older, default=None)

    def root(self, commit: str) -> str:
        """Return the id of a commit's tree."""
        return self._read_commit(commit).tree.sha

    def entries(self, tree: str) -> Mapping[str, TreeEntry]:
        """Return the entries of a tree, by name."""
        if tree not in self._trees:
            found = self._api.get(f"{self._path}/trees/{tree}", _Tree).tree
            self._trees[tree] = {entry.path: entry for entry in found}
        return self._trees[tree]

    def preload(self, tree: str) -> None:
        """Read all the folders below `tree` in one request, if GitHub lists them all."""
        if tree in self._trees:
            return
        found = self._api.get(f"{self._path}/trees/{tree}", _Tree, recursive="1")
        if found.truncated:
            return
        folders = {"": tree} | {each.path: each.sha for each in found.tree if each.type == "tree"}
        for entry in found.tree:
            folder, _, name = entry.path.rpartition("/")
            self._trees.setdefault(folders[folder], {})[name] = replace(entry, path=name)

    def blob(self, sha: str) -> bytes:
        """Return the bytes of a blob."""
        if sha not in self._blobs:
            content = self._api.get(f"{self._path}/blobs/{sha}", _Blob).content
            self._blobs[sha] = base64.b64decode(content)
        return self._blobs[sha]

    def commit(
        self,
        message: str,
        onto: "Snapshot",
        changes: Mapping[str, bytes | None],
        parents: Sequence["Snapshot"],
    ) -> str:
        """Create a commit of `onto` with `changes`, and return its id.

        It names no author, since only then does GitHub sign it.
        """
        tree = self.root(onto.commit)
        if changes:
            entries = [
                {"path": path, "mode": parents[0].mode(path), "type": "blob", **self._holding(data)}
                for path, data in changes.items()
            ]
            body = {"tree": entries, **({} if tree == _EMPTY_TREE else {"base_tree": tree})}
            tree = self._api.write("POST", f"{self._path}/trees", body, _Object).sha
        commit = {"message": message, "tree": tree, "parents": [each.commit for each in parents]}
        return self._api.write("POST", f"{self._path}/commits", commit, _Object).sha

    def move(self, branch: str, old: str | None, new: str) -> None:
        """Move a branch from `old` to `new`, or with no `old` create it.

        Never by force, so that no other job's commit can be lost.
        """
        try:
            if old:
                path = f"{self._path}/refs/heads/{quote(branch)}"
                self._api.send("PATCH", path, {"sha": new, "force": False})
            else:
                body = {"ref": f"refs/heads/{branch}", "sha": new}
                self._api.send("POST", f"{self._path}/refs", body)
        except RefusedError as refusal:
            if refusal.says("protected", "rule violation", "through a pull request"):
                raise InputError(
                    f"The branch {branch} is protected: {refusal.reason}. {BYPASS} "
                    "What is published so far is whole, and the next run adopts it."
                ) from refusal
            if refusal.status == 409 or refusal.says(*_RACES) or self.head(branch) != old:
                raise LostRaceError(f"Another job has moved the branch {branch}.") from refusal
            raise

    def _read_commit(self, sha: str) -> _Commit:
        if sha not in self._commits:
            self._commits[sha] = self._api.get(f"{self._path}/commits/{sha}", _Commit)
        return self._commits[sha]

    def _history(self, commit: str) -> set[str]:
        """Its newest commits."""
        found = [commit]
        for each in islice(found, _LONGEST_HISTORY):
            found += [p.sha for p in self._read_commit(each).parents if p.sha not in found]
        return set(found)

    def _holding(self, content: bytes | None) -> dict[str, str | None]:
        """Text goes within the tree's request, which spares a rate-limited write for each file."""
        if content is None:
            return {"sha": None}
        text = content.decode(errors="replace")
        if 0 < len(content) <= _LARGEST_INLINE and text.encode() == content and "\0" not in text:
            return {"content": text}
        body = {"content": base64.b64encode(content).decode(), "encoding": "base64"}
        return {"sha": self._api.write("POST", f"{self._path}/blobs", body, _Object).sha}


@dataclass(frozen=True)
class Snapshot:
    """The files of one commit."""

    git: Git
    commit: str

    def entry(self, path: str) -> TreeEntry | None:
        """Return the file or folder at `path`, or None."""
        entry: TreeEntry | None = TreeEntry("", "040000", "tree", self.git.root(self.commit))
        for name in filter(None, path.split("/")):
            entry = self._children(entry).get(name)
        return entry

    def read(self, path: str) -> bytes | None:
        """Return the bytes of a file, or None if there is none."""
        entry = self.entry(path)
        return self.git.blob(entry.sha) if entry and entry.type == "blob" else None

    def names(self, folder: str) -> list[str]:
        """Return the sorted names in a folder."""
        return sorted(self._children(self.entry(folder)))

    def mode(self, path: str) -> str:
        """Return the git mode of a file, or that of a plain file if it is new."""
        entry = self.entry(path)
        return entry.mode if entry and entry.type == "blob" else _FILE_MODE

    def preload(self, folder: str) -> None:
        """Read all the folders below `folder` in one request."""
        if (entry := self.entry(folder)) and entry.type == "tree":
            self.git.preload(entry.sha)

    def differences(self, other: "Snapshot", path: str = "") -> Iterator[str]:
        """Yield the files at or below `path` that differ. Equal folders are not read."""
        ours, theirs = self.entry(path), other.entry(path)
        if ours == theirs:
            return
        if any(entry and entry.type == "blob" for entry in (ours, theirs)):
            yield path
        for name in sorted({*self._children(ours), *self._children(theirs)}):
            yield from self.differences(other, f"{path}/{name}".lstrip("/"))

    def _children(self, entry: TreeEntry | None) -> Mapping[str, TreeEntry]:
        return self.git.entries(entry.sha) if entry and entry.type == "tree" else {}
