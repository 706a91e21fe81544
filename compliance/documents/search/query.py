"""A question such as `libwebp<1.3.2`, and the wheels that answer it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from compliance.base.errors import InputError
from compliance.catalog import Catalog
from compliance.catalog.schema import name_key
from compliance.documents.sbom.identity import is_native, library_version, system_package
from compliance.documents.search.versions import VersionRange
from compliance.ecosystems.base import with_epoch
from compliance.model.assessment import Assessment, Component
from compliance.model.facts import ArtifactKind
from compliance.model.kinds import LANGUAGE_KINDS, PackageKind

NATIVE = "native"
_KINDS = "|".join((NATIVE, *LANGUAGE_KINDS))
_QUERY = re.compile(rf"(?is)\s*(?:({_KINDS}):)?([^\s<>=!~,*]+)\s*([<>=!~].*)?")


@dataclass(frozen=True)
class Holder:
    """A wheel that holds one build of the library. Field names are keys of `--json`."""

    filename: str
    project: str | None
    project_version: str | None
    yanked: bool
    library: str
    version: str | None
    kind: str
    """`native`, or the type of the purl: `cargo`, `golang`, `maven`, `pypi`..."""
    package: str | None = None
    """The distribution's package with its full version, which may carry a fix."""
    paths: tuple[str, ...] = ()
    """Empty if the wheel itself is what was asked for."""


class Query:
    """A library's name, perhaps with its kind before it and a range of versions after it."""

    def __init__(self, text: str, catalog: Catalog) -> None:
        if not (found := _QUERY.fullmatch(text.strip())):
            raise InputError(
                f"{text!r} is not like `libwebp`, `libwebp<1.3.2` or `cargo:openssl>=0.9,<0.10`."
            )
        self._kind, self.name = (found[1] or "").lower(), found[2]
        self.versions = VersionRange(found[3] or "")
        key = name_key(self.name)
        self._catalogued = {
            name_key(name)
            for each in catalog.libraries
            if each.answers_to(self.name)
            or key in (name_key(each.group), (each.cpe or "").partition(":")[2])
            for name in (each.name, *(a for a in each.aliases if name_key(a) == key))
        }
        self._catalog = catalog

    @property
    def is_catalogued(self) -> bool:
        """Whether the catalogue knows the name."""
        return bool(self._catalogued)

    def holders(self, wheel: Assessment, yanked: bool) -> Iterator[Holder]:
        """Yield each build of the library in `wheel`, whatever its version."""
        where = wheel.filename, wheel.name, wheel.version, yanked
        itself = wheel.kind is ArtifactKind.WHEEL and self._kind in ("", PackageKind.PYPI)
        if itself and wheel.name and wheel.name == canonicalize_name(self.name):
            yield Holder(*where, wheel.name, wheel.version, PackageKind.PYPI.value)
        paths: dict[tuple[str, str | None, str, str | None], dict[str, None]] = {}
        for file, component in wheel.components():
            if self._names(component):
                package = system_package(component)
                traced = f"{package.name} {with_epoch(package)}" if package else None
                build = component.name, library_version(component), _kind(component), traced
                paths.setdefault(build, {})[file.path] = None
        yield from (Holder(*where, *build, tuple(held)) for build, held in paths.items())

    def _names(self, component: Component) -> bool:
        kind = _kind(component)
        if self._kind not in ("", kind):
            return False
        if kind != NATIVE:
            # `github.com/gorilla/websocket/v2` and `org.apache.pdfbox:pdfbox` have short names too.
            whole = re.sub(r"/v\d+$", "", component.name)
            names = (component.name, whole, re.split("[/:]", whole)[-1])
            return canonicalize_name(self.name) in map(canonicalize_name, names)
        package, library = system_package(component), self._catalog.get(component.name)
        keys = {name_key(component.name), name_key(library.name if library else component.name)}
        if package:
            keys |= {name_key(package.name), name_key(package.source_name or package.name)}
        return name_key(self.name) in keys or bool(keys & self._catalogued)


def _kind(component: Component) -> str:
    if is_native(component):
        return NATIVE
    if package := component.origin.package:
        return package.kind.value
    return (component.origin.purl or "").removeprefix("pkg:").partition("/")[0]
