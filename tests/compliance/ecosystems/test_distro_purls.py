import pytest

from compliance.base.values import replace
from compliance.model.assessment import Distro, Package
from compliance.model.kinds import PackageKind


def package(kind, name, version, distro, source, **more):
    origin = dict(zip(("source_name", "source_version"), source, strict=True))
    return Package(PackageKind(kind), name, version, distro=Distro(*distro), **origin, **more)


@pytest.mark.parametrize(
    ("given", "purl"),
    [
        (
            package("rpm", "gmp", "6-1.el8", ("almalinux", "8.10"), ("gmp", "6-1.el8"), epoch=1),
            "pkg:rpm/almalinux/gmp@6-1.el8?distro=almalinux-8.10&epoch=1&upstream=gmp-6-1.el8.src.rpm",
        ),
        (
            package("rpm", "a", "1-1.module+el8.4.0", ("rocky",), (None, None)),
            "pkg:rpm/rocky/a@1-1.module%2Bel8.4.0?distro=rocky-8",
        ),
        (
            package("deb", "libssl3", "3-1~deb12u1", ("debian",), ("openssl", "3-1~deb12u1")),
            "pkg:deb/debian/libssl3@3-1~deb12u1?distro=debian-12&upstream=openssl",
        ),
        (
            package("deb", "liba", "1-1+b1", ("debian", "12"), ("a", "1-1")),
            "pkg:deb/debian/liba@1-1%2Bb1?distro=debian-12&upstream=a%401-1",
        ),
        (
            package("deb", "a", "1-1ubuntu1~20.04.2", ("ubuntu",), (None, None)),
            "pkg:deb/ubuntu/a@1-1ubuntu1~20.04.2?distro=ubuntu-20.04",
        ),
        (
            package("deb", "a", "1-1~deb12u1", ("ubuntu",), (None, None)),
            "pkg:deb/ubuntu/a@1-1~deb12u1",
        ),
        (
            package("apk", "libgcc", "14-r6", ("alpine", "3.22.1"), ("gcc", "14-r6")),
            "pkg:apk/alpine/libgcc@14-r6?distro=alpine-3.22.1&upstream=gcc",
        ),
    ],
)
def test_purl_names_the_release_and_the_source_and_reads_back(wire, given, purl):
    ecosystems = wire(offline=True).ecosystems
    assert ecosystems.purl(given).lower() == purl.lower()
    assert replace(ecosystems.package_of(purl), distro=given.distro) == given
