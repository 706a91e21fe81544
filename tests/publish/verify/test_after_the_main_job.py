"""Whatever the main job publishes, wherever, passes."""

import shutil
import zipfile

import pytest

from compliance.base.values import replace
from publish.api import load_settings, publish, verify
from tests.support.assessments import tarball
from tests.support.bundles import library
from tests.support.command import publish_wheels
from tests.support.example import EXAMPLE_CONFIG, EXAMPLES
from tests.support.github import stand_in
from tests.support.web import serve_folder


def test_sdists_and_attached_files_pass_by_folder_and_by_url(tmp_path, services):
    dist, index = shutil.copytree(EXAMPLES / "dist", tmp_path / "dist"), tmp_path / "index"
    metadata = "Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n"
    (dist / "greeter-1.0.tar.gz").write_bytes(tarball({"greeter-1.0/PKG-INFO": metadata}))
    with zipfile.ZipFile(tmp_path / "plug-ins é #1.zip", "w") as archive:
        archive.writestr("libz.so.1", library("libz.so.1"))
    job = ("--artifacts", dist, "--config", EXAMPLE_CONFIG, "--attach", tmp_path / "*.zip")
    publish_wheels(*job, "--index", index, "--offline")

    with serve_folder(index) as server:
        assert (
            verify(str(index), settings=services.settings).faults
            == verify(server.url, settings=services.settings).faults
            == ()
        )
        (index / "releases/greeter/1.0/plug-ins é #1.zip").write_bytes(b"changed")
        (fault,) = verify(server.url, settings=services.settings).faults
    assert fault.path == "releases/greeter/1.0/plug-ins é #1.zip"


@pytest.mark.parametrize("sources_tar", [False, True])
def test_a_github_release_and_its_pages_pass(tmp_path, services, monkeypatch, sources_tar):
    with stand_in(tmp_path / "github") as hub:
        for name, value in hub.environment().items():
            monkeypatch.setenv(name, value)
        settings = load_settings(
            EXAMPLE_CONFIG,
            artifacts=EXAMPLES / "dist",
            github_repo=hub.full_name,
            sources_tar=sources_tar,
        )
        mirrored = replace(settings.network, mirrors=services.settings.network.mirrors)
        publish(replace(settings, network=mirrored))
        hub.merge(*hub.open_pulls())
        hub.git.check_out(tmp_path / "site")
        in_pages = verify(str(tmp_path / "site"), settings=services.settings)
        (tmp_path / "assets").mkdir()
        for asset in hub.published()[0].assets.values():
            shutil.copy(asset.file, tmp_path / "assets" / asset.name)

    in_assets = verify(str(tmp_path / "assets"), settings=services.settings)
    assert in_pages.faults == in_assets.faults == ()
    assert in_pages.checked > in_assets.checked == 6
