"""Crates, modules and jars whose licences are not known, said once for a whole artifact."""

from collections.abc import Iterator, Sequence
from datetime import date

from compliance.base.wording import count
from compliance.catalog.scope import Project
from compliance.model.kinds import Code
from compliance.origins.subject import TracedFile
from compliance.policy import fixes
from compliance.policy.findings import Observation, some, unlicensed_packages


def observe_unknown_packages(
    files: Sequence[TracedFile], project: Project, today: date
) -> Iterator[Observation]:
    """Yield one observation for each file with several such packages, all with one message."""
    holders = {file.subject.file.path: unlicensed_packages(file) for file in files}
    packages = {(each.name, each.version) for held in holders.values() for each in held}
    message = (
        f"The licences of {count(len(packages), 'package')} are not known "
        f"({some(sorted({name for name, _ in packages}))}). `inspect --json` lists them."
    )
    for path in (path for path, held in holders.items() if held):
        fix = (
            "Publishing, `sources` and `embed` read licences from the registries, or with "
            "--offline from --source-repo. Declare each that is left in a static [[component]], "
            "or record that their licences were reviewed:\n"
        )
        fix += fixes.waive(project, Code.LICENSE_UNKNOWN, path, None, today)
        yield Observation(Code.LICENSE_UNKNOWN, path, None, message, fix)
