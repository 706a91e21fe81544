"""`verify` and `audit` open the sources of an index whose hashes all agree."""

import logging
from datetime import date, timedelta

import pytest

from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.correspondence import search
from compliance.formats.rpm.package_file import read_package_file
from compliance.model.assessment import Component, Origin, Package
from compliance.model.kinds import Linkage, PackageKind
from compliance.model.settings import Declaration, DeclaredSource, ProjectSettings, Waiver
from compliance.origins.source_copies import SourceCopies
from compliance.origins.source_review import SourceReview
from publish.cli.output.results import describe_verification
from tests.support.archives import saved, tarred
from tests.support.assessments import source_file
from tests.support.audits import codes, wheel_with_texts
from tests.support.bundles import bundle, library
from tests.support.example import EXAMPLES
from tests.support.indexes import publish
from tests.support.rpm_world import build_rpms
from tests.support.sources import c_source, tarball
from tests.support.web import serve_folder

RIGHT = tarball("sprocket", "2.1")
PATH = "demo.libs/libsprocket-0a1b2c3d.so.2"
LGPL = "LGPL-2.1-or-later"
MODULE = "demo/core.cpython-312-x86_64-linux-gnu.so"
OWN_CODE = c_source("demo") + "void *PyInit_core(void) { return 0; }"
PKG_INFO = {"PKG-INFO": b"Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n"}


@pytest.fixture
def publish_with(tmp_path, wire):
    """Publish `dist` as if the checks had accepted `data` in place of each source."""

    def run(dist, data=None, *, tied=True, **settings):
        services = wire(offline=True, **settings)

        def swapped(files):
            return tuple(source_file(services, f.filename, data) if data else f for f in files)

        def component(each):
            origin = replace(each.origin, source_files=swapped(each.origin.source_files))
            return replace(each, origin=origin if tied else replace(origin, correspondence=None))

        published = []
        for file in services.assessor.check_paths([dist], fetch=True):
            old = file.assessment
            assert not old.blocked, old.findings
            files = (replace(f, components=tuple(map(component, f.components))) for f in old.files)
            new = replace(old, files=tuple(files), own_sources=swapped(old.own_sources))
            published.append(replace(file, assessment=new))
        publish(tmp_path / "index", services, *published)
        return str(tmp_path / "index")

    return run


@pytest.fixture
def refusals(wire):
    """What `verify` calls a fault, and what `audit` calls an invalid source."""

    def run(index):
        services = wire(offline=True)
        faults = services.verifier.verify(index).faults
        findings = [f for w in services.auditor.audit([index]).artifacts for f in w.findings]
        assert {f.code for f in findings if f.blocks} <= {"source-invalid"}
        return [" ".join(e.message for e in each) for each in (faults, findings)]

    return run


def sprocket(tmp_path, versions=("1.0",), code=c_source("sprocket", "2.1"), license=LGPL):  # noqa: B008
    """Wheels that each bundle another build of one library, and the table for its source."""
    for number, version in enumerate(versions):
        built = library("libsprocket.so.2", code + "int extra;" * number)
        bundle(folder=tmp_path / "dist", version=version, files={PATH: built})
    sources = (DeclaredSource(path=saved(tmp_path / "sprocket.tar.gz", RIGHT)),)
    fields = {"name": "sprocket", "license": license, "sources": sources}
    return {"components": (Declaration("demo", ("libsprocket*",), ">=1", **fields),)}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (tarball("flange", "2.1"), "It holds 0 of the 31 messages"),
        (tarball("sprocket", "1.4"), "The source is version 1.4"),
        (RIGHT[: len(RIGHT) // 2], "does not open whole"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
    ],
    ids=["library", "version", "half", "pointer"],
)
def test_wrong_source_fails_both_though_the_record_claims_no_check(
    data, cause, tmp_path, publish_with, refusals
):
    index = publish_with(tmp_path / "dist", data, tied=False, **sprocket(tmp_path))
    assert all(cause in each for each in refusals(index))


def test_wrong_source_fails_both_where_none_was_owed(tmp_path, publish_with, refusals):
    index = publish_with(tmp_path / "dist", tarball("flange"), **sprocket(tmp_path, license="MIT"))
    assert all("It holds 0 of the 31" in each for each in refusals(index))


def test_source_rpm_that_is_cut_to_its_header_fails_both(publish_with, refusals, wire):
    path = EXAMPLES / "repository/Packages/libgreet-1.0-1.ex1.src.rpm"
    header = path.read_bytes()[: read_package_file(path, wire().limits, "it").payload_offset]
    origins = {"images": (f"oci:{EXAMPLES}/image",), "source_repos": (f"{EXAMPLES}/repository",)}
    index = publish_with(EXAMPLES / "dist", header, **origins)
    assert all("cannot be the source of libgreet" in each for each in refusals(index))


@pytest.mark.parametrize(("signed_by", "status"), [("Example Linux", "provided"), (None, "wrong")])
def test_unsigned_source_rpm_must_match_by_content(signed_by, status, tmp_path, wire):
    note = '{"type":"rpm","name":"gcc","version":"8.5.0-1.el8.alma.1","os":"almalinux"}'
    wheel = wheel_with_texts(tmp_path / "dist", note=note)
    options = {"sources": {"README": b"Nothing"}, "vendor": "AlmaLinux", "signed_by": signed_by}
    rpm = build_rpms(tmp_path / "rpm", "gcc-8.5.0-1.el8.alma.1", {"gcc": {"/a": b""}}, **options)
    [audited] = wire(offline=True).auditor.audit([str(wheel)], sources_tar=rpm.srpm).artifacts
    assert audited.libraries[0].source.status == status


