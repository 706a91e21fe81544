"""What an SBOM says, whatever its format: a graph of parts below one wheel or archive."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import NAMESPACE_URL, UUID, uuid5

from packageurl import PackageURL

from compliance import TOOL_NAME, __version__
from compliance.base.codec import to_json
from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.documents.sbom.claims import SbomEntry, assign_claims, stated_suppliers
from compliance.documents.sbom.copyrights import Copyrights, own_copyright, shipped_copyright
from compliance.documents.sbom.identity import cpe_of, library_version, listed_as, system_package
from compliance.documents.sbom.locations import SourceLocation, SourceLocator, web_address
from compliance.model.assessment import (
    Assessment,
    Checked,
    Component,
    Correspondence,
    ImageName,
    InventoryFile,
    Package,
    PublishedSource,
)
from compliance.model.facts import ArtifactKind, Evidence
from compliance.model.kinds import Linkage, Role

ROOT = "artifact"
PATCHED = "A repair tool copied this file in, and patched its name and its links."
BLIND_SPOTS = (
    "Every native file is listed. Code that is linked statically, or comes from headers, is "
    "listed only where it was recognised or declared."
)
_DISTRIBUTIONS = {
    "almalinux": "AlmaLinux",
    "alpine": "Alpine Linux",
    "centos": "CentOS",
    "debian": "Debian",
    "fedora": "Fedora Project",
    "rhel": "Red Hat",
    "rocky": "Rocky Linux",
    "ubuntu": "Ubuntu",
}


@dataclass(frozen=True)
class Part:
    """The artifact, a native file, a library inside such a file, or another SBOM's claim."""

    ref: str
    name: str
    version: str | None
    supplier: str | None
    library: bool = True
    purl: str | None = None
    cpe: str | None = None
    path: str | None = None
    sha256: str | None = None
    """None where the part is not a whole file, or is the wheel that holds this SBOM."""
    description: str | None = None
    website: str | None = None
    concluded: str | None = None
    declared: str | None = None
    """As its maker wrote it, which need not be SPDX."""
    copyright: tuple[str, ...] = ()
    confidence: str | None = None
    evidence: tuple[Evidence, ...] = ()
    source_package: str | None = None
    sources: tuple[SourceLocation, ...] = ()
    details: tuple[tuple[str, str], ...] = ()
    modified: bool = False
    static: bool = False
    links: tuple[str, ...] = ()
    """The refs of the files that it loads."""
    holds: tuple[str, ...] = ()
    """The refs of the parts that are inside it."""

    @property
    def unknown(self) -> tuple[str, ...]:
        """The names of the basic facts that are not known."""
        fields = {
            "version": self.version,
            "supplier": self.supplier,
            "license": self.concluded,
            "copyright": self.copyright,
        }
        return tuple(name for name, value in fields.items() if not value)


@dataclass(frozen=True)
class Sbom:
    """The content of one SBOM."""

    created: datetime
    publisher: str | None
    root: Part
    parts: tuple[Part, ...]

    @property
    def serial(self) -> UUID:
        """The document's identifier, which is the same for the same content."""
        return uuid5(NAMESPACE_URL, f"{TOOL_NAME}/{__version__}/{sha256_of(to_json(self))}")

    def lacking(self, unread: Iterable[str]) -> "Sbom":
        """Return it with a note of each file that it should cover, and does not."""
        notes = tuple(("unread", each) for each in unread)
        return replace(self, root=replace(self.root, details=self.root.details + notes))


def describe(
    file: Checked,
    sources: Sequence[PublishedSource],
    publisher: str | None,
    created: datetime,
    catalog: Catalog | None = None,
    copyrights: Copyrights | None = None,
) -> Sbom:
    """Return what the SBOM of `file` says. `sources` tells where its sources are published."""
    locator = SourceLocator(sources)
    root = artifact_part(file.assessment, publisher, locator)
    root = replace(root, copyright=own_copyright(file.artifact))
    claims, loose = assign_claims(file.artifact.statements, file.assessment)
    parts: list[Part] = []
    for native in file.assessment.files:
        libraries = []
        for component in native.components:
            place = native.path, component.name
            part = library_part(component, catalog, locator, claims.get(place, ()))
            lines = (copyrights or {}).get(place) or shipped_copyright(component, file.artifact)
            libraries.append(replace(part, path=native.path, copyright=lines))
        parts += _file_parts(native, libraries, root)
    stated = [_claimed(number, claim) for number, claim in enumerate(loose, 1)]
    holds = (*(_file_ref(each.path) for each in file.assessment.files), *(p.ref for p in stated))
    supplier_of = stated_suppliers(file.artifact.statements)
    parts = [replace(p, supplier=p.supplier or supplier_of(p.purl)) for p in (*parts, *stated)]
    return Sbom(created, publisher, replace(root, holds=holds), tuple(parts))


