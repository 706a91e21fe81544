"""Findings, waivers and policy, through the Python API."""

import hashlib
import subprocess
import tarfile
import tomllib
from pathlib import Path

import pytest

from compliance.base.values import replace
from compliance.model.assessment import Component
from compliance.model.kinds import Linkage
from compliance.policy.suggestion import suggested_configuration
from publish.api import load_settings
from publish.jobs.wiring import Services
from tests.support.bundles import (
    assess,
    blocking,
    bundle,
    configure,
    findings,
    library,
    release,
    waiver,
)
from tests.support.environment import tool
from tests.support.sources import tarball
from tests.support.wheels import make_library, make_wheel

GMP, X264, MYSTERY = "libgmp-0a1b2c3d.so.10", "libx264-0a1b2c3d.so.165", "libmystery-0a1b2c3d.so.1"


def declare_gmp(sources, tie='versions = "==1.0"', extra=""):
    head = '[[component]]\nproject = "demo"\nfiles = ["libgmp*"]\n'
    configure(f"{head}{tie}\nsources = [{sources}]\n{extra}")


def test_one_run_reports_every_finding_and_publishes_nothing():
    damaged = library("libfine.so")[:300]
    bundle(GMP, X264, MYSTERY, "libnvinfer.so.10", files={"demo/data.bin": damaged})
    bundle(name="clean")
    result = release()
    assert blocking(result.artifacts[1]) == [
        ("copyleft-conflict", "x264"),
        ("file-unreadable", None),
        ("license-unknown", "libmystery"),
        ("restricted", "tensorrt"),
        ("source-missing", "libgmp"),
        ("source-missing", "x264"),
    ]
    assert not result.artifacts[0].blocked
    assert not Path("wheel-index").exists()


def test_finding_shows_the_chain_that_brought_the_file_in():
    (conflict,) = findings(assess(bundle(GMP, X264)), "copyleft-conflict")
    module = "demo/core.cpython-312-x86_64-linux-gnu.so"
    assert conflict.chain == (module, f"demo.libs/{GMP}", f"demo.libs/{X264}")


def test_gpl_library_in_a_gpl_wheel_is_no_conflict_but_the_wheel_needs_its_own_source():
    wheel = bundle(X264, license="GPL-3.0-or-later")
    assert blocking(assess(wheel)) == [("own-source-missing", "demo"), ("source-missing", "x264")]


def test_declared_source_of_a_copyleft_project_is_published():
    bundle(license="MPL-2.0")
    Path("demo.tar").write_bytes(source := tarball("demo"))
    configure('[[project]]\nname = "Demo"\nversions = "1.0"\nsources = [{ path = "demo.tar" }]')
    assert not release().artifacts[0].findings
    assert next(Path().glob("wheel-index/sources/*/demo.tar")).read_bytes() == source


def test_side_of_an_or_is_recorded():
    (component,) = (c for _, c in assess(bundle(GMP)).components())
    assert " OR " in component.license
    assert component.license_chosen == "LGPL-3.0-or-later"


@pytest.mark.parametrize("license", ["MPL-2.0", "EPL-2.0", "CDDL-1.0"])
def test_file_level_copyleft_owes_source(license):
    configure(f'[[component]]\nproject = "demo"\nfiles = ["libmystery*"]\nlicense = "{license}"')
    assert ("source-missing", "libmystery") in blocking(assess(bundle(MYSTERY)))


def test_library_outside_a_repair_folder_is_unattributed_until_declared():
    wheel = bundle(files={"demo/libs/libphi.so": library("libphi.so")})
    (finding,) = assess(wheel).findings
    assert (finding.code, finding.blocks) == ("file-unattributed", True)
    configure('[policy]\nfile-unattributed = "warn"')
    assert not assess(wheel).blocked
    configure(suggested_configuration([assess(wheel)]))
    assert not assess(wheel).findings


def test_only_the_vendor_may_call_a_restricted_library_its_own():
    configure('[[component]]\nproject = "tensorrt"\nfiles = ["libnvinfer*"]\nown = true')
    assert not assess(bundle("libnvinfer.so.10", name="tensorrt")).blocked
    assert blocking(assess(bundle("libnvinfer.so.10"))) == [("restricted", "tensorrt")]


def test_suggested_configuration_passes_once_it_is_filled_in():
    wheel = bundle(GMP, X264, MYSTERY)
    both = tarball("x264", "0.165", files={"gmp/gmp.c": b"int x;"})
    Path("source.tar").write_bytes(both)
    text = suggested_configuration([assess(wheel)])
    text = text.replace('url = "FILL IN", sha256 = "FILL IN"', 'path = "source.tar"')
    configure(text.replace('license = "FILL IN"', 'license = "MIT"').replace("FILL IN", "0.165"))
    assert not release().blocked


