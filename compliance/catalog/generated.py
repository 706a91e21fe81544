"""Fingerprint matches as evidence, and entries for the libraries that the catalogue lacks."""

from collections import Counter
from collections.abc import Iterator, Sequence

from compliance.catalog.names import LibraryName, parse_name
from compliance.catalog.schema import Library
from compliance.model.facts import Evidence, Fingerprint, FingerprintHit


def library_of(fingerprint: Fingerprint) -> Library:
    """Return an entry named after the source package, or for a program after the program."""
    is_library = parse_name(fingerprint.file).library_suffix
    return Library(
        name=fingerprint.source if is_library else fingerprint.file,
        license=fingerprint.license or "NOASSERTION",
        family=fingerprint.source,
        upstream=fingerprint.upstream,
    )


def is_named(hit: FingerprintHit, name: LibraryName) -> bool:
    """Tell whether a library has the file name of what it matches, however much else it holds."""
    known = parse_name(hit.fingerprint.file)
    return bool(name.library_suffix and known.library_suffix) and name.stem == known.stem


def suites(hits: Sequence[FingerprintHit]) -> set[str]:
    """Return the source packages of which a file matches several programs, and is none of them.

    It then holds the code that those programs share.
    """
    files = [hit.fingerprint for hit in hits]
    programs = Counter(each.source for each in files if not parse_name(each.file).library_suffix)
    whole = {hit.fingerprint.source for hit in hits if hit.whole}
    return {source for source, number in programs.items() if number > 1} - whole


def evidence_of(hits: Sequence[FingerprintHit]) -> Iterator[Evidence]:
    """Yield what each match rests on, with the strings that matched."""
    for hit in hits:
        known = hit.fingerprint
        subject = f"{known.file} ({known.distribution}, {known.package})"
        yield Evidence("fingerprint", f"{hit.matched} of {hit.total} features of {subject}")
        yield from (Evidence("fingerprint-string", quote) for quote in hit.quotes)


def license_of(hits: Sequence[FingerprintHit]) -> tuple[str | None, list[Evidence]]:
    """Return the distribution's licence if it is known for every match, and what it states."""
    known = [hit.fingerprint for hit in hits]
    stated = [Evidence("distribution-license", each.stated) for each in known if each.stated]
    if not all(each.license for each in known):
        return None, stated
    found = sorted({each.license for each in known if each.license})
    wrapped = (f"({each})" if " OR " in each and len(found) > 1 else each for each in found)
    return " AND ".join(wrapped), stated
