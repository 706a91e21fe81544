"""The version that a file states for a library in it. Where statements disagree there is none."""

import re
from collections.abc import Iterator, Sequence

from compliance.catalog.hits import Hit
from compliance.catalog.names import parse_name
from compliance.catalog.schema import Library, name_key
from compliance.model.facts import Evidence, NativeFile

_Statements = dict[str, tuple[Evidence, ...]]


def stated_version(
    library: Library, hits: Sequence[Hit], file: NativeFile, itself: bool
) -> tuple[str | None, tuple[Evidence, ...]]:
    """Return the version from the strongest kind of statement, and any further evidence.

    `itself` says that the file is the library, so that its name and resource speak of it.
    """
    for statements in _statements(library, hits, file, itself):
        # `1.3` adds nothing to `1.3.1`, and does not contradict it.
        fullest = [v for v in statements if not any(w.startswith(f"{v}.") for w in statements)]
        if len(fullest) == 1:
            return fullest[0], statements[fullest[0]]
        if fullest:
            break
    return None, ()


def _statements(
    library: Library, hits: Sequence[Hit], file: NativeFile, itself: bool
) -> Iterator[_Statements]:
    yield {hit.version: () for hit in hits if hit.version}
    facts, name = file.facts, parse_name(file.path)
    if itself:
        # A build number may follow, as in `2024.1 - 000`.
        resource = re.sub(r",\s*", ".", facts.product_version or "").strip().partition(" - ")[0]
        if re.match(r"v?[\d.]*[1-9]", resource):
            yield {resource: ()}
        if library.version_in_name and (spelt := library.version_in_name.of(name.original)):
            yield {spelt: ()}
    yield {
        each.version: (Evidence("version", f"{each.version}, next to {text!r}"),)
        for each in facts.banners
        for text in library.version_beside
        if text in each.around
    }
    # An alias may be the name of a collection, such as SuiteSparse, with versions of its own.
    own = name_key(library.name)
    # Two numbers are as often an interface or a protocol: `glib-2.0`, `SSL 3.0`.
    releases = (each for each in facts.banners if each.version.count(".") >= 2)
    named = [each for each in releases if each.name and name_key(each.name) == own]
    # A binding that is named after its library has another version under the same name.
    if own not in name.project and not (facts.python_module and own in name.original.lower()):
        for folder in (False, True):
            yield {
                each.version: (Evidence("version", f"{each.name} {each.version}"),)
                for each in named
                if each.folder == folder
            }
