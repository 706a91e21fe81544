"""RPM headers, as they stand in a package file or in a database.

rpmfile decodes the values. The index of tags is read here, because rpmfile merges the signature
header into the main one and gives no offsets. So are 64-bit integers, which it cannot read.
"""

import io
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from rpmfile.errors import RPMError  # type: ignore[import-untyped]
from rpmfile.headers import get_headers  # type: ignore[import-untyped]

from compliance.base.errors import FormatError
from compliance.model.assessment import Distro, Package
from compliance.model.kinds import PackageKind

MAGIC = b"\x8e\xad\xe8\x01\0\0\0\0"
COUNTS = struct.Struct(">II")
ENTRY = struct.Struct(">IIII")
LICENSE_FLAG = 1 << 7
"""The bit of `RpmFile.flags` that `%license` sets."""
LEAD_SIZE = 96

# What rpmfile expects ahead of a header: a lead, and a signature header, here without tags.
_PREAMBLE = bytes(LEAD_SIZE) + MAGIC + COUNTS.pack(0, 0) + MAGIC
_MOST_TAGS = 0xFFFF
_LONGEST_PATH = 4096
_HASHES = {1: "md5", 2: "sha1", 8: "sha256", 9: "sha384", 10: "sha512", 11: "sha224"}


class ValueType(IntEnum):
    """The types that the value of a tag can have."""

    INT16 = 3
    INT32 = 4
    INT64 = 5
    STRING = 6
    BYTES = 7
    STRINGS = 8
    TRANSLATED_STRING = 9


class Tag(IntEnum):
    """The tags of the main header that are read."""

    NAME = 1000
    VERSION = 1001
    RELEASE = 1002
    EPOCH = 1003
    BUILD_TIME = 1006
    VENDOR = 1011
    LICENSE = 1014
    ARCH = 1022
    OLD_FILENAMES = 1027
    FILE_SIZES = 1028
    FILE_MODES = 1030
    FILE_DIGESTS = 1035
    FILE_LINKS = 1036
    FILE_FLAGS = 1037
    SOURCE_RPM = 1044
    PROVIDES = 1047
    FILE_INODES = 1096
    DIR_INDEXES = 1116
    BASENAMES = 1117
    DIRNAMES = 1118
    LONG_FILE_SIZES = 5008
    FILE_DIGEST_ALGORITHM = 5011
    PAYLOAD_DIGEST = 5092
    PAYLOAD_DIGEST_ALGORITHM = 5093
    PAYLOAD_SIZE = 5112


@dataclass(frozen=True)
class RpmFile:
    """One file that a package lists."""

    path: str
    digest: str
    """Hexadecimal, by `Header.digest_algorithm`; empty for all but regular files."""
    link: str
    """The target of a symbolic link; else empty."""
    mode: int
    flags: int


