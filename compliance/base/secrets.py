"""The secrets of a run, and finding them or a private key in what is about to be published."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

import msgspec

from compliance.base.addresses import bare_address, is_public_host
from compliance.base.patterns import lazy_pattern

_SHORTEST = 8
_SHORTEST_USER_TOKEN = 16
_LONGEST = 4096
_WORD = lazy_pattern(r"[A-Za-z][a-z]{0,14}|[A-Z]{0,15}|\d{0,15}")
_SECRET_VARIABLE = lazy_pattern(
    r"(?i)(?:^|_)(?:TOKEN|SECRET|PASSWORD|PASSWD|(?:API|ACCESS|PRIVATE|SECRET)_?KEY)$"
)
_PASSWORD_OF_URL = lazy_pattern(r"://[^/:\s]*:([^/\s]+)@")
_SECRET_PARAMETER = lazy_pattern(
    r"(?i)[?&#][\w-]*(?:token|sig|signature|credential|jwt|key|secret|password|auth)=([^&#]+)"
)
# A long run of letters and digits that is not a commit's id, or a UUID.
_PATH_TOKEN = lazy_pattern(
    r"(?![0-9a-f]{40}$)(?=.*\d)(?=.*[A-Za-z])(?=.*[A-Za-z0-9]{16})[\w=-]+"
    r"|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
)
_TOKEN = lazy_pattern(
    rb"gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{80}|glpat-[\w-]{20}|pypi-Ag[\w-]{80}"
)
_KEY_HEADER = rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
# Code that reads keys names the header too, so a body must follow it.
_KEY_BODY = (
    rb"(?:\s*\n[ \t]*(?:[\w+/][\w+/=-]{11,}\r?\n|(?:Proc-Type|Version|Comment): )"
    rb"|(?:\\[rn]|[\s\"'\\+,]){1,200}[A-Za-z0-9+/]{40})"
)
_PRIVATE_KEY = lazy_pattern(_KEY_HEADER + _KEY_BODY)
_OTHER_KEYS = lazy_pattern(rb"PuTTY-User-Key-File-\d: |AGE-SECRET-KEY-1[A-Z0-9]{58}")


class Sighting(msgspec.Struct, frozen=True):
    """What one file holds that should stay private."""

    secret: str | None = None
    """The name of a secret of this run; never its value."""
    key: bool = False
    """A private key or an access token, whoever it belongs to."""


@dataclass(frozen=True)
class Secrets:
    """The passwords, tokens and keys that a run was given."""

    names: Mapping[str, str] = field(default_factory=dict, repr=False)
    """What to call each value in a message."""

    @classmethod
    def of(cls, named: Iterable[tuple[str, str]]) -> "Secrets":
        """Collect pairs of a name and a value. A short or plain word is too common to look for."""
        return cls(
            {
                piece[:_LONGEST]: name
                for name, value in named
                for piece in _pieces(value.strip())
                if len(piece) >= _SHORTEST and not _WORD.fullmatch(piece)
            }
        )

    def name_in(self, content: bytes) -> str | None:
        """Return the name of a secret that `content` holds, or None."""
        found = (n for v, n in self.names.items() if v.encode(errors="replace") in content)
        return next(found, None)

    def search(self, chunks: Iterable[bytes], *, keys: bool = True) -> Sighting:
        """Look through a stream for these secrets and, with `keys`, for anybody's keys."""
        tail, key = b"", False
        for chunk in chunks:
            window = tail + chunk
            if name := self.name_in(window):
                return Sighting(name, key)
            key = key or (keys and _holds_key(window))
            tail = window[-_LONGEST:]
        return Sighting(None, key)


def secrets_in_variables(environ: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield the variables whose names say that they hold a secret, and the passwords of URLs."""
    for name, value in environ.items():
        if _SECRET_VARIABLE.search(name):
            yield name, value
        yield from ((f"in {name}", password) for password in _PASSWORD_OF_URL.findall(value))


def secrets_in_url(url: str, *, in_path: bool = False) -> Iterator[str]:
    """Yield the password and the query's tokens; with `in_path`, also those among the folders."""
    found = _SECRET_PARAMETER.findall(url)
    if login := re.match(r"[^/]*://([^/:]*)(?::([^/]*))?@", url):
        # A token may stand in the place of the user, with no password or a fixed one.
        user, password = login[1], login[2]
        if password and password != "x-oauth-basic":
            found.append(password)
        elif len(user) >= _SHORTEST_USER_TOKEN:
            found.append(user)
    host, *folders = bare_address(url).split("/")
    if in_path and not is_public_host(host):
        found += filter(_PATH_TOKEN.fullmatch, folders)
    for value in found:
        yield from (value, unquote(value))


def _pieces(value: str) -> list[str]:
    """A key may be saved with other line ends, so it is known by its lines."""
    if "PRIVATE KEY" not in value:
        return [value]
    # The first lines are the same in every key of one kind.
    lines: list[str] = re.findall(r"[A-Za-z0-9+/]{64}", re.sub(r"\\[rn]", " ", value))
    return lines[-3:]


def _holds_key(window: bytes) -> bool:
    return any(pattern.search(window) for pattern in (_PRIVATE_KEY, _TOKEN, _OTHER_KEYS))
