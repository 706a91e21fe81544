"""What is linked with what, and what follows for findings, choices and sources."""

from datetime import date

import pytest

from compliance.base.values import replace
from compliance.catalog.names import parse_name
from compliance.catalog.scope import Project
from compliance.model.assessment import Component
from compliance.model.facts import BinaryFacts, BinaryKind, Format, NativeFile
from compliance.model.kinds import Linkage, Role
from compliance.origins.components import with_terms
from compliance.origins.subject import Subject, Trace, TracedFile
from compliance.policy.compatibility import (
    covering_license,
    observe_conflicts,
    own_source_reason,
    settle,
)
from tests.support.bundles import assess, bundle, configure, findings, waiver

GPL = "GPL-3.0-or-later"
LGPL = "LGPL-2.1-or-later"
GMP = "LGPL-3.0-or-later OR GPL-2.0-or-later"
RUNTIME = f"{GPL} WITH GCC-exception-3.1"
PROGRAM = BinaryKind.EXECUTABLE


def file(path, license=None, needs=(), static=None, format=Format.ELF, **facts):
    """A third party's file, or without a licence the project's own."""
    components = [Component(path, license=license)] if license else []
    components += [Component(n, None, each, Linkage.STATIC) for n, each in (static or {}).items()]
    native = NativeFile(path, "0" * 64, 1, BinaryFacts(format, needed=tuple(needs), **facts))
    traces = tuple(Trace(with_terms(each)) for each in components)
    role = Role.BUNDLED if license else Role.OWN
    return TracedFile(Subject(native, parse_name(path), None), role, traces)


def module(path="core.so", **more):
    return file(path, python_module=True, **more)


def conflicts(own, *files):
    return list(observe_conflicts(files, Project("demo", "1.0", "demo.whl"), own, date(2030, 1, 1)))


def blamed(own, *files):
    return [each.component for each in conflicts(own, *files)]


def settled(own, *files):
    return {t.component.name: t.component for each in settle(files, own) for t in each.traces}


def test_a_separate_program_and_its_libraries_are_not_linked_with_the_project():
    tool = file("tool", "MIT", ["readline"], kind=PROGRAM)
    files = (module(needs=["ssl"]), file("ssl", "OpenSSL"), tool, file("readline", GPL))
    assert blamed("MIT", *files) == []
    assert settled("MIT", *files)["tool"].needs_source


def test_a_separate_program_is_judged_on_its_own():
    tool = file("tool", GPL, ["ssl"], kind=PROGRAM)
    (conflict,) = conflicts("MIT", tool, file("ssl", "OpenSSL"))
    assert (conflict.path, conflict.component) == ("ssl", "ssl")
    assert f"in the program tool with tool ({GPL})" in conflict.message


def test_the_projects_own_program_is_under_the_projects_licence():
    assert blamed("MIT", file("tool", static={"readline": GPL}, kind=PROGRAM)) == ["readline"]


def test_all_modules_are_one_program():
    files = module("a.so", static={"glpk": GPL}), module("b.so", static={"ipopt": "EPL-2.0"})
    (conflict,) = conflicts(GPL, *files)
    assert conflict.component == "ipopt"
    assert f"with demo ({GPL}), glpk ({GPL})" in conflict.message
    assert "https://www.gnu.org/licenses/license-list.html#EPL2" in conflict.message


def test_a_library_that_nothing_links_to_is_taken_to_be_loaded_by_python():
    assert blamed("MIT", file("a", "MIT", ["b"]), file("b", GPL, ["a"])) == ["b"]


def test_a_library_of_both_a_module_and_a_program_is_linked_with_the_project():
    tool = file("tool", GPL, ["x264"], kind=PROGRAM)
    assert blamed("MIT", module(needs=["x264"]), tool, file("x264", GPL)) == ["x264"]


def test_a_jar_and_a_static_library_are_not_loaded_but_a_vendored_project_is():
    jar = file("a.jar", GPL, format=Format.JAR), file("a.jar!/native.so", GPL)
    archive = file("b.a", GPL, format=Format.AR, kind=BinaryKind.OBJECT)
    assert blamed("MIT", *jar, archive, file("other", GPL, format=Format.PYTHON)) == ["other"]


def test_one_finding_names_every_file_and_every_reason():
    modules = [module(f"m{n}.so", static={"x264": GPL}) for n in range(6)]
    (conflict,) = conflicts("MIT", *modules, file("ssl", "OpenSSL"))
    assert (conflict.path, conflict.component) == ("m0.so", "x264")
    assert "the licence of demo is MIT" in conflict.message
    assert "with ssl (OpenSSL)" in conflict.message
    assert "also in m1.so, m2.so, m3.so and 2 more" in conflict.message


