"""What is wrong with an artifact, why, and how to put it right."""

from collections.abc import Iterator, Sequence
from datetime import date

import msgspec

from compliance import licenses
from compliance.base.wording import count
from compliance.catalog.names import parse_name
from compliance.catalog.scope import Project
from compliance.ecosystems.registry import Ecosystems
from compliance.model.assessment import Component, Origin
from compliance.model.facts import Artifact, BinaryKind, Format, NativeFile
from compliance.model.kinds import Code, Linkage, PackageKind, Role, Severity
from compliance.notices.check import MissingNotice
from compliance.origins.subject import (
    Claim,
    Conflict,
    Problem,
    Subject,
    Trace,
    TracedFile,
    is_language_package,
)
from compliance.policy import fixes

_CONDA_ADVICE = (
    "Pass its conda environment with `--image rootfs:FOLDER`, or declare the upstream tarball "
    "and the conda recipe with its patches:"
)
_BUILT = "If you built it, pass its archive, scripts and patches with --build-sources DIR."
_NARROW = "Narrow the `files` of that table so that it leaves this file out, or correct it."
_CONFLICT_ADVICE = {
    Claim.OWN: _NARROW,
    Claim.NAME: _NARROW,
    Claim.BUILD: "Remove or correct that `purl`: the file itself shows its build.",
    Claim.LICENSE: f"{_NARROW} If you hold another licence, such as a commercial one, record it:",
    Claim.SBOM: "Pass the image that the wheel was built in. If the library was patched or "
    "installed over the package's, declare the source that it was built from:",
}


class Observation(msgspec.Struct, frozen=True):
    """A finding before the policy has weighed it."""

    code: Code
    path: str | None
    component: str | None
    message: str
    fix: str
    severity: Severity | None = None
    """Its default, where that is not the one of its code."""


def observe_file(traced: TracedFile, project: Project, today: date) -> Iterator[Observation]:
    """Yield what is wrong with one file and with each library in it."""
    file = traced.subject.file
    if file.facts.error:
        yield Observation(
            Code.FILE_UNREADABLE,
            file.path,
            None,
            f"What it holds is unknown, because it cannot be read: {file.facts.error}",
            "Rebuild the file or leave it out. If it is meant to be so, record a waiver:\n"
            + fixes.waive(project, Code.FILE_UNREADABLE, file.path, None, today),
        )
    elif traced.role is Role.UNATTRIBUTED and file.facts.kind is not BinaryKind.DATA:
        yield _unattributed(traced, project)
    for conflict in traced.conflicts:
        yield _conflict(conflict, file, project, today)
    together = bool(unlicensed_packages(traced))
    for trace in (each for each in traced.traces if not each.component.build_only):
        if trace.component.license or not (together and is_language_package(trace.component)):
            yield from _licence(trace, traced.subject, project, today)
        yield from _source(trace, file, project)


def observe_sboms(artifact: Artifact, project: Project, today: date) -> Iterator[Observation]:
    """Yield each damaged SBOM of a wheel, which may be all that tells of a linked library."""
    for sbom in (each for each in artifact.sboms if each.error):
        yield Observation(
            Code.FILE_UNREADABLE,
            sbom.path,
            None,
            f"What this SBOM lists is unknown, because it cannot be read: {sbom.error}",
            "Build the wheel again. If it is meant to be so, record a waiver:\n"
            + fixes.waive(project, Code.FILE_UNREADABLE, sbom.path, None, today),
        )


def observe_notices(artifact: Artifact, lacking: Sequence[MissingNotice]) -> Iterator[Observation]:
    """Yield an observation for each licence text that the artifact lacks.

    A file's permissive crates and modules make one.
    """
    groups: dict[object, list[MissingNotice]] = {}
    for each in lacking:
        folds = each.language_package and not each.copyleft
        groups.setdefault(each.path if folds else each, []).append(each)
    for first, *others in groups.values():
        what = f"text of {first.component} ({', '.join(first.licenses)})"
        if others:
            names = [each.component for each in (first, *others)]
            what = f"texts of {count(len(names), 'package')} ({some(names)})"
        yield Observation(
            Code.NOTICE_MISSING,
            first.path,
            None if others else first.component,
            f"The {artifact.kind} lacks the licence {what}.",
            "Ship the text with the build, or publish with --embed, which adds it to a wheel. "
            "Where no package has the text, name it in `license-files` of a [[component]].",
            Severity.BLOCK if first.copyleft else Severity.WARN,
        )


