"""The configuration that resolves a finding, ready to paste and fill in."""

import glob
import json
import re
import textwrap
from datetime import date, timedelta

from compliance.catalog.names import parse_name
from compliance.catalog.scope import Project
from compliance.model.assessment import Component
from compliance.model.facts import Format
from compliance.model.kinds import Code, Linkage
from compliance.model.settings import PLACEHOLDER

_SOURCES = f'sources = [{{ url = "{PLACEHOLDER}", sha256 = "{PLACEHOLDER}" }}]'
_GCC_RUNTIMES = ("libgfortran", "libquadmath", "libgomp", "libstdc++", "libgcc", "libatomic")
_GCC_BUILDS = {
    Format.ELF: "Linux builds are usually a distribution's: pass that image with --image, or name "
    "the package with `purl` in place of `sources`.",
    Format.MACHO: "macOS builds are usually Homebrew's or conda-forge's, whose recipes add a patch "
    "for Apple silicon. `brew fetch --build-from-source FORMULA` downloads both.",
    Format.PE: "Windows builds are usually those of Rtools, MSYS2 or MinGW-w64. List their patches "
    "too: MSYS2 has whole source packages at https://repo.msys2.org/mingw/sources/.",
}
_OTHER_BUILDS = {
    Format.MACHO: "Homebrew keeps what it compiled in `brew --cache`; for a bottle, run "
    "`brew fetch --build-from-source FORMULA` first.",
    Format.PE: "vcpkg keeps what it compiled in downloads/, and the patches in ports/NAME.",
}


def declare_library(project: Project, path: str, sha256: str, component: Component) -> str:
    """Return a `[[component]]` for a third party's library."""
    lines = [*_component_head(project, path), _pair("name", component.name)]
    if component.needs_source and parse_name(path).hashes:
        # A source is that of one build, and a wheel may hold two builds of a library.
        lines[-2] = f"files = [{_quote(glob.escape(path.rpartition('/')[2]))}]"
    if component.linkage is Linkage.STATIC:
        lines.append("static = true")
    lines.append(_pair("license", component.license or PLACEHOLDER))
    if component.needs_source:
        tie = f"sha256 = [{_quote(sha256)}]"
        lines.insert(2, _pair("versions", f"=={project.version}") if project.version else tie)
        lines += [_pair("version", component.version or PLACEHOLDER), _SOURCES]
        lines += comment(_whereabouts(project, component))
    return "\n".join(lines)


def declare_own(project: Project, path: str) -> str:
    """Return a `[[component]]` that claims a file as the project's own."""
    return "\n".join([*_component_head(project, path), "own = true"])


def declare_own_source(project: Project) -> str:
    """Return a `[[project]]` that gives the project's own source."""
    lines = ["[[project]]", _pair("name", project.label)]
    return "\n".join([*lines, _pair("versions", f"=={project.version or '*'}"), _SOURCES])


def waive(project: Project, code: Code, path: str, component: str | None, today: date) -> str:
    """Return a `[[waiver]]` for one finding."""
    return "\n".join(
        [
            "[[waiver]]",
            _pair("project", project.label),
            *([] if component else _platforms(project)),
            _pair("finding", code),
            _pair("component", component) if component else _files(path),
            _pair("reason", PLACEHOLDER),
            _pair("approver", PLACEHOLDER),
            f"expires = {_suggested_expiry(today)}",
        ]
    )


def tables_in(fix: str) -> str | None:
    """Return the configuration part of a fix, without the sentences before it."""
    _, start, rest = fix.partition("\n[[")
    return start.lstrip() + rest if start else None


def _component_head(project: Project, path: str) -> list[str]:
    return ["[[component]]", _pair("project", project.label), *_platforms(project), _files(path)]


def _platforms(project: Project) -> list[str]:
    """Keep a pattern from reaching files of the same name in other platforms' wheels."""
    return [f"platforms = [{_quote(glob.escape(tag))}]" for tag in project.platforms[-1:]]


def _whereabouts(project: Project, component: Component) -> str:
    """Say where the source of such a build is usually found."""
    tag = "".join(project.platforms[-1:])
    systems = {"linux": Format.ELF, "macosx": Format.MACHO, "win": Format.PE}
    system = next((kind for word, kind in systems.items() if word in tag), Format.OTHER)
    if component.origin.package:
        return ""
    if not component.name.startswith(_GCC_RUNTIMES):
        home = f"Its home is {component.upstream}. " if component.upstream else ""
        return home + _OTHER_BUILDS.get(system, "")
    release = f"gcc-{component.version}/" if component.version else ""
    upstream = f"It is a part of GCC, whose releases are at https://ftp.gnu.org/gnu/gcc/{release}"
    return f"{upstream}. {_GCC_BUILDS.get(system, '')}"


def comment(text: str) -> list[str]:
    """Return the lines of a TOML comment, which no text from a wheel can break out of."""
    printable = "".join(char if char.isprintable() else " " for char in text)
    lines = textwrap.wrap(printable, 98, break_on_hyphens=False, break_long_words=False)
    return [f"# {line}" for line in lines]


def _files(path: str) -> str:
    """Return a pattern that still fits after a rebuild changes hashes and interpreter tags."""
    name = path.rpartition("/")[2]
    for hash_ in parse_name(path).hashes[:1]:
        return f"files = [{_quote(glob.escape(name.partition(hash_)[0]) + '*')}]"
    pattern = glob.escape(path)
    if tagged := re.fullmatch(r"(.*)\.cp[^./]*\.(so|pyd)", pattern):
        pattern = f"{tagged[1]}.*.{tagged[2]}"
    return f"files = [{_quote(pattern)}]"


def _pair(key: str, value: str) -> str:
    return f"{key} = {_quote(value)}"


def _quote(value: str) -> str:
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def _suggested_expiry(today: date) -> date:
    """Return the end of a year, so that a fix reads the same from one run to the next."""
    return date((today + timedelta(days=183)).year, 12, 31)
