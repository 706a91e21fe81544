"""Realistic `Checked` values, made without running the pipeline.

The wheel is real, and so are the hashes and the blobs in the cache. Its native files are
placeholders unless their bytes are given.
"""

import io
import tarfile
import zipfile
from dataclasses import dataclass
from email.parser import Parser
from urllib.parse import quote

from packaging.utils import canonicalize_name

from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.model.assessment import (
    Assessment,
    Checked,
    Component,
    Distro,
    ImageName,
    InventoryFile,
    LicenseText,
    Origin,
    Package,
    PublishedSource,
    SourceFile,
    Toolchain,
)
from compliance.model.facts import (
    Artifact,
    ArtifactKind,
    BinaryFacts,
    Compiler,
    EmbeddedText,
    Evidence,
    Format,
    Metadata,
    NativeFile,
)
from compliance.model.kinds import Confidence, PackageKind, Role
from tests.support.wheels import make_wheel

GCC_RUNTIME = "GPL-3.0-or-later WITH GCC-exception-3.1"
GCC_VERSION = "8.5.0-28.el8_10.alma.1"
GCC = Compiler("gcc", "14.2.1", "Red Hat 14.2.1-11")
IMAGE = ImageName("registry.example.org/manylinux_2_28_x86_64", "sha256:" + "ab" * 32)
SIGNING_KEY = "0123456789ABCDEF0123456789ABCDEF01234567"


@dataclass(frozen=True)
class Bundled:
    """A third-party file for `make_checked`."""

    filename: str
    components: tuple[Component, ...]
    content: bytes | None = None


def source_file(services, filename, content=None):
    """A source file whose bytes are in the cache."""
    content = f"the bytes of {filename}\n".encode() if content is None else content
    url = f"https://vault.example.org/{quote(filename)}"
    return SourceFile(filename, services.cache.add(content), len(content), url)


def license_text(services, filename, text, found_in="configuration"):
    return LicenseText(filename, services.cache.add(text.encode()), found_in)


def tarball(members, compression="gz"):
    """The bytes of a tar that holds `members` (path -> text or bytes)."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for path, content in members.items():
            data = content.encode() if isinstance(content, str) else content
            info = tarfile.TarInfo(path)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def gcc_library(
    services, name="libgfortran", license=GCC_RUNTIME, *, version=GCC_VERSION, **changes
):
    """A library that is proven to come from AlmaLinux's gcc, with that source fetched."""
    package = Package(
        PackageKind.RPM,
        name,
        version,
        arch="x86_64",
        distro=Distro("almalinux", "8"),
        vendor="AlmaLinux",
        license="GPLv3+ and GPLv3+ with exceptions and LGPLv2+ and BSD",
        source_name="gcc",
        source_version=version,
    )
    srpm = f"gcc-{version}.src.rpm"
    origin = Origin(
        Confidence.PROVEN,
        f"pkg:rpm/almalinux/{quote(name)}@{version}?arch=x86_64",
        srpm,
        (source_file(services, srpm),),
        package,
        IMAGE,
        SIGNING_KEY,
    )
    component = Component(
        name,
        version.partition("-")[0],
        license,
        needs_source=True,
        origin=origin,
        evidence=(Evidence("build-id", sha256_of(name.encode())[:40]), Evidence("name", name)),
        supplier="Free Software Foundation",
        upstream="https://gcc.gnu.org/",
    )
    return replace(component, **changes)


def bundled(component, *more, filename=None, content=None):
    """`component` as auditwheel grafts it; `more` are further components of the same file."""
    filename = filename or f"{component.name}-{sha256_of(component.name.encode())[:8]}.so.1"
    return Bundled(filename, (component, *more), content)


def make_checked(
    folder,
    services,
    name="demo",
    version="1.0",
    *,
    tag="py3-none-manylinux_2_28_x86_64",
    libraries=None,
    files=None,
    metadata="License-Expression: MIT\nAuthor: Demo Project\n",
    findings=(),
    statements=(),
):
    """A wheel with one extension module that needs every one of `libraries`.

    By default they are libgfortran and libquadmath, both traced to one source RPM. `files` are
    more members (path -> bytes); those with LICENSE in their path count as shipped texts.
    """
    if libraries is None:
        quadmath = gcc_library(services, "libquadmath", "LGPL-2.1-or-later")
        libraries = [bundled(gcc_library(services)), bundled(quadmath)]
    module = name.replace("-", "_")
    grafted = {f"{module}.libs/{each.filename}": each for each in libraries}
    extension = f"{module}/_core.abi3.so"
    natives = {extension: f"placeholder for {name} {version} {tag}".encode()}
    for path, each in grafted.items():
        natives[path] = each.content or f"placeholder for {each.filename}".encode()
    wheel = make_wheel(
        folder, name, version, tag=tag, files={**natives, **(files or {})}, metadata=metadata
    )
    inventory = [
        _inventory_file(
            extension,
            natives[extension],
            Role.OWN,
            needed=(*(each.filename for each in libraries), "libc.so.6"),
            links=tuple(grafted),
            compilers=(GCC,),
        ),
        *(
            _inventory_file(
                path,
                natives[path],
                Role.BUNDLED,
                components=each.components,
                soname=each.filename,
                needed=("libc.so.6",),
                repaired=True,
            )
            for path, each in grafted.items()
        ),
    ]
    inventory.sort(key=lambda each: each.path)
    fields = _metadata(wheel, f"{module}-{version}.dist-info/METADATA")
    artifact = Artifact(
        wheel.name,
        sha256_of(wheel),
        wheel.stat().st_size,
        ArtifactKind.WHEEL,
        fields,
        tuple(tag.rpartition("-")[2].split(".")),
        tuple(
            NativeFile(f.path, f.sha256, f.size, BinaryFacts(Format.ELF, arches=f.arches))
            for f in inventory
        ),
        tuple(statements),
        tuple(
            EmbeddedText(p, data.decode()) for p, data in (files or {}).items() if "LICENSE" in p
        ),
    )
    assessment = Assessment(
        wheel.name,
        artifact.sha256,
        canonicalize_name(name),
        version,
        (Toolchain(GCC.name, GCC.version, GCC.vendor, 1),),
        tuple(inventory),
        tuple(findings),
        size=artifact.size,
        license=fields.license_expression,
        summary=fields.summary,
        author=fields.author,
        home_page=fields.home_page,
        requires_python=fields.requires_python,
    )
    return Checked(wheel, artifact, assessment)


def published_sources(file, base="https://wheels.example.org/sources"):
    """Where an index would put each source of `file`."""
    return [
        PublishedSource(s.filename, s.sha256, s.size, f"{base}/{s.sha256}/{quote(s.filename)}")
        for s in file.assessment.source_files()
    ]


def _inventory_file(path, content, role, **more):
    return InventoryFile(
        path, sha256_of(content), Format.ELF, ("x86_64",), role, size=len(content), **more
    )


def _metadata(wheel, member):
    with zipfile.ZipFile(wheel) as archive:
        text = archive.read(member).decode()
    fields = Parser().parsestr(text)
    return Metadata(
        fields["Name"],
        fields["Version"],
        text,
        fields["Summary"],
        fields["Author"],
        fields["Home-page"],
        fields["Requires-Python"],
        tuple(fields.get_all("Requires-Dist", ())),
        fields["License"],
        fields["License-Expression"],
        tuple(fields.get_all("Classifier", ())),
    )
