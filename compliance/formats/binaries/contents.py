"""What a native file holds, shown to further readers while the file is open."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain, filterfalse

import msgspec

from compliance.formats.binaries.symbols import Choice, SymbolTable
from compliance.formats.binaries.text import strings_in
from compliance.formats.binaries.view import View
from compliance.model.facts import BinaryFacts


class Contents(msgspec.Struct, frozen=True):
    """The parts of one image or static library. They can be read only during a reader's call."""

    file: View
    """The whole image. Asking for the machine code of a large ELF file has it unpacked again."""
    constants: Sequence[View]
    """The initialised data, writable or not, without unwinding tables and GPU kernels."""
    section: Callable[[bytes], View | None] = lambda name: None
    """The section of that name, such as `.dep-v0`. Mach-O names are without their segment."""
    tables: Sequence[SymbolTable] = ()
    exports: Iterable[bytes] = ()
    """Defined names that stand in no symbol table, as those that a DLL exports."""
    imports: Container[bytes] = ()
    """Names of other files' symbols, where the format keeps them among the constants."""

    def strings(self, shortest: int) -> Iterator[bytes]:
        """Yield the runs of printable text in the constant data."""
        batches = (batch for view in self.constants for batch in strings_in(view, shortest))
        return self._own(chain.from_iterable(batches))

    def symbols(self) -> Iterator[bytes]:
        """Yield the functions that the file defines, without the platform's prefix. Some repeat."""
        batches = (batch for table in self.tables for batch in table.defined())
        return chain(self.exports, self._own(chain.from_iterable(batches)))

    def chosen_symbols(self, choose: Choice) -> Iterator[bytes]:
        """Yield those C functions that `choose` picks, at much less cost than `symbols`."""
        batches = (table.chosen(choose) for table in self.tables)
        return chain(choose(self.exports), self._own(chain.from_iterable(batches)))

    def _own(self, found: Iterator[bytes]) -> Iterator[bytes]:
        return filterfalse(self.imports.__contains__, found) if self.imports else found


def together(archive: View, members: Sequence[Contents]) -> Contents:
    """Return the contents of a static library: those of all its objects."""

    def section(name: bytes) -> View | None:
        return next(filter(None, (member.section(name) for member in members)), None)

    constants = [view for member in members for view in member.constants]
    return Contents(archive, constants, section, [t for each in members for t in each.tables])


Reader = Callable[[Contents, BinaryFacts], BinaryFacts]
"""Returns the facts with its own added. A `DamageError` from it makes the file unreadable."""

Image = tuple[BinaryFacts, Contents | None]
"""What the reader of a format returns. A file without code for the host has no contents."""
