"""Audits of lock files, environments and images, which real pip and uv have made."""

import json
import shutil
import subprocess
import sys
from datetime import date

import pytest

from compliance.audit.locks.machine import LockOptions
from compliance.audit.targets import is_image
from compliance.base.errors import InputError
from compliance.base.files import sha256_of
from compliance.model.settings import Waiver
from tests.support import images
from tests.support.audits import bundling_wheel, library, package_note
from tests.support.command import publish_wheels
from tests.support.environment import tool
from tests.support.web import serve_folder
from tests.support.wheels import make_wheel

PYTHON = "python{}.{}".format(*sys.version_info)
SITE = f"lib/{PYTHON}/site-packages"
GOMP = "demo.libs/libgomp-0123abcd.so.1"
LINUX = LockOptions("manylinux_2_28_x86_64")


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def pip(*arguments, python=sys.executable, cwd=None):
    run(sys.executable, "-m", "pip", "--isolated", "--python", python, *arguments, cwd=cwd)


def uv(*arguments, cwd=None):
    run(tool("uv"), "--no-cache", "--no-python-downloads", *arguments, cwd=cwd)


def libraries(result):
    return [
        (wheel.filename, each.path, each.sha256, each.component, each.source.status)
        for wheel in result.artifacts
        for each in wheel.libraries
    ]


def findings(result):
    return [(each.code, each.path) for wheel in result.artifacts for each in wheel.findings]


def unread(result):
    return {each.subject.rpartition("/")[2]: each.message for each in result.unread}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    files = {
        "demo-1.0.data/scripts/tool": library("libx264.so.164"),
        "demo-1.0.data/scripts/hello": b"#!python\nprint(1)\n",
        "demo-1.0.data/data/share/demo/libreadline.so.8": library("libreadline.so.8"),
        "demo-1.0.dist-info/entry_points.txt": b"[console_scripts]\ndemo = demo:main\n",
        "demo/_vendor/six.py": b"",
        "demo/_vendor/six-1.16.0.dist-info/METADATA": b"Name: six\nVersion: 1.16.0\nLicense: MIT\n",
    }
    root = tmp_path_factory.mktemp("index")
    built = bundling_wheel(root / "files", note=package_note(), files=files, tag="py3-none-any")
    (page := root / "simple/demo/index.html").parent.mkdir(parents=True)
    page.write_text(
        f'<a href="../../files/{built.name}#sha256={sha256_of(built)}">{built.name}</a>'
    )
    return built


@pytest.fixture(scope="module")
def host(wheel):
    with serve_folder(wheel.parents[1]) as server:
        yield server


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "venv"
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--offline", "--no-index", "--python", folder, wheel)
    return folder


@pytest.fixture
def venv(installed, tmp_path):
    return shutil.copytree(installed, tmp_path / "project/venv", symlinks=True)


@pytest.fixture
def audit(services):
    return lambda *targets, **given: services.auditor.audit(list(map(str, targets)), **given)


@pytest.fixture
def same_as_the_wheel(wheel, audit):
    expected = audit(wheel)
    assert {"libgomp", "readline", "six"} <= {each[3].name for each in libraries(expected)}

    def check(target):
        result = audit(target)
        assert result.unread == (), target
        assert libraries(result) == libraries(expected), target
        assert findings(result) == findings(expected), target

    return check


def test_wheel_installed_by_pip_or_uv_gives_the_same_libraries(
    wheel, installed, tmp_path, same_as_the_wheel
):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "pip")
    pip("install", "--no-index", wheel, python=tmp_path / "pip")
    pip("install", "--no-index", "--target", tmp_path / "target", wheel)
    for target in (installed, installed / SITE, tmp_path / "pip", tmp_path / "target"):
        same_as_the_wheel(target)


def test_bytecode_that_pip_wrote_outside_the_environment_is_no_gap(
    wheel, tmp_path, monkeypatch, same_as_the_wheel
):
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path / "bytecode"))
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "pip")
    pip("install", "--no-index", "--compile", wheel, python=tmp_path / "pip")
    assert "/bytecode/" in next((tmp_path / "pip").rglob("RECORD")).read_text()
    same_as_the_wheel(tmp_path / "pip")


