"""Wheels that this tool published: their records say where the sources are."""

import json
import shutil
from datetime import date

import pytest

from compliance.audit import summary, write_outputs
from compliance.model.settings import Declaration, DeclaredSource, ProjectSettings, Waiver
from tests.support.assessments import tarball
from tests.support.audits import bundling_wheel, codes, package_note, wheel_with_texts
from tests.support.example import EXAMPLES
from tests.support.indexes import publish
from tests.support.web import serve_folder


@pytest.fixture
def published(tmp_path, wire):
    """Publish with the given settings. The auditor has neither them nor the publisher's cache."""

    def make(dist, **settings):
        services = wire(offline=True, cache_dir=tmp_path / "publisher", **settings)
        publish(tmp_path / "index", services, *services.assessor.check_paths([dist], fetch=True))
        return tmp_path / "index"

    return make


@pytest.fixture
def index(published):
    origins = {"images": (f"oci:{EXAMPLES}/image",), "source_repos": (f"{EXAMPLES}/repository",)}
    return published(EXAMPLES / "dist", **origins)


def only(index, pattern):
    [path] = index.rglob(pattern)
    return path


def edit_record(folder, change):
    path = only(folder, "*.record.json")
    record = json.loads(path.read_text())
    change(record)
    path.write_text(json.dumps(record))


def test_source_that_is_there_is_not_reported_missing(index, services):
    with serve_folder(index) as host:
        for target in (index, index / "releases/greeter", only(index, "*.whl"), host.url):
            result = services.auditor.audit([str(target)])
            [wheel] = result.artifacts
            [library] = wheel.libraries
            assert not result.blocked and wheel.recorded and wheel.verdicts.source == "passed"
            assert library.component.origin.confidence == "proven"
            assert [file.filename for file in library.source.files] == [
                "libgreet-1.0-1.ex1.src.rpm"
            ]
            assert str(index) not in repr(result)


def test_copy_on_another_index_is_covered_by_the_record(index, services):
    assert services.auditor.audit([str(EXAMPLES / "dist")]).blocked
    result = services.auditor.audit([str(EXAMPLES / "dist"), str(index)])
    assert len(result.artifacts) == 1 and not result.blocked


def test_changed_or_removed_source_is_noticed_by_a_later_audit(index, wire):
    source = only(index, "*.src.rpm")
    with serve_folder(index) as host:
        targets = (str(index), host.url)
        assert not any(wire().auditor.audit([each]).blocked for each in targets)
        source.write_bytes(source.read_bytes() + b"!")
        for target in targets:
            assert codes(wire().auditor.audit([target]).artifacts[0]) == ["source-invalid"]
        source.unlink()
        for target in targets:
            [wheel] = wire().auditor.audit([target]).artifacts
            assert codes(wheel) == ["source-missing"] and "is gone" in wheel.findings[0].message


def test_source_is_downloaded_once(index, wire, caplog):
    with serve_folder(index) as host:
        wire().auditor.audit([host.url])
        with caplog.at_level("INFO"):
            assert not wire().auditor.audit([host.url]).blocked
    assert "Auditing" in caplog.text and "Downloading" not in caplog.text


def test_downloaded_release_assets_are_audited_offline(index, tmp_path, wire):
    assets = shutil.copytree(index / "releases/greeter/1.0", tmp_path / "assets")
    source = only(index, "*.src.rpm")
    place = {"url": "https://example.org/v1/gpl-sources.tar", "member": f"./{source.name}"}
    edit_record(assets, lambda record: record["sources"][0].update(place))
    [wheel] = wire(offline=True).auditor.audit([str(assets)]).artifacts
    assert wheel.libraries[0].source.status == "unconfirmed"
    assert "--offline" in wheel.findings[0].message
    (assets / "gpl-sources.tar").write_bytes(tarball({place["member"]: source.read_bytes()}, ""))
    assert not wire(offline=True).auditor.audit([str(assets)]).blocked


def test_record_cannot_point_at_other_local_files(index, tmp_path, services):
    outside = shutil.move(only(index, "*.src.rpm"), tmp_path / "outside.rpm")
    for url in ("../../../../outside.rpm", outside.as_uri(), "..%2F..%2F..%2F..%2Foutside.rpm"):
        edit_record(index, lambda record, url=url: record["sources"][0].update(url=url))
        assert services.auditor.audit([str(index)]).blocked


