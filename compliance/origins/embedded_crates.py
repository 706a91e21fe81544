"""Which crates each Rust binary holds.

Paths in the binary prove a crate, but show a third of them. `.dep-v0` is complete for its file.
An SBOM is complete for a build, and does not say which file came of it. `Cargo.lock` lists what
any build of a workspace might use, so it stands in only where the other two are missing.
"""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence

from compliance.base.values import replace
from compliance.catalog.names import parse_name
from compliance.ecosystems.releases import Release
from compliance.formats.languages.cargo import LOCK
from compliance.formats.languages.rust import AUDITABLE
from compliance.model.assessment import Package
from compliance.model.facts import EmbeddedPackage, LockFile, NativeFile, Statement
from compliance.model.kinds import PackageKind
from compliance.origins.embedded_packages import Sighting, StatedPackages, key_of

# The standard library is built from these, so they appear in paths and in no list of the project.
_OF_THE_COMPILER = {
    "addr2line": "Apache-2.0 OR MIT",
    "adler": "0BSD OR MIT OR Apache-2.0",
    "adler2": "0BSD OR MIT OR Apache-2.0",
    "compiler_builtins": "MIT AND Apache-2.0 WITH LLVM-exception",
    "dlmalloc": "MIT OR Apache-2.0",
    "gimli": "MIT OR Apache-2.0",
    "hashbrown": "MIT OR Apache-2.0",
    "memchr": "Unlicense OR MIT",
    "miniz_oxide": "MIT OR Zlib OR Apache-2.0",
    "object": "Apache-2.0 OR MIT",
    "rustc-demangle": "MIT OR Apache-2.0",
}


class Crates:
    """Gives the crates of each SBOM and lock file to the files that were built from them."""

    def __init__(
        self, files: Sequence[NativeFile], stated: StatedPackages, locks: Sequence[LockFile]
    ) -> None:
        self._stated = stated
        self._locks = [
            lock for lock in locks if any(p.kind == PackageKind.CARGO for p in lock.packages)
        ]
        documents: dict[str, list[tuple[Statement, EmbeddedPackage]]] = defaultdict(list)
        for statement, package in stated.entries:
            if package.kind == PackageKind.CARGO:
                documents[statement.document].append((statement, package))
        self._listed: dict[str, list[EmbeddedPackage]] = defaultdict(list)
        self._targets: dict[str, Statement] = {}
        self.placed: set[Statement] = set()
        """The entries of SBOMs that a file has taken, or refuted."""
        for entries in documents.values():
            for file in self._hosts(files, entries):
                self._listed[file.path] += (p for each, p in entries if each.shipped)
                self.placed.update(each for each, _ in entries)

    def of(self, file: NativeFile) -> list[Sighting]:
        """Return the crates in a file, those of its own workspace too."""
        named = _crates_in(file)
        if any(each.evidence == AUDITABLE for each in named):
            listed = []
        else:
            listed = self._listed.get(file.path) or self._locked(file)
        mentions: dict[object, list[EmbeddedPackage]] = defaultdict(list)
        complete = bool(listed) or any(each.evidence == AUDITABLE for each in named)
        # A git checkout is named after its repository. A list gives the crates in it.
        for each in (*listed, *(p for p in named if p.version or not complete)):
            mentions[key_of(each)].append(each)
        found = (self._stated.completed(*each) for each in mentions.values())
        return [each if each.package.license else _with_known_license(each) for each in found]

    def target_of(self, file: NativeFile) -> Statement | None:
        """Return the entry by which an SBOM says that the project's build made this file."""
        return self._targets.get(file.path)

    def _hosts(
        self, files: Sequence[NativeFile], entries: Sequence[tuple[Statement, EmbeddedPackage]]
    ) -> list[NativeFile]:
        rust = [file for file in files if _is_rust(file)]
        targets = {_plain(each.name): each for each, p in entries if each.main and p.local}
        named = [file for file in rust if _stem(file) in targets]
        self._targets.update({file.path: targets[_stem(file)] for file in named})
        keys = {key_of(package) for _, package in entries}
        fitting = [f for f in rust if f not in named and (seen := _seen(f)) and seen <= keys]
        ungrafted = [file for file in rust if not parse_name(file.path).hashes]
        modules = [file for file in files if file.facts.python_module]
        return named or fitting or ungrafted or (modules if len(modules) == 1 else [])

    def _locked(self, file: NativeFile) -> list[EmbeddedPackage]:
        """An sdist may have several locks. The right one has every crate that the file shows."""
        if not self._locks or not _is_rust(file) or parse_name(file.path).hashes:
            return []
        seen = _seen(file)
        fitting = [lock for lock in self._locks if seen <= set(map(key_of, lock.packages))]
        lock = min(fitting, key=lambda each: (each.path.count("/"), each.path), default=None)
        return [each for each in lock.packages if each.evidence == LOCK] if lock else []


def unlinked_crates(
    releases: Mapping[Package, Release], locks: Sequence[LockFile]
) -> dict[Package, str]:
    """Return the crates that their manifests and the locks show to be unlinked, and why.

    Only a lock shows that the project does not itself use what a macro or a build script needs.
    """
    crates = {p: r for p, r in releases.items() if p.kind is PackageKind.CARGO}
    manifests = {(p.name, p.version): release for p, release in crates.items()}
    locked: set[tuple[str, str]] = set()
    reached: set[tuple[str, str]] = set()
    for lock in locks:
        needs = {(each.name, each.version or ""): each.needs for each in lock.packages}
        pending = [(each.name, each.version or "") for each in lock.packages if each.local]
        locked.update(needs if pending else ())
        while pending:
            key = pending.pop()
            reached.add(key)
            manifest, wanted = manifests.get(key, Release()), needs.pop(key, ())
            if not manifest.is_macro:
                pending += (each for each in wanted if each[0] not in manifest.build_only)
    return {
        p: "it is a procedural macro" if r.is_macro else "only macros or build scripts need it"
        for p, r in crates.items()
        if r.is_macro or ((p.name, p.version) in locked and (p.name, p.version) not in reached)
    }


def _crates_in(file: NativeFile) -> list[EmbeddedPackage]:
    return [each for each in file.facts.packages if each.kind == PackageKind.CARGO]


def _seen(file: NativeFile) -> set[object]:
    shown = (p for p in _crates_in(file) if p.version and p.name not in _OF_THE_COMPILER)
    return set(map(key_of, shown))


def _is_rust(file: NativeFile) -> bool:
    return any(compiler.name == "rustc" for compiler in file.facts.compilers)


def _stem(file: NativeFile) -> str:
    return _plain(posixpath.basename(file.path).partition(".")[0])


def _plain(name: str) -> str:
    return name.lower().replace("-", "_").removeprefix("lib").strip("_")


def _with_known_license(sighting: Sighting) -> Sighting:
    package = sighting.package
    foreign = package.local or package.location not in (None, "vendor")
    terms = None if foreign else _OF_THE_COMPILER.get(package.name)
    return replace(sighting, package=replace(package, license=terms))
