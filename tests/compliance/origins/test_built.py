"""Which archive of `--build-sources`, or of the sdist, a library gets, and what is published."""

import subprocess
import tarfile
from pathlib import Path

import pytest

from compliance.base.errors import InputError
from compliance.model.kinds import Role
from tests.support.archives import saved, tarred, zipped
from tests.support.binaries import make_dll
from tests.support.bundles import assess, bundle, configure, findings, library, release
from tests.support.environment import tool
from tests.support.license_texts import mit, standard
from tests.support.sources import c_source, tarball

PATH = "demo.libs/libsprocket-0a1b2c3d.so.2"
CODE = c_source("sprocket", "2.1")
UNVERSIONED = CODE.rpartition("const char *sprocket_banner")[0]
LGPL = {"COPYING": standard("LGPL-2.1").encode()}
SOURCE = tarball("sprocket", "2.1", files=LGPL)
PATCH = b"--- a/sprocket.c\n+++ b/sprocket.c\n@@ -1 +1 @@\n-a\n+b\n"
TABLE = '[[component]]\nproject = "demo"\nfiles = ["libsprocket*"]\nlicense = "{}"\n'


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(downloads, code=CODE, path=PATH, binary=None, places=("deps",)):
    bundle(files={path: binary or library("libsprocket.so.2", code)})
    for name, data in downloads.items():
        saved(Path("deps", name), data)
    return release(build_sources=list(places)).artifacts[0]


def sources(assessment):
    assert not assessment.blocked, assessment.findings
    return [each.filename for each in assessment.source_files()]


def scripts():
    with tarfile.open(next(Path("wheel-index").rglob("*-scripts.tar"))) as archive:
        return [name.partition("/")[2] for name in archive.getnames()]


def release_of(version, code):
    files = {"sprocket.c": code.encode(), **LGPL}
    return tarred({f"sprocket-{version}/{name}": data for name, data in files.items()}, "gz")


@pytest.mark.parametrize("path", [PATH, "demo/bin/libgears.so"], ids=["repaired", "unattributed"])
def test_unknown_library_takes_name_version_and_licence_from_its_archive(path):
    assessment = run({"v2.1.tar.gz": SOURCE, "flange-1.0.tar.gz": tarball("flange")}, path=path)
    ((file, found),) = assessment.components()
    assert (file.role, found.name, found.version) == (Role.BUNDLED, "sprocket", "2.1")
    assert (found.license, sources(assessment)) == ("LGPL-2.1-only", ["v2.1.tar.gz"])


def test_licence_from_the_archive_is_weighed():
    gpl = tarball("sprocket", "2.1", files={"COPYING": standard("GPL-3.0").encode()})
    saved(Path("deps/sprocket-2.1.tar.gz"), gpl)
    name = "libsprocket-0a1b2c3d.so.2"
    module = library("core.so", "void *PyInit_core(void) { return 0; }", (name,))
    bundle(files={"demo/core.cpython-312-x86_64-linux-gnu.so": module, PATH: library(name, CODE)})
    assert findings(release(build_sources=["deps"]).artifacts[0], "copyleft-conflict")


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"LICENSE": b"All rights reserved."},
        {"LICENSE": mit("A").encode(), **LGPL},
        {"LICENSE": mit("A").encode(), "b.c": b"/* under the GNU General Public License */"},
    ],
    ids=["none", "proprietary", "two", "other-code"],
)
def test_licence_that_is_not_plain_stays_unknown_and_its_archive_private(files):
    configure('[policy]\nlicense-unknown = "warn"')
    assessment = run({"sprocket-2.1.tar.gz": tarball("sprocket", "2.1", files=files)})
    assert "sprocket-2.1.tar.gz" in findings(assessment, "license-unknown")[0].message
    assert sources(assessment) == []


@pytest.mark.parametrize(
    ("license", "published"), [("MIT", True), ("Zlib", False), ("LicenseRef-Acme", False)]
)
def test_archive_is_published_for_a_notice_but_never_for_a_restricted_library(license, published):
    configure(TABLE.format(license) + '[policy]\nrestricted = "warn"')
    assert bool(sources(run({"sprocket-2.1.tar.gz": SOURCE}))) == published


