"""The answers that most kinds of package share. Each kind overrides those that differ."""

import re
from collections.abc import Iterable, Sequence

from packageurl import PackageURL

from compliance.base.values import replace
from compliance.ecosystems.interface import Stated
from compliance.images.interface import Image, PackagedFile
from compliance.model.assessment import Distro, Package
from compliance.model.facts import Evidence, NativeFile, PackageNote
from compliance.model.kinds import PackageKind

_CPE_VENDOR = re.compile(r"cpe:(?:/|2\.3:)o:([^:]+):([^:]*)")
_CPE_DISTROS = {"fedoraproject": "fedora", "redhat": "rhel"}


class BaseEcosystem:
    """An `Ecosystem` whose builds are written `[epoch:]version-release` and belong to a vendor."""

    def __init__(self, kind: PackageKind) -> None:
        self._kind = kind

    def purl(self, package: Package) -> str:
        """Return the package URL, with any epoch in its version."""
        vendor = package.distro.id if package.distro else None
        qualifiers = {"arch": package.arch or ""}
        return str(
            PackageURL(self._kind.value, vendor, package.name, with_epoch(package), qualifiers)
        )

    def package_of(self, purl: PackageURL) -> Package | None:
        """Return the package that `purl` names, if it gives an exact build."""
        if not purl.version:
            return None
        qualifiers = purl.qualifiers if isinstance(purl.qualifiers, dict) else {}
        epoch, _, version = purl.version.rpartition(":")
        release = qualifiers.get("distro", "").rpartition("-")[2]
        package = Package(
            kind=self._kind,
            name=purl.name,
            version=version,
            epoch=_number(epoch or qualifiers.get("epoch", "")),
            arch=qualifiers.get("arch"),
            distro=Distro(purl.namespace.lower(), release or None) if purl.namespace else None,
            commit=qualifiers.get("commit"),
        )
        if upstream := qualifiers.get("upstream"):
            name, source_version = self._upstream(upstream, purl.version)
            package = replace(package, source_name=name, source_version=source_version)
        return package if self.is_exact(package) else None

    def upstream_version(self, package: Package) -> str:
        """Return the version without the packager's release."""
        return package.version.rpartition("-")[0] or package.version

    def source_of(self, package: Package) -> str | None:
        """Return the name of the source package, if this kind has them."""
        return None

    def is_source_file(self, name: str) -> bool:
        """Tell whether a name from `source_of` is that of a file."""
        return False

    def completed(self, package: Package, source_name: str | None, arch: str | None) -> Package:
        """Fill in the architecture, and a source package of the package's own version."""
        source_name = package.source_name or source_name
        if source_name and not package.source_version:
            version = self._source_version(with_epoch(package))
            package = replace(package, source_name=source_name, source_version=version)
        return replace(package, arch=package.arch or arch)

    def is_exact(self, package: Package) -> bool:
        """Tell whether the vendor is known, since several may use one name and version."""
        return package.distro is not None

    def can_fetch(self, package: Package) -> bool:
        """Tell whether the source package is known."""
        return self.source_of(package) is not None

    def marked(self, file: NativeFile, stem: str) -> Stated | None:
        """Return the build that the file's ELF package note names, if it is of this kind."""
        note = file.facts.package_note
        if note is None or note.type != self._kind or not note.name or not note.version:
            return None
        epoch, _, version = note.version.rpartition(":")
        package = Package(
            kind=self._kind,
            name=note.name,
            version=version,
            epoch=_number(epoch),
            arch=note.architecture,
            distro=_noted_distro(note),
            source_name=note.name,
            source_version=self._source_version(note.version),
        )
        return Stated(package, (Evidence("package-note", f"{self._kind} {note.name} {version}"),))

    def always_marks(self, package: Package) -> bool:
        """Tell whether each file of `package` names its build."""
        return False

    def links_debug_files(self) -> bool:
        """Tell whether all libraries of a package have a debuglink, if any one has."""
        return False

    def searches_repositories(self) -> bool:
        """Tell whether the fetcher can find a binary package in repositories."""
        return False

    def plain_names(self, package: Package) -> set[str]:
        """Return the package's name in lower case."""
        return {package.name.lower()}

    def _source_version(self, build: str) -> str:
        """Return a build's version as its source package writes it."""
        return build.rpartition(":")[2]

    def _upstream(self, qualifier: str, build: str) -> tuple[str, str | None]:
        """Read the `upstream` qualifier as syft writes it: `name[@version]`."""
        name, _, version = qualifier.partition("@")
        return name, version or self._source_version(build)


class LanguageEcosystem(BaseEcosystem):
    """The rules that the registries of languages share: a name and a version are one source."""

    separator: str | None = None
    """What stands between the namespace and the name."""

    def purl(self, package: Package) -> str:
        """Return the package URL. It has no version if none is known."""
        namespace, name = "", package.name
        if self.separator and package.name.rpartition(self.separator)[2]:
            namespace, _, name = package.name.rpartition(self.separator)
        return str(PackageURL(self._kind.value, namespace or None, name, package.version or None))

    def package_of(self, purl: PackageURL) -> Package | None:
        """Return the package that `purl` names, if it has a version."""
        parts = (purl.namespace, purl.name) if self.separator else (purl.name,)
        name = (self.separator or "").join(filter(None, parts))
        return Package(self._kind, name, purl.version) if purl.version else None

    def upstream_version(self, package: Package) -> str:
        """Return the whole version: no packager has added a release to it."""
        return package.version

    def completed(self, package: Package, source_name: str | None, arch: str | None) -> Package:
        """Return `package` as it is: it is its own source, for every architecture."""
        return package

    def is_exact(self, package: Package) -> bool:
        """Tell whether the version is known."""
        return bool(package.version)

    def marked(self, file: NativeFile, stem: str) -> Stated | None:
        """Return None: no ELF package note is of such a kind."""
        return None

    def plain_names(self, package: Package) -> set[str]:
        """Return no name: a grafted libzstd is not from the crate `zstd`."""
        return set()


class BaseFetcher:
    """A `Fetcher` that does not search repositories for binary packages."""

    def locate(
        self, file: NativeFile, names: Sequence[str], hint: Package | None, images: Sequence[Image]
    ) -> Iterable[PackagedFile]:
        """Yield no candidate."""
        return ()

    def look_up(self, package: Package, images: Sequence[Image]) -> Package | None:
        """Return no description."""
        return None


def with_epoch(package: Package) -> str:
    """Return the version as `epoch:version`, unless the epoch is absent or zero."""
    return f"{package.epoch}:{package.version}" if package.epoch else package.version


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() else None


def _noted_distro(note: PackageNote) -> Distro | None:
    if note.os:
        return Distro(note.os.lower(), note.os_version)
    cpe = _CPE_VENDOR.match(note.os_cpe or "")
    return Distro(_CPE_DISTROS.get(cpe[1], cpe[1]), note.os_version) if cpe else None
