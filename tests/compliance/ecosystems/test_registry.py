import subprocess
import sys

import pytest

from compliance.base.values import replace
from compliance.formats.binaries import read_binary
from compliance.model.assessment import Distro, Package
from compliance.model.facts import NativeFile, PackageNote
from compliance.model.kinds import PackageKind
from tests.support.alpine_world import gcc_recipe
from tests.support.debian_world import build_source
from tests.support.rpm_world import build_rpms, change_byte

LINK = "libgomp.so.1.0.0-8.5.0-28.el8_10.alma.1.x86_64.debug"


@pytest.fixture
def ecosystems(wire):
    return wire(offline=True).ecosystems


def native(**facts):
    return NativeFile("demo.libs/libgomp.so.1", "0" * 64, 0, replace(read_binary(b""), **facts))


@pytest.mark.parametrize(
    ("purl", "source", "upstream"),
    [
        (
            "pkg:rpm/rocky/libgomp@8.5.0-2.el8?arch=x86_64&distro=rocky-8&epoch=1",
            "gcc-8.5.0-2.el8.src.rpm",
            "8.5.0",
        ),
        ("pkg:deb/debian/libgomp1@1:12.2.0-14%2Bb1?arch=amd64", "gcc_12.2.0-14.dsc", "12.2.0"),
        ("pkg:apk/alpine/libgomp@14.2.0-r6?arch=x86_64", "gcc-14.2.0-r6", "14.2.0"),
        ("pkg:conda/libgomp@14.2.0-1", None, "14.2.0-1"),
    ],
)
def test_each_kind_names_its_packages_and_their_sources(ecosystems, purl, source, upstream):
    package = ecosystems.package_of(purl)
    ecosystem = ecosystems[package.kind]
    assert ecosystems.purl(package) == purl
    assert ecosystems.source_of(package) is None
    assert ecosystems.source_of(ecosystem.completed(package, "gcc", None)) == source
    assert ecosystem.upstream_version(package) == upstream


@pytest.mark.parametrize(
    ("purl", "source"),
    [
        ("pkg:rpm/rocky/a@1-1?upstream=gcc-toolset-2-3.el8.src.rpm", "gcc-toolset-2-3.el8.src.rpm"),
        ("pkg:deb/debian/a@1-1?upstream=gcc%401:2-3", "gcc_2-3.dsc"),
        ("pkg:apk/alpine/krb5@libs-1.21.3-r0?upstream=krb5", "krb5-1.21.3-r0"),
    ],
)
def test_upstream_qualifier_names_the_source(ecosystems, purl, source):
    assert ecosystems.source_of(ecosystems.package_of(purl)) == source


@pytest.mark.parametrize("purl", ["", "gcc", "pkg:rpm/a@1-1", "pkg:deb/debian/a", "pkg:npm/a@1"])
def test_purl_with_no_exact_build_of_a_known_kind_names_no_package(ecosystems, purl):
    assert ecosystems.package_of(purl) is None


def test_kind_from_a_later_version_has_a_purl_and_no_source(ecosystems):
    package = Package(PackageKind("cargo"), "ring", "0.17.8", source_name="a", source_version="1")
    assert ecosystems.purl(package) == "pkg:cargo/ring@0.17.8"
    assert ecosystems.source_of(package) is None
    assert ecosystems.fetcher(package.kind) is None
    assert ecosystems.look_up(package, []) is None


def test_debuglink_names_the_build_and_its_release_the_vendor(ecosystems):
    package = ecosystems.marked(native(debuglink=LINK), "libgomp").package
    assert (package.version, package.distro) == ("8.5.0-28.el8_10.alma.1", None)
    assert ecosystems[package.kind].completed(package, None, None).distro == Distro(
        "almalinux", "8"
    )
    assert ecosystems.marked(native(debuglink="libgomp.so.1.debug"), "libgomp") is None


@pytest.mark.parametrize(("kind", "source"), [("rpm", "gcc-2-3.src.rpm"), ("deb", "gcc_2-3.dsc")])
def test_package_note_outranks_the_debuglink(ecosystems, kind, source):
    note = PackageNote(type=kind, name="gcc", version="1:2-3", os="Example")
    stated = ecosystems.marked(native(debuglink=LINK, package_note=note), "libgomp")
    assert (stated.package.epoch, stated.package.distro.id) == (1, "example")
    assert ecosystems.source_of(stated.package) == source
    assert stated.evidence[0].kind == "package-note"


def test_source_file_is_known_by_its_content(ecosystems, tmp_path):
    build = build_rpms(tmp_path, "gcc-8.5.0-1", {"a": {"/a": b""}}, signed_by=None)
    assert str(ecosystems.examine("renamed", build.srpm).identity) == "gcc 8.5.0-1 (Example Linux)"
    assert "binary package" in ecosystems.examine("gcc.src.rpm", build.rpms[0]).fault
    change_byte(build.srpm)
    damaged = ecosystems.examine("gcc.src.rpm", build.srpm)
    assert damaged.identity.name == "gcc"
    assert damaged.fault

    dsc = build_source(tmp_path, version="1:1.2-3")
    assert str(ecosystems.examine("other.dsc", dsc).identity) == "libdemo 1.2-3"
    (tmp_path / "script").write_bytes(gcc_recipe()["APKBUILD"])
    assert str(ecosystems.examine("gcc/APKBUILD", tmp_path / "script").identity) == "gcc 14.2.0-r6"

    tarball = tmp_path / "libdemo_1.2.orig.tar.gz"
    plain = ecosystems.examine(tarball.name, tarball)
    assert (plain.identity, plain.fault) == (None, None)
    assert "fake.rpm" in ecosystems.examine("folder/fake.rpm", tarball).fault


def test_registry_loads_no_fetcher():
    code = "import sys, compliance.ecosystems.registry; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not [name for name in loaded if name.endswith((".fetcher", "pysequoia", "requests"))]