def test_library_that_owes_only_a_notice_needs_no_archive():
    configure(TABLE.format("MIT"))
    assert sources(run({"flange-1.0.tar.gz": tarball("flange")})) == []


def test_neighbouring_versions_that_the_binary_cannot_tell_apart_are_refused():
    configure(TABLE.format("LGPL-2.1-only"))
    downloads = {f"sprocket-{v}.tar.gz": release_of(v, UNVERSIONED) for v in ("2.1", "2.2")}
    (finding,) = findings(run(downloads, UNVERSIONED), "source-missing")
    assert finding.blocks
    assert all(f"{name} (version" in finding.message for name in downloads)


def test_version_in_the_librarys_file_name_settles_a_tie():
    downloads = {f"sprocket-{v}.tar.gz": release_of(v, UNVERSIONED) for v in ("2.1.3", "2.1.4")}
    assert sources(run(downloads, UNVERSIONED, f"{PATH}.1.4")) == ["sprocket-2.1.4.tar.gz"]


def test_version_that_lacks_some_of_the_binary_loses():
    older = "\n".join(UNVERSIONED.splitlines()[4:])
    downloads = {"a.tar.gz": release_of("2.0", older), "b.tar.gz": release_of("2.1", UNVERSIONED)}
    assert sources(run(downloads, UNVERSIONED)) == ["b.tar.gz"]


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("acme-sprocket-v2.2.tar.gz", b""),
        ("v2.2.tar.gz", b""),
        ("sprocket-2.1.tar.gz", b'#define SPROCKET_VERSION "2.2"\n'),
    ],
)
def test_checkout_of_another_version_is_known_by_its_header_or_else_its_file_name(name, header):
    configure(TABLE.format("LGPL-2.1-only") + 'name = "sprocket"\nversion = "2.1"')
    checkout = tarred({"src/sprocket.c": UNVERSIONED.encode(), "src/version.h": header}, "gz")
    (finding,) = findings(run({name: checkout}, UNVERSIONED), "source-missing")
    assert "The source is version 2.2" in finding.message


def test_patch_that_mentions_the_right_version_does_not_vouch_for_another():
    configure(TABLE.format("LGPL-2.1-only"))
    downloads = {"a.tar.gz": release_of("2.2", UNVERSIONED), "a.patch": PATCH + CODE.encode()}
    assert findings(run(downloads), "source-missing")


def test_same_files_in_two_kinds_of_archive_are_one_source():
    tar = tarred(
        {"sprocket-2.1/sprocket.c": CODE.encode(), "sprocket-2.1/COPYING": LGPL["COPYING"]}
    )
    packed = subprocess.run([tool("lzip")], input=tar, capture_output=True, check=True).stdout
    assessment = run({"a/sprocket-2.1.tar.lz": packed, "b/sprocket-2.1.tar.gz": SOURCE})
    assert sources(assessment) == ["sprocket-2.1.tar.lz"]


def test_scripts_and_patches_are_published_without_the_rest_of_the_folder():
    kept = {
        "build.sh": b"cp my.h src",
        "fetch": b"#!/bin/sh",
        "my.h": b"x",
        "sprocket21-001": PATCH,
    }
    rest = {
        ".env": b"TOKEN=hunter2hunter2",
        "notes.txt": b"x",
        "private/app.c": b"int x;",
        "build.log": b"x",
        "out/CMakeCache.txt": b"x",
        "out/Makefile": b"x",
        "prefix/bin/sprocket-config": b"#!/bin/sh",
        "prefix/lib/libsprocket.a": b"\0",
        "sprocket-2.1/install.sh": b"x",
        "sprocket-2.1/sprocket.c": b"x",
        "cut-short.tar.gz": SOURCE[:100],
    }
    saved(Path(".gitignore"), b"*.tar.gz\ndeps/sprocket21-*\n")
    subprocess.run([tool("git"), "init", "-q"], check=True)
    assessment = run({"sprocket-2.1.tar.gz": SOURCE, **kept, **rest})
    assert (sources(assessment), scripts()) == (
        ["deps-scripts.tar", "sprocket-2.1.tar.gz"],
        [*kept],
    )


