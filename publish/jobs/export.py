"""SBOMs, source tars and wheels with documents inside, written to a place of the user's choice."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from compliance.assess import Assessor
from compliance.base.errors import InputError
from compliance.base.files import write_file
from compliance.base.values import replace
from compliance.documents.sbom.content import describe
from compliance.documents.sbom.copyrights import packaged_copyrights
from compliance.documents.sbom.cyclonedx import as_cyclonedx
from compliance.documents.sbom.spdx import as_spdx
from compliance.documents.sources_tar import write_sources_tar
from compliance.model.assessment import Assessment, Checked, SourceFile
from compliance.model.facts import ArtifactKind
from compliance.model.kinds import Code, Severity
from compliance.origins.named_packages import installed_sources
from publish.index.documents import SBOM_SUFFIX, SPDX_SUFFIX
from publish.jobs.embedding import refuse_same_names, served_at
from publish.jobs.wiring import Services
from publish.settings import Settings

log = logging.getLogger(__name__)

SBOM_FORMATS = {"cyclonedx": (SBOM_SUFFIX, as_cyclonedx), "spdx": (SPDX_SUFFIX, as_spdx)}


@dataclass(frozen=True)
class Export:
    """The files that were written, and what was found in the wheels that they describe."""

    artifacts: tuple[Assessment, ...]
    written: tuple[str, ...] = ()
    sources: tuple[SourceFile, ...] = ()
    """What a tar of sources holds."""

    @property
    def blocked(self) -> bool:
        """Whether a finding would stop a release of these wheels."""
        return any(artifact.blocked for artifact in self.artifacts)


def write_sboms(
    paths: Sequence[str], formats: Sequence[str], folder: str, settings: Settings
) -> Export:
    """Write an SBOM in each of `formats` for each wheel or archive. No source is fetched."""
    services = Services(settings)
    files = _check(paths, services.assessor, settings, fetch=False)
    written = []
    for file in _of_kind(files, ArtifactKind.WHEEL, ArtifactKind.ARCHIVE):
        public, now = services.privacy.public(file), services.clock.now()
        copyrights = packaged_copyrights(file.assessment, services.cache)
        sbom = describe(public, (), settings.publisher, now, services.catalog, copyrights)
        for suffix, render in (SBOM_FORMATS[name] for name in dict.fromkeys(formats)):
            written.append(Path(folder, file.artifact.filename + suffix))
            content = render(sbom)
            services.privacy.check(written[-1].name, content)
            write_file(written[-1], content)
    return Export(_assessments(files), tuple(map(str, written)))


def write_sources(
    paths: Sequence[str], packages: Sequence[str], arch: str | None, tar: str, settings: Settings
) -> Export:
    """Write one tar with the sources that the wheels owe, and those of the installed `packages`.

    Nothing is written if a finding blocks. A missing licence text only warns, unless the policy
    says otherwise: it is no fault of the tar, and `embed` may still follow.
    """
    policy = {Code.NOTICE_MISSING: Severity.WARN, **settings.gate.policy}
    services = Services(replace(settings, gate=replace(settings.gate, policy=policy)))
    files = _check(paths, services.assessor, settings, fetch=True)
    export = Export(_assessments(files))
    if export.blocked:
        return export
    extra: list[SourceFile] = []
    if packages:
        for source in installed_sources(
            packages, arch, services.images, services.ecosystems, services.collector, settings.gate
        ):
            extra += source.files
    public = _assessments([services.privacy.public(file) for file in files])
    write_sources_tar(
        Path(tar), public, services.cache, [*map(services.privacy.source_file, extra)]
    )
    held = [*extra, *(file for artifact in export.artifacts for file in artifact.source_files())]
    unique = {(file.filename, file.sha256): file for file in held}
    return Export(export.artifacts, (tar,), tuple(unique[key] for key in sorted(unique)))


def write_embedded(
    paths: Sequence[str],
    formats: Sequence[str],
    folder: str,
    build_tag: str | None,
    settings: Settings,
) -> Export:
    """Write new wheels with the SBOM and the notices inside, and assess those."""
    services, url = Services(settings), settings.public_url
    wheels = _of_kind(_check(paths, services.assessor, settings, fetch=True), ArtifactKind.WHEEL)
    refuse_same_names(wheels, build_tag)
    written = []
    for file in wheels:
        new = services.embedder.embed(
            file,
            Path(folder),
            build_tag=build_tag,
            sources=served_at(url, file.assessment.source_files()),
            formats=tuple(dict.fromkeys(formats)),
        )
        written.append(str(new))
    embedded = _check(written, services.assessor, settings, fetch=False)
    return Export(_assessments(embedded), tuple(written))


def _check(
    paths: Sequence[str], assessor: Assessor, settings: Settings, *, fetch: bool
) -> list[Checked]:
    return assessor.check_paths(paths, fetch=fetch, name=settings.name, version=settings.version)


def _assessments(files: Sequence[Checked]) -> tuple[Assessment, ...]:
    return tuple(file.assessment for file in files)


def _of_kind(files: Sequence[Checked], *kinds: ArtifactKind) -> list[Checked]:
    fitting = [file for file in files if file.artifact.kind in kinds]
    if not fitting:
        raise InputError(f"{files[0].path} is not a wheel, and no wheel was found beside it.")
    for file in files:
        if file.artifact.kind not in kinds:
            log.info("Leaving out %s, which is not a wheel", file.artifact.filename)
    return fitting
