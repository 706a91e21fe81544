"""The aports commit of a package that no image holds."""

import gzip
import json
from pathlib import Path

import pytest

from compliance.base.errors import TransientError
from compliance.base.files import sha256_of
from compliance.model.assessment import Distro, Package
from compliance.model.kinds import PackageKind
from compliance.net import http
from tests.end_to_end.test_other_distributions import origins, publish, published_sources
from tests.support.alpine_world import Aports, alpine_files, alpine_mirrors, alpine_site, gcc_recipe
from tests.support.bundles import library
from tests.support.images import layer, make_layout
from tests.support.mirrors import ERROR_PAGE, mirror
from tests.support.rpm_world import write_tree
from tests.support.wheels import copyleft_texts, make_wheel

COMMIT = "c" * 40
LIBGOMP = Package(PackageKind.APK, "libgomp", "14.2.0-r6", arch="i686", distro=Distro("alpine"))


def index(commit, version="14.2.0-r6", arch="x86_64"):
    """Two gzip streams that make one tar, as abuild signs an index."""
    records = "".join(
        f"C:Q1x\nP:{name}\nV:{version}\nA:{arch}\nL:GPL-2.0-or-later\no:{origin}\nc:{commit}\n\n"
        for name, origin in (("libgomp-doc", "other"), ("libgomp", "gcc"))
    )
    signature = layer({".SIGN.RSA.builder.rsa.pub": b"signature"})[:1024]
    return gzip.compress(signature) + gzip.compress(layer({"APKINDEX": records.encode()}))


@pytest.mark.parametrize(("listed", "status"), [("14.2.0-r6", 0), ("14.2.0-r7", 1)])
def test_library_from_apk_add_is_published_only_if_that_build_is_listed(tmp_path, listed, status):
    aports = Aports(tmp_path / "aports")
    commit = aports.commit(gcc_recipe())
    earlier = {"cdn/alpine/v3.21/community/x86_64/APKINDEX.tar.gz": index(commit, listed)}
    write_tree(tmp_path / "site", alpine_site(aports, commit) | earlier)
    content = library("libgomp.so.1")
    claim = {"name": "libgomp", "purl": "pkg:apk/alpine/libgomp@14.2.0-r6"}
    files = {
        f"demo.libs/libgomp-{sha256_of(content)[:8]}.so.1": content,
        "demo-1.0.dist-info/sboms/a.cdx.json": json.dumps({"components": [claim]}).encode(),
    }
    make_wheel(Path("dist"), tag="py3-none-musllinux_1_2_x86_64", files=files | copyleft_texts())
    image = make_layout(tmp_path / "layout", alpine_files({"musl": {}}))
    with mirror(tmp_path / "site") as server:
        artifact = publish("--image", image, mirrors=alpine_mirrors(server.url), expect=status)
    assert origins(artifact)["libgomp"]["package"]["commit"] == (None if status else commit)
    assert ("gcc-14.2.0-r6.aports.tar" in published_sources()) == (status == 0)


def look_up(services):
    return services.ecosystems.fetcher(PackageKind.APK).look_up(LIBGOMP, [])


def test_answer_is_kept_for_when_the_index_has_moved_on(tmp_path, wire):
    write_tree(tmp_path, {"cdn/alpine/v3.22/main/x86/APKINDEX.tar.gz": index(COMMIT, arch="x86")})
    with mirror(tmp_path) as server:
        listed = look_up(wire(mirrors=alpine_mirrors(server.url)))
    assert (listed.source_name, listed.commit, listed.distro.version) == ("gcc", COMMIT, "3.22")
    assert look_up(wire(offline=True)) == listed


def test_index_in_a_source_repo_folder_serves_offline(tmp_path, wire):
    write_tree(tmp_path / "repo", {"main/x86/APKINDEX.tar.gz": index(COMMIT, arch="x86")})
    assert look_up(wire(offline=True)) is None
    assert look_up(wire(offline=True, source_repos=(str(tmp_path / "repo"),))).commit == COMMIT


@pytest.mark.parametrize("fault", [403, 503, ERROR_PAGE], ids=["403", "503", "page"])
def test_failing_mirror_is_a_temporary_failure(tmp_path, wire, monkeypatch, fault):
    monkeypatch.setattr(http, "FIRST_PAUSE", 0)
    with mirror(tmp_path, fault) as server, pytest.raises(TransientError):
        look_up(wire(mirrors=alpine_mirrors(server.url)))
