"""Licences as wheels and distribution packages declare them."""

import re
from collections.abc import Sequence
from contextlib import suppress

from compliance.base.errors import InputError
from compliance.base.patterns import lazy_pattern
from compliance.licenses.expression import (
    Expression,
    License,
    families,
    family,
    licenses_in,
    normalize,
    parse,
)
from compliance.licenses.obligations import terms
from compliance.licenses.spellings import spdx_of
from compliance.licenses.texts import granted_license, identify, leading_license
from compliance.model.facts import EmbeddedText, Metadata

_LONGEST_NAME = 400
_PREAMBLE = lazy_pattern(r"^dual[ -]licen[cs]ed?( under)?[ :-]+", re.IGNORECASE)
_LINK = lazy_pattern(r" [<(]https?://\S+[>)]$")
_OPERATOR = lazy_pattern(r"(\(|\)|\s+and\s+|\s+or\s+(?!(?:any\s+)?later))", re.IGNORECASE)
# A package's tag that names no version lets the recipient choose any, as the GNU licences say.
_ANY_VERSION = {
    "LicenseRef-GPL": "GPL-1.0-or-later",
    "LicenseRef-LGPL": "LGPL-2.0-or-later",
    "LicenseRef-AGPL": "AGPL-3.0-or-later",
    "LicenseRef-Apache": "Apache-2.0",
}
_UNVERSIONED = lazy_pattern(r"LicenseRef-(?:[AL]?GPL|Apache)(?![\w.-])")
_MAIN_FILE = lazy_pattern(
    r"[^/]+\.dist-info/(?:licenses/)?(licen[cs]e|copying)(?:\.lesser|\.lib)?(?:\.(?:txt|md|rst))?",
    re.IGNORECASE,
)


def project_license(metadata: Metadata, texts: Sequence[EmbeddedText] = ()) -> str | None:
    """Return a project's licence as an SPDX expression, or None.

    `License-Expression`, else a `License` that is just a name, else the classifiers and what
    `License` says in prose, else the main licence file among `texts`.
    """
    if found := _from_name(metadata.license_expression or ""):
        return found
    names = (each.split("::")[-1] for each in metadata.classifiers if each.startswith("License ::"))
    classified = [found for name in names if (found := _from_name(name))]
    field = metadata.license or ""
    if named := _from_name(field):
        return _versioned(named, classified, field, texts)
    prose = leading_license(field)
    if prose and not (classified and not terms(prose).copyleft):
        # A bare text cannot say "or later", which a classifier can.
        stated = granted_license(field)
        same = [each for each in classified if families(each) == families(prose)]
        if stated or not same:
            classified = [prose, *(each for each in classified if each not in same)]
    if not classified:
        return _from_main_files(texts)
    # Classifiers do not say whether they are alternatives, so all of them are taken to apply.
    return _versioned(_all_of(classified), classified, field, texts)


def contradicts(configured: str, stated: str | None) -> bool:
    """Tell whether a configured licence goes against the one that the metadata states.

    It may be more exact, or take one side of an `OR`. It may not add a GPL, which would make
    conflicts vanish while the wheel still tells its users otherwise.
    """
    if stated is None:
        return False
    offered = licenses_in(parse(configured))

    def kept(expression: Expression) -> bool:
        if isinstance(expression, License):
            return any(_is_case_of(each, expression) for each in offered)
        return (any if expression.operator == "OR" else all)(map(kept, expression.parts))

    lighter = terms(stated).copyleft and not terms(configured).copyleft
    added = terms(configured).strong and not any(
        terms(str(each)).strong for each in licenses_in(parse(stated))
    )
    return lighter or added or not kept(parse(stated))


def from_package_tag(tag: str) -> str | None:
    """Read an SPDX or a legacy Fedora tag. None unless every part of it is understood."""
    found = _strict(_from_parts(tag)) or _from_name(tag) or _from_list(tag)
    return found and normalize(_UNVERSIONED.sub(lambda name: _ANY_VERSION[name[0]], found))


def _is_case_of(exact: License, stated: License) -> bool:
    if stated.id == "LicenseRef-Proprietary":
        return terms(exact.id).restricted
    if family(exact.id) != family(stated.id):
        return False
    if stated.id.startswith("LicenseRef-"):
        return True
    # Classifiers and bare texts often leave "or later" out, and call the LGPL 2.1 "v2".
    then, now = (re.findall(r"\d+", each.id)[:1] for each in (stated, exact))
    return now == then or (stated.id.endswith("-or-later") and now > then)


def _versioned(
    expression: str, classified: Sequence[str], field: str, texts: Sequence[EmbeddedText]
) -> str:
    """Give a version to each licence that lacks one, where the wheel states it elsewhere."""
    if not _UNVERSIONED.search(expression):
        return expression
    main = [each.text for each in texts if _MAIN_FILE.fullmatch(each.path)]
    # The GPL 2's text is the same whichever versions a work allows, so only a grant counts.
    plain = (each for each in map(identify, main) if each == "Apache-2.0")
    exact = [*classified, *map(granted_license, (field, *main)), *plain]
    known = [each for each in exact if each and " " not in each and not _UNVERSIONED.search(each)]

    def version_of(name: re.Match[str]) -> str:
        return next((each for each in known if family(each) == family(name[0])), name[0])

    return normalize(_UNVERSIONED.sub(version_of, expression))


def _from_main_files(texts: Sequence[EmbeddedText]) -> str | None:
    """Read LICENSE, or else COPYING, where COPYING.LESSER outranks the GPL beside it."""
    by_name: dict[str, list[str]] = {}
    for each in texts:
        if (name := _MAIN_FILE.fullmatch(each.path)) and (found := leading_license(each.text)):
            by_name.setdefault(name[1].lower()[:5], []).append(found)
    known = by_name.get("licen") or by_name.get("copyi") or []
    if any(family(each) == "LGPL" for each in known):
        known = [each for each in known if family(each) != "GPL"]
    return _all_of(known) if known else None


def _all_of(expressions: Sequence[str]) -> str:
    return normalize(" AND ".join(f"({each})" for each in expressions))


def _from_name(text: str) -> str | None:
    text = _LINK.sub("", _PREAMBLE.sub("", text.strip()))
    if len(text) > _LONGEST_NAME or "\n" in text:
        return None
    # Cargo's older manifests write alternatives as `MIT/Apache-2.0`.
    return _one(text) or _strict(_from_parts(text.replace("/", " or ")))


def _from_parts(text: str) -> str | None:
    """Translate each name between the operators and brackets of `text`."""
    translated = []
    for piece in filter(None, map(str.strip, _OPERATOR.split(text))):
        if piece.upper() in ("(", ")", "AND", "OR"):
            translated.append(piece)
        elif found := _one(piece):
            translated.append(f"({found})")
        else:
            return None
    return " ".join(translated)


def _from_list(tag: str) -> str | None:
    """Older Alpine recipes list their licences with spaces between."""
    return _strict(_from_parts(" and ".join(tag.split())))


def _one(name: str) -> str | None:
    # Fedora wraps the legacy names that it has not converted yet.
    if name.startswith("LicenseRef-Callaway-") and " " not in name:
        return spdx_of(name.removeprefix("LicenseRef-Callaway-"))
    return _strict(name) or spdx_of(name)


def _strict(expression: str | None) -> str | None:
    with suppress(InputError):
        return normalize(expression) if expression else None
    return None
