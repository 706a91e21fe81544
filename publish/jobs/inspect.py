"""Looking into wheels and archives, without fetching any source."""

from collections.abc import Sequence
from pathlib import Path

from compliance.artifacts import discover, read_artifacts
from compliance.model.assessment import Assessment
from publish.jobs.wiring import Services
from publish.settings import Settings


def inspect(paths: Sequence[Path | str], settings: Settings) -> list[Assessment]:
    """Assess wheels, sdists and archives, and those in folders."""
    services = Services(settings)
    markers = services.catalog.markers
    found = discover([Path(path) for path in paths], archives=True)
    # The later stages take a while to load, so one core does that while the others read.
    read = read_artifacts(
        found, markers, settings.limits, tolerant=True, meanwhile=lambda: services.assessor
    )
    files = services.assessor.check(read, fetch=False, name=settings.name, version=settings.version)
    return [file.assessment for file in files]
