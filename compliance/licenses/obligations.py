"""Which licences owe source, bind the code that links to them, or need approval."""

import re
from enum import IntEnum, StrEnum
from functools import lru_cache

import msgspec

from compliance.base.errors import InputError
from compliance.base.patterns import lazy_pattern
from compliance.licenses.expression import (
    Expression,
    License,
    combine,
    licenses_in,
    normalize,
    parse,
)
from compliance.model.kinds import Linkage


class _Burden(IntEnum):
    NOTICE = 0
    RUNTIME = 1
    WEAK = 2
    STRONG = 3
    RESTRICTED = 4


class LicenseClass(StrEnum):
    """The class of a licence, in plain words."""

    PERMISSIVE = "permissive"
    WEAK_COPYLEFT = "weak copyleft"
    STRONG_COPYLEFT = "strong copyleft"
    PROPRIETARY = "proprietary"
    UNKNOWN = "unknown"


_CLASSES = {
    _Burden.NOTICE: LicenseClass.PERMISSIVE,
    _Burden.RUNTIME: LicenseClass.WEAK_COPYLEFT,
    _Burden.WEAK: LicenseClass.WEAK_COPYLEFT,
    _Burden.STRONG: LicenseClass.STRONG_COPYLEFT,
    _Burden.RESTRICTED: LicenseClass.PROPRIETARY,
}

# Each of these is matched at the start of an identifier.
_STRONG = lazy_pattern(
    r"A?GPL-|SSPL-|CECILL-[12]|NGPL|SimPL-|Parity-|copyleft-next-|CAL-1.0$|LicenseRef-A?GPL$"
)
_WEAK = lazy_pattern(
    r"LGPL|MPL-|EPL-|CDDL-|CPL-|IPL-|CPAL-|EUPL-|OSL-|NPL-|APSL-|QPL-|RPL-|RPSL-|SPL-|MS-RL"
    r"|CECILL-C|Sleepycat|ErlPL-|Interbase-|NASA-|NOSL|Watcom-|CC-BY-SA-|wxWindows|eCos-|gSOAP-"
    r"|Nokia$|YPL-|Zimbra-|BitTorrent-|ODbL-|RHeCos-|SISSL|OPL-|Motosoto|OCLC-|CATOSL-|CUA-OPL-"
    r"|RSCPL|SNIA|LiLiQ-R|OSET-PL-|APL-|UCL-|NPOSL-|LicenseRef-LGPL$"
)
_RESTRICTED = lazy_pattern(r"LicenseRef-|CC-BY-N[CD]-|BUSL-|Elastic-|PolyForm-|FSL-|Aladdin|CPOL-")
_FREE_REFERENCE = lazy_pattern(
    r"LicenseRef-((BSD|Apache|[AL]?GPL|Fedora-UltraPermissive)$|Permissive-|Redistributable-"
    r"|.*Public-?Domain)",
    re.IGNORECASE,
)
# These let a linked program be passed on without the library's source.
_RUNTIME_EXCEPTION = lazy_pattern(
    r"GCC-|Classpath-|Bison-|GNAT-|Independent-modules-|LGPL-3\.0-linking-|OCaml-LGPL-"
    r"|WxWindows-|Bootloader-"
)
# These leave the linking program free, though the library's source is still owed. Any other
# exception is about one library, a tool's output or a kind of program, and leaves it bound.
_LINKING_EXCEPTION = lazy_pattern(
    r"FLTK-|OCCT-|eCos-|freertos-|Libtool-|Linux-syscall-|mif-|LZMA-|CLISP-|gnu-javamail-|Fawkes-"
    r"|Qwt-|u-boot-|fmt-|SWI-|erlang-otp-|polyparse-|LLGPL|GNU-compiler-|Swift-"
)
_LESSER = lazy_pattern(r"(LicenseRef-)?LGPL(-|$)")


class Terms(msgspec.Struct, frozen=True):
    """What a licence expression asks of whoever distributes a binary."""

    chosen: str
    """The expression with each `OR` settled for the side that owes least."""
    copyleft: bool
    strong: bool
    """GPL without an exception, or AGPL: it binds the code that links to it."""
    runtime_exception: bool
    """Every copyleft part has an exception for code that is linked in."""
    restricted: bool
    """Redistribution needs approval."""
    relinking: bool
    """LGPL: whoever gets a file that it is linked into must be able to link that again."""
    ids: tuple[str, ...]
    """The licences and exceptions in `chosen`."""

    def owes_source(self, linkage: Linkage) -> bool:
        """Tell whether source must be published for code that is linked in this way."""
        return self.copyleft and not (linkage is Linkage.STATIC and self.runtime_exception)


@lru_cache(maxsize=1024)
def terms(expression: str) -> Terms:
    """Return the terms of a normalised expression."""
    chosen = _choose(parse(expression))
    licenses = licenses_in(chosen)
    burdens = {_burden(each) for each in licenses}
    copyleft = burdens & {_Burden.RUNTIME, _Burden.WEAK, _Burden.STRONG}
    ids = (name for each in licenses for name in (each.id, each.exception) if name)
    return Terms(
        chosen=str(chosen),
        copyleft=bool(copyleft),
        strong=_Burden.STRONG in burdens,
        runtime_exception=copyleft == {_Burden.RUNTIME},
        restricted=_Burden.RESTRICTED in burdens,
        relinking=any(map(_wants_relinking, licenses)),
        ids=tuple(dict.fromkeys(ids)),
    )


def license_class(expression: str | None) -> LicenseClass:
    """Return the class of an expression: of its lightest `OR` side, and its heaviest `AND` part."""
    try:
        licenses = licenses_in(_choose(parse(normalize(expression or ""))))
    except InputError:
        return LicenseClass.UNKNOWN
    found = _CLASSES[max(map(_burden, licenses))]
    # These need no approval, but are no open source either.
    if any(each.id.startswith("LicenseRef-Redistributable-") for each in licenses):
        return LicenseClass.PROPRIETARY
    return found


def class_of(license: License) -> LicenseClass:
    """Return the class of one licence, by what it asks of whoever passes the code on."""
    return _CLASSES[_burden(license)]


def has_linking_exception(license: License) -> bool:
    """Tell whether an exception frees any program that links to the code."""
    exception = license.exception or ""
    return bool(_RUNTIME_EXCEPTION.match(exception) or _LINKING_EXCEPTION.match(exception))


def _wants_relinking(license: License) -> bool:
    # The exception of Open CASCADE is about its headers alone.
    waived = has_linking_exception(license) and license.exception != "OCCT-exception-1.0"
    return bool(_LESSER.match(license.id)) and not waived


def _choose(expression: Expression) -> Expression:
    if isinstance(expression, License):
        return expression
    parts = [_choose(part) for part in expression.parts]
    return min(parts, key=weight) if expression.operator == "OR" else combine("AND", parts)


def weight(expression: Expression) -> tuple[int, bool]:
    """Return a sort key by which, of expressions without `OR`, the least demanding comes first."""
    licenses = licenses_in(expression)
    return max(map(_burden, licenses)), any(each.id.startswith("AGPL") for each in licenses)


def _burden(license: License) -> _Burden:
    if _RESTRICTED.match(license.id) and not _FREE_REFERENCE.match(license.id):
        return _Burden.RESTRICTED
    strong = _STRONG.match(license.id)
    if not strong and not _WEAK.match(license.id):
        return _Burden.NOTICE
    if license.exception is None or not has_linking_exception(license):
        return _Burden.STRONG if strong else _Burden.WEAK
    return _Burden.RUNTIME if _RUNTIME_EXCEPTION.match(license.exception) else _Burden.WEAK
