import platform

import pytest

from compliance.base.errors import TransientError
from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.ecosystems.rpm.ecosystem import source_rpm
from compliance.formats.binaries import read_binary
from compliance.model.assessment import Distro, Package
from compliance.model.facts import NativeFile
from compliance.model.kinds import PackageKind
from tests.support.rpm_world import (
    build_rpms,
    change_byte,
    make_repository,
    repo_file,
    signer,
    write_tree,
)
from tests.support.wheels import make_library

NAMES = ("libblas.so.3.8", "libblas.so.3")
STATED = Package(PackageKind.RPM, "blas", "3.8-1.el8", arch=platform.machine())
EXAMPLE, ALMA = Distro("example", "8"), Distro("almalinux", "8.10")


@pytest.fixture(scope="module")
def lapack(tmp_path_factory):
    """Two builds of lapack. `file` is the libblas of the first."""
    folder, builds = tmp_path_factory.mktemp("lapack"), {}
    for release in (1, 2):
        code = f"int release(void) {{ return {release}; }}"
        library = make_library(folder / str(release), NAMES[1], code)
        files = {f"/usr/lib64/{NAMES[0]}": library, f"/usr/lib64/{NAMES[1]}": NAMES[0]}
        packages = {"blas": files, "lapack-doc": {"/usr/share/doc/lapack": b"text"}}
        builds[release] = build_rpms(folder, f"lapack-3.8-{release}.el8", packages)
    data = (folder / "1" / NAMES[1]).read_bytes()
    path = f"demo.libs/libblas-{sha256_of(data)[:8]}.so.3.8"
    builds["file"] = NativeFile(path, sha256_of(data), len(data), read_binary(data))
    builds["rpms"] = [*builds[1].rpms, *builds[2].rpms]
    return builds


@pytest.fixture
def find(lapack, wire):
    """The package of the first candidate that has the file's bytes, as the tracer takes it."""

    def find(*images, stated=None, file=lapack["file"], names=NAMES[:1], **settings):
        for each in (
            wire(**settings).ecosystems.fetcher(PackageKind.RPM).locate(file, names, stated, images)
        ):
            if (each.sha256, each.build_id) == (file.sha256, file.facts.build_id):
                assert source_rpm(each.package) == "lapack-3.8-1.el8.src.rpm"
                return each.package
        return None

    return find


@pytest.fixture
def repository(web, lapack):
    server = web()
    make_repository(server.folder, lapack["rpms"])
    return server


@pytest.mark.parametrize("name", [*NAMES, "libblas.so.1.0.2k", "libblas-r0.3.8.so", "blas.so"])
def test_library_is_found_by_any_name_that_a_repair_leaves_it(find, image, repository, name):
    package = find(image(repo_file(base=repository.url)), names=[name])
    assert (package.name, package.distro) == ("blas", Distro("example", "8.10"))
    assert package.license == "LGPL-2.1-or-later"
    assert not any("lapack-doc" in request.path for request in repository.requests)


def test_stated_version_is_the_only_one_fetched(find, image, repository):
    assert find(image(repo_file(base=repository.url)), stated=replace(STATED, name="libblas"))
    assert [request.path for request in repository.asked(".rpm")] == [
        f"/Packages/blas-3.8-1.el8.{STATED.arch}.rpm"
    ]


def test_package_for_another_machine_is_not_fetched(find, image, repository, lapack):
    file = replace(lapack["file"], facts=replace(lapack["file"].facts, arches=("s390x",)))
    assert find(image(repo_file(base=repository.url)), file=file) is None
    assert not repository.asked(".rpm")


def test_second_run_asks_nothing_and_works_offline(find, image, repository):
    opened = image(repo_file(base=repository.url))
    assert find(opened, offline=True) is None
    first = find(opened)
    repository.requests.clear()
    assert find(opened) == find(opened, offline=True) == first
    assert not repository.requests


def test_package_that_joined_since_the_last_run_is_found(find, image, web, lapack):
    server = web()
    opened = image(repo_file(base=server.url))
    make_repository(server.folder, lapack[2].rpms)
    assert find(opened) is None
    make_repository(server.folder, lapack[1].rpms)
    assert find(opened)


