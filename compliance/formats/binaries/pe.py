"""Facts of a Windows library or program."""

from itertools import islice
from struct import Struct

from compliance.base.values import replace
from compliance.formats.binaries.compilers import compilers_in_data
from compliance.formats.binaries.contents import Contents, Image
from compliance.formats.binaries.magic import HEAD_SIZE
from compliance.formats.binaries.pe_layout import DEBUG, WORD, Pe
from compliance.formats.binaries.pe_version import version_strings
from compliance.formats.binaries.search import Markers, has_module_initialiser
from compliance.formats.binaries.view import View, decoded
from compliance.model.facts import BinaryFacts, BinaryKind, Compiler, Format

_IS_DLL = 0x2000
_DEBUG_ENTRY = Struct("<12xI8xI")
_CODEVIEW = 2
_GNU_LINKER = 2
_MOST_DEBUG_ENTRIES = 32


def read_pe(view: View, markers: Markers) -> Image:
    """Return the facts and the contents of a PE file."""
    pe = Pe(view)
    name, exported = pe.exports()
    libraries, imported = pe.imports()
    constants = pe.coff.constants()
    # The stub that jumps to an imported function has that function's name.
    defined = exported | (pe.coff.defined(markers) - imported)
    version = version_strings(pe)
    references = {*imported, *libraries}
    facts = BinaryFacts(
        format=Format.PE,
        kind=_kind(pe, exported),
        arches=(pe.coff.arch,),
        soname=decoded(name) if name else None,
        needed=tuple(dict.fromkeys(map(decoded, libraries))),
        build_id=_build_id(pe),
        compilers=(*_msvc(pe), *_other_compilers(pe, constants)),
        python_module=has_module_initialiser(exported),
        product=version.get("ProductName"),
        product_version=version.get("ProductVersion"),
        markers=(
            *markers.in_symbols(defined),
            *markers.in_data(constants, references),
        ),
    )
    return facts, Contents(view, constants, pe.coff.section, pe.coff.tables(), exported, references)


def _kind(pe: Pe, exported: set[bytes]) -> BinaryKind:
    # A library of tables, such as ICU's, has no code either, but it exports them.
    if not pe.coff.has_code and not exported:
        return BinaryKind.DATA
    return BinaryKind.LIBRARY if pe.coff.flags & _IS_DLL else BinaryKind.EXECUTABLE


def _build_id(pe: Pe) -> str | None:
    """The GUID that ties the file to its debug symbols."""
    table = pe.directory(DEBUG)
    if table is None:
        return None
    entries = table.part(0, min(table.size, len(pe.span(DEBUG))), "the debug directory")
    for kind, offset in islice(entries.rows(_DEBUG_ENTRY), _MOST_DEBUG_ENTRIES):
        record = pe.view.peek(offset, 20)
        if kind == _CODEVIEW and record.startswith(b"RSDS") and any(record[4:]):
            return record[4:].hex()
    return None


def _msvc(pe: Pe) -> tuple[Compiler, ...]:
    """Only Microsoft's linker writes a "Rich" header. Its last entry is the linker's own build."""
    stub = pe.view.peek(0, min(pe.header_at, HEAD_SIZE))
    end = stub.rfind(b"Rich")
    if end < 64 or end + 8 > len(stub):
        return ()
    (key,), (last,) = WORD.unpack_from(stub, end + 4), WORD.unpack_from(stub, end - 8)
    major, minor = pe.linker
    # The linker skipped version 13 and the compiler did not: 12.0 came with 18.0, 14.0 with 19.0.
    compiler = major + (5 if major >= 14 else 6)
    return (Compiler("msvc", f"{compiler}.{minor:02}.{(last ^ key) & 0xFFFF}", "Microsoft"),)


def _other_compilers(pe: Pe, constants: list[View]) -> tuple[Compiler, ...]:
    """MinGW can be built to leave no mark. Then only the version of its linker tells of it."""
    marked = compilers_in_data(constants)
    if pe.linker[0] != _GNU_LINKER or any(each.name == "gcc" for each in marked):
        return tuple(
            replace(each, vendor=each.vendor or "MinGW") if each.name == "gcc" else each
            for each in marked
        )
    return (*marked, Compiler("gcc", None, "MinGW"))
