"""The checks, from files on disk to findings: the stages in order."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_version

from compliance import licenses
from compliance.artifacts import discover, read_artifacts
from compliance.artifacts.nested import open_nested
from compliance.base.limits import Limits
from compliance.base.values import replace
from compliance.catalog import Catalog
from compliance.catalog.scope import Project
from compliance.licenses.rules import all_rules
from compliance.model.assessment import Assessment, Checked, Component, Package
from compliance.model.facts import Artifact, ArtifactKind, Metadata, NativeFile
from compliance.model.kinds import Code
from compliance.model.settings import Declarations
from compliance.notices.finder import NoticeFinder
from compliance.notices.needs import needs_of
from compliance.origins.built import BuiltHere
from compliance.origins.collect import Collector
from compliance.origins.embedded_releases import Releases
from compliance.origins.gcc_runtimes import with_gcc_versions
from compliance.origins.inventory import inventory_of, toolchains_of
from compliance.origins.license_claims import fits_project
from compliance.origins.own_source import OwnSources, SdistFinder, published_sdist
from compliance.origins.ownership import built_from_sdist
from compliance.origins.subject import TracedFile
from compliance.origins.tracing import Tracer
from compliance.policy.compatibility import covering_license, own_source_reason, settle
from compliance.policy.findings import (
    Observation,
    observe_notices,
    observe_own_source,
    observe_project_license,
)
from compliance.policy.weighing import Policy

_UNKNOWN_CODE = {Code.LICENSE_UNEXPLAINED, Code.FILE_UNATTRIBUTED, Code.FILE_UNREADABLE}


class _Traced(msgspec.Struct):
    """An artifact between tracing and weighing."""

    path: Path | None
    artifact: Artifact
    project: Project
    sdists: Sequence[Path]
    own_license: str | None
    observations: Sequence[Observation]
    files: list[TracedFile]


class Assessor(msgspec.Struct, frozen=True):
    """Runs the checks in order: read, trace, fetch sources, look for notices, weigh."""

    catalog: Catalog
    limits: Limits
    tracer: Tracer
    built: BuiltHere
    releases: Releases
    collector: Collector
    notices: NoticeFinder
    policy: Policy
    declarations: Declarations
    published_sdists: Sequence[SdistFinder] = ()
    """Where to ask for an sdist that is owed and is not among the files of the run."""

    def read(self, paths: Sequence[Path], *, tolerant: bool = False) -> list[tuple[Path, Artifact]]:
        """Read every file, so that bad input is refused before anything is fetched.

        With `tolerant`, a wheel with a wrong RECORD gets a finding instead.
        """
        return read_artifacts(paths, self.catalog.markers, self.limits, tolerant=tolerant)

    def prepare(self, metadata: Metadata) -> None:
        """Load what `check` will need for a wheel whose members are still being read."""
        licenses.project_license(metadata)
        all_rules()

    def check(
        self,
        read: Sequence[tuple[Path, Artifact]],
        *,
        fetch: bool,
        name: str | None = None,
        version: str | None = None,
    ) -> list[Checked]:
        """Assess the files of one run. `name` and `version` are those of its archives."""
        sdists = defaultdict(list)
        for path, artifact in read:
            if artifact.kind is ArtifactKind.SDIST:
                sdists[_release_of(Project.of(artifact, name, version))].append((path, artifact))
        run = []
        for path, artifact in read:
            project = Project.of(artifact, name, version)
            run.append(self._trace(path, artifact, project, sdists[_release_of(project)], fetch))
        self._trace_builds(run, fetch)
        checked = [
            Checked(path, artifact, self._assess(traced, fetch))
            for (path, artifact), traced in zip(read, run, strict=True)
        ]
        self.policy.report_idle_waivers([each.assessment for each in checked], fetched=fetch)
        return checked

    def check_paths(
        self,
        paths: Sequence[Path | str],
        *,
        fetch: bool,
        name: str | None = None,
        version: str | None = None,
        tolerant: bool = False,
    ) -> list[Checked]:
        """Assess wheels, sdists and archives, and those in folders."""
        found = discover([Path(path) for path in paths], archives=True) if paths else []
        read = self.read(found, tolerant=tolerant)
        return self.check(read, fetch=fetch, name=name, version=version)

    def assess(self, artifact: Artifact) -> Assessment:
        """Assess one artifact without fetching any source."""
        traced = self._trace(None, artifact, Project.of(artifact, None, None), (), False)
        return self._assess(traced, False)

    def with_policy(self, policy: Policy) -> "Assessor":
        """Return the same checks under another policy."""
        return replace(self, policy=policy)

    def marked_build(self, file: NativeFile) -> Package | None:
        """Return the package that the file's own marks name."""
        return self.tracer.marked_build(file)

    def _trace(
        self,
        path: Path | None,
        artifact: Artifact,
        project: Project,
        sdists: Sequence[tuple[Path, Artifact]],
        fetch: bool,
    ) -> _Traced:
        own_license, observations = self._license(artifact, project)
        sdist_paths = [each for each, _ in sdists]
        files = self.tracer.trace(
            artifact,
            project,
            fetching=fetch,
            open_file=partial(open_nested, path, limits=self.limits) if path else None,
            own_license=own_license,
            sdists=[each for _, each in sdists],
            waived=partial(self.policy.accepts_conflict, project),
            in_sdist=partial(built_from_sdist, path, sdist_paths, project, self.limits),
        )
        files = self.releases.described(files, [each for _, each in sdists], fetch=fetch)
        if artifact.kind is not ArtifactKind.SDIST:
            files = settle(files, own_license)
        files = self.releases.with_sources(files, fetch=fetch)
        if path:
            files = with_gcc_versions(path, files, self.catalog, self.limits)
        return _Traced(path, artifact, project, sdist_paths, own_license, observations, files)

    def _trace_builds(self, run: Sequence[_Traced], fetch: bool) -> None:
        """Trace what no package owns. The run is taken together, so each archive is read once."""
        results = self.built.from_build_sources(_with_paths(run), _owes_notice, pack=fetch)
        releases = defaultdict(list)
        for each, files in zip(run, results, strict=True):
            if each.artifact.kind is not ArtifactKind.SDIST:
                # A licence that an archive has supplied bears on the rest of its program.
                files = files if files == each.files else settle(files, each.own_license)
                releases[_release_of(each.project)].append(each)
            each.files = files
        for release in releases.values():
            sdists = partial(self._sdists, release[0], fetch)
            results = self.built.from_sdist(_with_paths(release), sdists, pack=fetch)
            for each, files in zip(release, results, strict=True):
                each.files = files

    def _sdists(self, traced: _Traced, fetch: bool) -> list[tuple[str, Path]]:
        """Return the sdists of the release with their names: the run's, else a published one."""
        if traced.sdists or not fetch:
            return [(each.name, each) for each in traced.sdists]
        published = published_sdist(traced.project, self.published_sdists)
        return [published] if published else []

    def _assess(self, each: _Traced, fetch: bool) -> Assessment:
        path, artifact, project, traced = each.path, each.artifact, each.project, each.files
        own_license, observations = each.own_license, list(each.observations)
        if fetch and path:
            traced = self.collector.collect(path, traced)
        files = inventory_of(traced)
        observations += self.policy.observe(artifact, traced, project, own_license)
        assessment = replace(_described(artifact, project, own_license), files=files)
        if artifact.kind is ArtifactKind.SDIST:
            return replace(assessment, findings=self.policy.weigh(observations, files, project))
        owed = own_source_reason(traced, own_license)
        own = OwnSources(self.declarations, self.collector, self.limits).find(
            path,
            artifact,
            files,
            project,
            each.sdists,
            owed=owed is not None,
            fetch=fetch,
            published=self.published_sdists,
        )
        observations += observe_notices(artifact, self.notices.missing(artifact, files))
        met = own.provided or owed is None
        observations += observe_own_source(project, own_license, met, own.problem, owed)
        unknown = any(each.code in _UNKNOWN_CODE for each in observations)
        return replace(
            assessment,
            toolchains=toolchains_of(files),
            findings=self.policy.weigh(observations, files, project),
            own_sources=own.files,
            own_correspondence=own.correspondence,
            covering_license=None if unknown else covering_license(traced, own_license),
        )

    def _license(
        self, artifact: Artifact, project: Project
    ) -> tuple[str | None, list[Observation]]:
        """Return the project's licence, and the conflict if a `[[project]]` gives another."""
        tables = (p for p in self.declarations.projects if project.matches(p.name, p.versions))
        declared = next((each.license for each in tables if each.license), None)
        metadata = artifact.metadata
        if metadata is None or (declared and fits_project(declared, metadata)):
            return declared, []
        stated = licenses.project_license(metadata, artifact.texts)
        if declared is None:
            return stated, []
        accepted = self.policy.accepts_conflict(project, None, project.label)
        conflict = observe_project_license(project, declared, stated)
        return declared if accepted else stated, [conflict]


def _described(artifact: Artifact, project: Project, own_license: str | None) -> Assessment:
    assessment = Assessment(
        artifact.filename,
        artifact.sha256,
        project.name,
        project.version,
        kind=artifact.kind,
        size=artifact.size,
        license=own_license,
    )
    metadata = artifact.metadata
    if metadata is None:
        return assessment
    return replace(
        assessment,
        summary=metadata.summary,
        author=metadata.author,
        home_page=metadata.home_page,
        requires_python=metadata.requires_python,
    )


def _with_paths(run: Sequence[_Traced]) -> list[tuple[Path, Sequence[TracedFile]]]:
    return [(each.path, each.files) for each in run if each.path]


def _owes_notice(component: Component) -> bool:
    return bool(needs_of(component))


def _release_of(project: Project) -> tuple[str | None, str]:
    return project.name, canonicalize_version(project.version or "")
