"""What a record concludes, against its file and against today's rules.

A fault is something that no version would have concluded. Where only today's rules or catalogue
disagree, that is an advisory, whichever version the record names.
"""

import re
from collections.abc import Iterator

from compliance import licenses
from compliance.base.wording import count
from compliance.catalog import Catalog
from compliance.catalog.scope import same_library
from compliance.model.assessment import Assessment, Component, InventoryFile
from compliance.model.facts import Artifact, ArtifactKind, Format
from compliance.model.kinds import Code, Linkage, Role
from compliance.model.record import Record
from compliance.origins.subject import is_language_package
from compliance.policy import recheck
from compliance.policy.findings import some
from compliance.policy.recheck import is_declared
from compliance.policy.weighing import Policy

_GRAVE = {
    Code.LICENSE_UNKNOWN,
    Code.LICENSE_UNEXPLAINED,
    Code.RESTRICTED,
    Code.COPYLEFT_CONFLICT,
    Code.FILE_UNREADABLE,
}
_ALWAYS_COPYLEFT = re.compile(r"[AL]?GPL-\d\.\d-(only|or-later)")
_GRAFTED = re.compile(r"\.libs/[^/]+-[0-9a-f]{8}\.[^/]*so[^/]*$")


def wrong_conclusions(record: Record, fresh: Assessment, catalog: Catalog) -> Iterator[str]:
    """Yield what no version would conclude from the file and the record's own libraries."""
    assessment = record.artifact
    told = {(f.code, f.path) for f in assessment.findings}
    for file, c in assessment.components():
        if _always_owes_source(c) and not c.needs_source:
            yield f"It says that {c.name} in {file.path} needs no source, and {c.license} does."
        untold = c.license is None and (Code.LICENSE_UNKNOWN, file.path) not in told
        if untold and assessment.kind is not ArtifactKind.SDIST and not is_language_package(c):
            yield f"It leaves out the finding {Code.LICENSE_UNKNOWN} for {file.path}."
    for old, new in _pairs(assessment, fresh):
        grafted = new.format is Format.ELF and _GRAFTED.search(new.path)
        if old.role == Role.UNATTRIBUTED and grafted:
            yield f"It leaves out the library {old.path}, which a repair tool copied in."
        for found in new.components if (Code.DECLARATION_CONFLICT, old.path) not in told else ():
            known = _counterpart(old, found, catalog)
            if known and recheck.is_other_build(known, found):
                yield (
                    f"It says that {old.path} is from {known.origin.purl}, and the file is "
                    f"marked as {found.origin.purl}."
                )


def todays_advice(record: Record, artifact: Artifact, policy: Policy) -> Iterator[str]:
    """Yield what today's rules would add, for the libraries that the record lists."""
    assessment = record.artifact
    for file, c in assessment.components():
        owed = recheck.with_todays_terms(c).needs_source and not c.needs_source
        if owed and not _always_owes_source(c):
            yield f"By today's rules {c.name} ({c.license}) in {file.path} needs its source."
    told = {(f.code, f.path, f.component) for f in assessment.findings}
    for seen in policy.observe_recorded(artifact, assessment):
        if seen.code in _GRAVE and (seen.code, seen.path, seen.component) not in told:
            where = seen.path or assessment.filename
            yield f"Today's rules add the finding {seen.code} for {where}: {seen.message}"


def catalog_advice(record: Record, fresh: Assessment, catalog: Catalog) -> Iterator[str]:
    """Yield what today's catalogue makes of the files that the record does list."""
    for old, new in _pairs(record.artifact, fresh):
        packages = []
        for found in (each for each in new.components if each.license):
            known = _counterpart(old, found, catalog)
            if known is None and is_language_package(found) and not found.needs_source:
                packages.append(found.name)
                continue
            if known is None:
                said = "calls the file the project's own" if _owned(old, found) else "lacks it"
            elif _is_graver(found, known):
                said = f"gives its licence as {known.license or 'unknown'}"
                said += ", by the publisher's declaration" if is_declared(known) else ""
            else:
                continue
            owed = ", which needs its source" if found.needs_source else ""
            yield (
                f"Today's catalogue finds {found.name} ({found.license}) in {old.path}{owed}. "
                f"The record {said}."
            )
        if packages:
            listed = f"{count(len(packages), 'package')} ({some(packages)})"
            yield f"It does not list {listed} in {old.path}, for which no source is owed."


def _always_owes_source(component: Component) -> bool:
    """A crate may only have served the build, and vendored Python is its own source."""
    plain = _ALWAYS_COPYLEFT.fullmatch(component.license or "")
    return bool(plain) and not is_language_package(component)


def _pairs(old: Assessment, new: Assessment) -> list[tuple[InventoryFile, InventoryFile]]:
    recorded = {file.path: file for file in old.files}
    return [(recorded[file.path], file) for file in new.files if file.path in recorded]


def _counterpart(file: InventoryFile, found: Component, catalog: Catalog) -> Component | None:
    """A file is one library, which a declaration may have renamed."""
    for known in (each for each in file.components if _is_linked_in(each) == _is_linked_in(found)):
        if not _is_linked_in(known) or same_library(known.name, found.name, catalog):
            return known
    return None


def _is_linked_in(component: Component) -> bool:
    """A linkage that a later version has added is no file of its own either."""
    return component.linkage is not Linkage.SHARED


def _owned(file: InventoryFile, found: Component) -> bool:
    return file.role == Role.OWN and not _is_linked_in(found)


def _is_graver(found: Component, known: Component) -> bool:
    if found.license is None or (recorded := recheck.readable(known.license)) is None:
        return True
    now, then = licenses.terms(found.license), licenses.terms(recorded)
    owes_more = found.needs_source and not known.needs_source
    return owes_more or now.strong > then.strong or now.restricted > then.restricted
