"""Finding a password that is written out in a script or a file of settings."""

from compliance.base.patterns import lazy_pattern
from compliance.base.secrets import secrets_in_url

_SETTINGS = lazy_pattern(
    r"(?i)\.(?:sh|bash|zsh|ps1|psm1|bat|cmd|cmake|mk|mak|rb|env|cfg|conf|ini|toml|ya?ml|properties"
    r"|curlrc|wgetrc)$|^(?:(?:gnu)?makefile|(?:docker|container)file.*|cmakelists\.txt"
    r"|[\w-]*(?:build|install|fetch|before|deps)[\w-]*\.py)$"
)
_NAMED_SECRET = lazy_pattern(r"(?i)(?:token|secret|passw(?:or)?d|credential|api.?key)s?(?:\.\w+)?$")
_URL = lazy_pattern(r"\b(?:https?|ftps?)://[^\s\"'`<>]{1,2000}")
_GIVEN = lazy_pattern(
    r"(?i)(?:(?:token|secret|passw(?:or)?d|(?:api|access|secret)[_-]?key)[\"']?[ \t]{0,9}[=:]"
    r"|--(?:[a-z]{1,9}-)?(?:password|token)[ \t]|authorization:[ \t]{0,9}(?:bearer|basic|token)"
    r"|(?:curl|wget)\b[^\n]{0,200}?[ \t](?:-u|--user)[ \t=]{1,9}[\"']?[\w.@-]{1,60}:)"
    r"[ \t]{0,9}[\"']?([^\s\"'`;]{1,2000})"
)
# A variable, a call, a path or a phrase of words stands for a password, and is none.
_LITERAL = lazy_pattern(r"(?=.*\d)(?=.*[A-Za-z])(?![/.@])[\w+/=.~!@#^&*-]{8,}")
_STAND_IN = lazy_pattern(
    r"(?i)example|dummy|change.?me|your|xxxx|test|^v?\d+\.\d|^[A-Z]+\d*_[A-Z_\d]+$"
)


def holds_password(filename: str, head: bytes) -> bool:
    """Tell whether the start of a script, of settings or of a file such as `token.txt` has one."""
    if b"\0" in head:
        return False
    # Bytes that are not ASCII cannot be part of what is looked for.
    text, named = head.decode("ascii", "ignore"), _NAMED_SECRET.search(filename)
    if not (named or _SETTINGS.search(filename) or text.startswith("#!")):
        return False
    values = [*_GIVEN.findall(text), *([text.strip()] if named else [])]
    values += (value for url in _URL.findall(text) for value in secrets_in_url(url))
    return any(_LITERAL.fullmatch(each) and not _STAND_IN.search(each) for each in values)
