"""What the SBOMs inside a wheel (PEP 770) claim.

Only a few fields of each component are wanted, from any version of either standard and from
documents that are not quite valid. The SBOM libraries are stricter, and slow to import.
"""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from compliance.base.errors import FormatError
from compliance.base.limits import Limits
from compliance.base.patterns import lazy_pattern
from compliance.base.text import decode_text
from compliance.model.facts import Statement

log = logging.getLogger(__name__)

_NOT_SHIPPED = ("optional", "excluded")
# What a build ran on, or the product runs on.
_NOT_CODE = ("operating-system", "container", "platform", "device", "firmware", "data", "file")
_FOR_THE_BUILD = lazy_pattern(
    r"(?:BUILD|DEV|TEST|OPTIONAL|PROVIDED)_(?:DEPENDENCY|TOOL|COMPONENT)_OF"
)
_NO_VALUE = ("", "NOASSERTION", "NONE")
_TAG = lazy_pattern(r"(?m)^(\w+):[ \t]*(.*)$")
_SBOM_NAME = lazy_pattern(r"(?i)\.(?:json|xml|spdx|cdx)$")


class _OtherKindError(ValueError):
    """The document is whole, and in a format that is not read."""


class _Claim(NamedTuple):
    """One component, with its values as the document has them."""

    name: object
    version: object
    purl: object
    license: object
    checksum: object = None
    shipped: bool = True
    main: bool = False
    supplier: object = None


def read_statements(document: str, data: bytes, subject: str, limits: Limits) -> list[Statement]:
    """Return the components that an embedded SBOM lists.

    A document of another kind claims nothing. One that is named as an SBOM and is damaged or too
    large raises `FormatError`.
    """
    try:
        # Parsed, JSON and XML take many times their size.
        if len(data) > limits.header_size // 8:
            raise ValueError("it is over an eighth of the header-size limit")
        claims = list(_claims(decode_text(data, "it").strip()))
    except (FormatError, ValueError, SyntaxError, RecursionError) as error:
        if _SBOM_NAME.search(document) and not isinstance(error, _OtherKindError):
            raise FormatError(str(error)) from error
        log.warning("%s: ignoring the SBOM %r: %s", subject, document, error)
        return []
    found = (_statement(document, name, each) for each in claims if (name := _text(each.name)))
    return list(dict.fromkeys(found))


def _claims(text: str) -> Iterator[_Claim]:
    if text.startswith("<"):
        return _cyclonedx_xml(text)
    if re.search(r"(?m)^SPDXVersion:", text):
        return _spdx_tags(text)
    document = json.loads(text)
    if _field(document, "spdxVersion"):
        return _spdx2(document)
    if _field(document, "@graph"):
        return _spdx3(document)
    if _field(document, "bomFormat") or _field(document, "components"):
        return _cyclonedx(document, _field(_field(document, "metadata"), "component"))
    raise _OtherKindError("it is neither CycloneDX nor SPDX")


def _statement(document: str, name: str, claim: _Claim) -> Statement:
    version, purl, terms, checksum = map(_text, claim[1:5])
    flags = claim.shipped, claim.main
    return Statement(document, name, version, purl, terms, checksum, *flags, _text(claim.supplier))


def _cyclonedx(document: object, root: object) -> Iterator[_Claim]:
    """auditwheel lists the wheel itself among its components, and maturin its build targets."""
    own = _text(_field(root, "purl"))
    tops = [*([root] if isinstance(root, dict) else []), *_objects(document, "components")]
    pending = [(each, True) for each in reversed(tops)]
    while pending:
        component, shipped = pending.pop()
        purl = _text(component.get("purl"))
        main = component is root or _is_part_of(purl, own)
        shipped = main or (shipped and component.get("scope") not in _NOT_SHIPPED)
        pending += [(each, shipped) for each in reversed(_objects(component, "components"))]
        licenses = [
            each.get("expression") or _field(terms, "id") or _field(terms, "name")
            for each in _objects(component, "licenses")
            for terms in [each.get("license")]
        ]
        hashes = (
            h.get("content") for h in _objects(component, "hashes") if h.get("alg") == "SHA-256"
        )
        yield _Claim(
            component.get("name"),
            component.get("version"),
            purl,
            _all_of(licenses),
            next(hashes, None),
            shipped and component.get("type") not in _NOT_CODE,
            main,
            _field(component.get("supplier"), "name")
            or component.get("publisher")
            or component.get("author"),
        )


