"""Adding crates and Go modules to the facts of a native file.

A few signs are searched for in the same pass as the catalogue's markers, so a file of C or C++
is not read a second time.
"""

from compliance.base.values import replace
from compliance.formats.binaries import Contents
from compliance.formats.languages import golang, rust
from compliance.model.facts import BinaryFacts, Compiler, Marker

_RUST, _GO = "language:rust", "language:go"
SIGNS = (*(Marker(_RUST, sign) for sign in rust.SIGNS), Marker(_GO, golang.START))
"""The markers that `with_packages` needs to have been searched for."""


def with_packages(contents: Contents, facts: BinaryFacts) -> BinaryFacts:
    """Return `facts` with the packages that the file names, and without the hits of `SIGNS`."""
    signs = {hit.id for hit in facts.markers} & {_RUST, _GO}
    compilers = {compiler.name for compiler in facts.compilers}
    section = contents.section(rust.SECTION)
    packages = rust.audited_crates(section) if section else []
    if _RUST in signs or "rustc" in compilers:
        packages += rust.crates_in_paths(contents.constants)
    marks = [Compiler("rustc")] if packages and "rustc" not in compilers else []
    if _GO in signs and (modules := golang.modules_in(contents.constants)):
        packages += modules
        marks += [] if "go" in compilers else [Compiler("go", modules[-1].version)]
    if not signs and not packages:
        return facts
    return replace(
        facts,
        compilers=(*facts.compilers, *marks),
        markers=tuple(hit for hit in facts.markers if hit.id not in signs),
        packages=(*facts.packages, *packages),
    )