def observe_own_source(
    project: Project,
    own_license: str | None,
    provided: bool,
    problem: Problem | None,
    reason: str | None = None,
) -> Iterator[Observation]:
    """Yield what is wrong with the source of the project's own code.

    `reason` says why it is owed, where the project's licence alone does not.
    """
    if reason is None and own_license and licenses.terms(own_license).copyleft:
        reason = f"The project is itself under {own_license}."
    if problem and problem.code is not Code.OWN_SOURCE_MISSING:
        fix = "Correct the `sources` that the configuration gives for the project."
        yield Observation(problem.code, None, project.label, problem.reason, fix)
    elif problem or (reason and not provided):
        yield Observation(
            Code.OWN_SOURCE_MISSING,
            None,
            project.label,
            problem.reason if problem else f"No source goes with {project.label}. {reason}",
            "Put its sdist beside the wheels, or declare its source:\n"
            + fixes.declare_own_source(project),
        )


def observe_project_license(project: Project, declared: str, stated: str | None) -> Observation:
    """Return the conflict between the licence of a `[[project]]` and that of the metadata."""
    return Observation(
        Code.DECLARATION_CONFLICT,
        None,
        project.label,
        f"A [[project]] gives {project.label} the licence {declared}, but its metadata says "
        f"{stated}.",
        "Correct the licence in the project's metadata and build again, or correct the table.",
    )


def lacking_package(origin: Origin, ecosystems: Ecosystems) -> str | None:
    """Return the source package that `origin` names, if other files were published in its place."""
    names = {file.filename for file in origin.source_files}
    is_file = any(each.is_source_file(origin.source or "") for each in ecosystems)
    return origin.source if names and is_file and origin.source not in names else None


def unlicensed_packages(traced: TracedFile) -> list[Component]:
    """Return a file's crates, modules and jars of unknown licence, if there are several."""
    components = (each.component for each in traced.traces if not each.component.build_only)
    unlicensed = [each for each in components if is_language_package(each) and not each.license]
    return unlicensed if len(unlicensed) > 1 else []


def some(names: Sequence[str]) -> str:
    """Return the first few names of a list."""
    return ", ".join(names[:3]) + (", ..." if names[3:] else "")


def _unattributed(traced: TracedFile, project: Project) -> Observation:
    file = traced.subject.file
    message = "It is not a known library, and nothing shows that it is the project's own."
    if traced.mark:
        message = (
            f"It is not a known library, and seems to be a third party's. {traced.mark.reason}"
        )
        name = traced.subject.library
        library = Component(name.partition(".")[0] if file.facts.python_module else name)
        fix = (
            "Declare what it is, unless you know that the project's own code built it:\n"
            + fixes.declare_library(project, file.path, file.sha256, library)
        )
    else:
        fix = "If it is someone else's, give its name and licence in place of `own`:\n"
        fix += fixes.declare_own(project, file.path)
    return Observation(Code.FILE_UNATTRIBUTED, file.path, None, message, fix)


def _conflict(conflict: Conflict, file: NativeFile, project: Project, today: date) -> Observation:
    code, name = Code.DECLARATION_CONFLICT, conflict.component
    fix = _CONFLICT_ADVICE[conflict.claim]
    if conflict.claim is Claim.LICENSE:
        fix += "\n" + fixes.waive(project, code, file.path, name, today)
    elif conflict.claim is Claim.SBOM:
        library = Component(name, needs_source=True)
        fix += "\n" + fixes.declare_library(project, file.path, file.sha256, library)
    return Observation(code, file.path, name, conflict.message, fix)


