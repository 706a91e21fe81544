"""From the features of all packages to the entries and rows of the fingerprint file."""

import re
from collections.abc import Collection, Mapping

from compliance.base.values import replace
from compliance.catalog.fingerprints.features import messages
from compliance.catalog.fingerprints.matching import library_stem
from compliance.catalog.fingerprints.rules import Found, holds
from compliance.catalog.fingerprints.table import BANDS, NAMED, SYMBOL, Entry, Row, encode
from compliance.model.facts import BinaryKind
from scripts.fingerprints import licenses, selection
from scripts.fingerprints.features import File, Package
from scripts.fingerprints.ownership import FORKS, Unit, owned
from scripts.fingerprints.pins import DEBIAN, Pin

_MOST_STRINGS = {"library": 96, "program": 256, "original": 512}
_MOST_SYMBOLS = {"library": 32, "program": 0, "original": 96}
_LIBRARY_FOLDER = re.compile(r"(/usr)?/lib(/x86_64-linux-gnu)?(/[^/]+)?/lib[^/]+")
# These files are mostly another project's code or data, in a form that no other package has.
_COPIES = re.compile(
    r"libijg\d|libgdcm(jpeg|charls)|libvtk[a-z]{3}|libnssckbi"
    r"|libgenomicsdb-hts|libSvtAv1Dec|libxml(tok|parse)|libgnutls-openssl|lib[alt]san|libc_malloc"
)
_RENAMED = {
    "android-platform-external-boringssl": ("boringssl", "libboringssl.so"),
    "musl": ("musl", "libc.musl-x86_64.so.1"),
}
"""Names for the projects whose files are called like another's."""
_C_LIBRARIES = ("glibc", "musl")


def build(packages: Mapping[Pin, Package]) -> bytes:
    files = {
        _unit(pin, package, file): (pin, file)
        for pin, package in packages.items()
        for file in package.files
    }
    strings = owned(list(files), _common(packages.values()))
    exporters = {
        replace(unit, texts=selection.exports(file.symbols), needed=()): unit
        for unit, (_, file) in files.items()
    }
    symbols = {exporters[unit]: names for unit, names in owned(list(exporters), ()).items()}
    # A package may only link to the copyright file of another from the same source.
    copyrights = {each.source: each.copyright for each in packages.values() if each.copyright}
    entries: list[Entry] = []
    rows: list[Row] = []
    for unit, (pin, file) in files.items():
        if not unit.subject:
            continue
        bands = _bands(unit, pin, strings.get(unit, set()), symbols.get(unit, set()))
        package = packages[pin]
        text = package.copyright or copyrights.get(package.source, "")
        if bands and (entry := _entry(unit, pin, package, text, file.size, bands.values())):
            rows += (Row(text, len(entries), band) for text, band in bands.items())
            entries.append(entry)
    return encode(entries, rows)


def _unit(pin: Pin, package: Package, file: File) -> Unit:
    subject = _is_subject(pin, package, file)
    source, name = _RENAMED.get(package.source, (package.source, file.name))
    return Unit(
        name=name,
        source=source,
        texts=dict.fromkeys(messages(file.strings)),
        subject=subject,
        original=subject and pin.role == "original",
        program=file.kind is BinaryKind.EXECUTABLE,
        needed=file.needed,
    )


def _is_subject(pin: Pin, package: Package, file: File) -> bool:
    if pin.role == "background" or file.python_module or _COPIES.match(file.name):
        return False
    if file.kind is BinaryKind.EXECUTABLE:
        return pin.role == "program" and bool(re.search(r"/s?bin/|/games/", file.path))
    if file.kind is BinaryKind.OBJECT and any(f.kind is BinaryKind.LIBRARY for f in package.files):
        return False
    return bool(_LIBRARY_FOLDER.fullmatch(file.path))


def _common(packages: Collection[Package]) -> set[bytes]:
    """The strings of headers, and `strerror`'s in the lower case of Microsoft's C++ library."""
    common = {text for package in packages for text in messages(package.literals)}
    files = (file for each in packages if each.source in _C_LIBRARIES for file in each.files)
    strings = (text for file in files for text in messages(file.strings))
    return common | {text.lower() for text in strings if text[:1].isupper()}


def _bands(unit: Unit, pin: Pin, strings: set[bytes], symbols: set[bytes]) -> dict[bytes, int]:
    """The texts that stand for a file, each with its band."""
    words = {library_stem(unit.name), unit.project.removeprefix("lib")}
    names = selection.Names(word for each in words for word in (each, re.split("[-_]", each)[0]))
    own = [text for text in unit.texts if text in strings]
    places = {text: BANDS * at // len(own) for at, text in enumerate(own)}
    kept = selection.sample(own, _MOST_STRINGS[pin.role], selection.is_telling)
    # BLAS and LAPACK are interfaces in Fortran, which many libraries implement or wrap.
    exported = selection.sample(
        symbols, _MOST_SYMBOLS[pin.role], lambda name: names.begin(name) or name[-1:] != b"_"
    )
    return {text: places[text] + NAMED * names.stand_in(text) for text in kept} | {
        name: SYMBOL + NAMED * names.begin(name) for name in exported
    }


def _entry(
    unit: Unit, pin: Pin, package: Package, copyright: str, size: int, bands: Collection[int]
) -> Entry | None:
    """None if not even the file itself would match."""
    strings = [band for band in bands if not band & SYMBOL]
    found = Found(
        strings=len(strings),
        bands=len({band % BANDS for band in strings}),
        named_strings=sum(band >= NAMED for band in strings),
        symbols=len(bands) - len(strings),
        named_symbols=sum(band == SYMBOL + NAMED for band in bands),
    )
    debian = pin.distribution == DEBIAN
    stated = licenses.from_copyright(copyright) if debian else licenses.from_names([copyright])
    entry = Entry(
        *(unit.name, pin.name, unit.source, pin.distribution, *stated, package.upstream),
        *(found.strings, found.symbols, found.named_strings, found.named_symbols),
        messages=len(unit.texts),
        size=size,
        program=unit.program,
        well_known=pin.role != "library",
        forks=FORKS.get(unit.source, ()),
    )
    return entry if holds(entry, found, called=False) else None
