"""Looking into wheels and archives, without fetching any source."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from compliance.artifacts import discover, read_artifacts
from publish.jobs.wiring import Services
from publish.settings import Settings

if TYPE_CHECKING:
    from compliance.model.assessment import Assessment


def inspect(paths: Sequence[Path | str], settings: Settings) -> list[Assessment]:
    """Assess wheels, sdists and archives, and those in folders."""
    services = Services(settings)
    markers = services.catalog.markers
    found = discover([Path(path) for path in paths], archives=True)
    # The later stages take a while to load, so one core does that while the others read.
    read = read_artifacts(
        found,
        markers,
        settings.limits,
        tolerant=True,
        meanwhile=lambda: services.assessor.prepare(),
    )
    files = services.assessor.check(read, fetch=False, name=settings.name, version=settings.version)
    return [file.assessment for file in files]