def _cyclonedx_xml(text: str) -> Iterator[_Claim]:
    # Imported late: few SBOMs are XML.
    from defusedxml import ElementTree

    document = ElementTree.fromstring(text)
    roots = document.findall("{*}metadata/{*}component")
    own = _text(roots[0].findtext("{*}purl")) if roots else None
    tools = set(document.iterfind("{*}metadata/{*}tools//{*}component"))
    for component in (*roots, *document.iterfind(".//{*}components/{*}component")):
        keys = ("name", "version", "purl", "scope", "hashes/{*}hash[@alg='SHA-256']")
        name, version, purl, scope, checksum = (component.findtext(f"{{*}}{k}") for k in keys)
        paths = ("{*}expression", "{*}license/{*}id", "{*}license/{*}name")
        terms = [e.text for path in paths for e in component.iterfind(f"{{*}}licenses/{path}")]
        shipped = _text(scope) not in _NOT_SHIPPED and component.get("type") not in _NOT_CODE
        main = component in roots or _is_part_of(_text(purl), own)
        if component not in tools:
            yield _Claim(name, version, purl, _all_of(terms), checksum, shipped, main)


def _spdx2(document: object) -> Iterator[_Claim]:
    keys = ("spdxElementId", "relationshipType", "relatedSpdxElement")
    links = [[str(each.get(key)) for key in keys] for each in _objects(document, "relationships")]
    listed = _field(document, "documentDescribes")
    links += [["", "DESCRIBES", str(each)] for each in (listed if isinstance(listed, list) else ())]
    graph = _Graph(links)
    for package in _objects(document, "packages"):
        references = _objects(package, "externalRefs")
        purls = (r.get("referenceLocator") for r in references if r.get("referenceType") == "purl")
        sums = (c for c in _objects(package, "checksums") if c.get("algorithm") == "SHA256")
        yield _Claim(
            package.get("name"),
            package.get("versionInfo"),
            next(purls, None),
            _text(package.get("licenseConcluded")) or package.get("licenseDeclared"),
            _field(next(sums, None), "checksumValue"),
            *graph.standing(str(package.get("SPDXID"))),
        )


def _spdx3(document: object) -> Iterator[_Claim]:
    for element in _objects(document, "@graph"):
        if element.get("type") == "software_Package":
            version = element.get("software_packageVersion")
            yield _Claim(element.get("name"), version, element.get("software_packageUrl"), None)


def _spdx_tags(text: str) -> Iterator[_Claim]:
    graph = _Graph(re.findall(r"(?m)^Relationship:[ \t]*(\S+) (\S+) (\S+)", text))
    for block in re.split(r"(?m)^(?=PackageName:)", text)[1:]:
        tags = dict(reversed(_TAG.findall(block)))
        purl = re.search(r"(?m)^ExternalRef:[ \t]*\S+ purl (\S+)", block)
        checksum = re.search(r"(?m)^PackageChecksum:[ \t]*SHA256: *(\S+)", block)
        yield _Claim(
            tags["PackageName"],
            tags.get("PackageVersion"),
            purl and purl[1],
            _text(tags.get("PackageLicenseConcluded")) or tags.get("PackageLicenseDeclared"),
            checksum and checksum[1],
            *graph.standing(tags.get("SPDXID", "").strip()),
        )


class _Graph:
    """What the relationships of an SPDX 2 document say of each package."""

    def __init__(self, links: Sequence[Sequence[str]]) -> None:
        described = {to for _, kind, to in links if kind == "DESCRIBES"}
        # A document that describes several packages is a plain list of them.
        self._main = described if len(described) == 1 else set()
        self._unshipped = {of for of, kind, _ in links if _FOR_THE_BUILD.fullmatch(kind)}
        self._unshipped -= {to for _, kind, to in links if kind in ("CONTAINS", "STATIC_LINK")}
        self._unshipped -= {of for of, kind, _ in links if kind == "RUNTIME_DEPENDENCY_OF"}

    def standing(self, identifier: str) -> tuple[bool, bool]:
        """Return whether the package is shipped, and whether it is the main one."""
        return identifier not in self._unshipped, identifier in self._main


def _is_part_of(purl: str | None, whole: str | None) -> bool:
    """Tell whether `purl` is `whole`, or a path within it."""
    return bool(purl and whole and re.split("[?#]", purl)[0] == re.split("[?#]", whole)[0])


def _all_of(licenses: list[Any]) -> str:
    terms = [text for text in map(_text, licenses) if text]
    return " AND ".join(f"({t})" if " OR " in t and len(terms) > 1 else t for t in terms)


def _field(value: object, key: str) -> object:
    return value.get(key) if isinstance(value, dict) else None


def _objects(value: object, key: str) -> list[dict[str, object]]:
    items = _field(value, key)
    return [each for each in items if isinstance(each, dict)] if isinstance(items, list) else []


def _text(value: object) -> str | None:
    if not isinstance(value, str) or value.strip() in _NO_VALUE:
        return None
    # JSON can spell half of a surrogate pair, which no output could encode.
    return value.strip().encode(errors="replace").decode()
