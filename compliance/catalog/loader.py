"""Reading the built-in catalogue and the user's additions."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
import tomli

from compliance.base.codec import from_json
from compliance.base.errors import InputError
from compliance.base.files import sha256_of
from compliance.base.text import decode_text
from compliance.base.values import replace
from compliance.catalog.matcher import Catalog
from compliance.catalog.schema import CatalogFile, Library, Signature, name_key
from compliance.licenses import normalize

DATA = Path(__file__).parent / "data"


def load_catalog(extra: Sequence[Path] = ()) -> Catalog:
    """Load the built-in libraries and those of `extra`. A later file wins over earlier ones."""
    return Catalog([_built_in(), *map(read_libraries, extra)])


def read_libraries(path: Path) -> tuple[Library, ...]:
    """Read one file, and check all of it."""
    checked: dict[str, Library] = {}
    for library in _read(path):
        try:
            if name_key(library.name) in checked:
                raise InputError("it is listed twice.")
            checked[name_key(library.name)] = _checked(library)
        except InputError as error:
            raise InputError(f"{path}: library {library.name!r}: {error}") from error
    return tuple(checked.values())


def _built_in() -> tuple[Library, ...]:
    """The tests check these files, which spares every run the SPDX list."""
    paths = sorted(DATA.glob("*.toml"))
    # scripts/build_hook.py writes it. A checkout has none for TOML that was edited since.
    built = DATA / f"{sha256_of(b''.join(map(Path.read_bytes, paths)))[:16]}.json"
    if built.exists():
        return from_json(built.read_bytes(), CatalogFile, str(built)).library
    return tuple(library for path in paths for library in _read(path))


def _read(path: Path) -> tuple[Library, ...]:
    try:
        document = tomli.loads(decode_text(path.read_bytes(), str(path)))
        return msgspec.convert(document, CatalogFile).library
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: cannot read this catalogue: {error.strerror}.") from error
    except (tomli.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{path}: not a valid catalogue: {error}") from error


def _checked(library: Library) -> Library:
    names = (*library.files, *library.programs, *library.products, *library.folders)
    if not names and not library.signatures:
        raise InputError("nothing can match it. Give `files`, `programs` or `signatures`.")
    for pattern in library.files:
        if re.search(r"/|\.(so|dll|dylib|a|lib)\b", pattern, re.IGNORECASE):
            raise InputError(f"write {pattern!r} without its folder and suffix, as in 'libfoo'.")
    if named := library.version_in_name:
        _check_pattern(named.pattern, named.version)
    return replace(
        library,
        license=normalize(library.license),
        earlier=tuple(replace(each, license=normalize(each.license)) for each in library.earlier),
        signatures=tuple(map(_checked_signature, library.signatures)),
    )


def _checked_signature(signature: Signature) -> Signature:
    if signature.version:
        # Where it must fit, the pattern may be there only to say what the whole string is like.
        _check_pattern(signature.version, "" if signature.must_fit else r"\1")
    licenses = {text: normalize(license) for text, license in signature.licenses.items()}
    return replace(signature, licenses=licenses)


def _check_pattern(pattern: str, template: str) -> None:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InputError(f"{pattern!r} is not a regular expression: {error}.") from error
    try:
        compiled.sub(template, "")
    except (re.error, IndexError) as error:
        raise InputError(f"{pattern!r} needs a (group) around the version: {error}.") from error
