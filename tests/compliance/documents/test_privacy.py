"""Cleaning an assessment for the public."""

from datetime import date

import pytest

from compliance.base.values import replace
from compliance.documents.privacy import Privacy
from compliance.model.assessment import Finding, ImageName
from compliance.model.facts import Evidence
from compliance.model.kinds import Severity
from compliance.model.settings import Waiver
from tests.support.assessments import bundled, gcc_library, make_checked

PRIVACY = Privacy(addresses=["store.example.com/t0k"], paths=["/srv/ci/Ann Lee", "third/party"])


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("/srv/ci/Ann Lee/x/a.tar is gone.", "[local path]/a.tar is gone."),
        ("In /home/ann.lee, or ~/x.", "In [local path], or [local path]."),
        ("See C:\\Users\\ann\\a.pdf (../../legal/b)", "See [local path]/a.pdf ([local path])"),
        ("Not in third/party/x.", "Not in [local path]."),
        ("At https://store.example.com/t0k/a.rpm.", "At [private address]."),
        ("store.example.com keeps failing", "[private address] keeps failing"),
        ("See http://wiki.corp/a, file:///a/b", "See [private address], [private address]"),
        ("See https://example.org/a?token=abc", "See [private address]"),
        ("demo.libs/a.so is /usr/lib64/a.so, and/or https://gnu.org/a.", None),
    ],
)
def test_findings_and_waivers_lose_what_is_private(tmp_path, wire, text, public):
    file = make_checked(tmp_path, wire())
    waiver = Waiver("demo", "source-missing", text, "Legal", date(2999, 1, 1))
    finding = Finding("source-missing", Severity.BLOCK, None, None, text, text, waiver)
    file = replace(file, assessment=replace(file.assessment, findings=(finding,)))
    (clean,) = PRIVACY.public(file).assessment.findings
    assert {clean.message, clean.fix, clean.waiver.reason} == {public or text}


def test_origin_loses_its_private_registry_and_repository(tmp_path, wire):
    services = wire()
    library = gcc_library(services)
    origin = replace(
        library.origin,
        purl="pkg:rpm/x/gcc@1?arch=x86_64&repository_url=repo.example.com%2Ft0k",
        package=replace(library.origin.package, location="sparse+https://crates.example.com/t0k"),
        image=ImageName("registry.example.com/team/build", "sha256:" + "0" * 64),
    )
    evidence = (Evidence("original-file", "/home/ann/lib/a.so sha256:00"),)
    libraries = [bundled(replace(library, origin=origin, evidence=evidence))]
    file = make_checked(tmp_path, services, libraries=libraries)
    ((_, clean),) = PRIVACY.public(file).assessment.components()
    assert clean.origin.purl == "pkg:rpm/x/gcc@1?arch=x86_64"
    assert clean.origin.package.location == "[private address]"
    assert clean.origin.image == replace(origin.image, reference="build")
    assert clean.evidence[0].value == "[local path]/a.so sha256:00"