def test_secret_in_a_script_is_refused(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", secret := "a1b2c3d4e5f6a7b8c9d0e1f2")
    assessment = run({"sprocket-2.1.tar.gz": SOURCE, "build.sh": f"curl -u {secret}".encode()})
    (finding,) = findings(assessment, "source-invalid")
    assert "build.sh holds the secret" in finding.message and secret not in finding.message
    assert not list(Path().glob("wheel-index/sources/*"))


@pytest.mark.parametrize(
    "files",
    [
        {"build.sh": b"curl -O https://ci:k3Jd82hfLq0p@files.acme.io/sprocket-2.1.tar.gz"},
        {
            "build.sh": b'curl -H "Authorization: Bearer $(cat token.txt)"',
            "token.txt": b"k3Jd82hfLq0p",
        },
    ],
    ids=["in-the-script", "in-a-file-that-it-names"],
)
def test_password_that_the_run_was_not_given_is_refused_too(files):
    (finding,) = findings(run({"sprocket-2.1.tar.gz": SOURCE, **files}), "source-invalid")
    assert "token or password" in finding.message and "k3Jd82hfLq0p" not in finding.message


def test_script_that_git_ignores_stays_private_unless_the_build_needs_it():
    saved(Path(".gitignore"), b"local-*\ndeps/cache/\n")
    subprocess.run([tool("git"), "init", "-q"], check=True)
    needed = {"build.sh": b". ./local-flags.sh", "cache/make.sh": b"x", "local-flags.sh": b"x"}
    run({"cache/sprocket-2.1.tar.gz": SOURCE, "local-deploy.sh": b"x", **needed})
    assert scripts() == [*needed]


@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("build.sh", "patch -p1 < ../patches/fix.patch"),
        ("build.sh", 'git -C src apply \\\n "$HERE/fix.patch"'),
        ("build.sh", "curl https://example.org/fix.patch | patch -p1"),
        ("portfile.cmake", "vcpkg_from_github(\n PATCHES\n  fix.patch\n)"),
    ],
)
def test_patch_that_a_script_applies_must_be_there(script, text):
    downloads = {"sprocket-2.1.tar.gz": SOURCE, script: text.encode()}
    (finding,) = findings(run(downloads), "source-missing")
    assert finding.blocks and f"fix.patch ({script})" in finding.message
    assert sources(run({"sprocket-2.1/port/linux/fix.patch": PATCH}))
    assert "sprocket-2.1/port/linux/fix.patch" in scripts()


def test_patch_is_not_missing_if_an_archive_holds_it_or_the_script_makes_it():
    script = b"""# patch -p1 < old.patch
patch -p1 < contrib/musl.patch; patch -p1 < "$NAME-fix.patch"; patch -p1 -i v${V}.patch
diff -u a b > made.diff
patch -p0 < made.diff
"""
    source = tarball("sprocket", "2.1", files={**LGPL, "contrib/musl.patch": PATCH})
    assert sources(run({"sprocket-2.1.tar.gz": source, "build.sh": script}))


def test_folder_that_is_named_after_the_release_may_be_its_recipe():
    recipe = {"sprocket-2.1/build.sh": b"x", "sprocket-2.1/fix.patch": PATCH}
    run({"sprocket-2.1.tar.gz": SOURCE, **recipe})
    assert scripts() == [*recipe]


@pytest.mark.parametrize("name", ["sprocket-fixes.tar.gz", "sprocket-patches-7.0.tar.gz"])
def test_archive_of_patches_is_published_whatever_it_is_called(name):
    downloads = {name: tarred({"a.patch": PATCH}, "gz"), "build.sh": f"tar xf {name}".encode()}
    assert name in sources(run({"sprocket-2.1.tar.gz": SOURCE, **downloads}))


def test_patches_for_a_closed_archive_that_nothing_needs_stay_private():
    theirs = {
        "acme-sdk-3.0.tar.gz": tarball("acme", folder="acme-sdk-3.0"),
        "acme-sdk-patches.zip": zipped({"a.patch": PATCH}),
        "acme-sdk/fix.patch": PATCH,
    }
    assessment = run({"sprocket-2.1.tar.gz": SOURCE, "fix.patch": PATCH, **theirs})
    assert sources(assessment) == ["deps-scripts.tar", "sprocket-2.1.tar.gz"]
    assert scripts() == ["fix.patch"]


