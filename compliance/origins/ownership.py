"""Which of the files that nothing else accounts for are the project's own."""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Callable, Container, Sequence
from pathlib import Path

from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.catalog.schema import name_key
from compliance.catalog.scope import Project
from compliance.correspondence import Scope, Sought, compare, features_in
from compliance.formats.binaries.authorship import BANNER, COPYRIGHT, PREFIX, said
from compliance.model.facts import BinaryKind, Compiler, Evidence, Format, NativeFile
from compliance.model.kinds import Role
from compliance.origins.project_names import ProjectNames, names_a_holder, words_of
from compliance.origins.subject import Mark, TracedFile

InSdist = Callable[[Sequence[NativeFile]], Container[str]]
"""Returns the paths of those files whose source is in the project's sdist."""

# These compilers build from source and change every few weeks, so one version is one build job.
_YOUNG_COMPILERS = ("rustc", "go")
_GENERIC_PREFIXES = frozenset({
    "std", "gnu", "cxx", "gcc", "core", "alloc", "py", "pyx", "get", "set", "is", "do", "init",
    "new", "free", "frame", "register", "deregister", "global", "dso", "itm", "tmc", "glibc",
    "glibcxx", "cxxabi", "cxa", "stack", "pthread", "imp",
})  # fmt: skip
_FEW = 4
_GNU = re.compile(r"GPL-")
_VENDORED = Mark("It lies in a folder for vendored code.", binding=True)


class Ownership:
    """Recognises the own files of one artifact from evidence, and the marks of third parties."""

    def __init__(
        self, names: ProjectNames, own_license: str | None, catalog: Catalog, in_sdist: InSdist
    ) -> None:
        self._names = names
        self._under_gpl = bool(_GNU.search(own_license or ""))
        self._catalog = catalog
        self._in_sdist = in_sdist

    def settle(self, traced: Sequence[TracedFile]) -> list[TracedFile]:
        """Return the files, with the role `own` for each unattributed one that has evidence."""
        files = [self._by_itself(each) if _is_open(each) else each for each in traced]
        kin = _Kin([each.subject.file for each in files if each.role is Role.OWN])
        files = [
            _owned(each, kin.evidence(each, self._names)) if _is_unmarked(each) else each
            for each in files
        ]
        files = _with_dependants(self._by_sdist(_with_dependants(files)))
        # Projects keep their own programs in such folders too, so this counts last.
        return [
            replace(each, mark=_VENDORED)
            if _is_unmarked(each) and each.subject.in_vendor_folder
            else each
            for each in files
        ]

    def _by_itself(self, traced: TracedFile) -> TracedFile:
        traced = replace(traced, mark=self._mark(traced))
        if traced.mark:
            return traced
        names, subject = self._names, traced.subject
        if names.named_in(subject.name.stem) and not self._names_a_library(subject.name.stem):
            return _owned(traced, Evidence("project-name", subject.name.original))
        if (product := subject.file.facts.product) and names.is_called(product):
            return _owned(traced, Evidence("version-resource", product))
        if subject.file.source_beside:
            return _owned(traced, Evidence("source-beside", subject.file.source_beside))
        prefixes = _telling_prefixes(subject.file)
        # Each member of a static library has prefixes of its own, and one member shows little.
        if subject.file.facts.format is Format.AR and len(prefixes) > _FEW:
            return traced
        scope = min(prefixes & names.keys, default=None)
        return _owned(traced, Evidence("project-symbols", scope) if scope else None)

    def _by_sdist(self, files: list[TracedFile]) -> list[TracedFile]:
        """An sdist also holds what the project vendors, so it outweighs no mark."""
        left = [each.subject.file for each in files if _is_unmarked(each)]
        held = self._in_sdist(left) if left else ()
        evidence = Evidence("sdist", "The sdist holds its source.")
        return [_owned(f, evidence) if f.subject.file.path in held else f for f in files]

    def _mark(self, traced: TracedFile) -> Mark | None:
        """Return what points to a third party, the gravest first."""
        subject, names = traced.subject, self._names
        facts = subject.file.facts
        if not self._under_gpl and (banners := said(facts, BANNER)):
            return Mark(f'It says "{banners[0]}".', binding=True)
        if facts.python_module and subject.in_vendor_folder:
            return _VENDORED
        stem = "".join(words_of(subject.name.stem))
        if facts.kind is BinaryKind.EXECUTABLE and stem.removesuffix("exe") == names.wrapped:
            return Mark(f"The project's name says that it only packages {names.wrapped}.")
        linked = [trace.component for trace in traced.traces if not trace.component.origin.package]
        for component in linked:
            key = "".join(words_of(name_key(component.name))).rstrip("0123456789")
            # What the project's name accounts for says nothing: libllvmlite holds LLVM.
            rest = re.sub("|".join(sorted(names.keys - {key})) or "$", " ", stem)
            if len(key) > 2 and key in rest and not names.is_called(component.name):
                return Mark(f"It holds {component.name}, and is named after it.")
        lines = said(facts, COPYRIGHT)
        if any(map(names.holds, lines)):
            return None
        # Code that is linked in brings its copyright line along, and is accounted for by itself.
        quoted = " ".join(each.value for component in linked for each in component.evidence)
        known = {name_key(component.name) for component in linked}
        for line in filter(names_a_holder, lines):
            if line not in quoted and known.isdisjoint(words_of(line)):
                return Mark(f'It says "{line}".')
        return None

    def _names_a_library(self, stem: str) -> bool:
        """Tell whether a name also has that of a known library, as libdemo-tp-openblas has."""
        others = (word for word in words_of(stem) if not self._names.named_in(word))
        return any(len(word) > 3 and self._catalog.get(word) for word in others)


