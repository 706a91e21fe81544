"""Which files are recognised as the project's own, and which marks prevent that."""

import subprocess
from pathlib import Path

import pytest

from compliance.policy.suggestion import suggested_configuration
from publish.api import inspect, load_settings
from tests.support.bundles import assess, bundle, configure, findings, library
from tests.support.environment import pinned_wheel, tool
from tests.support.sources import c_source, tarball

GPL_BANNER = "This program is free software under the terms of the GNU General Public License"


def compiled(code, *flags):
    command = [tool("gcc"), "-xc", "-", "-o", "out", *flags]
    subprocess.run(command, input=code.encode(), check=True)
    return Path("out").read_bytes()


def program(message="hello"):
    return compiled(f'int puts(const char *);\nint main(void) {{ puts("{message}"); }}')


def static_library(code):
    compiled(code, "-c")
    subprocess.run([tool("ar"), "rc", "out.a", "out"], check=True)
    return Path("out.a").read_bytes()


def evidence(assessment, path):
    (file,) = (each for each in assessment.files if each.path == path)
    assert (file.role == "own") == (file.own_evidence is not None)
    return file.own_evidence and file.own_evidence.kind


def evidence_of(path, content, **options):
    return evidence(assess(bundle(files={path: content}, **options)), path)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("libdemo.so.1", "project-name"),
        ("libdemo_core.so", "project-name"),
        ("lib_Demo.so", "project-name"),
        ("libdemolition.so", None),
        ("libdemo-tp-libtiff.so", None),
        ("libucl2.so.1", None),
    ],
)
def test_name_shows_an_own_library(name, expected):
    assert evidence_of(f"demo/{name}", library("libplain.so")) == expected


MODULE = "void *PyInit_demo_speed(void) { return 0; }"


@pytest.mark.parametrize("folder", ["demo/_vendored/debugger", "demo/third_party", "_vendor"])
def test_module_among_vendored_code_needs_a_table(folder):
    path = f"{folder}/demo_speed.cpython-312-x86_64-linux-gnu.so"
    wheel = bundle(files={path: library("speed.so", MODULE)})
    (finding,) = findings(assess(wheel), "file-unattributed")
    assert finding.path == path and 'name = "demo_speed"' in finding.fix
    configure(suggested_configuration([assess(wheel)]).replace("FILL IN", "MIT"))
    assert not assess(wheel).blocked
    configure(f'[[component]]\nproject = "demo"\nfiles = ["{path}"]\nown = true\n')
    assert evidence(assess(wheel), path) == "declared"


@pytest.mark.parametrize(
    "path",
    ["vendor/a.abi3.so", "demo-1.0.data/platlib/vendor/a.abi3.so", "demo/external/a.abi3.so"],
)
def test_package_that_is_only_named_like_a_vendor_folder_is_own(path):
    assert evidence_of(path, library("speed.so", MODULE)) == "extension-module"


def test_program_in_a_vendor_folder_is_own_by_evidence_and_never_suggested_as_own():
    assert evidence_of("demo/vendor/demo", program()) == "project-name"
    assessment = assess(bundle(files={"demo/vendor/helper": program()}))
    assert assessment.blocked and "own = true" not in suggested_configuration([assessment])


def test_grafted_library_with_the_projects_name_may_be_what_it_binds():
    assert findings(assess(bundle("libdemo-0a1b2c3d.so.1")), "license-unknown")


@pytest.mark.parametrize(
    "message",
    [GPL_BANNER, "License GPLv3+: GNU GPL version 3", "Copyright (C) 2006-2024 Some Stranger"],
)
def test_name_fails_beside_a_third_partys_mark_and_own_is_not_suggested(message):
    assessment = assess(bundle(files={"demo/bin/demo": program(message)}))
    (finding,) = findings(assessment, "file-unattributed")
    assert finding.blocks and "third party" in finding.message
    assert "own = true" not in suggested_configuration([assessment])


@pytest.mark.parametrize(
    ("message", "license"),
    [
        ("Copyright 2020 The Demo developers", "MIT"),
        ("# Copyright 2020 Some Stranger", "MIT"),
        ("GNU General Public License v2.0 only", "MIT"),
        (GPL_BANNER, "GPL-3.0-only"),
    ],
)
def test_own_notice_a_comment_or_a_licences_name_is_no_mark(message, license):
    assert evidence_of("demo/bin/demo", program(message), license=license) == "project-name"


