"""Joining the tables that findings ask for into a configuration that is safe to paste."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import tomli

from compliance.catalog.names import parse_name
from compliance.catalog.scope import Project, matches_file
from compliance.model.assessment import Assessment, Finding, InventoryFile
from compliance.model.settings import PLACEHOLDER
from compliance.policy.fixes import comment, tables_in

_SCOPE = re.compile(r"^(platforms|files|sha256) = \[(.*)\]\n?", re.MULTILINE)
_HEAD = (
    f'# Add these tables to publish-wheels.toml, and replace each "{PLACEHOLDER}".\n'
    "# For a library that your own build compiles, pass --build-sources DIR instead."
)


@dataclass
class _Table:
    """One table, and the files that it is meant for."""

    text: str
    """With a line of one NUL in place of the keys that say which files it is for."""
    scope: dict[str, dict[str, None]] = field(default_factory=dict)
    reasons: dict[str, None] = field(default_factory=dict)
    files: list[InventoryFile] = field(default_factory=list)


def suggested_configuration(artifacts: Sequence[Assessment]) -> str:
    """Return every table that the open findings ask for, under a comment that says why.

    Tables that differ only in their files become one, but a source is that of one build.
    """
    tables: list[_Table] = []
    for artifact in artifacts:
        files = {each.path: each for each in artifact.files}
        for finding in artifact.findings:
            if not finding.waiver and (text := tables_in(finding.fix)):
                _add(tables, text, finding, files.get(finding.path or ""))
    blocks = [_written(each, artifacts) for each in tables]
    return "\n\n".join([_HEAD, *blocks]) if blocks else "# No configuration is needed."


def _add(tables: list[_Table], text: str, finding: Finding, file: InventoryFile | None) -> None:
    scope = {key: [value] for key, value in _SCOPE.findall(text)}
    text = _SCOPE.sub("", _SCOPE.sub("\0\n", f"{text}\n", count=1))
    fitting = (each for each in tables if each.text == text and each.scope.keys() == scope.keys())
    table = next((each for each in fitting if _may_share(each, scope, file)), None)
    if table is None:
        tables.append(table := _Table(text))
    for key, values in scope.items():
        table.scope.setdefault(key, {}).update(dict.fromkeys(values))
    table.reasons[f"{finding.code}: {finding.message}"] = None
    table.files += [file] if file else []


def _may_share(table: _Table, scope: dict[str, list[str]], file: InventoryFile | None) -> bool:
    """Tell whether `file` can be of the same build as the files of a table that gives a source."""
    if "\nsources = " not in table.text or file is None:
        return True
    if any(_build(each) == _build(file) for each in table.files):
        return True
    if not set(scope.get("platforms", ())) <= set(table.scope.get("platforms", ())):
        return False
    if "\nstatic = true" in table.text:
        # Each interpreter has a module of its own, and all are linked with the same library.
        return True
    name = parse_name(file.path)
    others = [parse_name(each.path) for each in table.files]
    return all(o.stem != name.stem and len(o.hashes) == len(name.hashes) for o in others)


def _build(file: InventoryFile) -> str:
    return file.build_id or file.sha256


def _written(table: _Table, artifacts: Sequence[Assessment]) -> str:
    scope = {key: list(values) for key, values in table.scope.items()}
    if "files" in scope and table.files:
        meant = {each.sha256 for each in table.files}
        if not set(_reached(table, artifacts)) <= meant:
            scope["sha256"] = [json.dumps(each) for each in sorted(meant)]
    keys = "".join(f"{key} = {_listed(values)}\n" for key, values in scope.items())
    return "\n".join([*comment(" ".join(table.reasons)), table.text.replace("\0\n", keys).rstrip()])


def _reached(table: _Table, artifacts: Sequence[Assessment]) -> Iterator[str]:
    """Yield the hash of each file of the run that the table would apply to."""

    keys = "".join(f"{key} = {_listed(list(values))}\n" for key, values in table.scope.items())
    ((read,),) = tomli.loads(table.text.replace("\0\n", keys)).values()
    for artifact in artifacts:
        project = Project(artifact.name, artifact.version, artifact.filename)
        if project.matches(read["project"], read.get("versions"), read.get("platforms", ())):
            for file in artifact.files:
                if matches_file(file.path, file.sha256, read["files"], read.get("sha256", ())):
                    yield file.sha256


def _listed(values: Sequence[str]) -> str:
    if len(values) == 1:
        return f"[{values[0]}]"
    return "\n".join(["[", *(f"  {each}," for each in values), "]"])
