"""Facts of an ELF file."""

import hashlib
from collections.abc import Collection, Iterator

from compliance.base.files import CHUNK
from compliance.formats.binaries import elf_layout as abi
from compliance.formats.binaries.compilers import compilers_in
from compliance.formats.binaries.contents import Contents, Image
from compliance.formats.binaries.elf_layout import Elf
from compliance.formats.binaries.elf_notes import read_notes
from compliance.formats.binaries.kernels import without_kernels
from compliance.formats.binaries.search import Markers, has_module_initialiser
from compliance.formats.binaries.symbols import SymbolTable, symbols_named
from compliance.formats.binaries.view import DamageError, View, decoded
from compliance.model.facts import BinaryFacts, BinaryKind, Format

_ARCHES = {
    2: "sparc", 3: "i686", 4: "m68k", 8: "mips", 15: "parisc", 18: "sparc", 20: "ppc",
    21: "ppc64", 22: "s390", 40: "armv7l", 42: "sh", 43: "sparc64", 50: "ia64", 62: "x86_64",
    94: "xtensa", 164: "hexagon", 183: "aarch64", 243: "riscv32", 258: "loongarch64",
    0x9026: "alpha",
}  # fmt: skip
_WIDE_ARCHES = {"mips": "mips64", "s390": "s390x", "riscv32": "riscv64"}
_LITTLE_ARCHES = {"ppc64": "ppc64le", "mips": "mipsel", "mips64": "mips64el"}
_BIG_ARCHES = {"armv7l": "armeb", "aarch64": "aarch64_be"}
_DEVICES = {190: "cuda", 205: "intelgt", 224: "amdgpu", 247: "bpf"}
_DF_1_PIE = 0x08000000
_STT_OBJECT = 1
_FUNCTIONS = (2, 10)
"""Plain and indirect."""
# Unwinding tables and GPU kernels are most of the data of a large library, and hold no host text.
_NOT_CONSTANTS = (b".eh_frame", b".gcc_except_table", b".nv_fatbin", b"__nv_rel", b".hip_fatbin")
_GO_MAGIC = b"\xff Go buildinf:"


def read_elf(view: View, markers: Markers) -> Image:
    """Return the facts and the contents of an ELF file."""
    elf = Elf(view)
    arches = (_arch(elf),)
    build_id, package_note = read_notes(elf)
    if _has_no_host_code(elf):
        return BinaryFacts(Format.ELF, BinaryKind.DATA, arches, build_id=build_id), None
    _require_whole(elf)
    exported, defined = _symbols(elf, markers)
    module = has_module_initialiser(exported)
    debuglink = elf.named(b".gnu_debuglink")
    paths = _dynamic_names(elf, abi.DT_RUNPATH) or _dynamic_names(elf, abi.DT_RPATH)
    constants = _constants(elf)
    facts = BinaryFacts(
        format=Format.ELF,
        kind=BinaryKind.LIBRARY if module else _kind(elf),
        arches=arches,
        soname=next(iter(_dynamic_names(elf, abi.DT_SONAME)), None),
        needed=_dynamic_names(elf, abi.DT_NEEDED),
        search_paths=tuple(folder for path in paths for folder in path.split(":") if folder),
        build_id=build_id,
        code_sha256=None if build_id else _code_sha256(elf),
        debuglink=decoded(debuglink.string(0, "the debug link")) if debuglink else None,
        package_note=package_note,
        compilers=compilers_in(_compiler_marks(elf)),
        python_module=module,
        markers=(*markers.in_symbols(defined), *markers.in_data(constants)),
    )
    return facts, Contents(view, constants, elf.named, _tables(elf))


def _arch(elf: Elf) -> str:
    arch = _ARCHES.get(elf.machine) or _DEVICES.get(elf.machine) or f"machine-{elf.machine}"
    if elf.wide:
        arch = _WIDE_ARCHES.get(arch, arch)
    return (_LITTLE_ARCHES if elf.order == "<" else _BIG_ARCHES).get(arch, arch)


def _has_no_host_code(elf: Elf) -> bool:
    debug_only = any(s.name == b".text" and s.type == abi.SHT_NOBITS for s in elf.sections)
    return debug_only or elf.type == abi.ET_CORE or elf.machine in _DEVICES


def _require_whole(elf: Elf) -> None:
    if elf.type not in (abi.ET_REL, abi.ET_EXEC, abi.ET_DYN):
        raise DamageError(f"the ELF header has the unknown type {elf.type}")
    if not elf.segments and not elf.sections:
        raise DamageError("the ELF file has neither segments nor sections")
    stored: list[abi.ElfSection | abi.Segment] = [
        *(each for each in elf.segments if each.type == abi.PT_LOAD and each.size),
        *(s for s in elf.sections if s.type not in (abi.SHT_NULL, abi.SHT_NOBITS) and s.size),
    ]
    if stored:
        elf.contents(max(stored, key=lambda part: part.offset + part.size))