def test_suggestion_for_one_build_of_a_library_does_not_cover_another():
    wheel = bundle(GMP, "libgmp-99999999-0a1b2c3d.so.10")
    first, _ = findings(assess(wheel), "source-missing")
    table = first.fix[first.fix.index("[[") :]
    configure(
        table.replace('url = "FILL IN", sha256 = "FILL IN"', 'path = "x"').replace("FILL", "")
    )
    assert len(findings(assess(wheel), "source-missing")) == 1


def test_suggestion_has_one_table_for_the_files_of_a_library_and_one_for_a_second_build():
    names = ["libgeos-0a1b2c3d.so.3", "libgeos_c-0a1b2c3d.so.1", "libgeos-99999999.so.3"]
    tables = tomllib.loads(suggested_configuration([assess(bundle(*names))]))["component"]
    assert [table["files"] for table in tables] == [names[:2], names[2:]]


def test_library_that_came_with_another_wheel_asks_for_that_wheels_image():
    (missing,) = findings(assess(bundle("libgmp-99999999-0a1b2c3d.so.10")), "source-missing")
    assert "another wheel" in missing.message and "further --image" in missing.fix


def test_waiver_lets_its_finding_pass_and_is_published_in_the_record():
    bundle(GMP)
    configure(waiver("source-missing", 'component = "GMP"'))
    (outcome,) = release().destinations
    assert [each.approver for each in outcome.records[0].waivers] == ["legal@example.org"]


@pytest.mark.parametrize(
    "table",
    [
        waiver("restricted"),
        waiver("source-missing", project="other"),
        waiver("source-missing", 'component = "x264"'),
        waiver("source-missing", 'files = ["libx*"]'),
        waiver("source-missing", 'versions = ">1.0"'),
        waiver("source-missing", f'sha256 = ["{"0" * 64}"]'),
    ],
)
def test_waiver_covers_only_what_it_names(table):
    configure(table)
    assert blocking(assess(bundle(GMP))) == [("source-missing", "libgmp")]