@dataclass(frozen=True)
class Header:
    """An RPM header. Tags are decoded on demand, and a damaged one raises `FormatError`."""

    subject: str
    entries: Mapping[int, tuple[int, int, int]]
    """Tag -> type, offset and count."""
    store: bytes

    def strings(self, tag: int) -> list[str]:
        """Return the strings of a tag; none if it is absent."""
        values = self._values(tag, ValueType.STRING, ValueType.STRINGS, ValueType.TRANSLATED_STRING)
        return [each.decode(errors="replace") for each in values]

    def string(self, tag: int) -> str | None:
        """Return the first string of a tag, or None."""
        return next(iter(self.strings(tag)), None)

    def integers(self, tag: int) -> tuple[int, ...]:
        """Return the numbers of a tag; none if it is absent."""
        return tuple(self._values(tag, ValueType.INT16, ValueType.INT32, ValueType.INT64))

    def integer(self, tag: int) -> int | None:
        """Return the first number of a tag, or None."""
        return next(iter(self.integers(tag)), None)

    def binary(self, tag: int) -> bytes | None:
        """Return the bytes of a tag, or None."""
        return next(iter(self._values(tag, ValueType.BYTES)), None)

    def hash_name(self, tag: int, default: str) -> str:
        """Return the hashlib name of the OpenPGP hash number in `tag`."""
        number = self.integer(tag)
        if number is not None and number not in _HASHES:
            raise FormatError(f"{self.subject}: digest algorithm {number} is not supported.")
        return default if number is None else _HASHES[number]

    @property
    def digest_algorithm(self) -> str:
        """The hashlib name of the files' digests."""
        return self.hash_name(Tag.FILE_DIGEST_ALGORITHM, "md5")

    @property
    def is_source(self) -> bool:
        """Whether this is the header of a source package."""
        # The arch tag of a source package is its builder's. `gpg-pubkey` rows have no arch.
        return Tag.SOURCE_RPM not in self.entries and Tag.ARCH in self.entries

    def package(self, distro: Distro | None) -> Package:
        """Return the package that the header describes."""
        name, version, release = map(self.string, (Tag.NAME, Tag.VERSION, Tag.RELEASE))
        if not name or not version or not release:
            raise FormatError(f"{self.subject}: an RPM header lacks its name, version or release.")
        source_name, source_version = split_source_rpm(self.string(Tag.SOURCE_RPM))
        return Package(
            kind=PackageKind.RPM,
            name=name,
            version=f"{version}-{release}",
            epoch=self.integer(Tag.EPOCH),
            arch=self.string(Tag.ARCH),
            distro=distro,
            vendor=self.string(Tag.VENDOR) or None,
            license=self.string(Tag.LICENSE) or None,
            source_name=source_name,
            source_version=source_version,
        )

    def files(self) -> list[RpmFile]:
        """Return the files that the package lists."""
        paths = self._paths()
        columns = zip(
            paths,
            self.strings(Tag.FILE_DIGESTS) or [""] * len(paths),
            self.strings(Tag.FILE_LINKS) or [""] * len(paths),
            self.integers(Tag.FILE_MODES) or [0] * len(paths),
            self.integers(Tag.FILE_FLAGS) or [0] * len(paths),
            strict=True,
        )
        try:
            return [RpmFile(*row) for row in columns]
        except ValueError as error:
            raise self._damaged(Tag.BASENAMES) from error

    def _values(self, tag: int, *types: ValueType) -> Sequence[Any]:
        """Return the items of a tag, which must have one of `types`."""
        if tag not in self.entries:
            return ()
        kind, offset, count = self.entries[tag]
        if kind not in types or count > len(self.store):
            raise self._damaged(tag)
        if not count:
            return ()
        # rpmfile copies the store for every tag that it sees, so it is shown only this one.
        index = COUNTS.pack(1, len(self.store)) + ENTRY.pack(tag, kind, offset, count)
        try:
            if kind == ValueType.INT64:
                return struct.unpack_from(f">{count}Q", self.store, offset)
            _, tags = get_headers(io.BytesIO(_PREAMBLE + index + self.store))
        except (RPMError, ValueError, struct.error) as error:
            raise self._damaged(tag) from error
        (value,) = tags.values()
        if isinstance(value, bytes | int):
            return (value,)
        if len(value) != count:
            raise self._damaged(tag)
        return tuple(value)

    def _paths(self) -> list[str]:
        if Tag.BASENAMES not in self.entries:
            return self.strings(Tag.OLD_FILENAMES)
        folders = self.strings(Tag.DIRNAMES)
        pairs = zip(self.integers(Tag.DIR_INDEXES), self.strings(Tag.BASENAMES), strict=True)
        if any(len(folder) > _LONGEST_PATH for folder in folders):
            raise self._damaged(Tag.DIRNAMES)
        try:
            return [folders[index] + name for index, name in pairs]
        except (IndexError, ValueError) as error:
            raise self._damaged(Tag.DIR_INDEXES) from error

    def _damaged(self, tag: int) -> FormatError:
        return FormatError(f"{self.subject}: tag {int(tag)} of an RPM header is damaged.")


def parse_header(blob: bytes, subject: str) -> Header:
    """Read a header with its magic, or without it, as a database keeps it."""
    start = len(MAGIC) if blob.startswith(MAGIC[:4]) else 0
    index = start + COUNTS.size
    if len(blob) >= index:
        count, size = COUNTS.unpack_from(blob, start)
        store = index + count * ENTRY.size
        if count > _MOST_TAGS:
            raise FormatError(f"{subject}: an RPM header claims {count:,} tags.")
        if store + size <= len(blob):
            rows = ENTRY.iter_unpack(blob[index:store])
            entries = {tag: (kind, offset, items) for tag, kind, offset, items in rows}
            return Header(subject, entries, blob[store : store + size])
    raise FormatError(f"{subject}: an RPM header is cut short.")


def split_source_rpm(filename: str | None) -> tuple[str | None, str | None]:
    """Return the name and version in a source RPM's file name, or two Nones.

    `gcc-8.5.0-28.el8.src.rpm` -> `gcc`, `8.5.0-28.el8`. A `.nosrc.rpm` holds no source.
    """
    if filename and filename.endswith(".src.rpm"):
        parts = filename.removesuffix(".src.rpm").rsplit("-", 2)
        if len(parts) == 3 and all(parts):
            return parts[0], f"{parts[1]}-{parts[2]}"
    return None, None
