"""Where the machine code of a large ELF file lies. It is most of the file, and holds no facts.

Section headers come last in a file, so it is told from what comes first.
"""

import io

from ahocorasick_rs import BytesAhoCorasick

from compliance.formats.binaries import elf_layout as abi
from compliance.formats.binaries.view import DamageError, View

_BUILD_ID_NOTE_SIZE = 24
# The C runtime's `.fini` section, an empty function, on x86_64 and aarch64.
_FINI = {62: "4883ec08 4883c408 c3", 183: "fd7bbfa9 fd030091 fd7bc1a8 c0035fd6"}


class Code:
    """Finds the bytes that probably hold only code, and that no reader will ask for."""

    def __init__(self, head: bytes = b"") -> None:
        """Without the file's `head`, it finds none."""
        self.span, self._fini = _code_in(head)

    def known_after(self, chunk: bytes, base: int) -> range:
        """Take in the chunk at `base`, and return the part of `span` that no later one changes."""
        if self._fini is None or base >= self.span.stop:
            return self.span
        ends = (base + at for _, at, _ in self._fini.find_matches_as_indexes(chunk))
        if end := next(filter(self.span.__contains__, ends), None):
            self.span, self._fini = range(self.span.start, end), None
        return range(self.span.start, min(self.span.stop, base + len(chunk)))


def _code_in(head: bytes) -> tuple[range, BytesAhoCorasick | None]:
    """Where the code lies, and what finds its end if constants follow it within that range."""
    if not (elf := _header(head)):
        return range(0), None
    # Without a build id the code is hashed, and without sections it is searched.
    notes = (each for each in elf.segments if each.type == abi.PT_NOTE and each.alignment == 4)
    has_build_id = any(each.size >= _BUILD_ID_NOTE_SIZE for each in notes)
    unwinding = next((s.offset for s in elf.segments if s.type == abi.PT_GNU_EH_FRAME), None)
    segment = next((s for s in elf.segments if s.type == abi.PT_LOAD and s.flags & abi.PF_X), None)
    if not elf.sections_at or not has_build_id or unwinding is None or segment is None:
        return range(0), None
    # Linkers keep constants beside the unwinding table, so a segment without it is pure code.
    span = range(max(segment.offset, len(head)), segment.offset + segment.size)
    if unwinding not in span:
        return (span if span and segment.offset else range(0)), None
    # Else the order is symbols, code with the entry point, `.fini`, constants, unwinding table.
    entry = elf.entry - segment.address + segment.offset
    if elf.entry and elf.machine in _FINI and segment.offset <= entry < unwinding:
        fini = BytesAhoCorasick([bytes.fromhex(_FINI[elf.machine])])
        return range(max(entry, len(head)), unwinding), fini
    return range(0), None


def loaded_size(head: bytes) -> int:
    """Return where the file's own code and data end. What follows may be an archive."""
    if not (elf := _header(head)):
        return 0
    ends = (each.offset + each.size for each in elf.segments if each.type == abi.PT_LOAD)
    # An object file has no segments, and its section table comes last.
    return int(max(ends, default=elf.sections_at))


def _header(head: bytes) -> abi.Elf | None:
    try:
        return abi.Elf(View(io.BytesIO(head), 0, len(head))) if head[:4] == b"\x7fELF" else None
    except DamageError:
        return None
