"""The licence texts that must go with a library."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from compliance.catalog import Catalog
from compliance.licenses import terms
from compliance.licenses.phrases import FIXED, normalise
from compliance.model.assessment import Component, InventoryFile
from compliance.model.kinds import Linkage, Role
from compliance.origins.subject import is_language_package

_TERM = re.compile(r"(?!AND\b)(?<![\w.+:-])([\w.+:-]+)(?: WITH ([\w.+:-]+))?")
# These ask for no notice at all, or (the second line) only for one that goes with source code.
_NO_NOTICE = re.compile(
    r"(?i)0BSD|CC0-1\.0|MIT-0|Unlicense|WTFPL|blessing|.*public-?domain.*"
    r"|Zlib|BSL-1\.0|Libpng|libpng-2\.0|bzip2-1\.0\.6"
)
_VARIANT = re.compile(r"-only$|-or-later$|\+$|-no-copyleft-exception$")
_NO_GPL = "-no-copyleft-exception"
# Version 3 of the LGPL is a set of permissions on top of the GPL, and asks for both texts.
_LGPL_3 = frozenset({"LGPL-3.0", "GPL-3.0"})
_LATER = {
    "GPL-2.0": (frozenset({"GPL-3.0"}),),
    "LGPL-2.0": (frozenset({"LGPL-2.1"}), _LGPL_3),
    "LGPL-2.1": (_LGPL_3,),
}


class Need(msgspec.Struct, frozen=True):
    """One licence text that must go with a library."""

    license: str
    """An SPDX identifier, of a licence or an exception."""
    options: tuple[frozenset[str], ...] = ()
    """Sets of fixed texts, any of which will do. Empty where the text is the library's own."""

    @property
    def copyleft(self) -> bool:
        """Tell whether it is the text of a copyleft licence. That of an exception is not."""
        is_exception = "exception" in self.license.removesuffix(_NO_GPL).lower()
        return not is_exception and terms(self.license).copyleft

    def met_by(self, fixed: frozenset[str]) -> bool:
        """Tell whether these fixed texts are enough."""
        return any(option <= fixed for option in self.options)


def third_party(files: Iterable[InventoryFile]) -> Iterator[tuple[InventoryFile, Component]]:
    """Yield each library that is not the project's own, with its file."""
    for file in files:
        for component in file.components:
            if file.role is not Role.OWN or component.linkage is not Linkage.SHARED:
                yield file, component


def needs_of(component: Component) -> tuple[Need, ...]:
    """Return the texts that the library's licence asks for."""
    if not component.license or component.build_only:
        return ()
    needs: list[Need] = []
    for term in _TERM.finditer(component.license_chosen or terms(component.license).chosen):
        license_id, exception = term.groups()
        if exception and component.linkage is Linkage.STATIC and terms(term[0]).runtime_exception:
            continue
        if not _NO_NOTICE.fullmatch(license_id):
            needs += _needs(license_id)
        if exception in FIXED:
            needs += _needs(exception)
    return tuple(dict.fromkeys(needs))


def names_of(component: Component, catalog: Catalog) -> frozenset[str]:
    """Return what a notice may call the library, normalised."""
    names = [component.name]
    if package := component.origin.package:
        names += [package.name, package.source_name or ""]
    if not is_language_package(component) and (library := catalog.get(component.name)):
        names += library.aliases
    if component.supplier and "LicenseRef-" in (component.license or ""):
        names.append(component.supplier.split(" ")[0])
    stems = {normalise(name).strip().removeprefix("lib").strip() for name in names} - {""}
    # Without `lib`, a very short name (libz, libm) is just a letter.
    return frozenset(
        [*(f" lib{stem} " for stem in stems), *(f" {stem} " for stem in stems if len(stem) > 2)]
    )


def _needs(license_id: str) -> list[Need]:
    text = _VARIANT.sub("", license_id)
    if text not in FIXED:
        return [Need(license_id)]
    later = _LATER.get(text, ()) if license_id.endswith(("-or-later", "+")) else ()
    need = Need(license_id, (frozenset({text}), *later))
    return [need, *_needs("GPL-3.0-only")] if text == "LGPL-3.0" else [need]
