"""The sources of packages that are asked for by name, at the versions that an image holds."""

import difflib
import logging
from collections.abc import Sequence

from compliance.base.errors import InputError, SourceInvalidError
from compliance.ecosystems.registry import Ecosystems
from compliance.images.interface import Image
from compliance.images.store import ImageStore
from compliance.model.assessment import Package, Source
from compliance.model.kinds import Code, Severity
from compliance.model.settings import PolicySettings
from compliance.origins.collect import Collector

log = logging.getLogger(__name__)


def installed_sources(
    names: Sequence[str],
    arch: str | None,
    images: ImageStore,
    ecosystems: Ecosystems,
    collector: Collector,
    gate: PolicySettings,
) -> list[Source]:
    """Fetch the source of each named package, as installed in the given images."""
    if not images.references:
        raise InputError("--package needs --image, which says what version is installed.")
    opened = [images.open(reference, arch) for reference in images.references]
    wanted = [
        each for name in dict.fromkeys(names) for each in _installed(name, opened, ecosystems)
    ]
    sources = [collector.package_source(package, image) for image, package in wanted]
    for source in sources:
        if source.unsigned:
            if fault := collector.checker.fault_of(source):
                raise SourceInvalidError(f"{source.name} is unsigned, and cannot be used. {fault}")
            if gate.policy.get(Code.SOURCE_UNSIGNED) is Severity.BLOCK:
                raise SourceInvalidError(f"{Code.SOURCE_UNSIGNED}: {source.unsigned}")
            log.warning("%s: %s", Code.SOURCE_UNSIGNED, source.unsigned)
    return sources


def _installed(
    name: str, images: Sequence[Image], ecosystems: Ecosystems
) -> list[tuple[Image, Package]]:
    """Return the binary packages of this name, else one that a source of this name builds."""
    found = []
    for image in images:
        packages = [each for each in image.packages if each.name == name]
        packages = packages or [each for each in image.packages if each.source_name == name]
        found += [(image, each) for each in {ecosystems.source_of(p): p for p in packages}.values()]
    if not found:
        known = {package.name for image in images for package in image.packages}
        hint = "".join(f" Did you mean {n}?" for n in difflib.get_close_matches(name, known, 1))
        where = " or ".join(image.name.reference for image in images)
        raise InputError(f"No package {name} is installed in {where}.{hint}")
    return found