@pytest.mark.parametrize("served", [True, False])
def test_lock_written_by_pip_or_uv_gives_the_same_libraries(
    served, wheel, host, tmp_path, same_as_the_wheel
):
    index = ["--index-url", f"{host.url}/simple/"]
    index = index if served else ["--no-index", "--find-links", wheel.parent]
    python = ["--python", sys.executable]
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n'
        'dependencies = ["demo"]\n'
    )
    uv("lock", *index, *python, cwd=tmp_path)
    uv("export", "--frozen", *python, "-o", "pylock.uv.toml", cwd=tmp_path)
    emit = ["--generate-hashes", "--emit-index-url", "--emit-find-links", "-o", "requirements.txt"]
    uv("pip", "compile", "pyproject.toml", *index, *python, *emit, cwd=tmp_path)
    pip("lock", *index, "demo", cwd=tmp_path)
    if not served:
        with (tmp_path / "requirements.txt").open("a") as file:
            file.write("--no-index\n")
    for name in ("uv.lock", "pylock.uv.toml", "pylock.toml", "requirements.txt"):
        same_as_the_wheel(tmp_path / name)
        text = (tmp_path / name).read_text()
        (tmp_path / name).write_text(text, "utf-8-sig", newline="\r\n")
        same_as_the_wheel(tmp_path / name)


def test_image_in_every_form_gives_the_same_libraries(venv, tmp_path, same_as_the_wheel):
    (venv / SITE / "stray.so").write_bytes(library("libx264.so.164"))
    removal = {f"venv/{SITE}/.wh.stray.so": b""}
    layout = images.make_layout(tmp_path / "layout", venv.parent, removal)
    (venv / SITE / "stray.so").unlink()
    same_as_the_wheel(layout)
    same_as_the_wheel(f"rootfs:{venv.parent}")
    same_as_the_wheel(images.make_docker_archive(tmp_path / "saved.tar", layout))
    archive = shutil.make_archive(tmp_path / "layout", "tar", tmp_path / "layout")
    same_as_the_wheel(f"oci-archive:{archive}")
    with images.docker_registry(tmp_path / "registry") as registry:
        same_as_the_wheel(registry.push(layout, "team/app:1"))


def test_platform_chooses_from_a_multi_platform_image(venv, tmp_path, audit):
    layers = {"amd64": [{"etc/hostname": b"x"}], "arm64": [venv.parent]}
    image = images.make_index(tmp_path / "layout", layers)
    [found] = audit(image, locks=LockOptions("manylinux_2_28_aarch64")).artifacts
    assert found.location == f"oci:layout:latest!/venv/{SITE}/demo-1.0.dist-info"
    with pytest.raises(InputError, match="no installed projects"):
        audit(image, locks=LINUX)


def test_only_a_name_that_cannot_be_a_mistyped_path_is_an_image():
    names = ["python:3.12", "quay.io/a/b", "localhost:5000/a:1", "docker://ubuntu", "oci:x"]
    assert all(map(is_image, [*names, "https://r.example/a:1", f"a/b@sha256:{'0' * 64}"]))
    paths = ["dist", "build/wheels", "./a.b/c", "/a/b:c", "a.b/uv.lock", "s3://b/x", "file:x"]
    paths += ["https://a.example/simple?until=12:30"]
    assert not any(map(is_image, [*paths, "http://127.0.0.1:80", "https://a.example:8443/simple"]))


def test_changed_and_removed_files_are_findings_and_what_is_there_is_audited(venv, audit):
    (venv / SITE / GOMP).write_bytes(library("libx264.so.164"))
    (venv / "bin/hello").write_text("changed")
    (venv / SITE / "demo/__init__.py").unlink()
    [found] = audit(venv).artifacts
    invalid = {each.path: each.blocks for each in found.findings if each.code == "wheel-invalid"}
    assert invalid == {GOMP: True, "demo-1.0.data/scripts/hello": True, None: False}
    assert {e.sha256 for e in found.libraries if e.path == GOMP} == {sha256_of(venv / SITE / GOMP)}


