"""Choosing the reader for a file, and joining the facts of the files that hold several."""

import io
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from compliance.base.values import replace
from compliance.formats.binaries import magic
from compliance.formats.binaries.ar import ar_members
from compliance.formats.binaries.banners import banners_in
from compliance.formats.binaries.coff import read_object
from compliance.formats.binaries.constants import with_constants
from compliance.formats.binaries.contents import Contents, Image, Reader, together
from compliance.formats.binaries.elf import read_elf
from compliance.formats.binaries.macho import fat_slices, read_macho
from compliance.formats.binaries.pe import read_pe
from compliance.formats.binaries.search import Markers, compiled
from compliance.formats.binaries.view import DamageError, Seekable, View
from compliance.formats.binaries.wasm import read_wasm
from compliance.model.facts import BinaryFacts, BinaryKind, Format, Marker

_T = TypeVar("_T")
# A fat file may hold archives, and an archive fat objects.
_DEEPEST = 3


def read_binary(
    data: bytes | Seekable, markers: Sequence[Marker] = (), readers: Sequence[Reader] = ()
) -> BinaryFacts:
    """Return the facts of a native file. Damage raises nothing: it sets `error`.

    `data` may be a memory map or an open file. A file costs least memory: it is read in pieces.
    Each of `readers` sees each slice of a fat file apart, and the objects of an archive together.
    """
    file = io.BytesIO(data) if isinstance(data, bytes) else data
    file.seek(0, io.SEEK_END)
    view = View(file, 0, file.tell())
    try:
        return _Reading(compiled(tuple(markers)), readers).read(view, 0)
    except DamageError as error:
        found = magic.sniff(view.peek(0, magic.HEAD_SIZE))
        return BinaryFacts(found or Format.OTHER, error=str(error))


class _Reading:
    def __init__(self, markers: Markers, readers: Sequence[Reader]) -> None:
        self._markers, self._readers = markers, readers

    def read(self, view: View, depth: int) -> BinaryFacts:
        if depth > _DEEPEST:
            raise DamageError("archives and fat files are nested in each other too deeply")
        head = view.peek(0, magic.HEAD_SIZE)
        match magic.sniff(head):
            case Format.ELF:
                return self._image(read_elf, view)
            case Format.PE:
                return self._windows(view)
            case Format.MACHO:
                return self._apple(view, depth)
            case Format.WASM:
                return self._image(read_wasm, view)
            case Format.AR if head.startswith(magic.AR_THIN):
                return BinaryFacts(Format.AR, BinaryKind.DATA)
            case Format.AR:
                return self._archive(view, depth)
            case Format.OTHER if head.startswith(magic.NOT_FOR_THE_HOST):
                return BinaryFacts(Format.OTHER, BinaryKind.DATA)
            case Format.OTHER:
                raise DamageError(f"it is {magic.unsupported_name(head)}, which is not supported")
        raise DamageError("it is in no native format that is known")

    def _windows(self, view: View) -> BinaryFacts:
        return self._image(read_pe if view.peek(0, 2) == b"MZ" else read_object, view)

    def _apple(self, view: View, depth: int) -> BinaryFacts:
        if view.peek(0, 4) in magic.MACHO_THIN:
            return self._image(read_macho, view)
        slices = [self.read(each, depth + 1) for each in fat_slices(view)]
        return _joined(replace(slices[0], format=Format.MACHO), slices)

    def _archive(self, view: View, depth: int) -> BinaryFacts:
        # Most members of a static library differ only in their code, which is of no interest here.
        objects: dict[BinaryFacts, None] = {}
        foreign = False
        shown: list[Contents] = []

        def keep(contents: Contents, facts: BinaryFacts) -> BinaryFacts:
            shown.append(contents)
            return facts

        reading = _Reading(self._markers, [keep] if self._readers else [])
        for member in ar_members(view):
            head = member.peek(0, magic.HEAD_SIZE)
            if head.startswith(magic.COFF_ANONYMOUS):
                objects[reading._windows(member)] = None
            elif head.startswith(magic.NOT_FOR_THE_HOST):
                objects[BinaryFacts(Format.OTHER, BinaryKind.OBJECT)] = None
            elif magic.sniff(head):
                objects[replace(reading.read(member, depth + 1), code_sha256=None)] = None
            else:
                foreign = True
        if foreign and not objects:
            raise DamageError("it is an ar archive, and none of its members is an object file")
        code = any(each.kind is not BinaryKind.DATA for each in objects)
        facts = BinaryFacts(Format.AR, BinaryKind.OBJECT if code else BinaryKind.DATA)
        facts = _joined(facts, list(objects))
        return self._shown(together(view, shown), facts) if shown else facts

    def _image(self, read: Callable[[View, Markers], Image], view: View) -> BinaryFacts:
        facts, contents = read(view, self._markers)
        if contents is None:
            return facts
        facts = with_constants(facts, view, self._markers.valued)
        facts = replace(facts, banners=banners_in(contents.constants))
        exports = b"\0".join(sorted(contents.exports))
        tables = [each.names for each in contents.tables]
        hits = self._markers.in_names([*tables, View(io.BytesIO(exports), 0, len(exports))])
        return self._shown(contents, replace(facts, markers=(*facts.markers, *hits)))

    def _shown(self, contents: Contents, facts: BinaryFacts) -> BinaryFacts:
        for reader in self._readers:
            facts = reader(contents, facts)
        return facts


def _joined(base: BinaryFacts, parts: Sequence[BinaryFacts]) -> BinaryFacts:
    def union(field: Callable[[BinaryFacts], Iterable[_T]]) -> tuple[_T, ...]:
        return tuple(dict.fromkeys(value for part in parts for value in field(part)))

    hits = {hit.fingerprint: hit for part in parts for hit in part.fingerprints}
    return replace(
        base,
        arches=union(lambda part: part.arches),
        needed=union(lambda part: part.needed),
        search_paths=union(lambda part: part.search_paths),
        compilers=union(lambda part: part.compilers),
        python_module=any(part.python_module for part in parts),
        markers=union(lambda part: part.markers),
        packages=union(lambda part: part.packages),
        banners=union(lambda part: part.banners),
        fingerprints=tuple(hits.values()),
    )
