"""Which library each entry of a wheel's own SBOMs speaks of."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from packageurl import PackageURL
from packaging.utils import canonicalize_name

from compliance.model.assessment import Assessment, Component
from compliance.model.facts import Statement
from compliance.model.kinds import LANGUAGE_KINDS
from compliance.notices.own_files import is_own_document

Place = tuple[str, str]
"""The path of a file and the name of a component in it."""


@dataclass(frozen=True)
class SbomEntry:
    """One component of a wheel's own SBOMs, with every document that names it."""

    name: str
    version: str | None
    purl: str | None
    license: str | None
    documents: tuple[str, ...]

    def credits(self) -> list[str]:
        """Return a line for each document, with what it calls the component."""
        subject = self.purl or f"{self.name} {self.version or ''}".strip()
        return [f"{document}: {subject}" for document in self.documents]


def assign_claims(
    statements: Iterable[Statement], assessment: Assessment
) -> tuple[dict[Place, list[SbomEntry]], list[SbomEntry]]:
    """Return the entries that speak of each library, and those that fit no library."""
    by_name: dict[str, dict[Place, Component]] = defaultdict(dict)
    packages = set()
    for file, component in assessment.components():
        package = component.origin.package
        # Such a component has its entries among its evidence.
        if package and package.kind in LANGUAGE_KINDS:
            packages.add(_bare(component.origin.purl))
            continue
        stated = (e.value.rpartition(" in ")[0] for e in component.evidence if e.kind == "sbom")
        for name in (component.name, package.name if package else component.name, *stated):
            by_name[name.lower()][file.path, component.name] = component
    placed: dict[Place, list[SbomEntry]] = defaultdict(list)
    loose = []
    for claim in _merge(statements, assessment.name):
        if claim.purl and _bare(claim.purl) in packages:
            continue
        # The crate `openssl` is not OpenSSL.
        foreign = (claim.purl or "").startswith(tuple(f"pkg:{kind}/" for kind in LANGUAGE_KINDS))
        places = [] if foreign else _places(claim, by_name.get(claim.name.lower(), {}))
        for place in places:
            placed[place].append(claim)
        if not places:
            loose.append(claim)
    return placed, loose


def stated_suppliers(statements: Iterable[Statement]) -> Callable[[str | None], str | None]:
    """Return a function that gives the supplier that the wheel's own SBOMs name for a purl."""
    theirs = (each for each in statements if each.supplier and not is_own_document(each.document))
    known = {purl: each.supplier for each in theirs if (purl := _bare(each.purl))}
    return lambda purl: known.get(_bare(purl)) if known else None


def _places(claim: SbomEntry, namesakes: dict[Place, Component]) -> list[Place]:
    version = (claim.version or "").split(":")[-1]
    exact = [
        place
        for place, component in namesakes.items()
        if version == (component.origin.package or component).version
    ]
    if exact or len(namesakes) != 1:
        return exact
    return [
        place
        for place, component in namesakes.items()
        if not component.origin.package and not (version and component.version)
    ]


def _merge(statements: Iterable[Statement], project: str | None) -> list[SbomEntry]:
    groups: dict[tuple[str, str, str], list[Statement]] = defaultdict(list)
    for each in statements:
        purl = _normal_purl(each.purl)
        itself = canonicalize_name(each.name) == project and purl[:9] in ("", "pkg:pypi/")
        # A folder's package URL holds a path of the build machine, and is the project's own code.
        own = itself or each.main or "download_url=file:" in (each.purl or "")
        if each.name.strip() and each.shipped and not own and not is_own_document(each.document):
            groups[each.name, each.version or "", purl].append(each)
    return [
        SbomEntry(
            name,
            version or None,
            purl or None,
            next((each.license for each in group if each.license), None),
            tuple(sorted({each.document for each in group})),
        )
        for (name, version, purl), group in sorted(groups.items())
    ]


def _bare(purl: str | None) -> str:
    return _normal_purl(purl).partition("?")[0].lower()


def _normal_purl(purl: str | None) -> str:
    try:
        return PackageURL.from_string(purl or "").to_string()
    except ValueError:
        return ""
