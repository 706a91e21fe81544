"""The files of an artifact as a whole: which needs which, and what compiled them."""

import posixpath
import re
from collections import Counter, deque
from collections.abc import Mapping, Sequence

from compliance.model.assessment import InventoryFile, Toolchain
from compliance.model.facts import Compiler, NativeFile
from compliance.model.kinds import Role
from compliance.origins.subject import TracedFile

_LONGEST_CHAIN = 12
_OWN_FOLDER = re.compile(r"\$ORIGIN|\$\{ORIGIN\}|@loader_path")


def inventory_of(traced: Sequence[TracedFile]) -> tuple[InventoryFile, ...]:
    """Return the entries of the inventory, with the links between files resolved."""
    providers = _providers([each.subject.file for each in traced])
    return tuple(_entry(each, _links(each.subject.file, providers)) for each in traced)


def links_of(files: Sequence[NativeFile]) -> dict[str, tuple[str, ...]]:
    """Return, for the path of each file, those of the other files that it needs."""
    providers = _providers(files)
    return {file.path: _links(file, providers) for file in files}


def toolchains_of(files: Sequence[InventoryFile]) -> tuple[Toolchain, ...]:
    """Return every compiler, led by the one that built most of the files that are not bundled."""
    marks = Counter(compiler for file in files for compiler in set(file.compilers))
    built = Counter(
        max(file.compilers, key=_prominence)
        for file in files
        if file.compilers and file.role is not Role.BUNDLED
    )
    ranked = sorted(marks, key=lambda c: (built[c], marks[c], _prominence(c)), reverse=True)
    return tuple(Toolchain(c.name, c.version, c.vendor, marks[c]) for c in ranked)


def chains_of(files: Sequence[InventoryFile]) -> dict[str, tuple[str, ...]]:
    """Return, for each file, the shortest chain of needed libraries that leads to it.

    A chain starts at the project's own code where one can, and ends with the file itself.
    The middle of a very long one is `...`, which keeps the output linear in the number of files.
    """
    links = {file.path: file.links for file in files}
    needed = {path for file in files for path in file.links}
    chains: dict[str, tuple[str, ...]] = {}
    for starts in (
        [file.path for file in files if file.role is Role.OWN],
        [file.path for file in files if file.path not in needed],
    ):
        queue = deque(path for path in starts if path not in chains)
        chains.update({path: (path,) for path in queue})
        while queue:
            path = queue.popleft()
            for link in links[path]:
                if link not in chains:
                    chains[link] = _shortened((*chains[path], link))
                    queue.append(link)
    return chains


def _shortened(chain: tuple[str, ...]) -> tuple[str, ...]:
    if len(chain) <= _LONGEST_CHAIN:
        return chain
    return (chain[0], "...", *chain[2 - _LONGEST_CHAIN :])


def _providers(files: Sequence[NativeFile]) -> dict[str, list[str]]:
    providers: dict[str, list[str]] = {}
    for file in files:
        for name in {_key(file.path), _key(file.facts.soname or file.path)}:
            providers.setdefault(name, []).append(file.path)
    return providers


def _links(file: NativeFile, providers: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    held = ((name, paths) for name in file.facts.needed if (paths := providers.get(_key(name))))
    links = (_resolve(name, file, paths) for name, paths in held)
    return tuple(dict.fromkeys(link for link in links if link and link != file.path))


def _entry(traced: TracedFile, links: tuple[str, ...]) -> InventoryFile:
    file = traced.subject.file
    facts, note = file.facts, file.facts.package_note
    return InventoryFile(
        path=file.path,
        sha256=file.sha256,
        format=facts.format,
        arches=facts.arches,
        role=traced.role,
        components=tuple(trace.component for trace in traced.traces),
        size=file.size,
        soname=facts.soname,
        needed=facts.needed,
        links=links,
        build_id=facts.build_id,
        debuglink=facts.debuglink,
        package_note=" ".join(filter(None, (note.type, note.name, note.version))) if note else None,
        compilers=facts.compilers,
        repaired=traced.subject.repaired,
        own_evidence=traced.evidence,
    )


def _resolve(name: str, file: NativeFile, paths: Sequence[str]) -> str | None:
    """Return the file that the loader would find first, of several with one name."""
    if name.startswith("/"):
        return None
    if len(paths) == 1:
        return paths[0]
    home = posixpath.dirname(file.path) or "."
    searched = [posixpath.dirname(name), *file.facts.search_paths, home]
    for folder in (_OWN_FOLDER.sub(lambda _: home, each) for each in searched if each):
        for path in paths:
            if posixpath.normpath(posixpath.dirname(path)) == posixpath.normpath(folder):
                return path
    return paths[0]


def _key(path: str) -> str:
    return path.rpartition("/")[2].lower()


def _prominence(compiler: Compiler) -> tuple[bool, bool, list[int], str]:
    """Return a sort key by which the compiler that really built a file comes last.

    The start-up files bring the system's older GCC into whatever another compiler builds.
    """
    numbers = [int(part) for part in re.findall(r"\d{1,9}", compiler.version or "")]
    return compiler.name == "rustc", compiler.name != "gcc", numbers, repr(compiler)
