"""Checking published sources again, as publishing does.

Many wheels share a source. So questions are gathered first, and each file is then searched once
for all the binaries that it is the source of.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from compliance import __version__
from compliance.base.errors import FormatError, LimitError, PublishWheelsError, SourceInvalidError
from compliance.base.files import sha256_of
from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.catalog.scope import Project
from compliance.correspondence import Features, Found, Scope, Search, Sought, features_in, judge
from compliance.ecosystems.golang.registry import check_module, zip_name
from compliance.ecosystems.registry import Ecosystems
from compliance.model.assessment import Component, Correspondence, Package, SourceFile
from compliance.model.facts import NativeFile
from compliance.model.kinds import PackageKind
from compliance.net.cache import Cache
from compliance.origins.source_check import sought_for
from compliance.origins.source_copies import SourceCopies
from compliance.origins.source_packages import is_known_to_build, package_fault, vouched_files
from compliance.origins.subject import is_language_package

_KIND = "source-answers"
_MOST_WAITING = 1_000_000
"""Messages and symbols that are held in memory. With more, the sources are searched early."""

FeatureReader = Callable[[NativeFile], Features]


@dataclass(frozen=True)
class Answer:
    """What a source was found to be."""

    fault: str | None = None
    """Why publishing would refuse it."""
    only_lacks_code: bool = False
    """It is whole and the binary does not contradict it, but it holds nothing to compile."""
    correspondence: Correspondence | None = None
    """For one binary whose content was found in it: how well."""


@dataclass(frozen=True)
class _Question:
    files: Sequence[SourceFile]
    sought: dict[str, Sought] = field(default_factory=dict)
    """By the path of the binary. With none, the files need only open whole."""
    vouched: set[SourceFile] = field(default_factory=set)
    """Whole by their package's digests, though they may be in a format that we cannot open."""


def features_from(artifact: Callable[[], Path], limits: Limits) -> FeatureReader:
    """Return what reads each binary of an artifact once. The artifact is asked for on first use."""
    path = cache(artifact)
    return cache(lambda file: features_in(path(), [file], limits)[file.path])


