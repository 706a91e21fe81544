"""Where the configuration, or a wheel's SBOM, contradicts a file, the catalogue or the image."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from packageurl import PackageURL

from compliance import licenses
from compliance.catalog import Catalog, Match
from compliance.catalog.scope import same_library
from compliance.ecosystems.interface import Stated
from compliance.ecosystems.registry import Ecosystems
from compliance.formats.binaries.authorship import BANNER, said
from compliance.model.assessment import Component, Package
from compliance.model.facts import NativeFile
from compliance.model.kinds import Confidence, Linkage
from compliance.model.settings import Declaration
from compliance.origins.license_claims import fits_library
from compliance.origins.namesakes import mainly_copyleft
from compliance.origins.project_names import ProjectNames, words_of
from compliance.origins.subject import Claim, Conflict, Subject, is_language_package
from compliance.origins.versions import same_build, same_version

Waived = Callable[[NativeFile, str], bool]
"""Tells whether a waiver accepts the conflict over one library of a file."""

MARKS = frozenset({"debuglink", "package-note"})


class Conflicts:
    """Checks statements about one artifact's files, and keeps those that the evidence refutes.

    A refuted statement has no effect, unless a waiver accepts the conflict.
    """

    def __init__(
        self,
        names: ProjectNames,
        own_license: str | None,
        catalog: Catalog,
        ecosystems: Ecosystems,
        waived: Waived,
    ) -> None:
        self._names = names
        self._copyleft = bool(own_license and licenses.terms(own_license).copyleft)
        self._catalog = catalog
        self._ecosystems = ecosystems
        self._waived = waived
        self._found: dict[str, dict[tuple[str, Claim], Conflict]] = defaultdict(dict)

    def of(self, file: NativeFile) -> tuple[Conflict, ...]:
        """Return the conflicts that were found for a file."""
        return tuple(self._found.get(file.path, {}).values())

    def add(self, subject: Subject, name: str, claim: Claim, message: str) -> bool:
        """Keep a conflict, and tell whether a waiver lets the statement stand."""
        self._found[subject.file.path][name, claim] = Conflict(name, claim, message)
        return self._waived(subject.file, name)

    def admits_own(self, subject: Subject, component: Component, stated: Stated | None) -> bool:
        """Tell whether `own = true` holds for a file that the evidence takes for `component`."""
        package = component.origin.package or (stated.package if stated else None)
        if subject.match:
            if self.may_claim(subject.match, subject.file):
                return True
            shown = f"the catalogue knows it as {component.name}"
            shown += f" ({component.license})" if component.license else ""
        elif is_language_package(component):
            # A project may hold a jar or a module under any name, so only a licence tells.
            if self._copyleft or not component.needs_source:
                return True
            shown = f"it says itself that it is {component.name}, under {component.license}"
        elif package and not any(map(self._is_ours, (package.name, package.source_name))):
            shown = f"{_witness(component, stated)} that it is from {_build(package)}"
        else:
            return True
        message = f"A [[component]] calls it the project's own, but {shown}."
        return self.add(subject, component.name, Claim.OWN, message)

    def admits(
        self, subject: Subject, component: Component, table: Declaration, stated: Stated | None
    ) -> bool:
        """Tell whether a `[[component]]` holds for a library, as the evidence describes it."""
        for claim, message in (
            (Claim.NAME, self._other_name(subject, component, table.name)),
            (Claim.LICENSE, self._other_license(component, table)),
            (Claim.BUILD, self._other_build(component, table.purl, stated)),
        ):
            if message:
                return self.add(subject, component.name, claim, f"A [[component]] {message}.")
        return True

    def may_claim(self, match: Match, file: NativeFile) -> bool:
        """Tell whether the project is a catalogued library's own, or its vendor's."""
        names, library = self._names, match.library
        if names.is_vendor_of(library):
            return True
        called = (library.name, library.family or "", *library.aliases)
        itself = any(map(names.is_called, called)) or names.lives_at(library.upstream)
        # A binding often has its library's name and home page, and then another licence.
        copyleft = (
            licenses.terms(match.license).copyleft
            if match.license
            else said(file.facts, BANNER) or mainly_copyleft(match.evidence)
        )
        return itself and (self._copyleft or not copyleft)

    def _is_ours(self, package_name: str | None) -> bool:
        return self._names.named_in((package_name or "").rstrip("0123456789.-"))

    def _other_name(self, subject: Subject, component: Component, name: str | None) -> str | None:
        package = component.origin.package
        static = component.linkage is not Linkage.SHARED
        if (
            name is None
            or static
            or is_language_package(component)
            or not (subject.match or package)
        ):
            return None
        library = subject.match.library if subject.match else None
        named = self._catalog.get(name)
        if same_library(component.name, name, self._catalog):
            return None
        if library and named:
            agrees = (library.family or library.name) == (named.family or named.name)
        else:
            known = [component.name, subject.name.stem]
            known += [library.family or "", *library.aliases, *library.packages] if library else []
            known += [package.name, package.source_name or ""] if package else []
            agrees = _resembles(name, known)
        return None if agrees else f"calls it {name}, but it is {component.name}"

    def _other_license(self, component: Component, table: Declaration) -> str | None:
        if not table.license or not component.license:
            return None
        known = [component.license]
        library = None if is_language_package(component) else self._catalog.get(component.name)
        if library and table.version and not component.version:
            known.append(self._catalog.license_at(library, table.version))
        tagged = any(each.kind == "package-license" for each in component.evidence)
        if any(fits_library(table.license, each, whole_package=tagged) for each in known):
            return None
        return f"gives {component.name} the licence {table.license}, but it is under {known[-1]}"

    def _other_build(
        self, component: Component, purl: str | None, stated: Stated | None
    ) -> str | None:
        proven = component.origin.confidence is Confidence.PROVEN
        marked = stated.package if stated and is_marked(stated) else None
        shown = component.origin.package if proven else marked
        if not purl or shown is None:
            return None
        if named := self._ecosystems.package_of(purl):
            agrees = same_build(named, shown) and not self._is_other_package(named, component)
        else:
            upstream = self._ecosystems[shown.kind].upstream_version(shown)
            agrees = same_version(_version_in(purl), upstream)
        witness = _witness(component, stated)
        return None if agrees else f"names {purl}, but {witness} that it is from {_build(shown)}"

    def _is_other_package(self, named: Package, component: Component) -> bool:
        """Marks give no package's name, so only a proven one can differ."""
        package = component.origin.package
        if package is None or component.origin.confidence is not Confidence.PROVEN:
            return False
        return not _resembles(named.name, (package.name, package.source_name or ""))


