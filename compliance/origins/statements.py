"""What a wheel itself says about the package that a file came from.

Two things speak, and neither is complete. A file's marks give the build, and often no vendor:
`libgomp.so.1.0.0-8.5.0-28.el8_10.x86_64.debug`. An entry of the wheel's SBOM gives package and
vendor, and no file: `pkg:rpm/rocky/libgomp@8.5.0-28.el8_10`. Here they are joined.
"""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.ecosystems.interface import Stated
from compliance.ecosystems.registry import Ecosystems
from compliance.model.assessment import Distro, Package
from compliance.model.facts import Evidence, Format, Statement
from compliance.model.kinds import LANGUAGE_KINDS
from compliance.origins.subject import Subject

_OWN_DOCUMENTS = "/sboms/publish-wheels."


class _Build(msgspec.Struct):
    """The entries that have one kind and version."""

    entries: list[Package] = msgspec.field(default_factory=list)
    vendors: set[Distro | None] = msgspec.field(default_factory=set)
    left_over: list[Package] = msgspec.field(default_factory=list)
    """Those whose name fits no file."""


class Statements:
    """Ties the files of one wheel to the entries of its SBOMs."""

    def __init__(
        self,
        statements: Sequence[Statement],
        subjects: Sequence[Subject],
        catalog: Catalog,
        ecosystems: Ecosystems,
    ) -> None:
        self._catalog = catalog
        self._ecosystems = ecosystems
        self._entries = {
            package: Evidence("sbom", f"{statement.purl} in {statement.document}")
            for statement in statements
            if statement.purl and _OWN_DOCUMENTS not in statement.document
            if (package := ecosystems.package_of(statement.purl))
            if package.kind not in LANGUAGE_KINDS
        }
        self._named: dict[str, list[Package]] = defaultdict(list)
        self._certain: dict[Package, set[str]] = {}
        for package in self._entries:
            for name in ecosystems[package.kind].plain_names(package):
                self._named[name].append(package)
        self._files: dict[Package, list[Subject]] = defaultdict(list)
        for subject in filter(_grafted_once, subjects):
            for package in self._entries_for(subject):
                self._files[package].append(subject)
        self._builds: dict[tuple[str, str], _Build] = defaultdict(_Build)
        for package in self._entries:
            build = self._builds[package.kind, package.version]
            build.entries.append(package)
            build.vendors.add(package.distro)
            if not self._files[package]:
                build.left_over.append(package)

    def about(self, subject: Subject) -> Stated | None:
        """Return the exact build that the wheel names for this file, or None."""
        marked = self._ecosystems.marked(subject.file, subject.name.stem)
        stated = self._joined(marked, subject) if marked else self._from_sbom(subject)
        if stated is None:
            return None
        arch = next(iter(subject.file.facts.arches), None)
        package = completed(stated.package, arch, self._catalog, self._ecosystems)
        return replace(stated, package=package)

    def _joined(self, marked: Stated, subject: Subject) -> Stated:
        """Complete a marked build with the name and the vendor that the SBOM gives it."""
        package = marked.package
        build = self._builds[package.kind, package.version]
        fitting = self._fitting(package, build, subject)
        vendors = {each.distro for each in fitting} or build.vendors
        # A vendor that the release itself shows, as `.alma.1` does, comes before the SBOM's.
        distro = self._ecosystems[package.kind].completed(package, None, None).distro
        if distro is None and len(vendors) == 1:
            (distro,) = vendors
        package = replace(package, distro=distro, name=self._likely_name(package, subject))
        if len(fitting) == 1:
            package = replace(package, name=fitting[0].name, epoch=fitting[0].epoch)
        witnesses = fitting if len(fitting) == 1 else build.entries[:1]
        return Stated(package, (*marked.evidence, *(self._entries[each] for each in witnesses)))

    def _fitting(self, marked: Package, build: _Build, subject: Subject) -> list[Package]:
        """Return those entries of the file's build whose package may hold the file."""
        named = self._entries_for(subject)
        if by_name := [e for e in named if (e.kind, e.version) == (marked.kind, marked.version)]:
            return by_name
        if subject.match and not _grafted_once(subject):
            return []
        # libxcb-icccm is in xcb-util-wm: the one entry of this build that fits no other file.
        return build.left_over if len(build.left_over) == 1 else []

    def _likely_name(self, package: Package, subject: Subject) -> str:
        """Return the catalogue's name for the binary package, since marks give none."""
        names = subject.match.library.packages if subject.match else ()
        ranked = sorted(names, key=lambda name: name != subject.name.stem)
        known = (n for n in ranked if self._catalog.source_name(package.kind, n, package.version))
        return next(known, package.name)

    def _from_sbom(self, subject: Subject) -> Stated | None:
        """Return the entry for a file without marks, if each can only mean the other."""
        if not _grafted_once(subject):
            return None
        fitting = [
            each
            for each in self._entries_for(subject)
            if not self._ecosystems[each.kind].always_marks(each)
        ]
        if len(fitting) != 1:
            return None
        (package,) = fitting
        if package not in self._certain:
            self._certain[package] = {each.file.path for each in self._certain_files(package)}
        certain = subject.file.path in self._certain[package]
        return Stated(package, (self._entries[package],)) if certain else None

    def _certain_files(self, package: Package) -> list[Subject]:
        """Return the files that an entry must mean; none if two builds of a library compete.

        Beside the system's libcrypto there may be a hand-built libcrypto and libssl.
        """
        files = self._files[package]
        if self._ecosystems[package.kind].links_debug_files():
            files = [each for each in files if each.file.facts.debuglink] or files
        builds = {(each.name.stem, each.file.sha256) for each in files}
        return files if len(builds) == len({stem for stem, _ in builds}) else []

    def _entries_for(self, subject: Subject) -> list[Package]:
        """Return the entries whose package is named as one that holds this file would be."""
        names = sorted(_package_names(subject))
        return list(dict.fromkeys(each for name in names for each in self._named.get(name, ())))


def completed(
    package: Package, arch: str | None, catalog: Catalog, ecosystems: Ecosystems
) -> Package:
    """Fill in the source package, where the catalogue knows which one builds `package`."""
    source = package.source_name or catalog.source_name(package.kind, package.name, package.version)
    return ecosystems[package.kind].completed(package, source, arch)


def _grafted_once(subject: Subject) -> bool:
    """Tell whether this wheel's repair brought it. A second hash means another wheel's library."""
    return subject.file.facts.format is Format.ELF and len(subject.name.hashes) == 1


def _package_names(subject: Subject) -> set[str]:
    """Return what distributions call the package of `libfoo.so.1`: foo, foo-libs, libfoo1..."""
    stem = subject.name.stem.lower()
    bare = stem.removeprefix("lib")
    abi = (subject.name.abi_version or "").split(".")[0]
    names = {stem, bare, f"{stem}-libs", f"{bare}-libs", stem + abi, f"{stem}-{abi}"}
    if subject.match:
        names.update(name.lower() for name in subject.match.library.packages)
    # Debian's names have no underscore.
    return names | {name.replace("_", "-") for name in names}
