"""Which files of an artifact are linked into one program."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from compliance.model.facts import BinaryKind, Format
from compliance.model.kinds import Role
from compliance.origins.inventory import links_of
from compliance.origins.subject import TracedFile


class Program(msgspec.Struct, frozen=True):
    """Files that run in one process."""

    main: TracedFile | None
    """The file that is started, or None for the project's Python code."""
    files: tuple[TracedFile, ...]

    @property
    def own(self) -> bool:
        """Tell whether the project's own code is part of it."""
        return self.main is None or any(file.role is Role.OWN for file in self.files)


def programs_of(traced: Sequence[TracedFile]) -> list[Program]:
    """Return the project's Python program, and then each separate one.

    A library that no separate program needs is there for Python to load, as with ctypes.
    """
    by_path = {each.subject.file.path: each for each in traced}
    links = links_of([each.subject.file for each in traced])
    inside = defaultdict(list)
    for path in by_path:
        outer = path.rpartition("!/")[0]
        if outer in by_path and by_path[outer].subject.file.facts.format is Format.JAR:
            inside[outer].append(path)
    links |= {jar: (*links[jar], *paths) for jar, paths in inside.items()}
    in_jars = {path for paths in inside.values() for path in paths}
    separate = {
        path: _reached([path], links)
        for path, each in by_path.items()
        if _stands_alone(each) and path not in in_jars
    }
    taken = {path for paths in separate.values() for path in paths}
    loaded = (p for p, each in by_path.items() if p not in taken or _is_for_python(each))
    return [
        Program(by_path.get(main), tuple(by_path[path] for path in sorted(paths)))
        for main, paths in [("", _reached(loaded, links)), *separate.items()]
    ]


def _is_for_python(file: TracedFile) -> bool:
    """Tell whether Python may load it even though a separate program needs it too."""
    facts = file.subject.file.facts
    return facts.python_module or (file.role is Role.OWN and not _stands_alone(file))


def _stands_alone(file: TracedFile) -> bool:
    """Tell whether it is a program, or code that Python cannot load, like a static library."""
    facts = file.subject.file.facts
    if facts.python_module or facts.format in (Format.PYTHON, Format.WASM):
        return False
    return facts.format is Format.JAR or facts.kind in (BinaryKind.EXECUTABLE, BinaryKind.OBJECT)


def _reached(starts: Iterable[str], links: Mapping[str, Sequence[str]]) -> set[str]:
    reached = set(starts)
    waiting = list(reached)
    while waiting:
        new = set(links[waiting.pop()]) - reached
        reached |= new
        waiting += new
    return reached
