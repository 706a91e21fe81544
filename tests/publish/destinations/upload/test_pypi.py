"""PyPI's hosts are sent to a stand-in by `[mirrors]`."""

import base64
import json
from datetime import UTC, datetime

import pytest

from compliance.base.errors import InputError, TransientError
from compliance.base.redaction import redact
from compliance.base.values import replace
from publish.index.release import group_releases
from tests.support.upload_endpoint import (
    destination,
    make_certificate,
    plain_sdist,
    plain_wheels,
    plan,
    upload,
    upload_endpoint,
)


@pytest.fixture
def pypi(tmp_path, monkeypatch):
    certificate = make_certificate(tmp_path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", certificate)
    monkeypatch.setenv("TWINE_REPOSITORY", "pypi")
    monkeypatch.setenv("TWINE_USERNAME", "ignored-by-pypi")
    monkeypatch.setenv("TWINE_PASSWORD", "an-api-token")
    with upload_endpoint(certificate, upload_time=datetime.now(UTC).isoformat()) as server:
        yield server


@pytest.fixture
def services(wire, pypi):
    return wire(mirrors={"https://upload.pypi.org": pypi.url, "https://pypi.org": pypi.url})


@pytest.fixture
def actions_job(pypi, monkeypatch):
    """GitHub Actions with `id-token: write`, and no stored token."""
    claims = base64.urlsafe_b64encode(b'{"aud": "pypi"}').decode().rstrip("=")
    with upload_endpoint(documents={"/oidc": {"value": f"header.{claims}.signature"}}) as runner:
        monkeypatch.setenv("TWINE_PASSWORD", "")
        monkeypatch.setenv("GITHUB_ACTIONS", "true")
        monkeypatch.setenv("ACTIONS_ID_TOKEN_REQUEST_URL", f"{runner.url}/oidc")
        monkeypatch.setenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "request")
        pypi.documents["/_/oidc/audience"] = {"audience": "pypi"}
        pypi.documents["/_/oidc/mint-token"] = {"token": "minted-token"}
        yield


def mints(pypi):
    return sum(path.endswith("mint-token") for _, path, _ in pypi.requests)


def test_token_goes_to_the_upload_and_not_to_the_page(pypi, services, tmp_path):
    assert upload(plain_wheels(tmp_path, services), services) == ["add"]
    assert set(pypi.requests) == {
        ("GET", "/simple/demo/", None),
        ("POST", "/legacy/", "__token__:an-api-token"),
    }


@pytest.mark.usefixtures("actions_job")
def test_trusted_publishing_mints_a_token_but_not_in_a_dry_run(pypi, services, tmp_path):
    files = plain_wheels(tmp_path, services, 2)
    plan(files, services, dry_run=True)
    assert mints(pypi) == 0
    assert upload(files, services) == ["add", "add"]
    assert mints(pypi) == 1
    assert ("POST", "/legacy/", "__token__:minted-token") in pypi.requests
    assert redact("minted-token") == "***"


@pytest.mark.usefixtures("actions_job")
def test_minted_token_is_renewed_near_its_end(pypi, services, tmp_path):
    pypi.documents["/_/oidc/mint-token"]["expires"] = int(datetime.now(UTC).timestamp()) + 60
    upload(plain_wheels(tmp_path, services, 2), services)
    assert mints(pypi) == 3


@pytest.mark.usefixtures("actions_job")
def test_unknown_publisher_or_missing_permission_is_found_in_the_plan(
    pypi, services, tmp_path, monkeypatch
):
    errors = [{"code": "invalid-publisher", "description": "no such publisher"}]
    pypi.documents["/_/oidc/mint-token"] = {"errors": errors}
    with pytest.raises(InputError, match=r"(?s)invalid-publisher.*reusable workflow"):
        plan(plain_wheels(tmp_path, services), services)
    monkeypatch.delenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
    with pytest.raises(InputError, match="id-token: write"):
        plan(plain_wheels(tmp_path, services), services)


@pytest.fixture
def gitlab_job(pypi, monkeypatch):
    """GitLab gives a job one ID token."""
    claims = base64.urlsafe_b64encode(b'{"aud": "pypi"}').decode().rstrip("=")
    monkeypatch.setenv("TWINE_PASSWORD", "")
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.setenv("GITLAB_CI", "true")
    monkeypatch.setenv("PYPI_ID_TOKEN", f"header.{claims}.signature")
    pypi.documents["/_/oidc/audience"] = {"audience": "pypi"}
    pypi.spent_id_tokens = set()

    def minted_token_lasts(seconds):
        expires = int(datetime.now(UTC).timestamp()) + seconds
        pypi.documents["/_/oidc/mint-token"] = {"token": "minted-token", "expires": expires}

    return minted_token_lasts