class SourceReview:
    """Takes questions about the files in `copies`, and answers them together.

    Each `ask` returns a function that gives the answer, or raises what prevented one. With a
    `memory`, answers are kept for later runs.
    """

    def __init__(
        self,
        copies: SourceCopies,
        catalog: Catalog,
        ecosystems: Ecosystems,
        limits: Limits,
        memory: Cache | None = None,
    ) -> None:
        self._copies, self._catalog, self._ecosystems = copies, catalog, ecosystems
        self._limits, self._memory = limits, memory
        self._waiting: dict[str, _Question] = {}
        self._features = 0
        self._answers: dict[str, Answer | Exception] = {}

    def ask_library(
        self,
        component: Component,
        files: Sequence[SourceFile],
        file: NativeFile | None,
        features: FeatureReader,
    ) -> Callable[[], Answer]:
        """Ask whether `files` are the source of a library. Without `file`, if they are whole."""
        binary = file and (file.path, file.sha256, self._catalog.identify(file))
        about = component, binary, self._catalog.get(component.name)
        return self._ask(about, files, partial(self._library, component, files, file, features))

    def ask_own(
        self,
        project: Project,
        files: Sequence[SourceFile],
        own: Sequence[NativeFile],
        features: FeatureReader,
    ) -> Callable[[], Answer]:
        """Ask whether `files` are the source of a project's `own` compiled files."""

        def question() -> _Question:
            read = {each.path: features(each) for each in own}
            read = read or {project.label: Features(generator="Python")}
            names, version = (project.label,), project.version
            return _Question(
                files, {path: Sought(f, Scope.OWN, names, version) for path, f in read.items()}
            )

        binaries = [(each.path, each.sha256) for each in own]
        return self._ask((project.label, project.version, binaries), files, question)

    def ask_whole(self, files: Sequence[SourceFile]) -> Callable[[], Answer]:
        """Ask only whether `files` open whole."""
        return self._ask(None, files, lambda: _Question(files))

    def _ask(
        self, about: object, files: Sequence[SourceFile], make: Callable[[], _Question | Answer]
    ) -> Callable[[], Answer]:
        named = [(each.filename, each.sha256) for each in files]
        key = sha256_of(ascii((__version__, self._limits, about, named)).encode())
        if key not in self._answers and key not in self._waiting:
            try:
                made = (self._memory and self._memory.load(_KIND, key, Answer)) or make()
            except (PublishWheelsError, OSError) as error:
                self._answers[key] = error
            else:
                self._take(key, made)
        return partial(self._answer, key)

    def _take(self, key: str, made: _Question | Answer) -> None:
        if isinstance(made, Answer):
            self._answers[key] = made
            return
        self._waiting[key] = made
        features = (each.features for each in made.sought.values())
        self._features += sum(len(each.messages) + len(each.symbols) for each in features)
        if self._features > _MOST_WAITING:
            self._search()

    def _answer(self, key: str) -> Answer:
        if key in self._waiting:
            self._search()
        if isinstance(answer := self._answers[key], Exception):
            raise answer
        return answer

    def _library(
        self,
        component: Component,
        files: Sequence[SourceFile],
        file: NativeFile | None,
        features: FeatureReader,
    ) -> _Question | Answer:
        opened = {each: self._copies.opened(each) for each in files}
        if fault := package_fault(component.origin, opened, self._ecosystems):
            return Answer(fault)
        vouched = vouched_files(component.origin, opened)
        if file is None or (vouched and is_known_to_build(file, component, self._catalog)):
            further = [each for each in files if each not in vouched]
            return _Question(further) if further else Answer()
        if is_language_package(component):
            sought = sought_for(file, component, Features(), self._catalog)
            package = component.origin.package
            if package and (fault := self._module_fault(package, files)):
                return Answer(fault)
            if package and (package.checksum or "").lower() in (each.sha256 for each in files):
                return _Question(files)
            if sought.scope is Scope.PART:
                return _Question(files, {file.path: sought})
        sought = sought_for(file, component, features(file), self._catalog)
        return _Question(files, {file.path: sought}, vouched)

    def _module_fault(self, package: Package, files: Sequence[SourceFile]) -> str | None:
        for file in files if package.kind is PackageKind.GOLANG else ():
            if file.filename == zip_name(package):
                try:
                    check_module(self._copies.path(file), file.filename, package, self._limits)
                except (SourceInvalidError, FormatError) as error:
                    return str(error)
        return None

    def _search(self) -> None:
        waiting, self._waiting, self._features = self._waiting, {}, 0
        sought: dict[tuple[str, str], list[Sought]] = defaultdict(list)
        for question in waiting.values():
            for file in question.files:
                sought[file.filename, file.sha256] += question.sought.values()

        @cache
        def search(filename: str, sha256: str) -> Found | Exception:
            try:
                path = self._copies.path(SourceFile(filename, sha256, 0))
                return Search(sought[filename, sha256], self._limits).read([(filename, path)])
            except (PublishWheelsError, OSError) as error:
                return error

        for key, question in waiting.items():
            found = {each: search(each.filename, each.sha256) for each in question.files}
            answer = self._answers[key] = _judged(question, found)
            if self._memory and isinstance(answer, Answer):
                self._memory.store(_KIND, key, answer)


def _judged(question: _Question, found: dict[SourceFile, Found | Exception]) -> Answer | Exception:
    whole, comparable = Found(), True
    for file, each in found.items():
        unopened = each.faults if isinstance(each, Found) else isinstance(each, LimitError)
        if unopened and file in question.vouched:
            comparable = False
        elif isinstance(each, Exception):
            return each
        else:
            whole.add(each)
    if whole.faults or not comparable:
        return Answer(" ".join(whole.faults) or None)
    with_code = replace(whole, suffixes=whole.suffixes | {".c", ".pyx"})
    answer = Answer()
    for path, sought in question.sought.items():
        verdict = judge(sought, whole)
        if verdict.matches and len(question.sought) == 1:
            return Answer(correspondence=verdict.correspondence)
        if fault := verdict.fault:
            fault = f"It does not fit {path}. {fault}"
            if judge(sought, with_code).fault:
                return Answer(fault)
            answer = answer if question.vouched else Answer(fault, only_lacks_code=True)
    return answer
