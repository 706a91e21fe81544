"""Which known library a file's name, folder, SONAME or version resource stands for."""

import re
from collections.abc import Iterator, Sequence

from compliance.catalog.names import LibraryName, parse_name
from compliance.catalog.patterns import PatternIndex, folder_spellings, spellings
from compliance.catalog.schema import Library
from compliance.model.facts import BinaryFacts, Evidence

_DEBUG_FILE = re.compile(r"lib[^/]*?\.so(?:\.\d+)+")
_LONGEST_NAME = 255


class _Layer:
    """The libraries of one origin: built in, or one file of the user's."""

    def __init__(self, libraries: Sequence[Library]) -> None:
        self.files = PatternIndex((p, each) for each in libraries for p in each.files)
        self.programs = PatternIndex((p, each) for each in libraries for p in each.programs)
        self.products = PatternIndex((p, each) for each in libraries for p in each.products)
        self.folders = PatternIndex((p, each) for each in libraries for p in each.folders)


class NameIndex:
    """The name patterns of a catalogue."""

    def __init__(self, layers: Sequence[Sequence[Library]]) -> None:
        """An earlier layer is asked first."""
        self._layers = [_Layer(each) for each in layers]

    def library(self, path: str) -> Library | None:
        """Return the library that a file of this name is, or None."""
        name = parse_name(path)
        return next(filter(None, (_by_name(layer, path, name) for layer in self._layers)), None)

    def candidates(
        self, path: str, name: LibraryName, facts: BinaryFacts
    ) -> Iterator[tuple[Library | None, Evidence, LibraryName]]:
        """Yield what each of a file's names stands for, the most telling first."""
        soname = parse_name(facts.soname or "")
        for layer in self._layers:
            by_name = _by_name(layer, path, name)
            by_soname = _by_name(layer, facts.soname, soname) if facts.soname else None
            by_folder = None if name.python_tag else layer.folders.find(folder_spellings(path))
            # A plugin is named after what it supports: Qt's libqpdf is not qpdf.
            if by_folder and not (by_name and by_name.group == by_folder.group):
                yield by_folder, Evidence("folder", path.rpartition("/")[0]), name
            # Where the two disagree, the file was renamed and its contents know better.
            if by_soname is not by_name:
                yield by_soname, Evidence("soname", facts.soname or ""), soname
            yield by_name, Evidence("name", name.original), soname if by_soname else name
        if product := facts.product:
            for layer in self._layers:
                by_product = layer.products.find([product.lower()])
                yield by_product, Evidence("version-resource", product), name
        # patchelf can change a SONAME too, but leaves the name of the distribution's debug file.
        if link := _DEBUG_FILE.match(facts.debuglink or ""):
            packaged = parse_name(link[0])
            for layer in self._layers:
                by_link = _by_name(layer, link[0], packaged)
                yield by_link, Evidence("debuglink", facts.debuglink or ""), packaged


def is_extension_module(name: LibraryName, facts: BinaryFacts) -> bool:
    """Tell whether a file is a Python module, whatever library it is named after."""
    # A real library may export a module initialiser too, as libpython does.
    installed_as_library = name.hashes or name.repair_folder or name.abi_version
    return facts.python_module and (name.python_tag or not installed_as_library)


def _by_name(layer: _Layer, path: str, name: LibraryName) -> Library | None:
    if len(name.original) > _LONGEST_NAME or name.python_tag:
        return None
    # delocate copies a framework's library out of its folder, where it has no suffix.
    if name.library_suffix or name.repair_folder or ".framework/" in path:
        return layer.files.find(spellings(name))
    return layer.programs.find([name.original.lower().removesuffix(".exe")])
