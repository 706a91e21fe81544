"""Finding and parsing the configuration file, and pointing at a line of it."""

import logging
import os
import re
from pathlib import Path

import msgspec
import tomli

from compliance import TOOL_NAME
from compliance.base.errors import InputError
from compliance.base.text import decode_text

log = logging.getLogger(__name__)

Keys = tuple[str | int, ...]
"""The way to a value: `("component", 0, "license")`."""

_OWN_FILE = f"{TOOL_NAME}.toml"
_PROJECT_FILE = "pyproject.toml"
_NEAR_MISS = re.compile(r"(?i)[._]?publish[-_. ]?wheels?\.to?ml(\.txt|\.toml)?")
_SECTION = ("tool", TOOL_NAME)
_HEADER = re.compile(r"\s*(\[\[?)\s*([\w.\"' -]+?)\s*\]\]?\s*(?:#.*)?")


def plain_key(key: str) -> str:
    """Return `key` in lower case, with `-` for `_`."""
    return key.strip().lower().replace("_", "-")


class Document(msgspec.Struct, frozen=True):
    """A parsed configuration file."""

    path: Path
    text: str
    table: dict[str, object]
    prefix: Keys
    """Where `table` is in the file."""

    def locate(self, keys: Keys) -> str:
        """Return the file and, if it can be found, the line of the value at `keys`."""
        line = _line_of(self.text, (*self.prefix, *keys))
        return f"{self.path}, line {line}" if line else str(self.path)


def find_document(named: Path | None) -> Document | None:
    """Return the configuration in the file `named`, else that of the current folder, or None."""
    if named:
        return _named(named)
    names = sorted(_names_here())
    document = _usual({name.lower(): Path(name) for name in names})
    for name in names:
        if name.lower() != _OWN_FILE and _NEAR_MISS.fullmatch(name):
            if document is None:
                # To go on would be to publish without its policy, and perhaps to the wrong place.
                raise InputError(
                    f"{name} is not a name that {TOOL_NAME} reads. "
                    f"Rename it to {_OWN_FILE}, or give it with --config."
                )
            log.warning("%s is ignored: the configuration is read from %s.", name, document.path)
    return document


def _named(path: Path) -> Document:
    if not path.exists() or path.is_dir():
        problem = "is a folder" if path.exists() else "does not exist"
        raise InputError(f"The configuration file {path} {problem}.")
    if document := _read(path):
        return document
    raise InputError(f"{path} has no [tool.{TOOL_NAME}] table.")


def _usual(present: dict[str, Path]) -> Document | None:
    if _OWN_FILE in present:
        return _read(present[_OWN_FILE])
    project = present.get(_PROJECT_FILE)
    # A fault in a pyproject.toml that does not speak of this tool is not ours to report.
    if project and re.search(rb"(?i)publish.wheels", project.read_bytes().replace(b"\0", b"")):
        return _read(project)
    return None


def _names_here() -> list[str]:
    try:
        return [path.name for path in Path().iterdir()]
    except PermissionError:
        # `sudo -u` keeps the current folder, which the other user may not be allowed to list.
        return list(filter(os.path.exists, (_OWN_FILE, _PROJECT_FILE)))


def _read(path: Path) -> Document | None:
    text = decode_text(path.read_bytes(), str(path))
    try:
        table = tomli.loads(text)
    except (ValueError, RecursionError) as error:
        raise _not_toml(path, text, error) from error
    section: object = table
    for name in _SECTION:
        children = section.items() if isinstance(section, dict) else ()
        section = next((child for key, child in children if plain_key(key) == name), None)
    if path.name.lower() != _PROJECT_FILE and (len(table) > 1 or section is None):
        return Document(path, text, table, ())
    return Document(path, text, section, _SECTION) if isinstance(section, dict) else None


def _not_toml(path: Path, text: str, error: Exception) -> InputError:
    cause, _, place = str(error).partition(" (at ")
    found = re.match(r"line (\d+)", place)
    number = int(found[1]) if found else text.rstrip().count("\n") + 1
    return InputError(f"{path}, line {number}: not valid TOML: {cause}.")


def _line_of(text: str, keys: Keys) -> int | None:
    """The line of the key, else of the nearest table or key around it. tomli keeps no lines."""
    wanted = tuple(plain_key(key) if isinstance(key, str) else key for key in keys)
    best, depth = None, 0
    table: Keys = ()
    counts: dict[Keys, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if header := _HEADER.fullmatch(line):
            table = here = _enter(header[2], header[1] == "[[", counts)
        elif "=" in line and not line.lstrip().startswith("#"):
            here = (*table, *_names(line.partition("=")[0]))
        else:
            continue
        shared = min(len(here), len(wanted))
        # Of a key that is given twice, in two spellings, the second is the one at fault.
        if here == wanted or (shared > depth and here[:shared] == wanted[:shared]):
            best, depth = number, shared
    return best


def _names(dotted: str) -> list[str]:
    parts = re.findall(r"\"([^\"]*)\"|'([^']*)'|([^.\s]+)", dotted)
    return [plain_key("".join(spellings)) for spellings in parts]


def _enter(header: str, is_array: bool, counts: dict[Keys, int]) -> Keys:
    names = _names(header)
    table: Keys = ()
    for position, name in enumerate(names, 1):
        table += (name,)
        if is_array and position == len(names):
            counts[table] = counts.get(table, -1) + 1
        if table in counts:
            table += (counts[table],)
    return table