def artifact_part(assessment: Assessment, publisher: str | None, locator: SourceLocator) -> Part:
    """Return the part for the wheel or archive itself."""
    name = assessment.name or assessment.filename
    if assessment.kind is ArtifactKind.ARCHIVE:
        purl = PackageURL("generic", name=name, version=assessment.version)
    else:
        purl = PackageURL(
            "pypi", None, name, assessment.version, {"file_name": assessment.filename}
        )
    check = _source_check(assessment.own_correspondence, bool(assessment.own_sources))
    compilers = [_words(t.compiler, t.version, t.vendor) for t in assessment.toolchains]
    return Part(
        ROOT,
        name,
        assessment.version,
        assessment.author or publisher,
        purl=purl.to_string(),
        path=assessment.filename,
        sha256=assessment.sha256 or None,
        description=assessment.summary,
        website=web_address(assessment.home_page),
        concluded=assessment.license,
        sources=locator.locate(assessment.own_sources),
        details=_details(
            *(("compiler", each) for each in compilers),
            ("source-check", check),
        ),
    )


def _file_parts(native: InventoryFile, libraries: list[Part], root: Part) -> Iterator[Part]:
    """A file that is a library is one part, so that scanners do not count it twice."""
    shared = [i for i, each in enumerate(native.components) if each.linkage is Linkage.SHARED]
    if shared:
        whole = libraries.pop(shared[0])
    elif native.role is Role.OWN:
        whole = Part("", native.path, root.version, root.supplier, False)
        whole = replace(whole, concluded=root.concluded, copyright=root.copyright)
    else:
        whole = Part("", native.path, None, None, False)
    ref = _file_ref(native.path)
    inner = [replace(p, ref=f"library:{i}:{native.path}") for i, p in enumerate(libraries, 1)]
    yield replace(
        whole,
        ref=ref,
        path=native.path,
        sha256=native.sha256,
        details=whole.details + _file_details(native),
        modified=native.repaired,
        links=tuple(_file_ref(path) for path in dict.fromkeys(native.links) if path != native.path),
        holds=tuple(part.ref for part in inner),
    )
    yield from inner


def _file_details(native: InventoryFile) -> tuple[tuple[str, str], ...]:
    return _details(
        ("role", native.role.value),
        ("format", native.format.value),
        *(("architecture", arch) for arch in native.arches),
        ("soname", native.soname),
        ("build-id", native.build_id),
        *(("needed", name) for name in native.needed),
        *(("compiler", _words(c.name, c.version, c.vendor)) for c in native.compilers),
    )


def library_part(
    component: Component,
    catalog: Catalog | None,
    locator: SourceLocator,
    claims: Sequence[SbomEntry] = (),
) -> Part:
    """Return the part for a library, whichever file holds it."""
    origin, package = component.origin, component.origin.package
    version, traced = library_version(component), system_package(component)
    packager = _packager(package) if package else None
    generic = PackageURL("generic", name=component.name.replace("/", "-"), version=version)
    return Part(
        "",
        *listed_as(component),
        packager or component.supplier,
        purl=origin.purl or generic.to_string(),
        cpe=cpe_of(component, catalog) if catalog else None,
        website=web_address(component.upstream),
        concluded=component.license,
        declared=(package and package.license) or next((c.license for c in claims), None),
        confidence=origin.confidence.value,
        evidence=component.evidence,
        static=component.linkage is Linkage.STATIC,
        source_package=origin.source,
        sources=locator.locate(origin.source_files),
        details=_details(
            ("library", component.name if traced else None),
            ("library-version", version if traced else None),
            ("linkage", component.linkage.value),
            ("needs-source", str(component.needs_source).lower()),
            ("license-chosen", component.license_chosen),
            ("upstream-supplier", component.supplier if packager else None),
            ("package", _words(package.name, package.version) if package else None),
            ("image", _pinned(origin.image) if origin.image else None),
            ("signing-key", origin.signing_key),
            ("source-checksum", package.checksum if package else None),
            ("source-check", _source_check(origin.correspondence, bool(origin.source))),
            *(("claimed-by", line) for claim in claims for line in claim.credits()),
        ),
    )


def _packager(package: Package) -> str | None:
    distro = package.distro.id if package.distro else None
    return package.vendor or _DISTRIBUTIONS.get(distro or "", distro)


def _source_check(check: Correspondence | None, has_source: bool) -> str | None:
    """A source that is named, with no word on its check, would be taken for a proven one."""
    return check.wording if check else "not checked" if has_source else None


def _claimed(number: int, claim: SbomEntry) -> Part:
    return Part(
        f"claim:{number}",
        claim.name,
        claim.version,
        None,
        purl=claim.purl,
        declared=claim.license,
        description="Named by an SBOM inside the wheel, and not matched to a native file.",
        details=_details(*(("claimed-by", line) for line in claim.credits())),
    )


def _file_ref(path: str) -> str:
    return f"file:{path}"


def _pinned(image: ImageName) -> str:
    reference, digest = image.reference, image.digest
    return reference if reference.endswith(digest) else f"{reference}@{digest}"


def _words(*words: str | None) -> str:
    return " ".join(word for word in words if word)


def _details(*pairs: tuple[str, str | None]) -> tuple[tuple[str, str], ...]:
    return tuple(dict.fromkeys((name, value) for name, value in pairs if value))
