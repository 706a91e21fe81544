"""Adding what a record knows to today's reading of its wheel.

A record is believed only on what the wheel alone cannot show. Its declarations are held against
the files as a `[[component]]` is when publishing, and all findings are concluded again.
"""

from collections.abc import Iterator
from functools import partial

from compliance import licenses
from compliance.assess import Assessor
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.catalog.scope import Project
from compliance.ecosystems.interface import Stated
from compliance.ecosystems.registry import Ecosystems
from compliance.model.assessment import Assessment, Component, Finding, InventoryFile
from compliance.model.facts import Artifact, Evidence
from compliance.model.kinds import Code, Role
from compliance.model.settings import Declaration
from compliance.origins.conflicts import Conflicts
from compliance.origins.license_claims import fits_project
from compliance.origins.project_names import ProjectNames
from compliance.origins.subject import Claim, Subject, subject_of
from compliance.policy.compatibility import settle
from compliance.policy.findings import Observation, observe_notices
from compliance.policy.recheck import (
    as_built,
    as_recorded,
    is_declared,
    is_other_build,
    is_static,
    readable,
    with_todays_terms,
)
from compliance.policy.weighing import Policy

_CALLED_OWN = Evidence("record", "The publisher calls this file the project's own.")
_SEEN_BY_PUBLISHER = {Code.SOURCE_UNSIGNED, Code.SOURCE_INVALID, Code.DECLARATION_CONFLICT}
_CONCLUDED_AGAIN = set(Code) - _SEEN_BY_PUBLISHER
_FIX = (
    "Publish a new build with the right declaration. If the record is right, as with a commercial "
    "licence, record a waiver in the audit's configuration."
)