@pytest.mark.parametrize("project", ["widget-py", "pywidget_binary", "widget-bin"])
def test_program_that_a_wrapper_packages_is_not_its_own(project):
    assessment = assess(bundle(name=project, files={"widget/bin/widget": program()}))
    assert evidence(assessment, "widget/bin/widget") is None
    assert "own = true" not in suggested_configuration([assessment])


def test_plugin_of_an_own_library_is_own_but_what_that_library_needs_is_not():
    files = {
        "demo/libdemo.so": library("libdemo.so", needs=("libhelper.so",)),
        "demo/libhelper.so": library("libhelper.so"),
        "demo/libplugin.so": library("libplugin.so", needs=("libdemo.so",)),
        "demo/libgpl.so": library("libgpl.so", f'char *s = "{GPL_BANNER}";', ("libdemo.so",)),
    }
    assessment = assess(bundle(files=files))
    assert [evidence(assessment, path) for path in files] == ["project-name", None, "links", None]


def test_symbols_with_the_projects_prefix_show_an_own_library():
    content = library("libkernels.so", c_source("demo"))
    assert evidence_of("demo/libkernels.so", content) == "project-symbols"


@pytest.mark.parametrize(("prefix", "expected"), [("vec", "shared-symbols"), ("other", None)])
def test_static_library_is_own_if_an_own_module_shares_its_symbols(prefix, expected):
    module = library("m.so", "void *PyInit_m(void) { return 0; }\n" + c_source("vec"))
    files = {"demo/m.abi3.so": module, "demo/lib/libmaths.a": static_library(c_source(prefix))}
    assert evidence(assess(bundle(files=files)), "demo/lib/libmaths.a") == expected


@pytest.mark.parametrize(("held", "expected"), [("kernels", "sdist"), ("other", None)])
def test_library_is_own_if_the_sdist_holds_its_source(held, expected):
    bundle(files={"demo/libkernels.so": library("libkernels.so", c_source("kernels"))})
    info = {"PKG-INFO": b"Metadata-Version: 2.4\nName: demo\nVersion: 1.0\n"}
    Path("dist/demo-1.0.tar.gz").write_bytes(tarball(held, folder="demo-1.0", files=info))
    wheel, _ = inspect("dist", settings=load_settings(offline=True))
    assert evidence(wheel, "demo/libkernels.so") == expected


@pytest.mark.parametrize("pattern", ["numpy-1.26.4-*x86_64.whl", "numpy-2.5.5-*win_amd64.whl"])
def test_static_libraries_of_real_numpy_are_its_own(pattern):
    files = assess(pinned_wheel(pattern)).files
    assert [each.role for each in files if each.format == "ar" and "npy" in each.path] == [
        "own"
    ] * 2


@pytest.mark.parametrize(("source", "expected"), [("jump.asm", "source-beside"), ("a.asm", None)])
def test_object_file_is_own_beside_its_source(source, expected):
    files = {
        "demo/jump.o": compiled("int jump(void) { return 1; }", "-c"),
        f"demo/{source}": b"ret",
    }
    assert evidence(assess(bundle(files=files)), "demo/jump.o") == expected


@pytest.mark.parametrize(("product", "expected"), [("Demo", "version-resource"), ("Other", None)])
def test_version_resource_shows_an_own_library(product, expected):
    block = f'BLOCK "StringFileInfo" {{ BLOCK "0" {{ VALUE "ProductName", "{product}" }} }}'
    Path("a.rc").write_text(f"1 VERSIONINFO {{ {block} }}")
    Path("a.c").write_text("int count(void) { return 1; }")
    subprocess.run([tool("x86_64-w64-mingw32-windres"), "a.rc", "a.o"], check=True)
    subprocess.run(
        [tool("x86_64-w64-mingw32-gcc"), "-shared", "-s", "a.c", "a.o", "-oa.dll"], check=True
    )
    assert evidence_of("demo/counters.dll", Path("a.dll").read_bytes()) == expected
