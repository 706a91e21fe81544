"""Refusing a source that holds a secret of this run, a private key or a file of passwords."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO

from compliance.base.errors import FormatError, SourceInvalidError
from compliance.base.limits import MIB, Limits
from compliance.base.patterns import lazy_pattern
from compliance.base.secrets import Secrets, Sighting
from compliance.ecosystems.declared.listing import IGNORE_FILE
from compliance.ecosystems.declared.passwords import holds_password
from compliance.formats.archives.members import ARCHIVE_NAME, is_container, members_of, opened
from compliance.formats.archives.streams import Budget, chunks_of

_SHOWN = 10
_KEY = "a private key, token or password"
_TEST_DATA = lazy_pattern(
    r"(?i)test|(?<![a-z])(?:t|docs?|man|demos?|examples?|samples?|fixtures?|fuzz\w*|bench\w*"
    r"|regress\w*|dummy|fake|snakeoil)(?![a-z])"
)
_CODE = lazy_pattern(r"(?i)\.(?:[ch](?:c|h|pp|xx)?|inc|go|rs|java|pod|md|rst|texi|html|\d)$")
_KEY_SUITE = 5
"""A project with this many sample keys, as OpenSSL has, keeps some outside its tests too."""
_KEY_STORE = lazy_pattern(r"(?i)\.(?:p12|pfx|jks)$")
_LOGIN_FILE = lazy_pattern(
    r"(?i)(?:^|/)(?:\.env(?:\.(?!example|sample|template|dist)[^/]*)?|\.envrc|\.pypirc|[._]netrc"
    r"|\.npmrc|\.git-credentials|\.git/config|\.aws/credentials|\.docker/config\.json)$"
)
_LOGIN = lazy_pattern(
    rb"(?i)(?:password|passwd|token|secret|_key|auth)\"?[ \t]*[=:][ \t]*[\"']?[^\s\"'$<{%]"
    rb"|^[^#\n]*(?:^|\s)password[ \t]+[^\s=:]|://[^/\s:]+:[^/\s$]+@|authorization: ",
    re.MULTILINE,
)


class SourceGuard:
    """Reads local sources before they are published, archives within archives too.

    Each check raises `SourceInvalidError`, which names files and never shows what they hold.
    """

    def __init__(self, secrets: Secrets, limits: Limits) -> None:
        self._secrets, self._limits = secrets, limits

    def check_folder(self, folder: Path, paths: Iterable[Path]) -> None:
        """Refuse the files `paths` of `folder` if any holds something private."""
        found: dict[str, str] = {}
        for path in paths:
            if not path.is_symlink():
                found |= self._private_in(path, path.relative_to(folder).as_posix(), keys=True)
        advice = f"Remove each, or name it in {folder / IGNORE_FILE}, which is like .gitignore."
        _refuse(str(folder), found, advice)

    def check_file(self, path: Path, name: str, *, public: bool = False) -> None:
        """Refuse a file or archive that holds something private.

        Keys in a file that is `public` already do no harm, so only this run's secrets count there.
        """
        if public and not self._secrets.names:
            return
        advice = "Make it again without them."
        _refuse(name, self._private_in(path, name, keys=not public), advice)

    def check_sdist(self, path: Path, name: str) -> None:
        """Refuse an sdist into which the build swept something private from its working folder.

        Keys deeper in its packages are the project's own business.
        """
        found = self._private_in(path, name, keys=True)
        swept = {place: what for place, what in found.items() if what != _KEY or _is_stray(place)}
        _refuse(name, swept, "Make it again without them.")

    def check_wheel(self, path: Path, name: str) -> None:
        """Refuse a wheel whose build wrote a secret of this run into one of its small files."""
        if not self._secrets.names:
            return
        with opened(path) as file:
            members = members_of(file, name, name, Budget(self._limits))
            small = (each for each in members if each.size is None or each.size <= MIB)
            seen = {m.name: self._secrets.search(m.chunks, keys=False).secret for m in small}
        found = {member: f"the secret {secret}" for member, secret in seen.items() if secret}
        _refuse(name, found, "Build it again without them.")

    def _private_in(self, path: Path, name: str, *, keys: bool) -> dict[str, str]:
        with opened(path) as file:
            seen = dict(self._sightings(file, name, keys, Budget(self._limits), 0))
        secrets = {place: f"the secret {s.secret}" for place, s in seen.items() if s.secret}
        with_keys = [place for place, sighting in seen.items() if sighting.key]
        members = {place: place.removeprefix(f"{name}!") for place in with_keys if place != name}
        samples = {place for place, member in members.items() if _is_sample(member)}
        if len(samples) >= _KEY_SUITE:
            samples |= {p for p, m in members.items() if m.count("/") > 1 and "/." not in m}
        return {place: _KEY for place in with_keys if place not in samples} | secrets

    def _sightings(
        self, file: IO[bytes], name: str, keys: bool, budget: Budget, depth: int
    ) -> Iterator[tuple[str, Sighting]]:
        if is_container(file.read(512)):
            # Whether a source opens whole is for the check of its content to say.
            with suppress(FormatError):
                for member in members_of(file, name.rpartition("/")[2], name, budget):
                    place = f"{name}!{member.name}"
                    yield from self._in_member(member.chunks, place, keys, budget, depth + 1)
                return
        file.seek(0)
        yield from self._in_plain(chunks_of(file), name, keys)

    def _in_member(
        self, chunks: Iterator[bytes], name: str, keys: bool, budget: Budget, depth: int
    ) -> Iterator[tuple[str, Sighting]]:
        if depth >= self._limits.nesting or not (ARCHIVE_NAME.search(name) or name.endswith(".gz")):
            yield from self._in_plain(chunks, name, keys)
            return
        with tempfile.SpooledTemporaryFile(self._limits.header_size) as copy:
            for chunk in chunks:
                copy.write(chunk)
            copy.seek(0)
            yield from self._sightings(copy, name, keys, budget, depth)

    def _in_plain(
        self, chunks: Iterator[bytes], name: str, keys: bool
    ) -> Iterator[tuple[str, Sighting]]:
        head = next(chunks, b"")
        seen = self._secrets.search(chain([head], chunks), keys=keys)
        logins = bool(_LOGIN_FILE.search(name.replace("!", "/")) and _LOGIN.search(head[:65536]))
        # Only loose files: the scripts and manuals of upstream releases are full of samples.
        if keys and "!" not in name and not _TEST_DATA.search(name.rpartition("/")[0]):
            logins = logins or holds_password(name.rpartition("/")[2], head)
        key = seen.key or (keys and bool(logins or _KEY_STORE.search(name)))
        if seen.secret or key:
            yield name, Sighting(seen.secret, key)


def _is_sample(member: str) -> bool:
    """Upstream releases hold keys for their tests and examples, and quote some in their code."""
    # The top folder bears the project's name, which says nothing about the file.
    top, _, rest = member.partition("/")
    below_top = rest if rest and not _TEST_DATA.fullmatch(top.removesuffix("s")) else member
    return bool(_TEST_DATA.search(re.sub("(?i)latest", "", below_top)) or _CODE.search(member))


def _is_stray(place: str) -> bool:
    """Tell whether a member of an sdist lies at its top, or is hidden."""
    member = place.partition("!")[2].removeprefix("./")
    return member.count("/") < 2 or "/." in member


def _refuse(subject: str, found: Mapping[str, str], advice: str) -> None:
    if not found:
        return
    listed = [f"{name} holds {what}" for name, what in sorted(found.items())]
    more = f"; and {len(listed) - _SHOWN} more" if len(listed) > _SHOWN else ""
    raise SourceInvalidError(
        f"{subject} cannot be made public: {'; '.join(listed[:_SHOWN])}{more}. {advice}"
    )
