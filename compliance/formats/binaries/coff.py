"""COFF: Windows object files, and the sections and symbols that PE files share with them."""

from collections.abc import Collection, Iterator
from struct import Struct
from typing import NamedTuple

from compliance.formats.binaries.compilers import compilers_in_data
from compliance.formats.binaries.contents import Contents, Image
from compliance.formats.binaries.kernels import without_kernels
from compliance.formats.binaries.magic import COFF_ANONYMOUS, COFF_MACHINES
from compliance.formats.binaries.search import Markers
from compliance.formats.binaries.symbols import SymbolTable
from compliance.formats.binaries.view import View
from compliance.model.facts import BinaryFacts, BinaryKind, Compiler, Format

_HEADER = Struct("<HH4xIIHH")
_BIG_HEADER = Struct("<6xH36xIII")
_ANONYMOUS_HEADER = Struct("<4xHH4x4s")
_BIG_OBJECT_CLASS = b"\xc7\xa1\xba\xd1"
_SECTION = Struct("<8sIIII12xI")
_SYMBOL = Struct("<8s4xh4x")
_BIG_SYMBOL = Struct("<8s4xi4x")
_LENGTH = Struct("<I")
_CODE, _DISCARDABLE = 0x20000020, 0x02000000
_NOT_CONSTANTS = (b".idata", b".edata", b".pdata", b".xdata", b".drectve", b".rsrc", b".nv_fatb")


class CoffSection(NamedTuple):
    """One row of the section table."""

    name: bytes
    memory_size: int
    address: int
    size: int
    offset: int
    flags: int


class Coff:
    """The header, sections and symbols of an object file or a PE file."""

    def __init__(self, view: View, at: int) -> None:
        """`at` is the offset of the COFF header."""
        self.view = view
        big = view.peek(at, 4) == COFF_ANONYMOUS
        header = _BIG_HEADER if big else _HEADER
        fields = (*view.unpack(header, at, "the COFF header"), 0, 0)
        machine, count, self._symbols_at, self._symbol_count, optional_size, self.flags = fields[:6]
        self._symbol = _BIG_SYMBOL if big else _SYMBOL
        self.arch = arch_of(machine)
        self.optional = view.part(at + header.size, optional_size, "the optional header")
        table_at = at + header.size + optional_size
        table = view.part(table_at, count * _SECTION.size, "the section table")
        stored = [CoffSection(*row) for row in table.rows(_SECTION)]
        self._code = {number for number, each in enumerate(stored, 1) if each.flags & _CODE}
        self.sections = [each for each in stored if each.offset and each.size]
        for section in self.sections:
            view.part(section.offset, section.size, "a section")

    @property
    def has_code(self) -> bool:
        """Whether any section holds machine code."""
        return any(section.flags & _CODE for section in self.sections)

    def constants(self) -> list[View]:
        """Return the parts of the file that may hold constant data."""
        ranges = (
            (section.offset, section.size)
            for section in self.sections
            if not section.flags & (_CODE | _DISCARDABLE)
            and not section.name.startswith(_NOT_CONSTANTS)
        )
        return without_kernels(self.view.union(ranges, "a section"))

    def defined(self, markers: Markers) -> set[bytes]:
        """Return the names of interest in the symbol table, which MinGW leaves in what it links."""
        if not self._symbols_at or not self._symbol_count:
            return set()
        symbols, strings, prefix = self._symbol_table()
        # A name of up to eight bytes stands in the symbol itself, in place of an offset.
        names = {(prefix + name).ljust(8, b"\0"): name for name in markers.symbol_names}
        for offset, name in markers.names_in(strings, prefix).items():
            names[bytes(4) + _LENGTH.pack(offset)] = name
        rows = symbols.rows(self._symbol)
        return {names[key] for key, section in rows if key in names and section > 0}

    def section(self, name: bytes) -> View | None:
        """Return the content of the section with this name of up to eight bytes, or None."""
        found = (each for each in self.sections if each.name.rstrip(b"\0") == name)
        return next((self.view.part(each.offset, each.size, "a section") for each in found), None)

    def tables(self) -> list[SymbolTable]:
        """Return the symbol table, if there is one, for its names of more than eight bytes."""
        if not self._symbols_at or not self._symbol_count:
            return []
        symbols, strings, prefix = self._symbol_table()

        def offsets(among: Collection[int] | None) -> Iterator[int]:
            for name, section in symbols.rows(self._symbol):
                if section in self._code and name.startswith(bytes(4)):
                    at = int.from_bytes(name[4:], "little")
                    if among is None or at in among:
                        yield at

        return [SymbolTable(strings, offsets, prefix)]

    def _symbol_table(self) -> tuple[View, View, bytes]:
        size = self._symbol_count * self._symbol.size
        symbols = self.view.part(self._symbols_at, size, "the symbol table")
        (length,) = self.view.unpack(_LENGTH, self._symbols_at + size, "the string table")
        strings = self.view.part(self._symbols_at + size, length, "the string table")
        return symbols, strings, b"_" if self.arch == "i686" else b""


def arch_of(machine: int) -> str:
    """Return the name of a COFF machine number."""
    return COFF_MACHINES.get(machine, f"machine-{machine}")


def read_object(view: View, markers: Markers) -> Image:
    """Return the facts and contents of an object file, or of one import of an import library."""
    if view.peek(0, 4) == COFF_ANONYMOUS:
        version, machine, class_id = view.unpack(_ANONYMOUS_HEADER, 0, "the COFF header")
        if version == 0:
            return BinaryFacts(Format.PE, BinaryKind.DATA, (arch_of(machine),)), None
        if class_id != _BIG_OBJECT_CLASS:
            # What `cl /GL` writes has no documented layout.
            compilers = (Compiler("msvc", None, "Microsoft"),)
            arches = (arch_of(machine),)
            return BinaryFacts(Format.PE, BinaryKind.OBJECT, arches, compilers=compilers), None
    coff = Coff(view, 0)
    if any(section.name.startswith(b".idata$") for section in coff.sections):
        return BinaryFacts(Format.PE, BinaryKind.DATA, (coff.arch,)), None
    constants = coff.constants()
    facts = BinaryFacts(
        format=Format.PE,
        kind=BinaryKind.OBJECT if coff.has_code or constants else BinaryKind.DATA,
        arches=(coff.arch,),
        compilers=compilers_in_data(constants),
        markers=(*markers.in_symbols(coff.defined(markers)), *markers.in_data(constants)),
    )
    return facts, Contents(view, constants, coff.section, coff.tables())
