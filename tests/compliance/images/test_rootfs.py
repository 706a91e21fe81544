import json
import os
from pathlib import Path

import pytest

from compliance.base.files import sha256_of
from compliance.model.kinds import PackageKind
from tests.support.alpine_world import alpine_files
from tests.support.images import candidates, make_layout, owner
from tests.support.rpm_world import build_rpms, make_rootfs, run, write_tree


@pytest.fixture
def rootfs_of(tmp_path, wire):
    def make(files):
        write_tree(tmp_path / "root", files)
        return wire().images.open(f"rootfs:{tmp_path / 'root'}", None)

    return make


def test_library_is_found_by_its_soname(rootfs_of, library):
    image = rootfs_of(alpine_files({"libdemo": {"/opt/a/b/libdemo.so.1.2.3": library}}))
    assert owner(image, library, "libdemo.so.1") == "libdemo"
    assert (image.name.reference, image.arch) == ("rootfs:root", "x86_64")


def test_link_in_a_library_folder_leads_to_a_file_of_another_name(rootfs_of, library):
    files = alpine_files({"openblas": {"/usr/lib/blas/libopenblasp-r0.so": library}})
    files["/usr/lib/x86_64-linux-gnu/libdemo.so.1"] = "/etc/alternatives/demo"
    files["/etc/alternatives/demo"] = "/usr/lib/blas/libopenblasp-r0.so"
    assert owner(rootfs_of(files), library) == "openblas"


def test_renamed_and_patched_library_is_found_by_its_build_id(tmp_path, wire, library):
    packages = {"libdemo": {"/usr/lib64/libdemo.so.1": library}}
    build = build_rpms(tmp_path / "rpms", "demo-1-1", packages, signed_by=None)
    root = make_rootfs(tmp_path / "root", build.rpms, keys=())
    patched = tmp_path / "libother.so"
    patched.write_bytes(library.read_bytes() + b"patched")
    (found,) = candidates(wire().images.open(f"rootfs:{root}", None), patched)
    assert found.package.name == "libdemo"


@pytest.mark.parametrize("home", ["root", "home/builder"])
def test_database_is_found_where_the_rpm_of_debian_puts_it(tmp_path, wire, library, home):
    packages = {"libdemo": {"/usr/lib64/libdemo.so.1": library}}
    build = build_rpms(tmp_path / "rpms", "demo-1-1", packages, signed_by=None)
    root = make_rootfs(tmp_path / "root", build.rpms, keys=())
    os.renames(root / "var/lib/rpm", root / home / ".rpmdb")
    for reference in (f"rootfs:{root}", make_layout(tmp_path / "layout", root)):
        assert owner(wire().images.open(reference, None), library) == "libdemo"


@pytest.mark.parametrize("folder", ["/usr/local/lib", "/srv/build"])
def test_hand_built_library_is_found_without_a_package(rootfs_of, base, rebuilt, folder):
    files = {f"{folder}/libdemo.so.1": rebuilt, "/etc/ld.so.conf.d/a.conf": b"/srv/build\n"}
    assert owner(rootfs_of(base | files), rebuilt) is None


def test_change_between_runs_is_seen(rootfs_of, base, library, rebuilt):
    assert owner(rootfs_of(base), library) == "libdemo"
    image = rootfs_of({"/usr/lib/libdemo.so.1": rebuilt})
    assert (owner(image, library), owner(image, rebuilt)) == (False, None)


def test_links_stay_inside_and_special_files_are_not_opened(tmp_path, rootfs_of, base, library):
    write_tree(tmp_path, {"host/sources.list": b"deb", "root/etc/dnf/dnf.conf": b""})
    os.mkfifo(tmp_path / "root/etc/dnf/pipe")
    links = {"/usr/lib/libdemo.so.1": str(library), "/etc/apt": "../../host", "/etc/dnf/up": ".."}
    image = rootfs_of(base | links)
    assert owner(image, library) is False
    assert image.configuration("/etc") == {"/etc/dnf/dnf.conf": b""}


@pytest.mark.parametrize("prefix", ["/opt/conda", "/home/ci/miniforge3/envs/build", "/a/b/c/env"])
def test_conda_environments_are_found(rootfs_of, library, prefix):
    paths = [{"_path": "lib/libdemo.so.1", "sha256": "0", "sha256_in_prefix": sha256_of(library)}]
    record = {"name": "libdemo", "version": "1.0", "paths_data": {"paths": paths}}
    files = {
        f"{prefix}/conda-meta/libdemo-1.0-0.json": json.dumps(record).encode(),
        f"{prefix}/conda-meta/damaged-1.0-0.json": b"{",
        f"{prefix}/lib/libdemo.so.1": library,
        "/home/ci/.conda/environments.txt": b"/a/b/c/env\n",
    }
    (found,) = candidates(rootfs_of(files), library)
    assert (found.package.kind, found.package.name) == (PackageKind.CONDA, "libdemo")


def test_this_machine_is_read_without_walking_it(wire, monkeypatch):
    if not Path("/var/lib/dpkg/status").exists():
        pytest.skip("this machine has no dpkg database")
    library = Path(run("gcc", "-print-file-name=libgomp.so.1").decode().strip()).resolve()
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listed.append(path) or listdir(path))
    found = candidates(wire().images.open("rootfs:/", None), library)[0]
    source = run("dpkg-query", "-W", "-f", "${source:Package} ${source:Version}", "libgomp1")
    assert f"{found.package.source_name} {found.package.source_version}" == source.decode()
    assert not [path for path in listed if str(path).startswith(("/usr/include/", "/usr/src/"))]
