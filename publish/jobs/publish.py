"""The main job: check every file, plan every destination, and only then publish."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from compliance.base.errors import InputError
from compliance.base.values import replace
from compliance.documents.privacy import Privacy
from compliance.ecosystems.declared import SourceGuard
from compliance.model.assessment import Assessment, Checked
from compliance.model.facts import ArtifactKind
from compliance.model.kinds import Code
from publish.destinations.interface import Destination, Outcome
from publish.index.release import Release, group_releases
from publish.jobs.inputs import find_inputs, release_of_archives
from publish.jobs.sdists import HoldsSdists
from publish.jobs.wiring import Destinations, Services
from publish.settings import Settings

Step = Callable[[Sequence[Release], Sequence[Outcome]], Outcome]


@dataclass(frozen=True)
class Result:
    """What the main job found in each file, and what it did at each destination."""

    artifacts: tuple[Assessment, ...]
    dry_run: bool
    destinations: tuple[Outcome, ...] = ()
    """What was done, or in a dry run what would be. Empty if a finding blocks."""

    @property
    def blocked(self) -> bool:
        """Whether a finding stopped the job."""
        return any(artifact.blocked for artifact in self.artifacts)


def publish(settings: Settings) -> Result:
    """Run the main job. A blocking finding is part of the result, not an exception."""
    services = Services(settings)
    chosen = Destinations(services)
    paths = find_inputs(settings, chosen.index_folder)
    destinations = chosen.for_publishing()
    _check_settings(settings, paths, services.privacy)

    read = services.assessor.read(paths)
    name, version = release_of_archives([artifact for _, artifact in read], settings)
    finders = [each.published_sdist for each in destinations if isinstance(each, HoldsSdists)]
    assessor = replace(services.assessor, published_sdists=finders)
    check = partial(assessor.check, fetch=True, name=name, version=version)
    files = check(read)
    _refuse_secrets(files, services.packer.guard)
    if not settings.embed:
        return _publish(files, destinations, services.privacy, settings.dry_run)

    before = Result(tuple(map(_before_embedding, files)), settings.dry_run)
    if before.blocked:
        return before
    with services.cache.scratch() as folder:
        inputs = _embed(files, folder, services, chosen)
        others = [(path, each) for path, each in read if each.kind is not ArtifactKind.WHEEL]
        files = [
            replace(file, assessment=replace(file.assessment, input_sha256=inputs.get(file.path)))
            for file in check([*services.assessor.read(list(inputs)), *others])
        ]
        return _publish(files, destinations, services.privacy, settings.dry_run)


def _check_settings(settings: Settings, paths: Sequence[Path], privacy: Privacy) -> None:
    github = settings.github
    texts = {"publisher": settings.publisher, "tag": github.tag, "labels": " ".join(github.labels)}
    for key, text in {**texts, "sources-description": github.sources_description}.items():
        privacy.check(f"What `{key}` is written into", text or "")
    if settings.build_tag and not settings.embed:
        raise InputError("--build-tag names the copies that --embed makes. Add --embed.")
    if settings.embed:
        from publish.jobs.embedding import refuse_signed

        refuse_signed(paths)


def _refuse_secrets(files: Sequence[Checked], guard: SourceGuard) -> None:
    """A build may pack whatever lies in its folder, and write its environment into a wheel."""
    for file in files:
        if file.artifact.kind is ArtifactKind.SDIST:
            guard.check_sdist(file.path, file.artifact.filename)
        elif file.artifact.kind is ArtifactKind.WHEEL:
            guard.check_wheel(file.path, file.artifact.filename)


def _before_embedding(file: Checked) -> Assessment:
    """The texts that a wheel lacks are judged on its embedded copy."""
    if file.artifact.kind is not ArtifactKind.WHEEL:
        return file.assessment
    kept = (each for each in file.assessment.findings if each.code != Code.NOTICE_MISSING)
    return replace(file.assessment, findings=tuple(kept))


def _embed(
    files: Sequence[Checked], folder: Path, services: Services, chosen: Destinations
) -> dict[Path, str]:
    """Return the copies, each with the hash of the wheel that it was made from."""
    from publish.jobs.embedding import embedded_copy, refuse_same_names

    tag = services.settings.build_tag
    url = services.settings.public_url if chosen.index else None
    holders = [each for each in (chosen.index, chosen.release, chosen.upload) if each]
    wheels = [file for file in files if file.artifact.kind is ArtifactKind.WHEEL]
    refuse_same_names(wheels, tag)
    return {
        embedded_copy(file, folder, services.embedder, holders, tag, url): file.artifact.sha256
        for file in wheels
    }


def _publish(
    files: Sequence[Checked], destinations: Sequence[Destination], privacy: Privacy, dry_run: bool
) -> Result:
    checked = Result(tuple(file.assessment for file in files), dry_run)
    if checked.blocked:
        return checked
    releases = group_releases(files)
    outcomes = _in_turn((each.plan for each in destinations), releases)
    for outcome in outcomes:
        added = (line for line in (outcome.diff or "").splitlines() if line.startswith("+"))
        privacy.check(f"The change to {outcome.location}", "\n".join(added))
    if not dry_run:
        outcomes = _in_turn((each.publish for each in destinations), releases)
    return Result(checked.artifacts, dry_run, outcomes)


def _in_turn(steps: Iterable[Step], releases: Sequence[Release]) -> tuple[Outcome, ...]:
    outcomes: tuple[Outcome, ...] = ()
    for step in steps:
        outcomes += (step(releases, outcomes),)
    return outcomes
