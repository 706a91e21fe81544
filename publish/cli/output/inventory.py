"""What `inspect` prints: for each artifact its compilers, its libraries and its findings."""

import shutil
import sys
from collections import Counter
from collections.abc import Sequence

from compliance.base.wording import count
from compliance.licenses import terms
from compliance.model.assessment import Assessment, Component, Toolchain
from compliance.model.facts import ArtifactKind, Format
from compliance.model.kinds import Confidence, Linkage, PackageKind, Role
from publish.cli.output import findings
from publish.cli.output.tables import aligned
from publish.cli.terminal import one_line

_HEADINGS = ("LIBRARY", "VERSION", "LICENCE", "ORIGIN", "SOURCE OWED")
_OTHER_COMPILERS = 4
_LICENSE_WIDTH = 48
_MANY = {PackageKind.CARGO: "crate", PackageKind.GOLANG: "Go module"}


def describe(artifacts: Sequence[Assessment]) -> str:
    """Return each artifact's overview and findings, and the count of all findings."""
    blocks = []
    for artifact in artifacts:
        blocks += [overview(artifact), findings.describe([artifact], every_fix=False)]
    summary = " ".join([*findings.waived(artifacts), findings.tally(artifacts)])
    return "\n\n".join(filter(None, [*blocks, summary]))


def overview(artifact: Assessment) -> str:
    """Return an artifact's name, its compilers and the table of its libraries."""
    lines = [artifact.filename, f"  {_identity(artifact)}", *_compilers(artifact.toolchains)]
    table = [*_libraries(artifact), *_folded(artifact), *_conclusions(artifact)]
    return "\n".join([*map(one_line, lines), *([""] if table else []), *table])


def _identity(artifact: Assessment) -> str:
    files = [file for file in artifact.files if file.format is not Format.SBOM]
    roles = Counter(file.role for file in files)
    shares = ", ".join(f"{roles[role]} {role}" for role in Role if roles[role])
    contents = f"{count(len(files), 'native file')}: {shares}"
    if not files:
        contents = "An sdist" if artifact.kind is ArtifactKind.SDIST else "No native files"
    if artifact.name is None:
        return contents
    return (
        f"{artifact.name} {artifact.version} ({artifact.license or 'licence unknown'}). {contents}"
    )


def _compilers(toolchains: Sequence[Toolchain]) -> list[str]:
    names = [
        " ".join(filter(None, (each.compiler, each.version, each.vendor and f"({each.vendor})")))
        + f", in {count(each.files, 'file')}"
        for each in toolchains
    ]
    others = names[1 : 1 + _OTHER_COMPILERS]
    if more := len(names[1 + _OTHER_COMPILERS :]):
        others.append(f"{more} more (see --json)")
    return [f"  Built by {name}" for name in names[:1]] + [f"      also {name}" for name in others]


def _libraries(artifact: Assessment) -> list[str]:
    """One row for each build of a library, led by those that owe source."""
    paths: dict[tuple[str, ...], list[str]] = {}
    for file, component in sorted(artifact.components(), key=lambda pair: _rank(pair[1])):
        if not _folds(component):
            paths.setdefault(_row(component), []).append(file.path)
    if not paths:
        return []
    rows = [_HEADINGS, *paths]
    files = ["FILE", *(p[0] + (f" and {len(p) - 1} more" if p[1:] else "") for p in paths.values())]
    wide = aligned([(*row, file) for row, file in zip(rows, files, strict=True)])
    if not sys.stdout.isatty() or max(map(len, wide)) <= shutil.get_terminal_size().columns:
        return wide
    heading, *lines = aligned(rows)
    below = (f"    {one_line(file)}" for file in files[1:])
    return [heading, *(line for pair in zip(lines, below, strict=True) for line in pair)]


def _folds(component: Component) -> bool:
    """Tell whether it is one of the many crates or modules that owe no source."""
    package, license_ = component.origin.package, component.license
    if package is None or package.kind not in _MANY or component.needs_source:
        return False
    return license_ is None or not terms(license_).restricted


def _folded(artifact: Assessment) -> list[str]:
    """One line for each language's packages that have no row."""
    kinds: dict[PackageKind, dict[tuple[str, str | None], bool]] = {}
    for _, each in artifact.components():
        if each.origin.package and _folds(each):
            known = each.license is not None
            kinds.setdefault(each.origin.package.kind, {})[each.name, each.version] = known
    lines = []
    for kind, packages in kinds.items():
        permissive = sum(packages.values())
        shares = {"permissive": permissive, "of unknown licence": len(packages) - permissive}
        listed = ", ".join(f"{number:,} {words}" for words, number in shares.items() if number)
        lines.append(f"  {count(len(packages), _MANY[kind])}: {listed} (see --json)")
    return lines


def _conclusions(artifact: Assessment) -> list[str]:
    """How each fetched source is tied to its binary, and the licence that covers the whole."""
    origins = (component.origin for _, component in artifact.components())
    ties = [(each.source, each.correspondence) for each in origins if each.source_files]
    if artifact.own_correspondence or artifact.own_sources:
        ties.append((f"of {artifact.name or artifact.filename}", artifact.own_correspondence))
    lines = [f"Source {name}: {tie.wording if tie else 'not checked'}" for name, tie in ties]
    if artifact.covering_license not in (None, artifact.license):
        lines.append(f"License-Expression that covers it all: {artifact.covering_license}")
    return [f"  {one_line(line)}" for line in dict.fromkeys(lines)]


def _rank(component: Component) -> tuple[bool, bool, str]:
    return not component.needs_source, component.linkage is Linkage.STATIC, component.name.lower()


def _row(component: Component) -> tuple[str, ...]:
    origin, license_ = component.origin, component.license or "unknown"
    if len(license_) > _LICENSE_WIDTH:
        license_ = component.license_chosen or license_
    if len(license_) > _LICENSE_WIDTH:
        license_ = license_[: _LICENSE_WIDTH - 4].rpartition(" ")[0] + " ..."
    return (
        component.name + (" (static)" if component.linkage is Linkage.STATIC else ""),
        component.version or "-",
        license_,
        "-" if origin.confidence is Confidence.UNKNOWN else origin.confidence,
        (origin.source or "yes, not traced") if component.needs_source else "no",
    )