def test_whatever_no_record_lists_is_reported(venv, tmp_path, audit):
    site = venv / SITE
    stray = make_wheel(site, "stray")
    for path in (site / "demo/extra.dat", venv / "bin/helper"):
        path.write_bytes(library("libx264.so.164"))
    (site / "old-1.0.egg-info").mkdir()
    (site / "bare-1.0.dist-info").mkdir()
    (site / "more.pth").write_text(f"{tmp_path}\n")
    (site / "linked").symlink_to(make_wheel(tmp_path / "elsewhere").parent)
    (site / "notes.txt").write_text("harmless")
    inside = {
        stray.name,
        "extra.dat",
        "old-1.0.egg-info",
        "bare-1.0.dist-info",
        "more.pth",
        "linked",
    }
    for target, expected in [(site, set()), (venv, {"helper"}), (venv.parent, {"helper"})]:
        result = audit(target)
        assert set(unread(result)) == inside | expected
        assert result.blocked and [each.name for each in result.artifacts] == ["demo"]
        assert str(tmp_path) not in repr(result)


def test_site_packages_with_only_a_stray_wheel_does_not_pass(tmp_path):
    stray = make_wheel(tmp_path / "site-packages")
    result = publish_wheels("audit", stray.parent, "--offline", expect=1)
    assert "No RECORD lists this archive" in result.stdout


def test_editable_install_and_record_that_leads_outside_are_reported(venv, tmp_path, audit):
    info = venv / SITE / "demo-1.0.dist-info"
    (info / "direct_url.json").write_text('{"url": "file:///src", "dir_info": {"editable": true}}')
    (tmp_path / "libx265.so").write_bytes(library("libx265.so"))
    with (info / "RECORD").open("a") as record:
        record.write("../../../../../libx265.so,,\n")
    result = audit(venv)
    assert [each.message[:12] for each in result.unread] == ["Its RECORD l", "It is an edi"]
    assert not any("x265" in each[1] for each in libraries(result))


def test_project_that_is_not_there_is_a_finding(wheel, installed, audit):
    for target in (wheel.parent, installed):
        result = audit(target, projects=["demo", "absent"])
        assert (list(unread(result)), len(result.artifacts)) == (["--project absent"], 1)


def test_every_line_that_gives_no_wheel_is_a_finding(tmp_path, audit):
    files = tmp_path / "files"
    good = make_wheel(files, "good", metadata="License: MIT\nRequires-Dist: forgotten\n")
    make_wheel(files, "swapped")
    (files / "plain-1.0.tar.gz").touch()
    (tmp_path / "requirements.txt").write_text(
        f"--no-index\n-f files\ngood==1.0 \\\n  --hash=sha256:{sha256_of(good)}\n"
        f"swapped==1.0 --hash=sha256:{'0' * 64}\nplain==1.0\nloose>=1\nabsent==2\n"
        "-e git+https://example.org/a.git#egg=edited\nvcs @ git+https://example.org/b.git\n"
        "other==1; sys_platform == 'win32'\n-r gone.txt\n"
    )
    result = audit(tmp_path / "requirements.txt", locks=LINUX)
    assert [each.name for each in result.artifacts] == ["good"]
    messages = {subject.split()[0]: message for subject, message in unread(result).items()}
    expected = {"swapped": "hash", "plain": "sdist", "loose": "not pinned", "absent": "No index"}
    expected |= {"edited": "repository", "vcs": "repository", "forgotten": "good needs it"}
    expected |= {"requirements.txt": "Line 12"}
    assert messages.keys() == expected.keys()
    assert all(words in messages[name] for name, words in expected.items())


