"""The constants that named symbols give: what `zlibVersion()` returns, what `gsl_version` holds."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from struct import Struct

import msgspec

from compliance.base.values import replace
from compliance.formats.binaries import elf_layout as abi
from compliance.formats.binaries.pe_layout import EXPORTS, WORD, Pe
from compliance.formats.binaries.returns import CODE_SIZE, returned
from compliance.formats.binaries.search import Needles
from compliance.formats.binaries.symbols import symbols_named
from compliance.formats.binaries.view import DamageError, View
from compliance.model.facts import BinaryFacts, BinaryKind, Format, MarkerHit

# The code of a larger ELF file would have to be unpacked again, which a version is not worth.
_LARGEST_FOR_CODE = 64 << 20
_STRING = re.compile(rb"([\x20-\x7e]{3,200})[\0\n]")
_STT_FUNC = 2
_MACHO_64, _SEGMENT_64, _SYMTAB = b"\xcf\xfa\xed\xfe", 0x19, 2
_PE_EXECUTE = 0x20000000


class _Memory(msgspec.Struct, frozen=True):
    """An image as it is loaded."""

    view: View
    ranges: list[tuple[int, int, int]]
    """The address, offset and size of each part."""
    symbols: dict[bytes, tuple[int, bool]]
    """The address of each wanted symbol, and whether it is a function."""
    pointer: Callable[[int], int] = lambda stored: stored

    def read(self, address: int, size: int) -> bytes:
        for start, offset, length in self.ranges:
            if 0 <= address - start < length:
                return self.view.peek(offset + address - start, min(size, start + length - address))
        return b""

    def string(self, address: int) -> Iterator[str]:
        if text := _STRING.match(self.read(address, 256)):
            yield text[1].decode()


def with_constants(facts: BinaryFacts, view: View, wanted: Mapping[str, bytes]) -> BinaryFacts:
    """Add a hit for the constant of each symbol that was found and is `wanted` (by marker id).

    Its text is the string, or `#` and the number. A variable may be either, and gives both.
    """
    found = {wanted[hit.id]: hit.id for hit in facts.markers if hit.id in wanted}
    load = {Format.ELF: _elf, Format.PE: _pe, Format.MACHO: _macho}.get(facts.format)
    if not found or not load or facts.kind is BinaryKind.OBJECT:
        return facts
    hits = []
    # What cannot be read here costs a version, and says nothing against the other facts.
    with suppress(DamageError):
        if memory := load(view, found):
            for name, (address, function) in sorted(memory.symbols.items()):
                texts = _values(memory, facts.arches[0], address, function)
                hits += [MarkerHit(found[name], text) for text in texts]
    return replace(facts, markers=(*facts.markers, *hits))


def _values(memory: _Memory, arch: str, address: int, function: bool) -> Iterator[str]:
    if function:
        if result := returned(arch, memory.read(address, CODE_SIZE), address):
            yield from memory.string(result.value) if result.is_address else [f"#{result.value}"]
    elif stored := memory.read(address, 8):
        yield from memory.string(address)
        if pointer := int.from_bytes(stored, "little"):
            yield from memory.string(memory.pointer(pointer))
        yield f"#{int.from_bytes(stored[:4], 'little')}"


def _offsets(strings: View, names: Collection[bytes], prefix: bytes = b"") -> dict[int, bytes]:
    spelt = {prefix + name + b"\0": name for name in names}
    return {offset: spelt[needle] for offset, needle in Needles(spelt).find(strings)}


def _elf(view: View, names: Collection[bytes]) -> _Memory | None:
    elf = abi.Elf(view)
    if not elf.wide or elf.order != "<":
        return None
    symbols: dict[bytes, tuple[int, bool]] = {}
    for table in filter(None, map(elf.typed, (abi.SHT_DYNSYM, abi.SHT_SYMTAB))):
        offsets = _offsets(elf.strings_of(table), set(names) - symbols.keys())
        rows = symbols_named(elf.contents(table), elf.layout("IBxHQ8x"), offsets)
        for at, info, section, address in rows:
            if section:
                symbols[offsets[at]] = (address, info & 0xF == _STT_FUNC)
    if view.size > _LARGEST_FOR_CODE:
        symbols = {name: each for name, each in symbols.items() if not each[1]}
    ranges = [(s.address, s.offset, s.size) for s in elf.segments if s.type == abi.PT_LOAD]
    return _Memory(view, ranges, symbols)


def _pe(view: View, names: Collection[bytes]) -> _Memory | None:
    pe, what = Pe(view), "the export table"
    table = pe.directory(EXPORTS)
    if table is None:
        return None
    count, targets, spellings, ordinals = table.unpack(Struct("<24xIIII"), 0, what)
    sections = pe.coff.sections
    code = [range(s.address, s.address + s.size) for s in sections if s.flags & _PE_EXECUTE]
    symbols = {}
    pointers = pe.at(spellings).part(0, 4 * min(count, 1 << 16), what).rows(WORD)
    for index, (pointer,) in enumerate(pointers):
        if (name := pe.at(pointer).peek(0, 64).partition(b"\0")[0]) in names:
            (ordinal,) = pe.at(ordinals).unpack(Struct("<H"), 2 * index, what)
            (address,) = pe.at(targets).unpack(WORD, 4 * ordinal, what)
            symbols[name] = (address, any(address in each for each in code))
    (base,) = pe.coff.optional.unpack(Struct("<Q"), 24, "the image base")
    ranges = [(s.address, s.offset, s.size) for s in sections]
    return _Memory(view, ranges, symbols, lambda stored: stored - base)


def _macho(view: View, names: Collection[bytes]) -> _Memory | None:
    if view.peek(0, 4) != _MACHO_64:
        return None
    what, at = "a load command", 32
    ranges, code, symbols = [], [], {}
    for _ in range(view.unpack(WORD, 16, what)[0]):
        command, length = view.unpack(Struct("<II"), at, what)
        if command == _SEGMENT_64:
            address, offset, size, count = view.unpack(Struct("<24xQ8xQQ8xI"), at, what)
            ranges.append((address, offset, size))
            # The constants share their segment with the code, which is its section `__text`.
            sections = view.part(at + 72, 80 * count, what).rows(Struct("<16s16xQQ32x"))
            code += [range(a, a + n) for name, a, n in sections if name.startswith(b"__text\0")]
        elif command == _SYMTAB:
            start, count, *strings = view.unpack(Struct("<8xIIII"), at, what)
            offsets = _offsets(view.part(strings[0], strings[1], what), names, b"_")
            rows = symbols_named(view.part(start, 16 * count, what), Struct("<IB3xQ"), offsets)
            symbols = {offsets[name]: value for name, kind, value in rows if kind & 0xEE == 0x0E}
        at += length
    placed = {name: (a, any(a in each for each in code)) for name, a in symbols.items()}
    # A chained fixup keeps its target in the low 36 bits.
    return _Memory(view, ranges, placed, lambda stored: stored & (1 << 36) - 1)
