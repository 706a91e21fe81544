"""Looking into wheels and archives, without fetching any source."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from compliance.formats.archives.head_start import HeadStart, head_start

if TYPE_CHECKING:
    from compliance.model.assessment import Assessment
    from publish.settings import Settings


def begin(words: Sequence[Path | str]) -> AbstractContextManager[HeadStart | None]:
    """Put another core to work on the wheel that is read first, for a program that has yet to load.

    `words` may be a whole command line. A wrong guess among them only wastes that core's work.
    """
    wheels: list[Path] = []
    for path in map(Path, words):
        with suppress(OSError):
            wheels += [path] if path.suffix.lower() == ".whl" else path.glob("[!.]*.whl")
    return head_start(min(wheels, key=lambda each: each.name)) if wheels else nullcontext()


def inspect(
    paths: Sequence[Path | str], settings: Settings, begun: HeadStart | None = None
) -> list[Assessment]:
    """Assess wheels, sdists and archives, and those in folders."""
    # Imported late, so that they load after `begin`.
    from compliance.artifacts import discover, read_artifacts
    from publish.jobs.wiring import Services

    services = Services(settings)
    markers = services.catalog.markers
    found = discover([Path(path) for path in paths], archives=True)
    read = read_artifacts(
        found,
        markers,
        settings.limits,
        tolerant=True,
        # The later stages take a while to load, so one core does that while the others read.
        meanwhile=lambda metadata: services.assessor.prepare(metadata),
        begun=begun,
    )
    files = services.assessor.check(read, fetch=False, name=settings.name, version=settings.version)
    return [file.assessment for file in files]
