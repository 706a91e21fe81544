"""Which known library a file is, and which ones are linked into it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import msgspec

from compliance.base.values import replace
from compliance.catalog import build_options, generated
from compliance.catalog.hits import TERMS_MARKERS, Hit, SignatureIndex, stated_license
from compliance.catalog.name_index import NameIndex, is_extension_module
from compliance.catalog.names import parse_name
from compliance.catalog.schema import Library, name_key
from compliance.catalog.versions import stated_version
from compliance.model.facts import (
    BinaryFacts,
    BinaryKind,
    Evidence,
    Fingerprint,
    FingerprintHit,
    Format,
    Marker,
    NativeFile,
)
from compliance.model.kinds import PackageKind

_NUMBERS = re.compile(r"\d{1,9}(?:\.\d{1,9})*")
# Toolkits put their own name before that of a library that they copy: `libitktiff-5.2.so.1`.
_RENAMED_COPY = re.compile(r"^lib(?:itk|vtk|gdcm|dcmtk)([a-z]+)[-.]")
_SERIES = "-.0123456789"


class Match(msgspec.Struct, frozen=True):
    """A library that was recognised in a file, with the evidence."""

    library: Library
    version: str | None
    """Only what the file states: never a mere ABI number."""
    license: str | None
    """None for a library that only a fingerprint knows, unless all its terms are permissive."""
    evidence: tuple[Evidence, ...]


class _Signs(msgspec.Struct):
    """All that one file shows of one library."""

    library: Library
    hits: list[Hit] = msgspec.field(default_factory=list)
    prints: list[FingerprintHit] = msgspec.field(default_factory=list)
    listed: list[Evidence] = msgspec.field(default_factory=list)
    linked_in: bool = False

    @property
    def sources(self) -> set[str]:
        return {hit.fingerprint.source for hit in self.prints}


class Catalog:
    """The known libraries, indexed to recognise files by name and by content."""

    def __init__(self, layers: Sequence[Sequence[Library]]) -> None:
        """A later layer is asked first, and replaces earlier libraries of the same name."""
        named: dict[str, Library] = {}
        kept_layers = []
        for layer in reversed(layers):
            kept = [library for library in layer if name_key(library.name) not in named]
            named.update((name_key(library.name), library) for library in kept)
            kept_layers.append(kept)
        self._names = NameIndex(kept_layers)
        self.libraries = tuple(named.values())
        self._named = _by_alias(self.libraries) | named
        self._sources: dict[PackageKind, dict[str, str]] = {}

    @property
    def markers(self) -> tuple[Marker, ...]:
        """What the reader must look for in each binary."""
        return (*self._signatures.markers, *TERMS_MARKERS)

    @cached_property
    def _signatures(self) -> SignatureIndex:
        return SignatureIndex(self.libraries)

    def _sources_of(self, kind: PackageKind) -> dict[str, str]:
        """The source package of each binary package. The first library to list it decides."""
        if kind not in self._sources:
            tables = (each.sources_of(kind) for each in reversed(self.libraries))
            self._sources[kind] = dict(pair for table in tables for pair in table.items())
        return self._sources[kind]

    @cached_property
    def _debian(self) -> dict[str, Library]:
        """The libraries by binary package, where a package holds only one of them."""
        held = [(name, each) for each in self.libraries for name in each.deb]
        counts = Counter(name for name, _ in held)
        return {name: library for name, library in held if counts[name] == 1}

    def get(self, name: str) -> Library | None:
        """Return the library with this name or alias, in any case, with or without `lib`."""
        return self._named.get(name_key(name))

    def identify(self, file: NativeFile) -> Match | None:
        """Return the library that `file` is, or None."""
        return self._identify(file, self._signs(file.facts))

    def static(self, file: NativeFile) -> list[Match]:
        """Return the libraries linked into `file`, apart from the one it is and its siblings."""
        signs = self._signs(file.facts)
        if not signs:
            return []
        itself = self._identify(file, signs)
        present = [each.library for each in signs.values() if each.linked_in]
        present += [itself.library] if itself else []
        self._add_listed(signs, present, file.facts)
        replaced = {name for library in present for name in library.replaces}
        # The files of one source package share its helpers, and so their strings.
        mine = signs.get(itself.library.name) if itself else None
        own = mine.sources if mine else set()
        known = {s for name, each in signs.items() if self.get(name) for s in each.sources}
        replaced |= {
            name
            for name, each in signs.items()
            if not each.hits and each.sources & (own if self.get(name) else own | known)
        }
        return [
            self._match(file, each, signs)
            for _, each in sorted(signs.items())
            if each.linked_in
            and each.library.name not in replaced
            and not (itself and itself.library.group == each.library.group)
        ]

    def license_at(self, library: Library, version: str | None, abi: str | None = None) -> str:
        """Return the licence of that version, else of that ABI number, else the current one."""
        known = _numbers(version)
        for earlier in sorted(library.earlier, key=lambda each: _numbers(each.below)):
            if known and known < _numbers(earlier.below):
                return earlier.license
            if not known and any(f"{abi}.".startswith(f"{each}.") for each in earlier.abi):
                return earlier.license
        return library.license

    def source_name(self, kind: PackageKind, binary_package: str, version: str) -> str | None:
        """Return the source package of a binary package, or None when that is not certain."""
        releases = re.findall(r"[.+]([a-z]+\d+)", version)
        keys = [*(f"{binary_package}@{release}" for release in releases), binary_package]
        table = self._sources_of(kind)
        source = next((table[key] for key in keys if key in table), None)
        if source and "{major}" in source:
            # Debian names a GCC source after its major version, from GCC 5 on.
            major = _numbers(version)[:1]
            return source.replace("{major}", str(major[0])) if major >= (5,) else None
        return source or None

    def _identify(self, file: NativeFile, signs: dict[str, _Signs]) -> Match | None:
        facts, name = file.facts, parse_name(file.path)
        import_library = facts.format is Format.AR and facts.kind is BinaryKind.DATA
        if import_library or is_extension_module(name, facts):
            return None
        for library, evidence, found_as in self._names.candidates(file.path, name, facts):
            if library and (not library.formats or facts.format in library.formats):
                own = _fork_of(library, signs) or signs.get(library.name) or _Signs(library)
                # A fork keeps the file names of the original, but not its version numbers.
                abi = (name.abi_version or found_as.abi_version) if own.library is library else None
                return self._match(file, own, signs, (evidence,), abi, itself=True)
        prints = ((hit, each) for each in signs.values() for hit in each.prints)
        whole = [(hit, each) for hit, each in prints if hit.whole or generated.is_named(hit, name)]
        if not whole:
            return None
        _, own = max(whole, key=lambda pair: (pair[0].matched / pair[0].total, pair[0].matched))
        return self._match(file, _fork_of(own.library, signs) or own, signs, itself=True)

    def _signs(self, facts: BinaryFacts) -> dict[str, _Signs]:
        """What the signatures and the fingerprints found, by the library's name."""
        signs: dict[str, _Signs] = {}
        for library, hit in self._signatures.hits(facts):
            signs.setdefault(library.name, _Signs(library)).hits.append(hit)
        suites = generated.suites(facts.fingerprints) if facts.fingerprints else set()
        for matched in facts.fingerprints:
            library = self._fingerprinted(matched.fingerprint)
            source = matched.fingerprint.source
            if source in suites and not (self.get(source) or self.get(library.name)):
                library = replace(library, name=source)
            each = signs.setdefault(library.name, _Signs(library))
            each.prints.append(matched)
            each.linked_in = True
        for each in signs.values():
            each.hits.sort(key=lambda hit: each.library.signatures.index(hit.signature))
            each.linked_in |= any(self._proves(hit, each, signs, facts) for hit in each.hits)
        return signs

    def _proves(self, hit: Hit, own: _Signs, signs: dict[str, _Signs], facts: BinaryFacts) -> bool:
        signature = hit.signature
        if signature.beside and not ((other := self.get(signature.beside)) and other.name in signs):
            return False
        # A caller has the library's types in its own names, and some of its inline code.
        return signature.proves and not (signature.namespace and self._loads(facts, own.library))

    def _loads(self, facts: BinaryFacts, library: Library) -> bool:
        """Tell whether a file is linked dynamically to the library, a sibling or a fork of it."""
        loaded = filter(None, map(self._names.library, facts.needed))
        return any(each.group == library.group or library.name in each.replaces for each in loaded)

    def _fingerprinted(self, fingerprint: Fingerprint) -> Library:
        """The entry that a fingerprint stands for, else one made from its distribution's word."""
        known = self._names.library(fingerprint.file)
        if not known and (copied := _RENAMED_COPY.match(fingerprint.file)):
            known = self.get(copied[1])
        # The programs of a package often have another licence than its library, as FLAC's do.
        if not known and parse_name(fingerprint.file).library_suffix:
            # Debian puts the series in the name of some sources: `sdl-image1.2`.
            named = self.get(fingerprint.source) or self.get(fingerprint.source.rstrip(_SERIES))
            known = self._debian.get(fingerprint.package) or (
                named if named and not named.family else None
            )
        return known or generated.library_of(fingerprint)

    def _add_listed(
        self, signs: dict[str, _Signs], present: Sequence[Library], facts: BinaryFacts
    ) -> None:
        """Add the libraries that the build reports of those present name as linked in."""
        hits = [hit for each in present if each.name in signs for hit in signs[each.name].hits]
        for name, word in build_options.listed(hits):
            library = self.get(name)
            # Distributions rename their variants: `libssh-gcrypt`, `libcdio_cdda`.
            variant = any(name_key(name) in each.lower() for each in facts.needed)
            if library and not variant and not self._loads(facts, library):
                each = signs.setdefault(library.name, _Signs(library))
                each.listed.append(Evidence("build-option", word))
                each.linked_in = True

    def _match(
        self,
        file: NativeFile,
        own: _Signs,
        signs: dict[str, _Signs],
        named_by: tuple[Evidence, ...] = (),
        abi: str | None = None,
        itself: bool = False,
    ) -> Match:
        library = own.library
        version, version_evidence = stated_version(library, own.hits, file, itself)
        license: str | None = self.license_at(library, version)
        # A version tells an old build's licence better than a text that newer ones may hold too.
        if license == library.license:
            license = stated_license(own.hits) or self.license_at(library, version, abi)
        evidence = [
            *named_by,
            *(Evidence("signature", hit.quote) for hit in own.hits if not hit.signature.lists),
            *own.listed,
            *generated.evidence_of(own.prints),
            *version_evidence,
        ]
        if self.get(library.name) is not library:
            license, stated = generated.license_of(own.prints)
            evidence += stated
        elif license and library.family == build_options.FFMPEG:
            family = (each for each in signs.values() if each.library.family == library.family)
            listed = build_options.listed(hit for each in family for hit in each.hits)
            parts = [(part, word) for name, word in listed if (part := self.get(name))]
            license, reasons = build_options.combined_license(license, parts)
            evidence += reasons
        return Match(library, version, license, tuple(dict.fromkeys(evidence)))


def _fork_of(library: Library, signs: dict[str, _Signs]) -> _Signs | None:
    forks = (each for each in signs.values() if library.name in each.library.replaces)
    return next((each for each in forks if each.linked_in), None)


def _by_alias(libraries: Sequence[Library]) -> dict[str, Library]:
    """An alias that libraries under different licences share (`gcc`) stands for none of them."""
    sharing: dict[str, list[Library]] = {}
    for library in libraries:
        for alias in library.aliases:
            sharing.setdefault(name_key(alias), []).append(library)
    return {
        alias: group[0]
        for alias, group in sharing.items()
        if len({each.license for each in group}) == 1
    }


def _numbers(version: str | None) -> tuple[int, ...]:
    """The leading numbers of a version, after any epoch, without zeros at the end."""
    match = _NUMBERS.match((version or "").rpartition(":")[2].removeprefix("v"))
    return tuple(map(int, re.sub(r"(\.0+)+$", "", match[0]).split("."))) if match else ()