def test_token_that_cannot_be_renewed_is_used_to_its_end(gitlab_job, pypi, services, tmp_path):
    gitlab_job(200)
    assert upload(plain_wheels(tmp_path, services, 2), services) == ["add", "add"]


def test_end_of_a_token_that_cannot_be_renewed_asks_for_a_rerun(gitlab_job, services, tmp_path):
    gitlab_job(-1)
    with pytest.raises(TransientError, match="Run the job again"):
        upload(plain_wheels(tmp_path, services), services)


def test_stale_page_after_an_accepted_upload_is_a_note(pypi, services, tmp_path, pauses):
    pypi.lag = 999
    files = [*plain_wheels(tmp_path, services), *plain_wheels(tmp_path, services, name="other")]
    outcome = destination(services, None, {}).publish(group_releases(files), ())
    assert set(pypi.files) == {file.path.name for file in files}
    assert ["does not show" in note for note in outcome.notes] == [True, True]
    assert not pauses


def test_attestations_with_an_api_token_are_refused_in_a_dry_run(services, tmp_path):
    files = plain_wheels(tmp_path, services)
    files[0].path.with_suffix(".whl.publish.attestation").write_text('{"version": 1}')
    with pytest.raises(InputError, match="only with trusted publishing"):
        plan(files, services, attestations=True, dry_run=True)


@pytest.mark.usefixtures("actions_job")
def test_attestations_are_sent_when_asked_for(pypi, services, tmp_path):
    files = plain_wheels(tmp_path / "a [b]", services)
    with pytest.raises(InputError, match=r"no demo-1.0-py3-none-any.whl.publish.attestation"):
        plan(files, services, attestations=True)
    attestation = files[0].path.with_suffix(".whl.publish.attestation")
    attestation.write_text("{")
    with pytest.raises(InputError, match="invalid JSON"):
        plan(files, services, attestations=True)
    attestation.write_text('{"version": 1}')
    assert "only --attestations" in plan(files, services).notes[0]
    assert "Only PyPI" in plan(files, services, pypi.url, attestations=True, dry_run=True).notes[0]
    upload(files, services, attestations=True)
    assert json.loads(pypi.forms[0]["attestations"]) == [{"version": 1}]


@pytest.mark.parametrize(
    ("wheel", "message"),
    [
        ({"version": "1.0+cpu"}, "a local version"),
        ({"tag": "py3-none-linux_x86_64"}, "the platform tag linux_x86_64"),
        ({"metadata": "Requires-Dist: x @ https://example.org/x.whl\n"}, "a dependency on a URL"),
        ({"metadata": "Classifier: Private :: Do Not Upload\n"}, "a `Private ::` classifier"),
        ({"name": "PyDemo"}, "a file name that does not begin with pydemo-"),
        ({"name": "py.demo"}, "a file name that does not begin with py_demo-"),
        ({"tag": "py3-none-macosx_12_3_arm64"}, "the platform tag macosx_12_3_arm64"),
        ({"tag": "py3-none-manylinux_2_38_loongarch64"}, "the platform tag manylinux_2_38_loo"),
        ({"tag": "py3-none-musllinux_1_2_ppc64"}, "the platform tag musllinux_1_2_ppc64"),
        ({"tag": "py3-none-manylinux2010_aarch64"}, "the platform tag manylinux2010_aarch64"),
        ({"metadata": "Classifier: Topic :: Made Up\n"}, "the classifier `Topic :: Made Up`"),
        ({"metadata": "Classifier: Natural Language :: Ukranian\n"}, "the deprecated classifier"),
        ({"metadata": "\nA `link <\n"}, "a description that does not render"),
        ({"metadata": f"Summary: {'x' * 513}\n"}, "a Summary of more than 512"),
        ({"metadata": f"Project-URL: {'x' * 33}, https://example.org\n"}, "a Project-URL label"),
        ({"metadata": "Project-URL: Home, example.org\n"}, "the address example.org"),
        ({"metadata": "Author-email: none\n"}, "the email address none"),
        ({"metadata": "License: MIT\nLicense-Expression: MIT\n"}, "both License and"),
        ({"metadata": "License-File: COPYING\n"}, "a License-File that the file does not hold"),
    ],
)
def test_known_refusals_are_found_in_a_dry_run(wheel, message, pypi, services, tmp_path):
    files = plain_wheels(tmp_path, services, **wheel)
    with pytest.raises(InputError, match=f"whl: PyPI refuses {message}"):
        plan(files, services, dry_run=True)
    assert plan(files, services, pypi.url, dry_run=True).actions