@pytest.mark.parametrize("tied", [True, False])
def test_source_without_code_is_a_fault_if_the_record_says_that_it_passed(
    tied, tmp_path, publish_with, refusals, wire
):
    settings = sprocket(tmp_path, code="int answer(void) { return 42; }")
    index = publish_with(tmp_path / "dist", tarred({"a/README": b"x"}, "gz"), tied=tied, **settings)
    verified, audited = refusals(index)
    assert "no source code" in audited and ("no source code" in verified) == tied
    advisories = wire(offline=True).verifier.verify(index).advisories
    assert any("would be refused" in each.message for each in advisories) != tied


def test_shared_source_is_downloaded_and_searched_once(
    tmp_path, publish_with, wire, monkeypatch, caplog
):
    index = publish_with(tmp_path / "dist", **sprocket(tmp_path, ("1.0", "2.0", "3.0")))
    walked, walk = [], search.walk
    monkeypatch.setattr(search, "walk", lambda *given: (walked.append(given[0]), walk(*given)))
    with serve_folder(tmp_path / "index") as host, caplog.at_level(logging.INFO):
        assert not wire().verifier.verify(host.url).faults
        assert walked == ["sprocket.tar.gz"]
        assert not wire().auditor.audit([host.url]).blocked
        assert walked == ["sprocket.tar.gz"] * 2
        assert caplog.text.count("Downloading sprocket.tar.gz") == 2
        caplog.clear()
        assert not wire().auditor.audit([host.url]).blocked
        assert len(walked) == 2 and "Downloading" not in caplog.text
    assert not wire().verifier.verify(index).faults


def own_wheel(tmp_path, license="GPL-3.0-only"):
    files = {MODULE: library("core.so", OWN_CODE)}
    return bundle(folder=tmp_path / "dist", license=license, files=files)


def own_sources(tmp_path, data):
    sources = (DeclaredSource(path=saved(tmp_path / "own.tar.gz", data)),)
    return {"projects": (ProjectSettings("demo", sources=sources),)}


def test_declared_own_source_of_something_else_fails_both(tmp_path, publish_with, refusals):
    settings = own_sources(tmp_path, tarball("demo"))
    index = publish_with(own_wheel(tmp_path), tarball("flange"), **settings)
    assert all("cannot be the source of demo" in each for each in refusals(index))


def test_declared_own_source_counts_together_with_the_sdist(tmp_path, publish_with, refusals):
    own_wheel(tmp_path)
    saved(tmp_path / "dist/demo-1.0.tar.gz", tarball("demo", files=PKG_INFO))
    index = publish_with(tmp_path / "dist", **own_sources(tmp_path, tarball("flange")))
    assert refusals(index) == ["", ""]


def test_audit_opens_the_sdist_of_a_copyleft_project(tmp_path, wire):
    wheel, auditor = own_wheel(tmp_path), wire(offline=True).auditor
    for code_of, expected in ((None, 1), ("flange", 1), ("demo", 0)):
        if code_of:
            sdist = tarball(code_of, folder="demo-1.0", files=PKG_INFO)
            saved(wheel.parent / "demo-1.0.tar.gz", sdist)
        [audited] = auditor.audit([str(wheel.parent)]).artifacts
        assert codes(audited) == ["own-source-missing"] * expected
    given = saved(tmp_path / "sources.tar", tarred({"demo-1.0.tar.gz": sdist}, ""))
    assert not auditor.audit([str(wheel)], sources_tar=given).blocked


@pytest.mark.parametrize(
    ("own_license", "license", "static", "reason"),
    [
        ("MIT", LGPL, True, "linked statically"),
        ("MIT", "Sleepycat", True, "asks for the source of the program"),
        ("MIT OR GPL-3.0-only", "GPL-3.0-only", True, "leaves only GPL-3.0-only"),
    ],
)
def test_audit_asks_for_own_source_that_a_library_makes_owed(
    own_license, license, static, reason, tmp_path, wire
):
    table = Declaration("demo", ("core*",), name="sprocket", license=license, static=static)
    auditor = wire(offline=True, components=(table,)).auditor
    [audited] = auditor.audit([str(own_wheel(tmp_path, own_license))]).artifacts
    [finding] = (each for each in audited.findings if each.code == "own-source-missing")
    assert finding.blocks and reason in finding.message


def test_crate_must_have_the_checksum_that_the_build_recorded(tmp_path, wire):
    services, crate = wire(offline=True), tarred({"cog-1.0.0/src/lib.rs": b"fn cog() {}"}, "gz")
    copies = SourceCopies(services.ecosystems, services.cache, services.limits, remember=False)
    review = SourceReview(copies, services.catalog, services.ecosystems, services.limits)
    file = source_file(services, "cog-1.0.0.crate", crate)
    copies.read(file.filename, saved(tmp_path / file.filename, crate), lasting=True)

    def fault(checksum):
        origin = Origin(package=Package(PackageKind.CARGO, "cog", "1.0.0", checksum=checksum))
        component = Component("cog", "1.0.0", "MPL-2.0", Linkage.STATIC, origin=origin)
        return review.ask_library(component, [file], None, None)().fault

    assert fault(sha256_of(crate)) is None
    assert "lacks the SHA-256 that the build recorded" in fault("0" * 64)


def test_verify_says_first_what_ships_without_source(tmp_path, publish_with, wire):
    soon = date.today() + timedelta(days=5)
    waiver = Waiver("demo", "source-missing", "Offered", "legal", soon, "libgomp")
    index = publish_with(wheel_with_texts(tmp_path / "dist"), waivers=(waiver,))
    lines = describe_verification(wire().verifier.verify(index)).splitlines()
    *_, lacking, ending, verdict = (line for line in lines if "uthenticity" not in line)
    assert lacking == "Ships without source: libgomp." and str(soon) in ending
    assert verdict.startswith("Checks passed with 1 waiver.")
