"""Indexes whose record, documents and pages all agree with each other, and are wrong."""

import json
from datetime import date

import pytest

from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.model.assessment import Origin
from compliance.model.kinds import Role, Severity
from compliance.model.settings import Waiver
from publish.api import verify
from tests.support.archives import zipped
from tests.support.audits import bundling_wheel, library, package_note
from tests.support.example import EXAMPLES
from tests.support.indexes import publish
from tests.support.wheels import make_wheel


@pytest.fixture
def publisher(wire):
    return wire(
        offline=True,
        images=(f"oci:{EXAMPLES}/image",),
        source_repos=(f"{EXAMPLES}/repository",),
        waivers=tuple(
            Waiver("demo", code, "Agreed", "legal", date(2999, 1, 1))
            for code in ("source-missing", "copyleft-conflict", "notice-missing")
        ),
    )


@pytest.fixture
def publish_as(tmp_path, publisher):
    """Publish a wheel as if the checks had concluded `change(assessment)`."""

    def run(wheel, change):
        [file] = publisher.assessor.check_paths([wheel], fetch=True)
        publish(tmp_path / "index", publisher, replace(file, assessment=change(file.assessment)))
        return tmp_path / "index"

    return run


def with_file(assessment, **fields):
    files = (replace(f, **fields) if f.role is Role.BUNDLED else f for f in assessment.files)
    return replace(assessment, files=tuple(files))


def with_library(assessment, **fields):
    [(_, component)] = assessment.components()
    return with_file(assessment, components=(replace(component, **fields),))


def with_origin(assessment, **fields):
    [(_, component)] = assessment.components()
    return with_library(assessment, origin=replace(component.origin, **fields))


def messages(entries):
    return " ".join(each.message for each in entries)


WRONG = {
    "needs no source": lambda a: with_library(a, needs_source=False, origin=Origin()),
    "it has none, and no waiver": lambda a: with_origin(a, source_files=()),
    "a repair tool copied in": lambda a: with_file(a, components=(), role=Role.UNATTRIBUTED),
    "the finding license-unknown": lambda a: with_library(a, license=None),
    "in place of libgreet-0.9": lambda a: with_origin(a, source="libgreet-0.9-1.ex1.src.rpm"),
}


@pytest.mark.parametrize("words", WRONG)
def test_a_wrong_conclusion_is_a_fault(words, publish_as, services):
    faults = verify(
        str(publish_as(EXAMPLES / "dist", WRONG[words])), settings=services.settings
    ).faults
    assert words in messages(faults)
    assert all(fault.path.endswith(".record.json") for fault in faults)


def test_the_version_on_record_does_not_make_a_fault_milder(publish_as, services):
    index = publish_as(EXAMPLES / "dist", WRONG["needs no source"])
    [path] = index.rglob("*.record.json")
    record = json.loads(path.read_text())
    record["tool"]["version"] = "0.0.1"
    path.write_text(json.dumps(record))
    assert "needs no source" in messages(verify(str(index), settings=services.settings).faults)


def test_a_finding_that_only_todays_rules_make_is_an_advisory(publish_as, services):
    index = publish_as(EXAMPLES / "dist", lambda a: with_library(a, license="GPL-2.0-only"))
    result = verify(str(index), settings=services.settings)
    assert not result.faults and "the finding copyleft-conflict" in messages(result.advisories)


def test_a_newer_source_rpm_under_the_right_name_is_a_fault(publish_as, publisher, services):
    newer = EXAMPLES / "repository/Packages/libgreet-1.1-1.ex1.src.rpm"

    def swap(assessment):
        [source] = assessment.source_files()
        other = replace(source, sha256=publisher.cache.add(newer), size=newer.stat().st_size)
        return with_origin(assessment, source_files=(other,))

    [fault] = verify(str(publish_as(EXAMPLES / "dist", swap)), settings=services.settings).faults
    assert sha256_of(newer) in fault.path and f"by its header is {newer.name}" in fault.message


def test_another_package_than_the_file_is_marked_with_is_a_fault(publish_as, tmp_path, services):
    def newer(assessment):
        [(_, component)] = assessment.components()
        package = replace(component.origin.package, version="9-1", source_version="9-1")
        return with_origin(assessment, package=package)

    index = publish_as(bundling_wheel(tmp_path / "dist", note=package_note()), newer)
    assert "marked as pkg:rpm/almalinux/libgomp@8.5" in messages(
        verify(str(index), settings=services.settings).faults
    )


def test_a_missing_source_is_never_a_mere_warning(publish_as, tmp_path, services):
    def demote(assessment):
        findings = (replace(f, severity=Severity.WARN, waiver=None) for f in assessment.findings)
        return replace(assessment, findings=tuple(findings))

    index = publish_as(bundling_wheel(tmp_path / "dist"), demote)
    assert "no waiver: source-missing" in messages(
        verify(str(index), settings=services.settings).faults
    )


@pytest.mark.parametrize(
    ("words", "change"),
    [
        ("its licence as MIT", lambda a: with_library(a, license="MIT", needs_source=False)),
        ("the project's own", lambda a: with_file(a, components=(), role=Role.OWN)),
    ],
)
def test_what_a_publisher_may_declare_is_an_advisory(words, change, publish_as, tmp_path, services):
    result = verify(
        str(publish_as(bundling_wheel(tmp_path / "dist"), change)), settings=services.settings
    )
    assert not result.faults and words in messages(result.advisories)


def test_the_notices_witness_a_library_that_record_and_sbom_leave_out(publish_as, services):
    index = publish_as(EXAMPLES / "dist", lambda a: with_file(a, components=(), role=Role.OWN))
    assert not verify(str(index), settings=services.settings).faults
    [notices], [path] = index.rglob("*.notices.txt"), index.rglob("*.record.json")
    [original] = (EXAMPLES.parent / "tests/fixtures/index-v1").rglob("greeter*.notices.txt")
    record = path.read_text().replace(sha256_of(notices), sha256_of(original))
    path.write_text(record)
    notices.write_bytes(original.read_bytes())
    found = messages(verify(str(index), settings=services.settings).faults)
    assert "the library in greeter.libs/libgreet" in found and "the source libgreet-1.0" in found


@pytest.mark.parametrize(
    ("member", "content", "is_fault"),
    [
        ("demo/tool.jar", zipped({"org/x/A.class": b"\xca\xfe\xba\xbe\0\0\0\x34" + bytes(40)}), 0),
        ("demo/more.zip", None, 1),
    ],
    ids=["jar", "nested library"],
)
def test_an_unlisted_file_is_a_fault_if_every_version_saw_its_kind(
    member, content, is_fault, publish_as, tmp_path, services
):
    files = {member: content or zipped({"libz.so.1": library("libz.so.1")})}
    wheel = make_wheel(tmp_path / "dist", files=files)
    index = publish_as(wheel, lambda a: replace(a, files=(), findings=()))
    result = verify(str(index), settings=services.settings)
    assert len(result.faults) == is_fault
    assert member in messages(result.faults if is_fault else result.advisories)