@pytest.mark.parametrize(
    "wheel",
    [
        {"tag": "py3-none-macosx_10_13_universal2.macosx_11_0_arm64.macosx_26_0_arm64"},
        {"tag": "py3-none-manylinux2014_s390x.manylinux1_i686.musllinux_1_2_riscv64.win_arm64"},
        {"tag": "py3-none-ios_13_0_arm64_iphoneos.android_21_arm64_v8a.pyemscripten_2026_0_wasm32"},
        {"metadata": "Description-Content-Type: text/markdown; variant=GFM\n\nA `link <\n"},
        {"metadata": "Classifier: Typing :: Typed\n\nTitle\n=====\n\nSome *text*.\n"},
        {"metadata": "Author-email: A <a@example.org>, B <b@example.org>\n"},
    ],
)
def test_what_pypi_takes_is_not_refused(wheel, services, tmp_path):
    assert plan(plain_wheels(tmp_path, services, **wheel), services, dry_run=True).actions


def test_sdist_must_have_its_normalised_name(services, tmp_path):
    def check(filename):
        return plan(plain_sdist(tmp_path, services, filename, "My-Demo"), services, dry_run=True)

    assert check("my_demo-1.0.tar.gz").actions
    with pytest.raises(InputError, match=r"an sdist that is not named my_demo-1\.0\.tar\.gz"):
        check("my-demo-1.0.tar.gz")


def test_published_sdist_and_a_wheel_with_other_bytes_are_fetched_back(services, tmp_path):
    [sdist] = plain_sdist(tmp_path, services, "demo-1.0.tar.gz")
    [wheel] = plain_wheels(tmp_path, services)
    [rebuilt] = plain_wheels(tmp_path / "again", services, files={"demo/new": b"x"})
    upload([wheel, sdist], services)
    index, copy = destination(services, None, {}, dry_run=True), tmp_path / "copy"
    assert index.published_sdist("demo", "1.0.0").read_bytes() == sdist.path.read_bytes()
    assert index.published_sdist("demo", "1.1") is None
    assert not index.fetch_published(wheel, copy)
    assert index.fetch_published(rebuilt, copy)
    assert copy.read_bytes() == wheel.path.read_bytes()


def test_riscv64_wheel_with_its_license_file_passes(services, tmp_path):
    files = plain_wheels(
        tmp_path,
        services,
        tag="py3-none-manylinux_2_39_riscv64",
        metadata="License-File: doc/COPYING\n",
        files={"demo-1.0.dist-info/licenses/doc/COPYING": b"text"},
    )
    assert upload(files, services) == ["add"]


def test_release_takes_no_new_files_after_14_days(pypi, services, tmp_path):
    files = plain_wheels(tmp_path, services, 2)
    upload(files[:1], services)
    assert plan(files, services).actions
    pypi.upload_time = "2020-01-01T00:00:00.000000Z"
    assert upload(files[:1], services) == ["skip"]
    with pytest.raises(InputError, match="more than 14 days old"):
        plan(files, services)
    assert upload(plain_wheels(tmp_path, services, version="1.1"), services) == ["add"]


def test_large_file_is_a_note_since_the_limit_can_be_raised(services, tmp_path):
    [file] = plain_wheels(tmp_path, services)
    large = replace(file, artifact=replace(file.artifact, size=101 << 20))
    assert "100 MiB" in plan([large], services).notes[0]


def test_metadata_that_twine_rejects_is_reported_for_every_file(pypi, services, tmp_path):
    files = plain_wheels(tmp_path, services, 2, metadata="Colour: blue\n")
    with pytest.raises(InputError, match="malformed field 'colour'") as refusal:
        plan(files, services, pypi.url)
    assert all(file.path.name in str(refusal.value) for file in files)
    assert not pypi.forms
