"""The header, sections, segments and dynamic table of an ELF file of any class and byte order."""

from functools import cached_property
from itertools import islice, takewhile
from operator import itemgetter
from struct import Struct

import msgspec

from compliance.formats.binaries.view import DamageError, View

ET_REL, ET_EXEC, ET_DYN, ET_CORE = 1, 2, 3, 4
SHT_NULL, SHT_PROGBITS, SHT_SYMTAB, SHT_DYNAMIC = 0, 1, 2, 6
SHT_NOTE, SHT_NOBITS, SHT_DYNSYM = 7, 8, 11
SHF_ALLOC, SHF_EXECINSTR = 2, 4
PT_LOAD, PT_DYNAMIC, PT_INTERP, PT_NOTE, PT_GNU_EH_FRAME = 1, 2, 3, 4, 0x6474E550
PF_X = 1
DT_NEEDED, DT_HASH, DT_STRTAB, DT_SYMTAB, DT_STRSZ = 1, 4, 5, 6, 10
DT_SONAME, DT_RPATH, DT_RUNPATH, DT_GNU_HASH, DT_FLAGS_1 = 14, 15, 29, 0x6FFFFEF5, 0x6FFFFFFB

_SHN_XINDEX = 0xFFFF
_MOST_SECTIONS = 1 << 18
_MOST_DYNAMIC_ENTRIES = 1 << 12
_SECTION_NAMES_SIZE = 1 << 24
_LONGEST_SECTION_NAME = 64


class ElfSection(msgspec.Struct, frozen=True):
    """One row of the section table."""

    name: bytes
    type: int
    flags: int
    offset: int
    size: int
    link: int
    alignment: int


class Segment(msgspec.Struct, frozen=True):
    """One row of the program header table."""

    type: int
    offset: int
    address: int
    size: int
    flags: int
    alignment: int