class RecordedAssessment:
    """Combines one wheel's record with today's assessment.

    `waivers` is the policy that holds the publisher's waivers as well as the auditor's.
    """

    def __init__(
        self, artifact: Artifact, assessor: Assessor, waivers: Policy, ecosystems: Ecosystems
    ) -> None:
        self._artifact, self._project = artifact, Project.of(artifact, None, None)
        self._assessor, self._catalog, self._ecosystems = assessor, assessor.catalog, ecosystems
        self._waived = partial(waivers.accepts_conflict, self._project)

    def combine(self, fresh: Assessment, recorded: Assessment) -> Assessment:
        """Return `fresh` with what `recorded` adds and the bytes do not contradict."""
        artifact, catalog = self._artifact, self._catalog
        license_, refuted = self._own_license(fresh, recorded)
        names = ProjectNames.of(artifact, self._project)
        conflicts = Conflicts(names, license_, catalog, self._ecosystems, self._waived)
        known = {(file.path, file.sha256): file for file in recorded.files}
        natives = {file.path: file for file in artifact.files}
        files = []
        for new in fresh.files:
            old, native = known.get((new.path, new.sha256)), natives.get(new.path)
            subject = subject_of(native, catalog) if old and native else None
            files.append(self._file(old, new, subject, conflicts) if old else new)
            for each in conflicts.of(native) if native else ():
                message = each.message.replace("A [[component]]", "Its record")
                code = Code.DECLARATION_CONFLICT
                refuted.append(Observation(code, new.path, each.component, message, _FIX))
        both = replace(fresh, files=tuple(files), license=license_)
        both = replace(both, files=self._settled(both), own_sources=recorded.own_sources)
        return replace(both, findings=tuple(self._findings(both, fresh, recorded, refuted)))

    def _own_license(
        self, fresh: Assessment, recorded: Assessment
    ) -> tuple[str | None, list[Observation]]:
        project, metadata, said = self._project, self._artifact.metadata, readable(recorded.license)
        tables = self._assessor.declarations.projects
        configured = any(p.license and project.matches(p.name, p.versions) for p in tables)
        if configured or said in (None, fresh.license):
            return fresh.license, []
        if metadata is None or said is None or fits_project(said, metadata):
            return said, []
        stated = licenses.project_license(metadata, self._artifact.texts)
        message = f"Its record gives it the licence {said}, but its metadata says {stated}."
        conflict = Observation(Code.DECLARATION_CONFLICT, None, project.label, message, _FIX)
        return said if self._waived(None, project.label) else fresh.license, [conflict]

    def _file(
        self, old: InventoryFile, new: InventoryFile, subject: Subject | None, conflicts: Conflicts
    ) -> InventoryFile:
        """Today's file, with the recorded libraries that its bytes do not contradict."""
        components = [as_built(with_todays_terms(c), new.components) for c in old.components]
        is_own = old.role is Role.OWN
        role = old.role if is_own or not all(map(is_static, components)) else new.role
        for found in new.components:
            if is_own and not is_static(found):
                components = list(filter(is_static, components))
                if not _admits_own(found, subject, conflicts):
                    role = Role.BUNDLED
                    components.append(found)
                elif found.license:
                    evidence = (*found.evidence, _CALLED_OWN)
                    components.append(replace(found, evidence=evidence, needs_source=False))
            elif fitting := [i for i, each in enumerate(components) if _same(each, found)]:
                said = components[fitting[0]]
                admitted = self._admits(said, found, subject, conflicts)
                components[fitting[0]] = _component(said, found, self._catalog, admitted)
            else:
                components.append(found)
        return replace(new, role=role, components=tuple(components))

    def _admits(
        self, said: Component, found: Component, subject: Subject | None, conflicts: Conflicts
    ) -> bool:
        """Tell whether the record's name and licence hold. The audit's own tables outrank them."""
        if subject is None or is_declared(found):
            return True
        table = Declaration("", name=said.name, version=said.version, license=said.license)
        if not conflicts.admits(subject, found, table, None):
            return False
        if is_other_build(said, found):
            message = f"Its record names {said.origin.purl}, but it is from {found.origin.purl}."
            return conflicts.add(subject, found.name, Claim.BUILD, message)
        return True

    def _settled(self, both: Assessment) -> tuple[InventoryFile, ...]:
        """Return the files with the side of each `OR` that today's rules choose."""
        traced = settle(list(as_recorded(self._artifact, both, self._catalog)), both.license)
        chosen = {
            (file.subject.file.path, c.name, c.version, c.linkage): c
            for file in traced
            for c in (trace.component for trace in file.traces)
        }

        def settled(file: InventoryFile) -> InventoryFile:
            held = (
                chosen.get((file.path, c.name, c.version, c.linkage), c) for c in file.components
            )
            return replace(file, components=tuple(held))

        return tuple(map(settled, both.files))

    def _findings(
        self, both: Assessment, fresh: Assessment, recorded: Assessment, refuted: list[Observation]
    ) -> Iterator[Finding]:
        """Yield the findings on `both`, and those that only a publisher sees."""
        artifact, policy = self._artifact, self._assessor.policy
        # The wheel may hold a package's own text, which only the publisher had to compare with.
        compared = {
            (f.path, c.name) for f, c in both.components() if c.texts and not c.needs_source
        }
        compared -= {
            (f.path, f.component) for f in recorded.findings if f.code == Code.NOTICE_MISSING
        }
        lacking = observe_notices(artifact, self._assessor.notices.missing(artifact, both.files))
        observations = [
            *refuted,
            *policy.observe_recorded(artifact, both),
            *(each for each in lacking if (each.path, each.component) not in compared),
        ]
        yield from policy.weigh(observations, both.files, self._project)
        told = {(str(each.code), each.path, each.component) for each in observations}
        of_configuration = (f for f in fresh.findings if f.code == Code.DECLARATION_CONFLICT)
        of_publisher = (f for f in recorded.findings if f.code not in _CONCLUDED_AGAIN)
        for each in (*of_configuration, *of_publisher):
            if (key := (each.code, each.path, each.component)) not in told:
                told.add(key)
                yield each


def _admits_own(found: Component, subject: Subject | None, conflicts: Conflicts) -> bool:
    if subject is None or is_declared(found):
        return False
    package = found.origin.package
    stated = Stated(package, found.evidence) if package else None
    return conflicts.admits_own(subject, found, stated)


def _same(old: Component, new: Component) -> bool:
    """A file is one library, which a declaration may have renamed."""
    return old.linkage == new.linkage and (not is_static(new) or old.name == new.name)


def _component(old: Component, new: Component, catalog: Catalog, admitted: bool) -> Component:
    """A refuted name or licence has no effect, but the source that goes with it is still there."""
    better_known = not old.origin.source and (new.origin.source or is_declared(new))
    if admitted:
        believed = new if better_known else old
        believed = replace(believed, license=_license(old, new, catalog))
    else:
        other = better_known or is_other_build(old, new)
        believed = new if other else replace(new, origin=old.origin)
    return with_todays_terms(replace(believed, texts=old.texts or new.texts))


def _license(old: Component, new: Component, catalog: Catalog) -> str | None:
    """Today's licence, unless the record declares one or today's reading has none."""
    if new.license is None or (old.license and is_declared(old) and not is_declared(new)):
        return old.license
    library = catalog.get(new.name)
    if library and not is_declared(new) and new.license == catalog.license_at(library, new.version):
        # The record may know the version from the package, where the file does not show it.
        return catalog.license_at(library, new.version or old.version)
    return new.license