@pytest.mark.parametrize(
    "change",
    [
        lambda record: record["artifact"].update(sha256="0" * 64),
        lambda record: record["artifact"].update(files=[]),
        lambda record: [file.update(components=[]) for file in record["artifact"]["files"]],
        lambda record: record.update(sources=[]),
        lambda record: record.update(schema=2),
        lambda record: record.clear(),
    ],
)
def test_record_that_does_not_fit_hides_nothing(change, index, services):
    edit_record(index, change)
    result = services.auditor.audit([str(index)])
    assert result.artifacts[0].blocked and not result.unread


@pytest.mark.parametrize(
    "change",
    [
        lambda library: library["origin"]["package"].update(kind="cargo"),
        lambda library: library["origin"].update(confidence="attested"),
        lambda library: library.update(linkage="embedded"),
    ],
    ids=["kind", "confidence", "linkage"],
)
def test_record_with_values_of_a_later_version_is_used(change, index, tmp_path, services):
    def edit(record):
        [library] = (each for file in record["artifact"]["files"] for each in file["components"])
        change(library)

    edit_record(index, edit)
    result = services.auditor.audit([str(index)])
    [wheel] = result.artifacts
    assert wheel.recorded and wheel.libraries[0].source.status == "provided"
    report = write_outputs(result, tmp_path / "out")[0].read_text()
    assert "libgreet-1.0-1.ex1.src.rpm" in report


def test_recorded_waiver_holds_until_it_expires(published, tmp_path, wire):
    waiver = Waiver("demo", "source-missing", "Offered elsewhere", "legal", date(2999, 1, 1))
    index = published(wheel_with_texts(tmp_path / "dist"), waivers=(waiver,))
    result = wire().auditor.audit([str(index)])
    assert not result.blocked and [use.waiver for use in result.waivers] == [waiver]
    assert "Checks passed with 1 waiver. Ships without source: libgomp." in summary(result)
    record = only(index, "*.record.json")
    record.write_text(record.read_text().replace("2999", "2020"))
    result = wire().auditor.audit([str(index)])
    assert result.blocked and result.waivers[0].expired
    assert not wire(waivers=(waiver,)).auditor.audit([str(index)]).blocked


def test_publishers_declarations_hold_without_the_configuration(published, tmp_path, services):
    for name in ("own", "library"):
        (tmp_path / f"{name}.tar.gz").write_bytes(tarball({"main.c": f"int {name};"}))
    own, library = ((DeclaredSource(path=tmp_path / f"{n}.tar.gz"),) for n in ("own", "library"))
    bundling_wheel(tmp_path / "dist", "nvidia-cuda-runtime", stem="libcudart")
    gpl = "License-Expression: GPL-2.0-only\n"
    wheel_with_texts(tmp_path / "dist", "player", stem="libmystery", metadata=gpl)
    index = published(
        tmp_path / "dist",
        components=(
            Declaration("nvidia-cuda-runtime", ("libcudart*",), own=True),
            Declaration(
                "player", ("lib*",), "==1.0", name="codec", license="GPL-2.0-only", sources=library
            ),
        ),
        projects=(ProjectSettings("player", "GPL-2.0-only", sources=own),),
    )
    vendor, player = services.auditor.audit([str(index)]).artifacts
    assert (player.verdicts.source, player.verdicts.compatibility) == ("passed", "passed")
    assert vendor.findings == ()
    assert "project's own" in vendor.libraries[0].component.evidence[-1].value
    only(index, "own.tar.gz").unlink()
    assert codes(services.auditor.audit([str(index)]).artifacts[1]) == ["source-missing"]


def grafted(record):
    return next(file for file in record["artifact"]["files"] if file["components"])


def drop_source(record, **fields):
    [component] = grafted(record)["components"]
    component.update(fields)
    component["origin"].update(source_files=[])
    record.update(sources=[])


def demote_source(record):
    drop_source(record)
    record["artifact"]["findings"][0].update(code="source-missing", severity="warn")