@pytest.mark.parametrize("algorithm", ["sha256", "sha512", "unheard-of"])
def test_locked_wheel_with_another_hash_is_not_audited(algorithm, wheel, host, tmp_path, audit):
    url = f"{host.url}/files/{wheel.name}"
    audit(url)
    (tmp_path / "pylock.toml").write_text(
        'lock-version = "1.0"\n[[packages]]\nname = "demo"\n'
        f'wheels = [{{url = "{url}", hashes = {{{algorithm} = "{"0" * 64}"}}}}]\n'
    )
    result = audit(tmp_path / "pylock.toml")
    assert result.artifacts == () and "fails the hash" in unread(result)[wheel.name]


def test_uv_lock_follows_platform_python_extras_groups_and_conflicts(tmp_path, audit):
    files = tmp_path / "files"
    for tag in (
        "cp312-cp312-win_amd64",
        "cp312-cp312-manylinux2014_x86_64",
        "cp313-cp313-win_amd64",
    ):
        make_wheel(files, "native", tag=tag)
    for name, version in [("windows", "1"), ("tool", "1"), ("fork", "1"), ("fork", "2")]:
        make_wheel(files, name, version)
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n'
        """dependencies = ["native", "windows; sys_platform == 'win32'"]\n"""
        'optional-dependencies = {a = ["fork==1"], b = ["fork==2"]}\n'
        '[dependency-groups]\ndev = ["tool"]\n'
        '[tool.uv]\npackage = true\nconflicts = [[{extra = "a"}, {extra = "b"}]]\n'
    )
    uv("lock", "--no-index", "--find-links", files, "--python", sys.executable, cwd=tmp_path)
    lock, forks = tmp_path / "uv.lock", ["fork-1-py3-none-any", "fork-2-py3-none-any"]
    result = audit(lock, locks=LockOptions("manylinux_2_28_x86_64", "3.12"))
    linux = [*forks, "native-1.0-cp312-cp312-manylinux2014_x86_64", "tool-1-py3-none-any"]
    assert [each.filename[:-4] for each in result.artifacts] == linux
    assert "editable" in unread(result)["app 1 in uv.lock"]
    own = make_wheel(tmp_path / "dist", "app", "1")
    options = ["--platform", "win_amd64", "--python-version", "3.13", "--no-dev", "--json"]
    report = json.loads(publish_wheels("audit", lock, own, *options, "--offline").stdout)
    windows = [own.stem, *forks, "native-1.0-cp313-cp313-win_amd64", "windows-1-py3-none-any"]
    assert [each["filename"][:-4] for each in report["artifacts"]] == windows
    result = audit(lock, locks=LockOptions("macosx_14_0_arm64", "3.12"))
    assert "no wheel for Python 3.12.0 on macosx" in unread(result)["native 1.0 in uv.lock"]
    with pytest.raises(InputError, match="--python-version"):
        audit(lock, locks=LockOptions(python_version="3.9"))


def test_own_wheel_stands_in_for_an_editable_line(tmp_path, audit):
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "My.App"\n')
    (listed := tmp_path / "requirements.txt").write_text("-e .\n")
    other = make_wheel(tmp_path / "dist", "other")
    assert list(unread(audit(listed, other))) == ["My.App in requirements.txt"]
    assert audit(listed, make_wheel(tmp_path / "dist", "my-app")).unread == ()


def test_launcher_that_an_installer_made_is_not_a_library(venv, same_as_the_wheel):
    (venv / "bin/demo.exe").write_bytes(library("launcher"))
    with (venv / SITE / "demo-1.0.dist-info/RECORD").open("a") as record:
        record.write("../../../bin/demo.exe,,\n")
    same_as_the_wheel(venv)


def test_waiver_for_another_platform_is_not_listed(tmp_path, wire):
    wheel = str(bundling_wheel(tmp_path))
    waivers = tuple(
        Waiver("demo", "source-missing", "Asked for", "legal", date.max, platforms=(pattern,))
        for pattern in ("manylinux*", "win*")
    )
    result = wire(waivers=waivers).auditor.audit([wheel])
    assert [(each.waiver, each.findings) for each in result.waivers] == [(waivers[0], 1)]
