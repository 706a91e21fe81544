"""What changed between two sets of wheels: libraries, licences, origins and compilers."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from compliance.base.values import replace
from compliance.catalog.names import parse_name
from compliance.model.assessment import Assessment, Component, InventoryFile
from compliance.model.facts import ArtifactKind, Format
from compliance.model.kinds import Code, Linkage, PackageKind, Role
from compliance.origins.inventory import chains_of


@dataclass(frozen=True)
class Change:
    """One difference between two releases."""

    kind: str
    """`library` (added or removed), `version`, `license`, `origin`, `compiler`, or
    `unreadable` for a file that differs and whose libraries are unknown."""
    subject: str
    old: str | None
    new: str | None
    chain: tuple[str, ...] = ()
    """For an added library, the files that brought it in."""


_SYSTEM_VERSION = re.compile(r"^([a-z]+linux|macosx)(?:_\d+_\d+|\d+)")
_LANGUAGES: dict[str, str] = {
    PackageKind.CARGO: "crate",
    PackageKind.GOLANG: "Go module",
    PackageKind.MAVEN: "Java",
    PackageKind.PYPI: "Python",
}
_ASPECTS: dict[str, Callable[[Component], str | None]] = {
    "version": lambda component: component.version,
    "license": lambda component: component.license,
    "origin": lambda component: component.origin.source or _build(component.origin.purl),
}


def compare(old: Sequence[Assessment], new: Sequence[Assessment]) -> list[Change]:
    """Return what changed from `old` to `new`.

    A change on one platform is listed by itself, where the others would hide it.
    """
    changes = _compare(old, new)
    told = {(each.kind, each.subject) for each in changes}
    whole = {each.subject for each in changes if each.kind == "library"}
    was, now = _by_platform(old), _by_platform(new)
    for platform in sorted(was.keys() & now.keys()):
        changes += [
            replace(each, subject=f"{each.subject} on {platform}")
            for each in _compare(was[platform], now[platform])
            if (each.kind, each.subject) not in told and each.subject not in whole
        ]
    return changes


def _by_platform(assessments: Sequence[Assessment]) -> dict[str, list[Assessment]]:
    """Without the version of the system, which moves from one release to the next."""
    groups: dict[str, list[Assessment]] = {}
    for each in (each for each in assessments if each.kind is ArtifactKind.WHEEL):
        tag = each.filename.rpartition("-")[2].partition(".")[0]
        groups.setdefault(_SYSTEM_VERSION.sub(r"\1", tag), []).append(each)
    return groups


def _compare(old: Sequence[Assessment], new: Sequence[Assessment]) -> list[Change]:
    before, after = _libraries(old), _libraries(new)
    chains = _chains(new)
    changes = _changed("license", "the project", (a.license for a in old), (a.license for a in new))
    for name in sorted(before.keys() | after.keys()):
        if name not in before:
            changes.append(Change("library", name, None, _summary(after[name]), chains[name]))
        elif name not in after:
            changes.append(Change("library", name, _summary(before[name]), None))
        else:
            changes += _library_changes(name, before[name], after[name])
    was, now = _compilers(old), _compilers(new)
    for name in sorted(was.keys() | now.keys()):
        if was.get(name) != now.get(name):
            changes.append(Change("compiler", name, was.get(name), now.get(name)))
    was, now = _unreadable(old), _unreadable(new)
    for path in sorted(was.keys() | now.keys()):
        if was.get(path) != now.get(path):
            changes.append(Change("unreadable", path, was.get(path), now.get(path)))
    return changes


def _library_changes(name: str, old: list[Component], new: list[Component]) -> list[Change]:
    aspects = dict(_ASPECTS)
    if _language(new[0]):
        # Its package URL only repeats the version. Another checksum of one version is news.
        del aspects["origin"]
        if {c.version for c in old} == {c.version for c in new} and all(map(_checksum, old + new)):
            aspects["origin"] = _checksum
    return [
        change
        for kind, aspect in aspects.items()
        for change in _changed(kind, name, map(aspect, old), map(aspect, new))
    ]


def _checksum(component: Component) -> str | None:
    return component.origin.package.checksum if component.origin.package else None


def _language(component: Component) -> str | None:
    return _LANGUAGES.get(component.origin.package.kind) if component.origin.package else None


def _unreadable(assessments: Sequence[Assessment]) -> dict[str, str]:
    """Return the hash of each file that cannot be read, since nothing else can be compared."""
    hashes: dict[str, list[str | None]] = {}
    for assessment in assessments:
        paths = {f.path for f in assessment.findings if f.code == Code.FILE_UNREADABLE}
        for file in (each for each in assessment.files if each.path in paths):
            hashes.setdefault(file.path, []).append(f"sha256:{file.sha256[:12]}")
    return {path: _joined(values) for path, values in hashes.items()}


def _held(assessment: Assessment) -> Iterator[tuple[InventoryFile, Component]]:
    """A library that nothing identifies is a library all the same."""
    yield from assessment.components()
    for file in assessment.files:
        if file.role is Role.UNATTRIBUTED and file.format is not Format.AR:
            yield file, Component(parse_name(file.path).stem)


def _label(component: Component) -> str:
    if language := _language(component):
        return f"{component.name} ({language})"
    return component.name + (" (static)" if component.linkage is Linkage.STATIC else "")


def _libraries(assessments: Sequence[Assessment]) -> dict[str, list[Component]]:
    libraries: dict[str, list[Component]] = {}
    for assessment in assessments:
        for _, component in _held(assessment):
            libraries.setdefault(_label(component), []).append(component)
    return libraries


def _chains(assessments: Sequence[Assessment]) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for assessment in assessments:
        chains = chains_of(assessment.files)
        for file, component in _held(assessment):
            found.setdefault(_label(component), chains.get(file.path, ()))
    return found


def _compilers(assessments: Sequence[Assessment]) -> dict[str, str]:
    builds: dict[str, list[str | None]] = {}
    for chain in (each for assessment in assessments for each in assessment.toolchains):
        build = f"{chain.version} ({chain.vendor})" if chain.vendor else chain.version
        builds.setdefault(chain.compiler, []).append(build)
    return {name: _joined(values) for name, values in builds.items()}


def _changed(
    kind: str, subject: str, old: Iterable[str | None], new: Iterable[str | None]
) -> list[Change]:
    was, now = _joined(old), _joined(new)
    return [Change(kind, subject, was, now)] if was and now and was != now else []


def _summary(components: Sequence[Component]) -> str:
    return _joined(" ".join(filter(None, (c.version, c.license))) for c in components)


def _joined(values: Iterable[str | None]) -> str:
    return ", ".join(sorted({value or "unknown" for value in values}))


def _build(purl: str | None) -> str | None:
    """Records of different ages give one build different qualifiers."""
    return purl and purl.partition("?")[0]
