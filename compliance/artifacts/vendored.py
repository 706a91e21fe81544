"""Python projects inside an artifact: a vendored `.dist-info`, or a wheel within the wheel."""

import posixpath
import re
from collections.abc import Sequence, Set

from compliance import licenses
from compliance.artifacts.metadata import parse_metadata
from compliance.base.errors import FormatError
from compliance.base.values import replace
from compliance.model.facts import BinaryFacts, EmbeddedPackage, Format

METADATA = "python-metadata"
_DOCUMENTS = (".dist-info/METADATA", "/PKG-INFO")
_RECORD = ".dist-info/RECORD"
_ROW = re.compile(r'(?m)^"?([^\n",]+)"?,')
_TEST_DATA = re.compile(r"(?:^|/)(?:tests?|testing|test_?data|fixtures)/")


def is_project_metadata(path: str) -> bool:
    """Tell whether the member describes a project."""
    return path.endswith(_DOCUMENTS)


def is_project_record(path: str) -> bool:
    """Tell whether the member lists the files of a project."""
    return path.endswith(_RECORD)


def project_facts(path: str, data: bytes) -> BinaryFacts | None:
    """Return the facts of the project that the METADATA or PKG-INFO at `path` describes."""
    try:
        metadata = parse_metadata(data.decode(errors="replace"), path)
    except FormatError:
        return None
    terms = licenses.project_license(metadata)
    # Tools for packaging test themselves on projects that are nothing but metadata.
    if terms is None and _TEST_DATA.search(path):
        return None
    package = EmbeddedPackage("pypi", metadata.name, metadata.version, METADATA, terms, main=True)
    return BinaryFacts(Format.PYTHON, packages=(package,))


def recorded_files(path: str, record: bytes) -> tuple[str, ...]:
    """Return the paths of the files that the RECORD at `path` lists."""
    home = posixpath.dirname(posixpath.dirname(path))
    return tuple(posixpath.join(home, m) for m in _ROW.findall(record.decode(errors="replace")))


def with_files(
    project: EmbeddedPackage,
    path: str,
    recorded: Sequence[str],
    python: Set[str],
    native: Set[str],
) -> EmbeddedPackage:
    """Add its extension modules to the project at `path`, and whether it is shipped as source.

    `python` are the artifact's `.py` and `.pyc` files, and `native` its compiled ones.
    """
    files = recorded
    if not recorded:
        home = posixpath.dirname(path)
        home = posixpath.dirname(home) if home.endswith("-info") else home
        stem = posixpath.join(home, re.sub(r"[-.]", "_", project.name)).lower()
        files = [f for f in (*python, *native) if f.lower().startswith((f"{stem}/", f"{stem}."))]
    modules = tuple(each for each in recorded if each.endswith((".so", ".pyd")))
    sources = [each for each in files if each.endswith(".py")]
    # Bytecode that lies outside `__pycache__` is imported in place of a source file.
    bytecode = (f"{each.removesuffix('c')}c" for each in files if "__pycache__" not in each)
    sourceless = any(each in python and each[:-1] not in python for each in bytecode)
    compiled = sourceless or bool(modules) or not native.isdisjoint(files)
    return replace(project, files=modules, as_source=not (compiled or python.isdisjoint(sources)))