def built_from_sdist(
    artifact: Path | None,
    sdists: Sequence[Path],
    project: Project,
    limits: Limits,
    files: Sequence[NativeFile],
) -> set[str]:
    """Return the paths of those files whose messages and symbols are found in the sdists."""
    if artifact is None or not sdists:
        return set()
    features = features_in(artifact, files, limits)
    sought = [Sought(each, Scope.WHOLE, (project.label,)) for each in features.values()]
    verdicts = compare(sought, [(each.name, each) for each in sdists], limits)
    return {path for path, verdict in zip(features, verdicts, strict=True) if verdict.matches}


class _Kin:
    """What the own files have in common: their compilers and the prefixes of their names."""

    def __init__(self, files: Sequence[NativeFile]) -> None:
        self._compilers = {each for file in files for each in file.facts.compilers}
        self._prefixes = {each for file in files for each in said(file.facts, PREFIX)}
        self._folders = {file.path.partition("/")[0] for file in files}

    def evidence(self, traced: TracedFile, names: ProjectNames) -> Evidence | None:
        """Return what shows that a file was built together with the own ones."""
        file, stem = traced.subject.file, traced.subject.name.stem
        compilers = file.facts.compilers
        if file.path.partition("/")[0] not in self._folders:
            return None
        for compiler in filter(_is_young, compilers):
            if compiler in self._compilers:
                return Evidence("same-compiler", f"{compiler.name} {compiler.version}")
        if file.facts.kind is not BinaryKind.OBJECT or not self._compilers.issuperset(compilers):
            return None
        prefixes = _telling_prefixes(file)
        shared = sorted(prefixes & self._prefixes)
        # Of many prefixes, only the one in its name is surely of its own symbols.
        if len(shared) * 2 <= len(prefixes):
            shared = [each for each in shared if each in stem.lower()]
        if shared and compilers:
            return Evidence("shared-symbols", f"{shared[0]}_*")
        return Evidence("project-name", stem) if names.abbreviated_in(stem) else None


def _with_dependants(files: list[TracedFile]) -> list[TracedFile]:
    """Claim each file that needs an own one. That an own file needs it would show nothing."""
    waiting = defaultdict(list)
    for position, each in enumerate(files):
        if _is_open(each) and not (each.mark and each.mark.binding):
            for name in each.subject.file.facts.needed:
                waiting[posixpath.basename(name).lower()].append(position)
    queue = deque(each.subject.file for each in files if each.role is Role.OWN)
    while queue:
        own = queue.popleft()
        for name in (own.path, own.facts.soname or ""):
            for position in waiting.pop(posixpath.basename(name).lower(), ()):
                if _is_open(files[position]):
                    files[position] = _owned(files[position], Evidence("links", own.path))
                    queue.append(files[position].subject.file)
    return files


def _telling_prefixes(file: NativeFile) -> set[str]:
    return set(said(file.facts, PREFIX)) - _GENERIC_PREFIXES


def _is_young(compiler: Compiler) -> bool:
    return compiler.name in _YOUNG_COMPILERS and compiler.version is not None


def _is_open(traced: TracedFile) -> bool:
    facts = traced.subject.file.facts
    readable = facts.kind is not BinaryKind.DATA and not facts.error
    return traced.role is Role.UNATTRIBUTED and readable


def _is_unmarked(traced: TracedFile) -> bool:
    return _is_open(traced) and traced.mark is None


def _owned(traced: TracedFile, evidence: Evidence | None) -> TracedFile:
    return replace(traced, role=Role.OWN, evidence=evidence, mark=None) if evidence else traced