class Elf:
    """The tables of an ELF file, read as they are asked for."""

    def __init__(self, view: View) -> None:
        self.view = view
        width, order = view.read(4, 2, "the ELF header")
        if width not in (1, 2) or order not in (1, 2):
            raise DamageError("the ELF header names no known word size and byte order")
        self.wide = width == 2
        self.order = "<" if order == 1 else ">"
        header = view.unpack(self.layout("HH4xWWWI2xHHHHH"), 16, "the ELF header")
        self.type, self.machine, self.entry, segments_at, self.sections_at = header[:5]
        self.segments = self._segments(segments_at, *header[6:8])
        self._section_table = header[8:]

    @cached_property
    def sections(self) -> list[ElfSection]:
        """The sections; none if the file has no section table."""
        return self._sections(self.sections_at, *self._section_table) if self.sections_at else []

    @cached_property
    def dynamic(self) -> list[tuple[int, int]]:
        """The tags and values of the dynamic table."""
        segment = next((s for s in self.segments if s.type == PT_DYNAMIC and s.size), None)
        # A file of debug symbols keeps the segment, and none of its bytes.
        emptied = any(s.name == b".dynamic" and s.type == SHT_NOBITS for s in self.sections)
        part = self.typed(SHT_DYNAMIC) or segment
        if part is None or emptied:
            return []
        rows = islice(self.contents(part).rows(self.layout("WW")), _MOST_DYNAMIC_ENTRIES)
        return list(takewhile(lambda row: row[0], rows))

    def layout(self, fields: str) -> Struct:
        """Return a struct in the file's byte order, where `W` is an address or an offset."""
        return Struct(self.order + fields.replace("W", "Q" if self.wide else "I"))

    def named(self, name: bytes) -> View | None:
        """Return the content of the section with this name, or None."""
        found = (s for s in self.sections if s.name == name and s.type != SHT_NOBITS)
        return next(map(self.contents, found), None)

    def typed(self, section_type: int) -> ElfSection | None:
        """Return the first section of this type, or None."""
        return next((each for each in self.sections if each.type == section_type), None)

    def contents(self, part: ElfSection | Segment) -> View:
        """Return the bytes of a section or a segment."""
        what = "a section" if isinstance(part, ElfSection) else "a segment"
        return self.view.part(part.offset, part.size, what)

    def strings_of(self, section: ElfSection) -> View:
        """Return the string table that a section refers to."""
        if section.link >= len(self.sections):
            raise DamageError("a section refers to a string table that is not there")
        return self.contents(self.sections[section.link])

    def tag(self, wanted: int) -> int | None:
        """Return the first value of a tag in the dynamic table, or None."""
        return next((value for tag, value in self.dynamic if tag == wanted), None)

    def dynamic_strings(self) -> View:
        """Return the string table of the dynamic table, with or without sections."""
        if section := self.typed(SHT_DYNAMIC):
            return self.strings_of(section)
        table = self._at_tag(DT_STRTAB)
        return table.part(0, self.tag(DT_STRSZ) or 0, "the dynamic string table")

    def dynamic_symbols(self, entry_size: int) -> View:
        """Return the symbols of a file without sections, counted by its hash table."""
        count = 0
        if self.tag(DT_GNU_HASH) is not None:
            count = self._gnu_symbol_count(self._at_tag(DT_GNU_HASH))
        elif self.tag(DT_HASH) is not None:
            count = self._at_tag(DT_HASH).unpack(self.layout("I"), 4, "the hash table")[0]
        return self._at_tag(DT_SYMTAB).part(0, count * entry_size, "the symbol table")

    def _gnu_symbol_count(self, table: View) -> int:
        what, word = "the GNU hash table", self.layout("I")
        buckets, first, bloom = table.unpack(self.layout("III"), 0, what)
        buckets_at = 16 + bloom * self.layout("W").size
        last: int = max(table.part(buckets_at, 4 * buckets, what).rows(word), default=(0,))[0]
        if last < first:
            return int(first)
        chain_at = buckets_at + 4 * (buckets + last - first)
        chain = table.part(chain_at, table.size - chain_at, what).rows(word)
        return last + 1 + sum(1 for _ in takewhile(lambda row: not row[0] & 1, chain))

    def _at_tag(self, tag: int) -> View:
        """From the address that a dynamic entry holds to the end of its segment."""
        address = self.tag(tag) or 0
        for segment in self.segments:
            skipped = address - segment.address
            if segment.type == PT_LOAD and 0 <= skipped < segment.size:
                return self.contents(segment).part(skipped, segment.size - skipped, "a segment")
        raise DamageError("the dynamic table points outside the file's segments")

    def _segments(self, offset: int, entry_size: int, count: int) -> list[Segment]:
        layout = self.layout("IIWW8xW8xW" if self.wide else "IWW4xW4xIW")
        table = self._table(layout, offset, entry_size, count, "the program header table")
        # The wide layout has the flags in second place.
        ordered = itemgetter(0, 2, 3, 4, 1, 5) if self.wide else tuple
        return [Segment(*ordered(row)) for row in table.rows(layout)]

    def _sections(
        self, offset: int, entry_size: int, count: int, names_at: int
    ) -> list[ElfSection]:
        layout, what = self.layout("IIWWWWIIWW"), "the section table"
        # Numbers that do not fit in the header are kept in the first section.
        first = self.view.unpack(layout, offset, what)
        count = count or first[5]
        names_at = first[6] if names_at == _SHN_XINDEX else names_at
        if count > _MOST_SECTIONS or names_at >= count:
            raise DamageError("the ELF header gives an impossible number of sections")
        rows = list(self._table(layout, offset, entry_size, count, what).rows(layout))
        # The first entry is reserved, and patchelf has been seen to write over it.
        rows[0] = (0,) * len(first)
        names = b""
        if names_at:
            start, size = rows[names_at][4:6]
            table = self.view.part(start, size, "the table of section names")
            names = table.peek(0, _SECTION_NAMES_SIZE)
        return [
            ElfSection(_name_at(names, name), kind, flags, start, size, link, alignment)
            for name, kind, flags, _, start, size, link, _, alignment, _ in rows
        ]

    def _table(self, layout: Struct, offset: int, entry_size: int, count: int, what: str) -> View:
        if count and entry_size != layout.size:
            raise DamageError(f"{what} has entries of {entry_size} bytes, not {layout.size}")
        return self.view.part(offset if count else 0, count * layout.size, what)


def _name_at(names: bytes, offset: int) -> bytes:
    return names[offset : offset + _LONGEST_SECTION_NAME].partition(b"\0")[0]
