"""The SBOM as CycloneDX 1.6 JSON, the newest version that syft reads."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal

from cyclonedx.model import (
    ExternalReference,
    ExternalReferenceType,
    HashAlgorithm,
    HashType,
    Property,
    XsUri,
)
from cyclonedx.model.bom import BomMetaData
from cyclonedx.model.bom_ref import BomRef
from cyclonedx.model.component import Component, ComponentType, Pedigree
from cyclonedx.model.component_evidence import (
    AnalysisTechnique,
    ComponentEvidence,
    Identity,
    IdentityField,
    Method,
    Occurrence,
)
from cyclonedx.model.contact import OrganizationalContact, OrganizationalEntity
from cyclonedx.model.dependency import Dependency
from cyclonedx.model.license import DisjunctiveLicense, LicenseAcknowledgement, LicenseExpression
from cyclonedx.model.lifecycle import LifecyclePhase, PredefinedLifecycle
from cyclonedx.model.tool import ToolRepository
from cyclonedx.schema.schema import SchemaVersion1Dot6
from packageurl import PackageURL

from compliance import TOOL_NAME, __version__
from compliance.base.codec import to_json
from compliance.base.values import replace
from compliance.documents.sbom.content import BLIND_SPOTS, PATCHED, ROOT, Part, Sbom
from compliance.documents.sbom.locations import SourceLocation, escaped
from compliance.model.facts import Evidence
from compliance.model.kinds import Confidence

_HEADER = {
    "$schema": "http://cyclonedx.org/schema/bom-1.6.schema.json",
    "bomFormat": "CycloneDX",
    "specVersion": "1.6",
}
_SCORES = {
    Confidence.PROVEN.value: Decimal("1"),
    Confidence.STATED.value: Decimal("0.7"),
    Confidence.UNKNOWN.value: Decimal("0.3"),
}
_BY_CONTENT = (AnalysisTechnique.HASH_COMPARISON, Confidence.PROVEN)
_BY_MARK = (AnalysisTechnique.BINARY_ANALYSIS, Confidence.STATED)
_BY_MANIFEST = (AnalysisTechnique.MANIFEST_ANALYSIS, Confidence.STATED)
_TECHNIQUES = {
    "sha256": _BY_CONTENT,
    "build-id": _BY_CONTENT,
    "name-hash": _BY_CONTENT,
    "archive-code": _BY_CONTENT,
    "image-build": _BY_MANIFEST,
    "code-bytes": _BY_CONTENT,
    "debuglink": _BY_MARK,
    "package-note": _BY_MARK,
    "signature": _BY_MARK,
    "version-resource": _BY_MARK,
    "sbom": _BY_MANIFEST,
    "build-option": _BY_MARK,
    "version": _BY_MARK,
    "fingerprint": _BY_MARK,
    "fingerprint-string": _BY_MARK,
    "dep-v0": _BY_MARK,
    "crate-path": _BY_MARK,
    "go-buildinfo": _BY_MARK,
    "pom": _BY_MANIFEST,
    "jar-manifest": _BY_MANIFEST,
    "python-metadata": _BY_MANIFEST,
    "lock-file": (AnalysisTechnique.MANIFEST_ANALYSIS, Confidence.UNKNOWN),
    "java-package": (AnalysisTechnique.FILENAME, Confidence.UNKNOWN),
    "declared": (AnalysisTechnique.ATTESTATION, Confidence.STATED),
    "name": (AnalysisTechnique.FILENAME, Confidence.UNKNOWN),
}


def as_cyclonedx(sbom: Sbom) -> bytes:
    """Return the CycloneDX document."""
    sbom = _with_package(sbom)
    # One piece at a time: a whole `Bom` needs quadratic time, and has no compositions.
    dependencies = (
        Dependency(BomRef(part.ref), [Dependency(BomRef(ref)) for ref in part.links + part.holds])
        for part in (sbom.root, *sbom.parts)
    )
    return to_json(
        {
            **_HEADER,
            "serialNumber": sbom.serial.urn,
            "version": 1,
            "metadata": _serialised(_metadata(sbom)),
            "components": [_serialised(_component(part)) for part in sbom.parts],
            "dependencies": [_serialised(each) for each in dependencies],
            "compositions": [
                {"aggregate": "unknown", "assemblies": [ROOT], "dependencies": [ROOT]}
            ],
        }
    )


def _with_package(sbom: Sbom) -> Sbom:
    """List a wheel's project among the components, since some scanners read nothing else.

    The primary component becomes a file, so that those that read both do not count it twice.
    """
    root = sbom.root
    if not (root.purl or "").startswith("pkg:pypi/"):
        return sbom
    package = replace(root, ref="package", path=None, sha256=None, sources=(), details=(), holds=())
    file = replace(root, library=False, holds=(package.ref, *root.holds))
    return replace(sbom, root=file, parts=(*sbom.parts, package))


def _serialised(model: BomMetaData | Component | Dependency) -> object:
    text = model.as_json(view_=SchemaVersion1Dot6)  # type: ignore[union-attr]
    # The library escapes the brackets of an IPv6 host, which breaks the address.
    return json.loads(re.sub(r"://%5B([0-9A-Fa-f:]+)%5D", r"://[\1]", text))


def _metadata(sbom: Sbom) -> BomMetaData:
    tool = Component(name=TOOL_NAME, version=__version__, type=ComponentType.APPLICATION)
    return BomMetaData(
        timestamp=sbom.created,
        component=_component(sbom.root),
        tools=ToolRepository(components=[tool]),
        authors=[OrganizationalContact(name=sbom.publisher or f"{TOOL_NAME} {__version__}")],
        manufacturer=_organisation(sbom.publisher),
        lifecycles=[PredefinedLifecycle(LifecyclePhase.POST_BUILD)],
        properties=[Property(name=f"{TOOL_NAME}:coverage", value=BLIND_SPOTS)],
    )


def _component(part: Part) -> Component:
    details = (
        ("path", part.path),
        ("confidence", part.confidence),
        ("source-package", part.source_package),
        *part.details,
        *(("unknown", field) for field in part.unknown),
    )
    concluded = LicenseAcknowledgement.CONCLUDED
    return Component(
        bom_ref=part.ref,
        type=ComponentType.LIBRARY if part.library else ComponentType.FILE,
        name=part.name,
        # The schema's bound.
        version=part.version and part.version[:1024],
        description=part.description,
        supplier=_organisation(part.supplier),
        manufacturer=_organisation(part.supplier),
        purl=PackageURL.from_string(part.purl) if part.purl else None,
        cpe=part.cpe,
        copyright="\n".join(part.copyright) or None,
        hashes=_hashes(part.sha256),
        licenses=(
            [LicenseExpression(part.concluded, acknowledgement=concluded)]
            if part.concluded
            else _declared(part)
        ),
        external_references=_references(part),
        evidence=_evidence(part) if part.path and part.ref != ROOT else None,
        pedigree=Pedigree(notes=PATCHED) if part.modified else None,
        properties=[Property(name=f"{TOOL_NAME}:{k}", value=v) for k, v in details if v],
    )


def _declared(part: Part) -> list[DisjunctiveLicense]:
    """CycloneDX allows nothing beside an expression, so this usually goes into the evidence."""
    if not part.declared:
        return []
    return [DisjunctiveLicense(name=part.declared, acknowledgement=LicenseAcknowledgement.DECLARED)]


def _evidence(part: Part) -> ComponentEvidence:
    identities = []
    if part.confidence:
        score = _SCORES.get(part.confidence, _SCORES[Confidence.UNKNOWN.value])
        identities.append(
            Identity(
                field=IdentityField.PURL,
                concluded_value=part.purl,
                confidence=score,
                methods=[_method(each, score) for each in part.evidence],
            )
        )
    return ComponentEvidence(
        identity=identities,
        occurrences=[Occurrence(location=part.path or "")],
        licenses=_declared(part) if part.concluded else [],
    )


def _method(evidence: Evidence, ceiling: Decimal) -> Method:
    technique, worth = _TECHNIQUES.get(evidence.kind, (AnalysisTechnique.OTHER, Confidence.UNKNOWN))
    return Method(
        technique=technique,
        confidence=min(_SCORES[worth.value], ceiling),
        value=f"{evidence.kind}: {evidence.value}",
    )


def _references(part: Part) -> Iterator[ExternalReference]:
    if part.website:
        yield ExternalReference(type=ExternalReferenceType.WEBSITE, url=XsUri(part.website))
    yield from map(_source_reference, part.sources)


def _source_reference(source: SourceLocation) -> ExternalReference:
    return ExternalReference(
        type=ExternalReferenceType.SOURCE_DISTRIBUTION,
        url=XsUri(escaped(source.published or source.upstream or f"urn:sha256:{source.sha256}")),
        comment=source.remark,
        hashes=_hashes(source.sha256),
    )


def _hashes(sha256: str | None) -> list[HashType]:
    return [HashType(alg=HashAlgorithm.SHA_256, content=sha256)] if sha256 else []


def _organisation(name: str | None) -> OrganizationalEntity | None:
    return OrganizationalEntity(name=name) if name else None