@pytest.mark.parametrize("files", [{}, {"corp/LICENSE": b"Proprietary and confidential."}])
def test_private_archive_that_vendors_the_library_is_not_published(files):
    configure(TABLE.format("LGPL-2.1-only"))
    code = {"corp/engine.c": b"int x;", "corp/third/sprocket/sprocket.c": CODE.encode()}
    (finding,) = findings(run({"snapshot.tar.gz": tarred(code | files, "gz")}), "source-missing")
    assert "no free licence at its top" in finding.message


@pytest.mark.parametrize(("name", "passes"), [("sprocket", True), ("flange", False)])
def test_code_without_text_still_refuses_the_release_of_another_library(name, passes):
    saved(Path("source.tar.gz"), tarball(name))
    keys = 'name = "sprocket"\nversions = "==1.0"\nsources = [{ path = "source.tar.gz" }]'
    configure(TABLE.format("LGPL-2.1-only") + keys)
    assessment = run({}, "int f(void) { return 1; }", places=())
    assert [each.code for each in assessment.findings] == ([] if passes else ["source-invalid"])


def test_homebrews_cache_gives_each_download_once_under_its_own_name():
    stored = f"downloads/{'ab' * 32}--sprocket-2.1.tar.gz"
    saved(Path("deps", stored), SOURCE)
    Path("deps/sprocket--2.1.tar.gz").symlink_to(stored)
    bottle = tarball("sprocket", "2.1", folder="sprocket/2.1", files={"x.c": b"int x;"})
    assessment = run({f"downloads/{'cd' * 32}--sprocket--2.1.sonoma.bottle.tar.gz": bottle})
    assert sources(assessment) == ["sprocket-2.1.tar.gz"]


def test_dll_gets_vcpkgs_download_and_port(tmp_path):
    dll = make_dll(tmp_path, "sprocket.dll", CODE).read_bytes()
    downloads = {
        "downloads/acme-sprocket-v2.1.zip": zipped(
            {"sprocket-2.1/sprocket.c": CODE.encode(), "sprocket-2.1/COPYING": LGPL["COPYING"]}
        ),
        "downloads/tools/cmake/FindX.cmake": b"x",
        "sprocket/portfile.cmake": b"x",
        "sprocket/fix.diff": PATCH,
    }
    path = f"demo.libs/sprocket-{'0a' * 16}.dll"
    assessment = run(downloads, path=path, binary=dll, places=["deps/downloads", "deps/sprocket"])
    assert sources(assessment) == ["acme-sprocket-v2.1.zip", "sprocket-scripts.tar"]
    assert scripts() == ["fix.diff", "portfile.cmake"]


def test_inspect_names_the_source_of_an_archive_that_is_given_by_itself():
    wheel = bundle(files={PATH: library("libsprocket.so.2", CODE)})
    assessment = assess(wheel, build_sources=[saved(Path("sprocket-2.1.tar.gz"), SOURCE)])
    assert [c.origin.source for _, c in assessment.components()] == ["sprocket-2.1"]
    assert not assessment.blocked


def test_folder_that_does_not_exist_is_named():
    with pytest.raises(InputError, match="deps does not exist"):
        run({})


@pytest.mark.parametrize(
    ("code", "vendored", "passes"),
    [
        (CODE, SOURCE, True),
        (CODE, tarball("sprocket", "1.4"), False),
        (UNVERSIONED, SOURCE, False),
    ],
    ids=["right", "another-version", "may-be-the-systems"],
)
def test_archive_inside_the_sdist_is_the_source_of_that_version(code, vendored, passes):
    configure(TABLE.format("LGPL-2.1-only"))
    info = b"Metadata-Version: 2.4\nName: demo\nVersion: 1.0\n"
    members = {"demo-1.0/PKG-INFO": info, "demo-1.0/vendor/sprocket.tar.gz": vendored}
    saved(Path("dist/demo-1.0.tar.gz"), tarred(members, "gz"))
    assessment = run({}, code, places=())
    assert assessment.blocked != passes
    assert [each.filename for each in assessment.source_files()] == ["demo-1.0.tar.gz"] * passes