@pytest.fixture
def x264(published, tmp_path):
    """Published with its source, and with a waiver for the conflict."""
    (tmp_path / "x264.tar.gz").write_bytes(tarball({"main.c": "int answer;"}))
    sources = (DeclaredSource(path=tmp_path / "x264.tar.gz"),)
    return published(
        wheel_with_texts(tmp_path / "dist", stem="libx264"),
        components=(Declaration("demo", ("libx264*",), "==1.0", sources=sources),),
        waivers=(Waiver("demo", "copyleft-conflict", "Agreed", "legal", date(2999, 1, 1)),),
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda record: drop_source(record, needs_source=False),
        lambda record: drop_source(record, needs_source=False, license="((("),
        lambda record: grafted(record).update(role="unattributed", components=[]),
        demote_source,
    ],
)
def test_record_cannot_talk_a_source_away(change, x264, services):
    assert not services.auditor.audit([str(x264)]).blocked
    edit_record(x264, change)
    assert codes(services.auditor.audit([str(x264)]).artifacts[0]) == ["source-missing"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda r: grafted(r).update(role="own", components=[]), "calls it the project's own"),
        (lambda r: grafted(r)["components"][0].update(license="MIT"), "the licence MIT"),
        (lambda r: grafted(r)["components"][0].update(name="zlib"), "calls it zlib"),
        (lambda r: r["artifact"].update(license="GPL-2.0-only"), "its metadata says MIT"),
    ],
    ids=["own", "licence", "name", "project"],
)
def test_declaration_that_the_bytes_contradict_is_a_conflict(change, words, x264, services):
    edit_record(x264, change)
    [wheel] = services.auditor.audit([str(x264)]).artifacts
    [conflict] = (each for each in wheel.findings if each.code == "declaration-conflict")
    assert conflict.blocks and conflict.message.startswith("Its record")
    assert words in conflict.message
    [library] = wheel.libraries
    assert library.component.needs_source and wheel.license == "MIT"


def test_commercial_licence_holds_by_its_recorded_waiver(published, tmp_path, services):
    index = published(
        wheel_with_texts(tmp_path / "dist", stem="libx264"),
        components=(Declaration("demo", ("libx264*",), license="LicenseRef-Bought"),),
        waivers=(Waiver("demo", "declaration-conflict", "Contract", "legal", date(2999, 1, 1)),),
    )
    assert not services.auditor.audit([str(index)]).blocked
    record = only(index, "*.record.json")
    record.write_text(record.read_text().replace("2999", "2020"))
    found = codes(services.auditor.audit([str(index)]).artifacts[0])
    assert {"declaration-conflict", "source-missing"} <= set(found)


def test_severity_that_the_publisher_lowered_does_not_count(x264, services):
    def lower(record):
        record.update(waivers=[])
        record["artifact"]["findings"][0].update(severity="warn", waiver=None)

    edit_record(x264, lower)
    assert codes(services.auditor.audit([str(x264)]).artifacts[0]) == ["copyleft-conflict"]


def test_findings_that_a_record_lacks_are_found_again(x264, services):
    edit_record(x264, lambda r: (r["artifact"].update(findings=[]), r.update(waivers=[])))
    [wheel] = services.auditor.audit([str(x264)]).artifacts
    assert [each.code for each in wheel.findings] == ["copyleft-conflict"]


def test_auditors_configuration_outranks_the_record(x264, wire):
    def findings(**settings):
        [wheel] = wire(**settings).auditor.audit([str(x264)]).artifacts
        return {each.code for each in wheel.findings}

    bought = Declaration("demo", ("libx264*",), license="LicenseRef-Bought")
    assert "declaration-conflict" in findings(components=(bought,))
    contract = Waiver("demo", "declaration-conflict", "Contract 7", "legal", date(2999, 1, 1))
    assert "restricted" in findings(components=(bought,), waivers=(contract,))


def test_record_cannot_pass_another_build_off_as_the_source(index, services):
    def rename(record):
        grafted(record)["components"][0]["origin"].update(source="libgreet-0.9-1.ex1.src.rpm")

    edit_record(index, rename)
    assert codes(services.auditor.audit([str(index)]).artifacts[0]) == ["source-invalid"]


def test_files_own_mark_outranks_the_package_on_record(published, tmp_path, services):
    def claim_newer(record):
        origin = grafted(record)["components"][0]["origin"]
        origin["package"].update(version="9.0-1.el8", source_version="9.0-1.el8")
        origin.update(source="gcc-9.0-1.el8.src.rpm")

    waiver = Waiver("demo", "source-missing", "Offered elsewhere", "legal", date(2999, 1, 1))
    index = published(wheel_with_texts(tmp_path / "dist", note=package_note()), waivers=(waiver,))
    edit_record(index, claim_newer)
    [library] = services.auditor.audit([str(index)]).artifacts[0].libraries
    assert library.component.origin.source == "gcc-8.5.0-28.el8_10.alma.1.src.rpm"


def test_wrong_archive_is_named_although_the_published_source_is_right(index, tmp_path, services):
    newer = EXAMPLES / "repository/Packages/libgreet-1.1-1.ex1.src.rpm"
    (tmp_path / "given.tar").write_bytes(tarball({newer.name: newer.read_bytes()}, ""))
    result = services.auditor.audit([str(index)], sources_tar=tmp_path / "given.tar")
    assert f"given.tar\n  matched to no library: {newer.name}" in summary(result)
