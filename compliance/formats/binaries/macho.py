"""Facts of a Mach-O file, and the slices of a fat one."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from struct import Struct

from compliance.formats.binaries.compilers import compilers_in_data
from compliance.formats.binaries.contents import Contents, Image
from compliance.formats.binaries.search import Markers, has_module_initialiser
from compliance.formats.binaries.symbols import SymbolTable, symbols_named
from compliance.formats.binaries.view import DamageError, View, decoded
from compliance.model.facts import BinaryFacts, BinaryKind, Compiler, Format

_ARCHES = {
    7: "i386",
    12: "armv7",
    18: "ppc",
    0x01000007: "x86_64",
    0x0100000C: "arm64",
    0x01000012: "ppc64",
    0x0200000C: "arm64_32",
}
_KINDS = {1: BinaryKind.OBJECT, 2: BinaryKind.EXECUTABLE, 4: BinaryKind.DATA, 10: BinaryKind.DATA}
_SEGMENT, _SYMTAB, _ID_DYLIB, _SEGMENT_64, _UUID, _BUILD_VERSION = 1, 2, 0xD, 0x19, 0x1B, 0x32
_RPATH = 0x8000001C
_LOADS = (0xC, 0x20, 0x80000018, 0x8000001F, 0x80000023)
"""Plain, lazy, weak, re-exported and upward."""
_TOOLS = {1: "clang", 2: "swift"}
_ZERO_FILLED = (0x1, 0xC, 0x12)
_CODE_OR_DEBUG = 0x82000400
_NOT_CONSTANTS = (b"__eh_frame", b"__unwind_info", b"__gcc_except_tab")
_STAB_OR_TYPE, _IN_SECTION, _EXTERNAL = 0xEE, 0x0E, 0x01
_CODE = 1
"""The number of `__text`, which linkers put first."""
_MOST_COMMANDS = 1 << 14


def fat_slices(view: View) -> list[View]:
    """Return the part of a fat file for each architecture."""
    magic, count = view.unpack(Struct(">II"), 0, "the fat header")
    layout = Struct(">8xQQ8x" if magic & 1 else ">8xII4x")
    rows = list(view.part(8, count * layout.size, "the table of architectures").rows(layout))
    ranges = [(0, 8), *sorted(rows)]
    if not rows or any(at + size > following for (at, size), (following, _) in pairwise(ranges)):
        raise DamageError("the architectures of the fat file are missing or overlap")
    return [view.part(at, size, "one of the architectures") for at, size in rows]


def read_macho(view: View, markers: Markers) -> Image:
    """Return the facts and the contents of a Mach-O file for one architecture."""
    macho = _MachO(view)
    arches = (_ARCHES.get(macho.cpu, f"machine-{macho.cpu}"),)
    uuid = next((each.read(8, 16, "the UUID").hex() for each in macho.commands(_UUID)), None)
    kind = _KINDS.get(macho.type, BinaryKind.LIBRARY)
    if kind is BinaryKind.DATA:
        return BinaryFacts(Format.MACHO, kind, arches, build_id=uuid), None
    constants = view.union(macho.constant_ranges(), "a section")
    defined = macho.defined(markers)
    exported = (name for name, external in defined if external)
    facts = BinaryFacts(
        format=Format.MACHO,
        kind=kind,
        arches=arches,
        soname=next(iter(macho.paths(_ID_DYLIB)), None),
        needed=macho.paths(*_LOADS),
        search_paths=macho.paths(_RPATH),
        build_id=uuid,
        compilers=(*macho.compilers(), *compilers_in_data(constants)),
        python_module=kind is BinaryKind.LIBRARY and has_module_initialiser(exported),
        markers=(*markers.in_symbols(name for name, _ in defined), *markers.in_data(constants)),
    )
    return facts, Contents(view, constants, macho.section, macho.tables())


class _MachO:
    def __init__(self, view: View) -> None:
        self._view = view
        magic = view.read(0, 4, "the Mach-O header")
        self._order = ">" if magic[0] == 0xFE else "<"
        self._wide = 0xCF in magic
        self.cpu, self.type, count, size = view.unpack(self._layout("I4xIII"), 4, "the header")
        if not 0 < count <= _MOST_COMMANDS:
            raise DamageError(f"the Mach-O header gives {count:,} load commands")
        table = view.part(32 if self._wide else 28, size, "the table of load commands")
        self._commands: list[tuple[int, View]] = []
        header, at = self._layout("II"), 0
        for _ in range(count):
            command, length = table.unpack(header, at, "a load command")
            if length < header.size:
                raise DamageError("a load command is shorter than its own header")
            self._commands.append((command, table.part(at, length, "a load command")))
            at += length

    def commands(self, *wanted: int) -> Iterator[View]:
        return (body for command, body in self._commands if command in wanted)

    def paths(self, *wanted: int) -> tuple[str, ...]:
        offset = self._layout("I")
        return tuple(
            decoded(each.string(each.unpack(offset, 8, "a path")[0], "a path"))
            for each in self.commands(*wanted)
        )

    def constant_ranges(self) -> Iterator[tuple[int, int]]:
        for name, size, offset, flags in self._stored_sections():
            if not flags & _CODE_OR_DEBUG and not name.startswith(_NOT_CONSTANTS):
                yield offset, size

    def section(self, wanted: bytes) -> View | None:
        for name, size, offset, _ in self._stored_sections():
            if name.rstrip(b"\0") == wanted:
                return self._view.part(offset, size, "a section")
        return None

    def _stored_sections(self) -> Iterator[tuple[bytes, int, int, int]]:
        segment = self._layout("40xQQ8xI4x" if self._wide else "32xII8xI4x")
        section = self._layout("16s24xQI12xI12x" if self._wide else "16s20xII12xI8x")
        for command in self.commands(_SEGMENT_64 if self._wide else _SEGMENT):
            start, length, count = command.unpack(segment, 0, "a segment")
            self._view.part(start, length, "a segment")
            table = command.part(segment.size, count * section.size, "the section table")
            for name, size, offset, flags in table.rows(section):
                if offset and flags & 0xFF not in _ZERO_FILLED:
                    yield name, size, offset, flags

    def defined(self, markers: Markers) -> set[tuple[bytes, bool]]:
        """The names of interest that the file defines, and whether it exports each."""
        if not (table := self._symbol_table()):
            return set()
        symbols, layout, strings = table
        names = markers.names_in(strings, b"_")
        return {
            (names[name], bool(kind & _EXTERNAL))
            for name, kind in symbols_named(symbols, layout, names)
            if kind & _STAB_OR_TYPE == _IN_SECTION
        }

    def tables(self) -> list[SymbolTable]:
        if not (table := self._symbol_table()):
            return []
        symbols, _, strings = table

        def offsets(among: Collection[int] | None) -> Iterator[int]:
            layout = self._layout("IBB10x" if self._wide else "IBB6x")
            rows = symbols.rows(layout) if among is None else symbols_named(symbols, layout, among)
            return (
                at
                for at, kind, home in rows
                if kind & _STAB_OR_TYPE == _IN_SECTION and home == _CODE
            )

        return [SymbolTable(strings, offsets, b"_")]

    def _symbol_table(self) -> tuple[View, Struct, View] | None:
        command = next(self.commands(_SYMTAB), None)
        if command is None:
            return None
        at, count, *strings = command.unpack(self._layout("IIII"), 8, "the symbol table")
        layout = self._layout("IB11x" if self._wide else "IB7x")
        symbols = self._view.part(at, count * layout.size, "the symbol table")
        return symbols, layout, self._view.part(strings[0], strings[1], "the string table")

    def compilers(self) -> Iterator[Compiler]:
        for command in self.commands(_BUILD_VERSION):
            tools = command.part(24, command.size - 24, "the list of build tools")
            for tool, version in tools.rows(self._layout("II")):
                if tool in _TOOLS:
                    numbers = (version >> 16, version >> 8 & 0xFF, version & 0xFF)
                    yield Compiler(_TOOLS[tool], ".".join(map(str, numbers)))

    def _layout(self, fields: str) -> Struct:
        return Struct(self._order + fields)