def test_what_is_owed_follows_the_side_that_fits():
    freetype = file("freetype", "FTL OR GPL-2.0-or-later")
    free, bound = (settled(own, freetype)["freetype"] for own in ("MIT", "GPL-2.0-only"))
    assert (free.license_chosen, free.needs_source) == ("FTL", False)
    assert (bound.license_chosen, bound.needs_source) == ("GPL-2.0-or-later", True)


def test_a_library_in_two_programs_meets_the_terms_of_both():
    files = module(needs=["gmp"]), file("tool", "GPL-2.0-only", ["gmp"], kind=PROGRAM)
    gmp = settled("MIT", *files, file("gmp", GMP))["gmp"]
    assert gmp.license_chosen == "LGPL-3.0-or-later AND GPL-2.0-or-later"


def test_static_lgpl_code_owes_the_source_of_the_third_partys_file_that_holds_it():
    found = settled("MIT", file("xml", "MIT", static={"iconv": LGPL, "zlib": "Zlib"}))
    assert [name for name, each in found.items() if each.needs_source] == ["xml", "iconv"]
    assert not settled("MIT", file("xml", "MIT", static={"eigen": "MPL-2.0"}))["xml"].needs_source


@pytest.mark.parametrize(
    ("own", "files", "reason"),
    [
        ("MPL-2.0", [], "itself under MPL-2.0"),
        ("LicenseRef-GPL", [], "itself under"),
        ("MIT", [module(static={"iconv": LGPL})], "statically into core.so"),
        ("MIT", [file("db", "Sleepycat")], "db (Sleepycat) asks"),
        ("MIT", [file("my", "GPL-2.0-only WITH Universal-FOSS-exception-1.0")], "my (GPL"),
        (f"MIT OR {GPL}", [file("readline", GPL)], f"leaves only {GPL}"),
        (f"MIT OR {GPL}", [file("geos", LGPL)], None),
        ("MIT", [module(static={"eigen": "MPL-2.0", "libgcc": RUNTIME})], None),
        ("MIT", [module(static={"zmq": "LGPL-3.0-only WITH LGPL-3.0-linking-exception"})], None),
        ("MIT", [file("xml", "MIT", static={"iconv": LGPL})], None),
        (f"MIT AND {RUNTIME}", [file("gomp", RUNTIME)], None),
    ],
)
def test_the_projects_own_source_is_owed_for_a_reason(own, files, reason):
    found = own_source_reason(files, own)
    assert reason in found if reason else found is None


@pytest.mark.parametrize(
    ("own", "files", "covering"),
    [
        ("MIT", [], "MIT"),
        ("MIT", [file("gmp", GMP), file("a", "MIT OR Apache-2.0")], "MIT AND LGPL-3.0-or-later"),
        ("MIT OR Apache-2.0", [file("z", "Zlib")], "(MIT OR Apache-2.0) AND Zlib"),
        (f"MIT OR {GPL}", [file("readline", GPL)], GPL),
        ("MIT", [file("readline", GPL)], f"MIT AND {GPL}"),
        (
            "MIT",
            [file("tool", GPL, kind=PROGRAM), file("ssl", "OpenSSL")],
            f"MIT AND {GPL} AND OpenSSL",
        ),
        ("MIT", [file("readline", GPL), file("ssl", "OpenSSL")], None),
        ("MIT", [module(static={"mystery": None})], None),
        ("MIT", [replace(file("tool", kind=PROGRAM), role=Role.UNATTRIBUTED)], None),
        ("AGPL-3.0-only OR LicenseRef-Paid", [file("a", "AGPL-3.0-only")], "AGPL-3.0-only"),
        (None, [file("z", "Zlib")], None),
    ],
)
def test_the_covering_expression_has_no_conflict_when_it_is_adopted(own, files, covering):
    assert covering_license(files, own) == covering
    if covering:
        assert blamed(covering, *files) == []
        assert covering_license(files, covering) == covering


def test_a_waiver_names_one_conflict_in_a_real_wheel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wheel = bundle("libreadline.so.8", "libssl.so.3", "libgmp.so.10", license="GPL-2.0-only")
    configure(waiver("copyleft-conflict", 'component = "openssl"'))
    assessment = assess(wheel)
    found = {each.component: each.blocks for each in findings(assessment, "copyleft-conflict")}
    assert found == {"readline": True, "libssl": False}
    assert [c.license_chosen for _, c in assessment.components() if c.license_chosen] == [
        "GPL-2.0-or-later"
    ]
