"""Whether published files are the source package that a library is said to be from."""

from collections.abc import Mapping

from compliance.catalog import Catalog
from compliance.catalog.names import parse_name
from compliance.correspondence.words import name_key
from compliance.ecosystems.interface import Identity
from compliance.ecosystems.registry import Ecosystems
from compliance.model.assessment import Component, Origin, Package, SourceFile
from compliance.model.facts import NativeFile
from compliance.model.kinds import LANGUAGE_KINDS, Linkage, PackageKind
from compliance.origins.source_copies import Opened

OpenedFiles = Mapping[SourceFile, Opened]


def package_fault(origin: Origin, files: OpenedFiles, ecosystems: Ecosystems) -> str | None:
    """Return why the source packages among `files` are damaged, incomplete or of another build."""
    digests = {digest for each in files.values() for digest in (each.sha256, each.sha512)}
    for file, opened in files.items():
        name, identity = file.filename, opened.identity
        is_package = identity or any(each.is_source_file(name) for each in ecosystems)
        if opened.fault and is_package:
            return opened.fault
        if identity is None:
            continue
        actual = _filename(identity, ecosystems)
        if name == origin.source and actual not in (None, name):
            return f"It stands for {name}, and by its header is {actual}."
        if lacking := [part for part, digest in identity.parts if digest not in digests]:
            return f"{name} needs {', '.join(lacking)}, absent or changed."
    package = origin.package
    if package is None:
        return None
    if origin.source and origin.source == ecosystems.source_of(package):
        held = [o.identity for o in files.values() if o.identity]
        held = [each for each in held if each.kind == package.kind]
        if held and not any(_is_source_of(each, package) for each in held):
            return f"It says that it is {held[0]}, and the library is from {origin.source}."
    return _crate_fault(package, files)


def vouched_files(origin: Origin, files: OpenedFiles) -> set[SourceFile]:
    """Return the files of the distribution's source package; none if it is an unsigned RPM."""
    package = origin.package
    if package is None or package.kind in LANGUAGE_KINDS:
        return set()
    packages = {
        file: opened.identity
        for file, opened in files.items()
        if opened.identity and (opened.signed or opened.identity.kind != PackageKind.RPM)
    }
    if not any(_is_source_of(each, package) for each in packages.values()):
        return set()
    parts = {digest for each in packages.values() for _, digest in each.parts}
    return {*packages, *(f for f, o in files.items() if parts & {o.sha256, o.sha512})}


def is_known_to_build(file: NativeFile, component: Component, catalog: Catalog) -> bool:
    """Tell whether the library's source package is one that builds it, by name or catalogue."""
    package = component.origin.package
    if package is None:
        return False
    if component.linkage is Linkage.STATIC:
        name, library = component.name, catalog.get(component.name)
    else:
        match = catalog.identify(file)
        name, library = parse_name(file.path).stem, match.library if match else None
    names = [name]
    if library:
        names += [library.name, *library.aliases, *library.sources_of(package.kind).values()]
    return _stem(package.source_name or package.name) in map(_stem, names)


def _stem(name: str) -> str:
    """Debian's `gcc-12` is a `gcc`."""
    return name_key(name).rstrip("0123456789-")


def _is_source_of(identity: Identity, package: Package) -> bool:
    name = package.source_name or package.name
    version = (package.source_version or package.version).split(":", 1)[-1]
    said = identity.kind, name_key(identity.name), identity.version
    return said == (package.kind, name_key(name), version)


def _filename(identity: Identity, ecosystems: Ecosystems) -> str | None:
    name, version, kind = identity.name, identity.version, PackageKind(identity.kind)
    package = Package(kind, name, version, source_name=name, source_version=version)
    source = ecosystems.source_of(package)
    return source if source and ecosystems[kind].is_source_file(source) else None


def _crate_fault(package: Package, files: OpenedFiles) -> str | None:
    checksum = package.checksum if package.kind is PackageKind.CARGO else None
    crates = [each.filename for each in files if each.filename.endswith(".crate")]
    if checksum and crates and all(each.sha256 != checksum.lower() for each in files):
        return f"{crates[0]} lacks the SHA-256 that the build recorded, {checksum}."
    return None