def is_marked(stated: Stated) -> bool:
    """Tell whether the file itself names this build, and not only an SBOM."""
    return any(each.kind in MARKS for each in stated.evidence)


def _witness(component: Component, stated: Stated | None) -> str:
    if component.origin.confidence is Confidence.PROVEN:
        return "its content shows"
    return "its own marks say" if stated and is_marked(stated) else "the wheel's SBOM says"


def _build(package: Package) -> str:
    vendor = f" of {package.distro.id}" if package.distro else ""
    return f"the package {package.name} {package.version}{vendor}"


def _version_in(purl: str) -> str:
    try:
        return PackageURL.from_string(purl).version or ""
    except ValueError:
        return ""


def _resembles(name: str, known: Iterable[str]) -> bool:
    """Tell whether a name is another spelling of a known one, as `GNU Readline` or `libgmp10`."""
    spellings = _spellings(name)
    return any(not spellings.isdisjoint(_spellings(each)) for each in known)


def _spellings(name: str) -> set[str]:
    words = words_of(name)
    forms = {"".join(words), *words, "".join(word[0] for word in words[:-1]) + "".join(words[-1:])}
    bare = {form.removeprefix("lib").rstrip("0123456789") for form in forms}
    return bare - {"", "s", "gnu", "dev", "devel", "rary", "core"}
