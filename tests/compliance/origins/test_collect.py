"""The main job publishes a library's source only if it is tied to the binary."""

import json
from pathlib import Path

import pytest

from compliance.base.errors import InputError
from compliance.model.kinds import Confidence, Tie
from tests.support.archives import saved, zipped
from tests.support.bundles import bundle, configure, findings, library, release, waiver
from tests.support.command import publish_wheels
from tests.support.rpm_world import build_rpms, make_rootfs
from tests.support.sources import c_source, tarball

CODE = c_source("sprocket", "2.1")
PATH = "demo.libs/libsprocket-0a1b2c3d.so.2"
PATCH = b"--- a/sprocket.c\n+++ b/sprocket.c\n"
TABLE = '[[component]]\nproject = "demo"\nfiles = ["libsprocket*"]\n'
DECLARED = f'{TABLE}name = "sprocket"\nlicense = "LGPL-2.1-or-later"\n'
POLICY = '[policy]\nnotice-missing = "warn"\n'


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(tables, files=None, **options):
    bundle(files=files or {PATH: library("libsprocket.so.2", CODE)})
    configure(POLICY + tables)
    assessment = release(**options).artifacts[0]
    return assessment, next(c.origin for _, c in assessment.components() if "sprocket" in c.name)


def declare(data, name="sprocket.tar.gz"):
    saved(Path(name), data)
    return f'sources = [{{ path = "{name}" }}]\n'


def package(sources, signed_by):
    """Return the options for an image whose RPM holds the library."""
    files = {"sprocket": {"/usr/lib64/libsprocket.so.2": library("libsprocket.so.2", CODE)}}
    build = build_rpms(Path("rpms"), "sprocket-2.1-1", files, sources=sources, signed_by=signed_by)
    root = make_rootfs(Path("root"), build.rpms, keys=[signed_by] if signed_by else [])
    return {"images": [f"rootfs:{root}"], "source_repos": ["rpms"]}


def test_right_source_needs_no_versions_and_its_share_is_recorded():
    assessment, _ = run(DECLARED + declare(tarball("sprocket", "2.1")))
    assert not assessment.blocked
    record = json.dumps(json.loads(next(Path("wheel-index").rglob("*.record.json")).read_text()))
    assert '"correspondence": {"tie": "content", "share": 1.0, "compared": 31}' in record


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (tarball("flange", "2.1"), "It holds 0 of the 31 messages and symbols of the binary (0%)"),
        (tarball("sprocket", "1.4"), "The source is version 1.4"),
        (b"<html><body>Sign in</body></html>", "web page"),
    ],
    ids=["library", "version", "page"],
)
def test_wrong_source_blocks_and_nothing_is_published(source, cause):
    assessment, origin = run(DECLARED + declare(source))
    (finding,) = findings(assessment, "source-invalid")
    assert finding.blocks
    assert cause in finding.message
    assert (origin.source_files, origin.correspondence) == ((), None)
    assert not list(Path().glob("wheel-index/**/*.whl"))


def test_folder_without_code_is_no_source():
    saved(Path("vendor/sprocket/README"), b"Run git submodule update.")
    assessment, _ = run(DECLARED + 'sources = [{ path = "vendor/sprocket" }]')
    assert "no source code" in findings(assessment, "source-invalid")[0].message


def test_too_little_to_compare_needs_versions_and_is_recorded_as_not_checked():
    files, sources = {PATH: library("libsprocket.so.2")}, declare(tarball("sprocket"))
    assessment, _ = run(DECLARED + sources, files)
    assert "`versions` or `sha256`" in findings(assessment, "source-invalid")[0].message
    assessment, origin = run(DECLARED + 'versions = "==1.0"\n' + sources, files)
    assert not assessment.blocked
    assert origin.correspondence.tie is Tie.NOT_CHECKED


def test_library_inside_a_nested_archive_is_compared():
    files = {"demo/more.zip": zipped({"libsprocket.so.2": library("libsprocket.so.2", CODE)})}
    _, origin = run(DECLARED + declare(tarball("sprocket", "2.1")), files)
    assert origin.correspondence.tie is Tie.CONTENT


def test_unsigned_source_rpm_is_checked_through_its_tarball():
    assessment, origin = run("", **package({"s.tar.gz": tarball("sprocket", "2.1")}, None))
    assert not assessment.blocked
    assert origin.correspondence.tie is Tie.CONTENT
    assert findings(assessment, "source-unsigned")


def test_unsigned_source_rpm_without_code_is_refused():
    assessment, _ = run("", **package({"README": b"Only a spec file."}, None))
    assert "no source code" in findings(assessment, "source-invalid")[0].message


def test_unsigned_source_rpm_without_code_is_not_exported():
    (image,) = package({"README": b"Only a spec file."}, None)["images"]
    options = ("--offline", "--image", image, "--source-repo", "rpms", "--output", "sources.tar")
    result = publish_wheels("sources", "--package", "sprocket", *options, expect=1)
    assert "no source code" in result.stderr
    assert not Path("sources.tar").exists()


def test_declared_patch_is_published_beside_a_signed_package():
    options = package(None, "Example Linux")
    assessment, _ = run(TABLE + declare(b"<html>404</html>", "fix.patch"), **options)
    assert findings(assessment, "source-invalid")
    _, origin = run(TABLE + declare(PATCH, "fix.patch"), **options)
    published = {path.name for path in Path("wheel-index/sources").glob("*/*")}
    assert published == {"sprocket-2.1-1.src.rpm", "fix.patch"}
    assert (origin.confidence, origin.correspondence.tie) == (Confidence.PROVEN, Tie.DISTRIBUTOR)


def test_origin_is_only_stated_when_a_declared_source_stands_in():
    options = package(None, "Example Linux")
    Path("rpms/sprocket-2.1-1.src.rpm").unlink()
    _, origin = run(TABLE + declare(tarball("sprocket", "2.1")), **options)
    assert (origin.confidence, origin.correspondence.tie) == (Confidence.STATED, Tie.CONTENT)


@pytest.mark.parametrize("key", ["files", "sha256"])
def test_waiver_with_an_empty_list_is_an_error(key):
    with pytest.raises(InputError, match=f"`{key}` is an empty list"):
        run(waiver("source-missing", f"{key} = []"))