def _licence(
    trace: Trace, subject: Subject, project: Project, today: date
) -> Iterator[Observation]:
    component, file = trace.component, subject.file
    name, expression = component.name, component.license

    def observation(code: Code, message: str, fix: str) -> Observation:
        return Observation(code, file.path, name, message, fix)

    if expression is None:
        packaged = _in_image(file) and not is_language_package(component)
        declare = "Pass the build image with --image, or declare" if packaged else "Declare"
        stated = (
            f"Its distribution's copyright file says: {each.value}."
            for each in component.evidence
            if each.kind == "distribution-license"
        )
        known = subject.match or component.origin.package or component.linkage is Linkage.STATIC
        own = " (for the project's own library, write `own = true` in place of name and licence)"
        yield observation(
            Code.LICENSE_UNKNOWN,
            _sentences(f"{name} is bundled, and its licence is not known.", *stated, *trace.notes),
            f"{declare} the licence as an SPDX expression{'' if known else own}:\n"
            + fixes.declare_library(project, file.path, file.sha256, component),
        )
        return
    if licenses.terms(expression).restricted:
        yield observation(
            Code.RESTRICTED,
            f"{name} is not free to pass on ({expression}): that needs its owner's approval.",
            "Leave it out. Its vendor declares it with `own = true` in a [[component]]; "
            "anyone else records the approval:\n"
            + fixes.waive(project, Code.RESTRICTED, file.path, name, today),
        )


def _source(trace: Trace, file: NativeFile, project: Project) -> Iterator[Observation]:
    component = trace.component
    declaration = fixes.declare_library(project, file.path, file.sha256, component)
    if trace.problem:
        code, message = trace.problem.code, trace.problem.reason
        fix = _advice_on_fetching(trace, code, declaration)
    elif component.needs_source and component.origin.source is None:
        if trace.declaration and trace.declaration.sources:
            return
        reason, advice = _why_unknown(trace, file)
        code, fix = Code.SOURCE_MISSING, f"{advice}\n{declaration}"
        owed = f"{component.name} ({component.license}) needs its source, and {reason}"
        message = _sentences(owed, *trace.notes)
    else:
        return
    yield Observation(code, file.path, component.name, message, fix)


def _advice_on_fetching(trace: Trace, code: Code, declaration: str) -> str:
    source = trace.component.origin.source
    if code is Code.SOURCE_UNSIGNED:
        return 'Name the signer\'s public key in the configuration: keys = ["KEY-FILE"]'
    if trace.declaration and trace.declaration.sources:
        return "Correct the `sources` of its [[component]]."
    if any(each.kind in ("build-source", "sdist") for each in trace.component.evidence):
        return "Put right the files that the message names, and run again."
    if source is None:
        return (
            "Pass --build-sources the one archive that this wheel was built from, and all its "
            f"patches. Or declare them:\n{declaration}"
        )
    if code is Code.SOURCE_INVALID:
        return f"Get an intact {source} from its publisher, and pass it with --source-repo DIR."
    return f"Pass a place that holds {source} with --source-repo, or declare it:\n{declaration}"


def _why_unknown(trace: Trace, file: NativeFile) -> tuple[str, str]:
    """Return why no source is known, and what to do about it."""
    package = trace.component.origin.package
    if package and is_language_package(trace.component):
        label = "-".join(filter(None, (package.name, package.version)))
        return "no registry can be asked for it.", f"Declare {label}'s source:"
    if package and package.kind is PackageKind.CONDA:
        return (
            f"it is from the conda package {package.name} {package.version}, "
            "whose build is not recorded.",
            _CONDA_ADVICE,
        )
    if package:
        return (
            f"the source package of {package.name} {package.version} is not known.",
            "Pass the build image with --image, or declare the source:",
        )
    if trace.component.linkage is Linkage.STATIC:
        return (
            "static code does not show which build it came from.",
            f"{_BUILT} Or declare its source, or its package with `purl` in place of `sources`:",
        )
    if any("conda" in (each.vendor or "").lower() for each in file.facts.compilers):
        return (
            "conda's compiler built it, and it is not known which package it is from.",
            _CONDA_ADVICE,
        )
    if len(parse_name(file.path).hashes) > 1:
        return (
            "it was repaired twice, so it came with another wheel and from that wheel's image.",
            "Pass that image with a further --image (often manylinux2014), or declare its source:",
        )
    return (
        "it is not known which build it came from.",
        f"{_BUILT} Or pass the image that it came from with --image, or declare its source:"
        if _in_image(file)
        else f"{_BUILT} Or declare its source, with any patches and the script that built it:",
    )


def _in_image(file: NativeFile) -> bool:
    """Tell whether a build image could hold it: images are Linux systems."""
    return file.facts.format is Format.ELF


def _sentences(*parts: str) -> str:
    return " ".join(dict.fromkeys(parts))