def test_waiver_expires_by_the_real_clock(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    configure(waiver("source-missing", expires="2001-01-01"))
    (finding,) = findings(assess(bundle(GMP)), "source-missing")
    assert finding.blocks
    assert "expired on 2001-01-01" in finding.message


def test_declaration_stops_applying_to_another_version_of_the_project():
    declare_gmp('{ path = "gmp.tar" }')
    assert not assess(bundle(GMP)).blocked
    assert assess(bundle(GMP, version="1.1")).blocked


def test_declaration_stops_applying_when_the_file_shows_another_version():
    wheel = bundle(X264, license="GPL-2.0-or-later")
    table = (
        waiver("own-source-missing")
        + '[[component]]\nproject = "demo"\nversions = "1.0"\nfiles = ["libx264*"]\n'
    )
    configure(table + 'version = "0.165"\nsources = [{ path = "x" }]')
    assert not assess(wheel).blocked
    configure(table + 'version = "0.164"\nsources = [{ path = "x" }]')
    assert "for version 0.164, but the file shows" in assess(wheel).findings[0].message


def test_folder_of_patches_is_published_as_a_reproducible_tar():
    bundle(GMP)
    Path("patches/.git").mkdir(parents=True)
    Path("patches/.git/config").write_text("private")
    Path("patches/fix.patch").write_text("patch")
    Path("patches/gmp.c").write_text("int answer;")
    Path("patches/link").symlink_to("fix.patch")
    declare_gmp('{ path = "patches" }')
    (first,) = release().artifacts[0].source_files()
    Path("patches/fix.patch").touch()
    assert release().artifacts[0].source_files() == (first,)
    with tarfile.open(f"wheel-index/sources/{first.sha256}/patches.tar") as archive:
        assert [(each.name, each.size) for each in archive] == [
            ("patches/fix.patch", 5),
            ("patches/gmp.c", 11),
            ("patches/link", 0),
        ]


def test_declared_source_with_another_hash_is_invalid_whatever_is_waived():
    bundle(GMP)
    Path("gmp.tar").write_bytes(b"other")
    source = f'{{ path = "gmp.tar", sha256 = "{hashlib.sha256(b"right").hexdigest()}" }}'
    declare_gmp(source, extra=waiver("source-missing"))
    assert blocking(release().artifacts[0]) == [("source-invalid", "libgmp")]


def test_declared_source_that_is_absent_is_missing():
    bundle(GMP)
    declare_gmp('{ path = "gmp.tar" }')
    assert blocking(release().artifacts[0]) == [("source-missing", "libgmp")]


def test_static_code_that_cannot_be_seen_can_be_declared():
    table = '[[component]]\nproject = "demo"\nfiles = ["core*"]\nname = "mpg123"\n'
    configure(table + 'static = true\nlicense = "LGPL-2.1-only"')
    assessment = assess(bundle())
    assert [(f.role, c.linkage) for f, c in assessment.components()] == [("own", "static")]
    assert blocking(assessment) == [
        ("notice-missing", "mpg123"),
        ("own-source-missing", "demo"),
        ("source-missing", "mpg123"),
    ]


def test_compiler_of_the_projects_own_files_comes_first(tmp_path):
    def marked(name, comment):
        path = make_library(tmp_path, name, f"void *PyInit_{name}(void) {{ return 0; }}")
        (tmp_path / "comment").write_bytes(comment)
        section = f".comment={tmp_path / 'comment'}"
        subprocess.run([tool("objcopy"), "--update-section", section, path], check=True)
        return path.read_bytes()

    old, new = b"GCC: (GNU) 4.8.5 20150623 (Red Hat 4.8.5-44)\0", b"GCC: (GNU) 99.3.1 20200408\0"
    files = {f"demo/{name}.so": marked(name, old + new) for name in ("a", "b")}
    files |= {f"demo.libs/lib{n}-0a1b2c3d.so": marked(n, old) for n in ("c", "d", "e")}
    assert assess(bundle(files=files)).toolchains[0].version == "99.3.1"


def test_declaration_for_a_project_covers_each_of_its_libraries():
    wheel = bundle("libavcodec-0a1b2c3d.so.61", "libavutil-0a1b2c3d.so.59")
    table = '[[component]]\nproject = "demo"\nversions = "1.0"\nfiles = ["libav*"]\n'
    configure(table + 'name = "FFmpeg"\nversion = "7.1"\nsources = [{ path = "ffmpeg.tar" }]')
    assert [(c.name, c.origin.source) for _, c in assess(wheel).components()] == [
        ("libavcodec", "FFmpeg-7.1"),
        ("libavutil", "FFmpeg-7.1"),
    ]


def test_import_library_in_a_repair_folder_is_listed_but_owes_nothing():
    Path("x.def").write_text("LIBRARY mystery.dll\nEXPORTS\nanswer\n")
    subprocess.run(
        [tool("llvm-dlltool"), "-m", "i386:x86-64", "-d", "x.def", "-l", "x"], check=True
    )
    assessment = assess(bundle(files={"demo.libs/mystery.lib": Path("x").read_bytes()}))
    assert "demo.libs/mystery.lib" in [file.path for file in assessment.files]
    assert not assessment.findings


def test_library_that_condas_compiler_built_gets_the_advice_for_conda():
    code = '__asm__(".ident \\"GCC: (conda-forge gcc 14.4.0-1) 14.4.0\\"");'
    wheel = bundle(files={f"demo.libs/{GMP}": library(GMP, code)})
    (missing,) = findings(assess(wheel), "source-missing")
    assert "conda's compiler built it" in missing.message
    assert "conda recipe" in missing.fix and "--image rootfs:" in missing.fix


def test_no_image_is_advised_for_a_dll():
    command = [tool("x86_64-w64-mingw32-gcc"), "-shared", "-xc", "-", "-o", "any.dll"]
    subprocess.run(command, input=b"int f(void) { return 0; }", check=True)
    dll = Path("any.dll").read_bytes()
    wheel = bundle(files={"demo.libs/libgmp-10.dll": dll, "demo.libs/mystery.dll": dll})
    fixes = [each.fix for each in assess(wheel).findings if each.blocks]
    assert len(fixes) == 2 and not any("--image" in fix for fix in fixes)


def test_missing_text_blocks_for_a_copyleft_licence_and_warns_for_another():
    lacking = findings(assess(bundle(GMP, "libzstd-0a1b2c3d.so.1", texts=False)), "notice-missing")
    assert {each.component: each.blocks for each in lacking} == {"libgmp": True, "zstd": False}


def test_copyleft_wheel_without_compiled_code_is_its_own_source():
    wheel = make_wheel(Path("dist"), metadata="License-Expression: GPL-3.0-only\n")
    assert not assess(wheel).findings


def test_very_long_chain_keeps_its_two_ends():
    base = library("libw00-0a1b2c3d.so", needs=("libx00-0a1b2c3d.so",))
    files = {
        f"demo.libs/libw{n:02}-0a1b2c3d.so": base.replace(b"libw00", b"libw%02d" % n).replace(
            b"libx00", b"libw%02d" % (n + 1)
        )
        for n in range(40)
    }
    chain = findings(assess(bundle(files=files)), "license-unknown")[-1].chain
    assert (len(chain), chain[:2], chain[-2:]) == (12, (min(files), "..."), tuple(files)[-2:])


def test_library_with_a_linkage_of_a_later_version_still_counts():
    wheel = bundle()
    recorded = assess(wheel)
    gmp = Component("libgmp", license="LGPL-3.0-or-later", linkage=Linkage("header-only"))
    recorded = replace(recorded, files=(replace(recorded.files[0], components=(gmp,)),))
    assessor = Services(load_settings(offline=True)).assessor
    ((_, artifact),) = assessor.read([wheel])
    seen = assessor.policy.observe_recorded(artifact, recorded)
    assert [each.code for each in seen] == ["source-missing"]
    assert [each.component for each in assessor.notices.missing(artifact, recorded.files)] == [
        "libgmp"
    ]
