"""What was found among an artifact's members, and what only several of them tell together."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set

from compliance.artifacts import vendored
from compliance.artifacts.texts import license_of
from compliance.base.values import replace
from compliance.model.facts import EmbeddedText, Format, NativeFile

PACKED_PROJECT = re.compile(r"(.*\.(?:whl|egg))!/[^/]+/[^/]+")
_DESCRIBED = (Format.JAR, Format.PYTHON)


class Found:
    """The results of one scan, or of several that each saw a part of the members."""

    def __init__(self) -> None:
        self.native: list[NativeFile] = []
        self.licenses: list[EmbeddedText] = []
        self.python: set[str] = set()
        """The paths of Python source and bytecode."""
        self.checksums: dict[str, str] = {}
        """The SHA-256 of each wheel or egg within, by its path."""
        self.recorded: dict[str, tuple[str, ...]] = {}
        """The files of each vendored project, by its metadata folder."""

    def add(self, other: "Found") -> None:
        """Take in what another scan of the same artifact found."""
        self.native += other.native
        self.licenses += other.licenses
        self.python |= other.python
        self.checksums |= other.checksums
        self.recorded |= other.recorded

    def files(self) -> tuple[NativeFile, ...]:
        """Return the native files.

        Tar files and nested archives may hold one path twice; later stages need it unique.
        """
        beside = defaultdict(list)
        for text in self.licenses:
            beside[posixpath.dirname(text.path)].append(text)
        compiled = {each.path for each in self.native if each.facts.format is not Format.PYTHON}
        seen: Counter[str] = Counter()
        files = []
        for found in sorted(set(self.native), key=lambda file: (file.path, file.sha256)):
            described = found.facts.format in _DESCRIBED
            file = self._completed(found, beside, compiled) if described else found
            seen[file.path] += 1
            folder, name = posixpath.split(file.path)
            other = posixpath.join(folder, f"(copy {seen[file.path]})", name)
            files.append(file if seen[file.path] == 1 else replace(file, path=other))
        return tuple(sorted(files, key=lambda file: file.path))

    def texts(self) -> tuple[EmbeddedText, ...]:
        """Return the licence and notice files, sorted by path."""
        return tuple(sorted(set(self.licenses), key=lambda text: (text.path, text.text)))

    def _completed(
        self, file: NativeFile, beside: Mapping[str, Sequence[EmbeddedText]], compiled: Set[str]
    ) -> NativeFile:
        """Add to a jar or a Python project what other members say of it."""
        main, *others = file.facts.packages
        if file.facts.format is Format.JAR:
            # In a jar of several artifacts, the licence file is that of whichever came first.
            folders = [] if others else [f"{file.path}!", f"{file.path}!/META-INF"]
        else:
            home, packed = posixpath.dirname(file.path), PACKED_PROJECT.fullmatch(file.path)
            folders = [home, f"{home}/licenses"]
            checksum = self.checksums.get(packed[1]) if packed else None
            recorded = self.recorded.get(home, ())
            main = vendored.with_files(main, file.path, recorded, self.python, compiled)
            main = replace(main, checksum=checksum)
        if not main.license and not main.detail:
            texts = [text for folder in folders for text in beside.get(folder, ())]
            main = replace(main, license=license_of(texts))
        return replace(file, facts=replace(file.facts, packages=(main, *others)))
