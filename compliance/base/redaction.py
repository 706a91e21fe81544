"""Keeping secrets out of every message."""

import re
from urllib.parse import unquote, urlsplit, urlunsplit

from compliance.base.patterns import lazy_pattern

_MASK = "***"
_SHORTEST = 4
# They run over JSON too, so none may end a string or split an escape. A token's prefix alone
# is not enough: `ghp_import` is a project. Each begins with a literal, which the engine skips to,
# and only then looks behind for the start of a word.
_URL_USER = lazy_pattern(r"://[^/\s]+(?=@)")
_PATTERNS = (
    lazy_pattern(r"gh(?<!\wgh)[pousr]_(?:[A-Za-z0-9]{20}|\d+_[\w-]{20})[\w.-]*"),
    lazy_pattern(r"github_pat_(?<!\wgithub_pat_)\w{40,}"),
    lazy_pattern(r"pypi-Ag(?<!\wpypi-Ag)[\w-]{32,}"),
    lazy_pattern(r"eyJ(?<!\weyJ)[\w-]+\.eyJ[\w-]+\.[\w-]+"),
    lazy_pattern(
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----"
        r'(?:[^"\\]|\\[nr])*?(?:-----END [A-Z ]*-----|(?="|\\[^nr])|\Z)'
    ),
)
_SIGNED_QUERY = lazy_pattern(
    r"(?i)([?&][\w-]*(?:token|signature|sig|credential|jwt|key)=)[^&\s'\"\\]+"
)
_secrets: set[str] = set()


def keep_secret(secret: str | None) -> None:
    """From now on, `redact` hides this value."""
    if secret and len(secret.strip()) >= _SHORTEST:
        _secrets.add(secret.strip())


def keep_url_secret(url: str) -> None:
    """Hide the password of `url`, also where it appears on its own."""
    if found := re.match(r"[^/]*://[^/:]*:([^/]*)@", url):
        keep_secret(found[1])
        keep_secret(unquote(found[1]))


def redact(text: str, shortest: int = _SHORTEST) -> str:
    """Return `text` with known secrets, tokens, keys and the passwords of URLs hidden.

    `shortest` spares secrets so short that they may be a word of the text.
    """
    for secret in sorted(_secrets, key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, _MASK)
    text = _URL_USER.sub(f"://{_MASK}", text)
    for pattern in _PATTERNS:
        text = pattern.sub(_MASK, text)
    return _SIGNED_QUERY.sub(rf"\1{_MASK}", text)


def public_url(url: str) -> str:
    """Return `url` without its user and password, fit to be written into a record."""
    parts = urlsplit(url)
    return urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2]))