def _kind(elf: Elf) -> BinaryKind:
    if elf.type == abi.ET_REL:
        return BinaryKind.OBJECT
    # Some libraries can be run too, as libcap can, and they have a SONAME.
    runs = any(s.type == abi.PT_INTERP for s in elf.segments) and elf.tag(abi.DT_SONAME) is None
    if elf.type == abi.ET_EXEC or runs or (elf.tag(abi.DT_FLAGS_1) or 0) & _DF_1_PIE:
        return BinaryKind.EXECUTABLE
    return BinaryKind.LIBRARY


def _dynamic_names(elf: Elf, wanted: int) -> tuple[str, ...]:
    offsets = [value for tag, value in elf.dynamic if tag == wanted]
    if not offsets:
        return ()
    strings = elf.dynamic_strings()
    return tuple(decoded(strings.string(offset, "a library's name")) for offset in offsets)


def _symbols(elf: Elf, markers: Markers) -> tuple[set[bytes], set[bytes]]:
    """Of the names of interest, those that the file exports, and all that it defines."""
    layout = elf.layout("IBxH16x" if elf.wide else "I8xBxH")

    def defined_in(symbols: View, strings: View) -> dict[bytes, int]:
        names = markers.names_in(strings)
        rows = symbols_named(symbols, layout, names)
        return {names[at]: info & 0xF for at, info, section in rows if section}

    def defined_in_section(section_type: int) -> dict[bytes, int]:
        table = elf.typed(section_type)
        return defined_in(elf.contents(table), elf.strings_of(table)) if table else {}

    if not elf.sections and elf.tag(abi.DT_SYMTAB) is not None:
        exported = defined_in(elf.dynamic_symbols(layout.size), elf.dynamic_strings())
    else:
        exported = defined_in_section(abi.SHT_DYNSYM)
    defined = {*exported, *defined_in_section(abi.SHT_SYMTAB)}
    if _kind(elf) is BinaryKind.EXECUTABLE:
        # A program gets its own copy of each variable that it uses from a shared library.
        defined -= {name for name, kind in exported.items() if kind == _STT_OBJECT}
    return set(exported), defined


def _tables(elf: Elf) -> list[SymbolTable]:
    """The full table if the file has one, since it repeats the dynamic one."""
    layout = elf.layout("IBxH16x" if elf.wide else "I8xBxH")
    if section := elf.typed(abi.SHT_SYMTAB) or elf.typed(abi.SHT_DYNSYM):
        symbols, names = elf.contents(section), elf.strings_of(section)
    elif not elf.sections and elf.tag(abi.DT_SYMTAB) is not None:
        symbols, names = elf.dynamic_symbols(layout.size), elf.dynamic_strings()
    else:
        return []

    def offsets(among: Collection[int] | None) -> Iterator[int]:
        rows = symbols.rows(layout) if among is None else symbols_named(symbols, layout, among)
        return (at for at, info, home in rows if home and info & 0xF in _FUNCTIONS)

    return [SymbolTable(names, offsets)]


def _constants(elf: Elf) -> list[View]:
    ranges = [
        (section.offset, section.size)
        for section in elf.sections
        if section.type == abi.SHT_PROGBITS
        and section.flags & (abi.SHF_ALLOC | abi.SHF_EXECINSTR) == abi.SHF_ALLOC
        and not section.name.startswith(_NOT_CONSTANTS)
    ]
    parts = elf.view.union(ranges if elf.sections else _all_but_names(elf), "a section")
    return without_kernels(parts)


def _all_but_names(elf: Elf) -> list[tuple[int, int]]:
    """Without sections data cannot be told from code, but imported names can be left out."""
    loaded = [(s.offset, s.offset + s.size) for s in elf.segments if s.type == abi.PT_LOAD]
    if elf.tag(abi.DT_STRTAB) is not None:
        names = elf.dynamic_strings()
        first = names.start - elf.view.start
        loaded = [
            *((start, min(end, first)) for start, end in loaded),
            *((max(start, first + names.size), end) for start, end in loaded),
        ]
    return [(start, end - start) for start, end in loaded if start < end]


def _code_sha256(elf: Elf) -> str | None:
    code = elf.named(b".text")
    if code is None or not code.size:
        return None
    digest = hashlib.sha256()
    for chunk in code.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def _compiler_marks(elf: Elf) -> Iterator[bytes]:
    if comment := elf.named(b".comment"):
        yield from comment.peek(0, CHUNK).split(b"\0")
    if info := elf.named(b".go.buildinfo"):
        # From Go 1.18 on, a header of 32 bytes is followed by the version's length and text.
        head = info.peek(0, 128)
        if head.startswith(_GO_MAGIC) and len(head) > 32:
            yield head[33 : 33 + head[32]]