@pytest.mark.parametrize("kind", ["rpm-listings", "rpm-repositories", "blobs/*"])
def test_damaged_cache_is_made_again(find, image, repository, tmp_path, kind):
    opened = image(repo_file(base=repository.url))
    first = find(opened)
    for path in (damaged := list((tmp_path / "cache").glob(f"{kind}/*"))):
        change_byte(path)
    assert damaged
    assert find(opened) == first


def test_disabled_repository_is_searched_for_a_grafted_library(find, image, repository, lapack):
    text = f"[crb]\nbaseurl={repository.url}\nenabled=0\n"
    opened = image({"/etc/yum.repos.d/crb.repo": text.encode()})
    assert find(opened, file=replace(lapack["file"], path="demo/libblas.so.3")) is None
    assert not repository.requests
    assert find(opened)


@pytest.mark.parametrize("name", ["rt", "centosplus", "epel-testing", "C7.0.1406-base"])
def test_section_that_builds_seldom_enable_is_not_read(find, image, repository, name):
    text = f"[{name}]\nbaseurl={repository.url}\nenabled=0\n"
    assert find(image({"/etc/yum.repos.d/a.repo": text.encode()})) is None
    assert not repository.requests


def test_repository_that_is_down_matters_only_if_no_other_has_the_file(
    find, image, web, repository
):
    down = web(503)
    with pytest.raises(TransientError, match="repository appstream"):
        find(image(repo_file(appstream=down.url)))
    assert find(image(repo_file(appstream=down.url, base=repository.url)))


def test_repository_that_needs_a_subscription_is_passed_over(find, image, web, repository):
    assert find(image(repo_file(appstream=web(401).url, base=repository.url)))


def test_package_that_the_distribution_did_not_sign_proves_nothing(find, image, repository, caplog):
    assert find(image(repo_file(base=repository.url), keys=("Stranger",))) is None
    assert "not a key of its distribution" in caplog.text


def test_given_folder_is_tied_to_the_image_whose_key_signed_it(find, image, lapack):
    images = image(distro=("other", "9"), keys=("Stranger",)), image()
    package = find(*images, source_repos=(str(lapack[1].srpm.parent),), offline=True)
    assert package.distro.id == "example"


def test_superseded_build_without_a_vendor_is_found_in_the_vault(find, image, internet, lapack):
    place = f"vault.almalinux.org/8.7/AppStream/{STATED.arch}/os/Packages"
    write_tree(internet.folder / place, {each.name: each for each in lapack[1].rpms})
    opened = image(distro=("almalinux", "8.10"))
    assert find(opened, stated=STATED, mirrors=internet.mirrors).distro == ALMA


def test_source_name_comes_from_the_repository_of_the_image(image, repository, wire):
    images, stated = [image(repo_file(base=repository.url))], replace(STATED, distro=EXAMPLE)
    completed = wire().ecosystems.fetcher(PackageKind.RPM).look_up(stated, images)
    assert (source_rpm(completed), completed.distro) == ("lapack-3.8-1.el8.src.rpm", EXAMPLE)
    assert (
        wire()
        .ecosystems.fetcher(PackageKind.RPM)
        .look_up(replace(stated, version="3.8-9.el8"), images)
        is None
    )


def test_source_name_comes_from_the_vault_with_no_image(internet, lapack, wire, tmp_path):
    place = f"repo.almalinux.org/almalinux/8/PowerTools/{STATED.arch}/os/Packages"
    write_tree(internet.folder / place, {each.name: each for each in lapack[1].rpms})
    services = wire(mirrors=internet.mirrors, keys=(signer().key_file(tmp_path),))
    assert (
        services.ecosystems.fetcher(PackageKind.RPM)
        .look_up(replace(STATED, distro=ALMA), [])
        .source_name
        == "lapack"
    )


def test_source_name_comes_from_a_source_rpm_that_builds_the_package(lapack, wire, tmp_path):
    write_tree(tmp_path / "srpms", {lapack[n].srpm.name: lapack[n].srpm for n in (1, 2)})
    services = wire(source_repos=(str(tmp_path / "srpms"),))
    stated = replace(STATED, distro=EXAMPLE)
    assert (
        source_rpm(services.ecosystems.fetcher(PackageKind.RPM).look_up(stated, []))
        == "lapack-3.8-1.el8.src.rpm"
    )
    assert (
        services.ecosystems.fetcher(PackageKind.RPM).look_up(replace(stated, name="atlas"), [])
        is None
    )
