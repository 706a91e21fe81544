"""Whether the source of a project's own compiled code is owed, and is there."""

from collections.abc import Callable, Sequence

from compliance.audit.result import Availability, SourceCheck
from compliance.audit.verdicts import own_source_observations
from compliance.base.errors import InputError
from compliance.catalog import Catalog
from compliance.catalog.scope import Project
from compliance.model.assessment import Assessment, SourceFile
from compliance.model.facts import Artifact
from compliance.model.kinds import Code
from compliance.origins.own_source import is_own_source, own_files
from compliance.origins.source_review import FeatureReader, SourceReview
from compliance.origins.subject import Problem
from compliance.policy.compatibility import own_source_reason, settle
from compliance.policy.findings import Observation, observe_own_source
from compliance.policy.recheck import as_recorded


def ask_own_source(
    artifact: Artifact,
    assessment: Assessment,
    published: SourceCheck | None,
    sdists: Callable[[], Sequence[SourceFile]],
    features: FeatureReader,
    review: SourceReview,
    catalog: Catalog,
) -> Callable[[], list[Observation]]:
    """Return what gives the observations, once the sources have been searched.

    `published` tells where the declared sources of a record are. `sdists` is called only if needed.
    """
    project, license_ = Project.of(artifact, None, None), assessment.license
    if published and published.status is not Availability.PROVIDED:
        return lambda: list(own_source_observations(project, published))
    traced = settle(list(as_recorded(artifact, assessment, catalog)), license_)
    owed = own_source_reason(traced, license_)
    files = list(assessment.own_sources if published else ())
    code = Code.SOURCE_INVALID if files else Code.OWN_SOURCE_MISSING
    if is_own_source(artifact, assessment.files) or not (owed or files):
        if not files:
            return list
        answer = review.ask_whole(files)
    elif files := [*files, *sdists()]:
        answer = review.ask_own(project, files, own_files(artifact, assessment.files), features)
    else:
        return lambda: list(observe_own_source(project, license_, False, None, owed))
    names = ", ".join(each.filename for each in files)

    def observations() -> list[Observation]:
        try:
            fault = answer().fault
        except InputError as error:
            problem = Problem(Code.OWN_SOURCE_MISSING, f"{names} could not be checked: {error}")
        else:
            if fault is None:
                return []
            problem = Problem(code, f"{names} cannot be the source of {project.label}. {fault}")
        return list(observe_own_source(project, license_, False, problem, owed))

    return observations
