from contextlib import ExitStack

import pytest

from compliance.base.values import replace
from compliance.ecosystems.rpm.profiles import Profiles
from compliance.model.assessment import Distro, Package
from compliance.model.kinds import PackageKind
from compliance.net import http
from tests.support.mirrors import mirror
from tests.support.rpm_world import build_rpms, make_rootfs


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(http, "FIRST_PAUSE", 0)


@pytest.fixture(scope="session")
def gcc(tmp_path_factory):
    """Signed builds of gcc 8.5.0, by release."""
    folder, packages = tmp_path_factory.mktemp("gcc"), {"libgomp": {"/usr/share/gomp": b"gomp"}}
    return {n: build_rpms(folder, f"gcc-8.5.0-{n}.el8", packages) for n in (26, 28)}


@pytest.fixture
def libgomp():
    """The package that release 26 builds, with any of its fields changed."""
    package = Package(
        PackageKind.RPM,
        "libgomp",
        "8.5.0-26.el8",
        arch="x86_64",
        distro=Distro("example", "8.10"),
        vendor="Example Linux",
        source_name="gcc",
        source_version="8.5.0-26.el8",
    )
    return lambda **changes: replace(package, **changes)


@pytest.fixture
def image(gcc, tmp_path_factory, wire):
    """Make a root file system with libgomp, and open it. Arguments go to `make_rootfs`."""

    def make(files=None, **options):
        root = make_rootfs(tmp_path_factory.mktemp("root"), gcc[26].rpms, files=files, **options)
        return wire().images.open(f"rootfs:{root}", None)

    return make


@pytest.fixture
def web(tmp_path_factory):
    """Start a mirror of a new, empty `folder`."""
    with ExitStack() as servers:
        yield lambda fault=None: servers.enter_context(
            mirror(tmp_path_factory.mktemp("web"), fault)
        )


@pytest.fixture
def internet(web):
    """One server in place of every host of the profiles: `mirrors` leads to `folder/<host>/`."""
    profiles = Profiles().all
    urls = [url for profile in profiles for tree in profile.trees for url in tree.mirrors]
    urls += [url for profile in profiles for key in profile.keys for url in key.urls]
    server = web()
    hosts = {url.split("/")[2] for url in urls}
    server.mirrors = {f"https://{host}": f"{server.url}/{host}" for host in hosts}
    return server
