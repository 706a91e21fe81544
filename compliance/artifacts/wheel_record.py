"""A wheel's RECORD, and checking the members against it."""

import base64
import csv
import hashlib
import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec

from compliance.base.errors import FormatError
from compliance.base.text import decode_text
from compliance.formats.archives.streams import Member
from compliance.formats.archives.zip_directory import ZipEntry

# The wheel format asks for SHA-256 or better.
_ALGORITHMS = (
    "sha256",
    "sha384",
    "sha512",
    "sha3_256",
    "sha3_384",
    "sha3_512",
    "blake2b",
    "blake2s",
)
_URL_SAFE = str.maketrans("+/", "-_", "=")
_NAMES_SHOWN = 3


class _Row(msgspec.Struct, frozen=True):
    algorithm: str
    digest: str
    size: str


class WheelRecord:
    """The files that a wheel's RECORD lists, with their hashes and sizes."""

    def __init__(self, data: bytes, path: str, subject: str, *, tolerant: bool = False) -> None:
        """A fault raises `FormatError`. With `tolerant`, it is kept for `faults` instead."""
        self._subject, self._tolerant = subject, tolerant
        self._unhashed = {path, f"{path}.jws", f"{path}.p7s"}
        self._rows: dict[str, _Row] = {}
        self._faults: list[str] = []
        try:
            reader = csv.reader(io.StringIO(decode_text(data, path)))
            for fields in filter(None, reader):
                self._add(fields)
        except FormatError as error:
            self._fault(str(error).rstrip("."), error)
        except csv.Error as error:
            self._fault(f"line {reader.line_num} of RECORD is not valid: {error}", error)

    def faults(self, of_members: Iterable[str]) -> list[str]:
        """Return RECORD's own faults and those from `verify`. Only the first few are spelt out."""
        faults = sorted([*self._faults, *of_members])
        more = len(faults) - _NAMES_SHOWN
        return faults[:_NAMES_SHOWN] + [f"RECORD has {more:,} more faults"] * (more > 0)

    def require_listed(self, entries: Sequence[ZipEntry]) -> None:
        """Refuse a member without a hashed row, and a hashed row without a member."""
        names = {_key(entry.name) for entry in entries if not entry.is_folder} - self._unhashed
        hashed = {name for name, row in self._rows.items() if row.digest}
        for wrong, cause in (
            (names - self._rows.keys(), "RECORD does not list {}"),
            ((names & self._rows.keys()) - hashed, "RECORD has no hash for {}"),
            (hashed - names, "RECORD lists {}, which the wheel lacks"),
        ):
            if wrong:
                more = f" and {len(wrong) - _NAMES_SHOWN:,} more" * (len(wrong) > _NAMES_SHOWN)
                shown = ", ".join(map(repr, sorted(wrong)[:_NAMES_SHOWN]))
                self._fault(cause.format(shown + more))

    def verify(self, member: Member, read: Callable[[Member], str]) -> str | None:
        """Check `member` while `read` consumes it, and return the fault that is tolerated, if any.

        `read` returns the member's SHA-256.
        """
        row = self._rows.get(_key(member.name))
        if row is None or not row.digest:
            read(member)
            return None
        if row.algorithm == "sha256":
            digest = bytes.fromhex(read(member))
        elif row.algorithm in _ALGORITHMS:
            other = hashlib.new(row.algorithm)
            # Without its copy the member is read to the end.
            read(member._replace(chunks=_observed(member.chunks, other.update), copy=None))
            digest = other.digest()
        else:
            cause = f"RECORD hashes {member.name!r} with {row.algorithm!r}, not SHA-256"
            read(member)
            return self._tolerated(cause)
        # Some build tools pad the digest, use the other base64 alphabet, or write it in hex.
        encoded = base64.urlsafe_b64encode(digest).rstrip(b"=").decode()
        if row.digest != encoded and row.digest.translate(_URL_SAFE) not in (encoded, digest.hex()):
            return self._tolerated(f"{member.name!r} does not match its hash in RECORD")
        if row.size not in ("", str(member.size)):
            sizes = f"{member.size} bytes, and RECORD says {row.size!r}"
            return self._tolerated(f"{member.name!r} has {sizes}")
        return None

    def _add(self, fields: list[str]) -> None:
        if len(fields) < 3:
            raise csv.Error("a row has a path, a hash and a size")
        # Some build tools do not quote a path that has a comma.
        name = _key(",".join(fields[:-2]))
        algorithm, _, digest = fields[-2].strip().partition("=")
        row = _Row(sys.intern(algorithm.lower()), digest, fields[-1].strip())
        if name.endswith("/") or name in self._unhashed:
            return
        if self._rows.setdefault(name, row) != row:
            raise csv.Error(f"{name!r} is listed twice, with different values")

    def _fault(self, cause: str, error: Exception | None = None) -> None:
        self._faults.append(self._tolerated(cause, error))

    def _tolerated(self, cause: str, error: Exception | None = None) -> str:
        """Return `cause` if faults are tolerated, and raise it otherwise."""
        if not self._tolerant:
            raise FormatError(
                f"{self._subject}: {cause}. Was the wheel changed after it was built? Build it "
                "again, or repack it with `wheel pack`, which writes a new RECORD."
            ) from error
        return cause


def _key(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./")


def _observed(chunks: Iterator[bytes], observer: Callable[[bytes], None]) -> Iterator[bytes]:
    for chunk in chunks:
        observer(chunk)
        yield chunk
