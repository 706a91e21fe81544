"""Questions about URLs, and about what a server sent back."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from compliance.base.errors import InputError
from compliance.base.patterns import lazy_pattern
from compliance.base.redaction import keep_secret, redact

_PORTS = {"http": 80, "https": 443}
# One letter is a Windows drive. One slash is what pathlib leaves of a URL.
_URL = lazy_pattern(r"[a-z][a-z0-9+.-]+:[/\\]", re.IGNORECASE)
# `Error` is the root of an object store's error document.
_WEB_PAGE = lazy_pattern(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*)*<(?:!doctype\s+html|html|head|body"
    rb"|title|meta|link|script|style|h[1-6]|p|pre|div|span|center|a|b|br|Error)[\s/>]",
    re.IGNORECASE,
)


def is_url(text: str) -> bool:
    """Tell whether `text` starts with a URL scheme, and so is not meant as a folder."""
    return _URL.match(text) is not None


def is_web_url(text: str) -> bool:
    """Tell whether `text` starts as an http or https URL does."""
    return text.lower().startswith(("http://", "https://"))


def is_web_page(head: bytes) -> bool:
    """Tell whether bytes start as a web page does.

    Proxies, broken mirrors and some static hosts answer 200 with a page in place of a file.
    """
    return _WEB_PAGE.match(head) is not None


def as_path(location: str) -> Path:
    """Return the absolute path that a path or a `file:` URL names."""
    if location.lower().startswith("file:"):
        # Imported here because it loads ssl and http.client, which most commands never need.
        from urllib.request import url2pathname

        location = url2pathname(urlsplit(location).path)
    # Not `resolve`: an index may hold symbolic links to its wheels.
    return Path(os.path.normpath(Path(location).absolute()))


def same_host(home: str, url: str) -> bool:
    """Tell whether two URLs share scheme, host and port. The step from http up to https counts."""
    try:
        old, new = _origin(home), _origin(url)
    except ValueError:
        return False
    return old == new or (old, new) == (("http", old[1], 80), ("https", old[1], 443))


def credentials_in(url: str) -> tuple[str, str] | None:
    """Return the user and password that `url` holds, and hide them in messages from now on."""
    try:
        _origin(url)
    except ValueError:
        # Not chained: the cause quotes what it took for a port, which may be part of a password.
        raise InputError(f"{redact(url)} is not a URL: check its host and port.") from None
    parts = urlsplit(url)
    if not parts.username:
        return None
    keep_secret(unquote(parts.password or parts.username))
    return unquote(parts.username), unquote(parts.password or "")


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _PORTS.get(parts.scheme)
