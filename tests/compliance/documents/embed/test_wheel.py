import csv
import json
import subprocess
import zipfile

import pytest

from compliance.base.errors import InputError
from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.model.assessment import Component
from compliance.model.facts import ArtifactKind
from tests.support.assessments import bundled, make_checked, published_sources
from tests.support.environment import tool
from tests.support.sbom_checks import valid_cyclonedx, valid_spdx

INFO = "demo-1.0.dist-info"
NOTICES = f"{INFO}/licenses/publish-wheels.NOTICES.txt"
CYCLONEDX = f"{INFO}/sboms/publish-wheels.cdx.json"
SPDX = f"{INFO}/sboms/publish-wheels.spdx.json"


@pytest.fixture
def file(tmp_path, services):
    return make_checked(tmp_path / "in", services, files={f"{INFO}/sboms/other.json": b"{}"})


def members(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert len(set(archive.namelist())) == len(archive.namelist())
        return {name: archive.read(name) for name in archive.namelist()}


def append(wheel, name, content, mode=0o644, **options):
    member = zipfile.ZipInfo(name, (2001, 2, 3, 4, 5, 6))
    member.external_attr = mode << 16
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr(member, content, **options)


def test_documents_go_where_the_peps_put_them(file, tmp_path, services):
    sources = published_sources(file)
    wheel = services.embedder.embed(file, tmp_path, sources=sources, formats=["spdx", "cyclonedx"])
    held = members(wheel)
    assert "hashes" not in valid_cyclonedx(held[CYCLONEDX])["metadata"]["component"]
    assert "checksums" not in valid_spdx(held[SPDX])["packages"][0]
    assert all(sources[0].url.encode() in held[name] for name in (NOTICES, CYCLONEDX, SPDX))
    assert file.artifact.sha256.encode() not in held[NOTICES]
    assert held[f"{INFO}/METADATA"].endswith(b"\nLicense-File: publish-wheels.NOTICES.txt\n")
    assert held[f"{INFO}/sboms/other.json"] == b"{}"


def test_record_lists_every_file_rightly_and_no_folder(file, tmp_path, services):
    append(file.path, "demo/", b"", 0o40755)
    wheel = services.embedder.embed(file, tmp_path, build_tag="1")
    held = members(wheel)
    rows = list(csv.reader(held[f"{INFO}/RECORD"].decode().splitlines()))
    assert sorted(row[0] for row in rows) == sorted(set(held) - {"demo/"})
    # `wheel unpack` checks every hash.
    subprocess.run([tool("wheel"), "unpack", wheel], check=True, capture_output=True)


def test_other_members_keep_their_compression_mode_and_time(file, tmp_path, services):
    text = b"".join(b"%d " % (n * n % 977) for n in range(5000))
    append(file.path, "demo/fast", text, 0o755, compress_type=zipfile.ZIP_DEFLATED, compresslevel=1)
    append(file.path, "demo/störed", text)

    def facts(wheel):
        with zipfile.ZipFile(wheel) as archive:
            kept = (each for each in archive.infolist() if not each.filename.startswith(INFO))
            return [(m.filename, m.compress_size, m.external_attr, m.date_time) for m in kept]

    assert facts(services.embedder.embed(file, tmp_path)) == facts(file.path)


def test_time_is_the_wheels_own_unless_an_epoch_is_set(file, tmp_path, wire, monkeypatch):
    def time():
        bom = json.loads(members(wire(offline=True).embedder.embed(file, tmp_path))[CYCLONEDX])
        return bom["metadata"]["timestamp"]

    assert time() == "1980-01-01T00:00:00+00:00"
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    assert time() == "2023-11-14T22:13:20+00:00"


def test_earlier_documents_are_replaced(file, tmp_path, services):
    first = services.embedder.embed(file, tmp_path / "1", formats=["spdx"])
    second = services.embedder.embed(replace(file, path=first), tmp_path / "2")
    assert second.read_bytes() == services.embedder.embed(file, tmp_path / "3").read_bytes()


def test_build_tag_goes_into_the_name_the_wheel_file_and_the_sbom(file, tmp_path, services):
    wheel = services.embedder.embed(file, file.path.parent, build_tag="2_sbom")
    assert wheel.name == "demo-1.0-2_sbom-py3-none-manylinux_2_28_x86_64.whl"
    assert b"\nBuild: 2_sbom\n" in members(wheel)[f"{INFO}/WHEEL"]
    assert f"file_name={wheel.name}".encode() in members(wheel)[CYCLONEDX]


@pytest.mark.parametrize("tag", ["", "rc1", "1-2", "1/../x", "1\n"])
def test_bad_build_tag_is_refused(file, tmp_path, services, tag):
    with pytest.raises(InputError, match="not a build tag"):
        services.embedder.embed(file, tmp_path / "out", build_tag=tag)
    assert not (tmp_path / "out").exists()


def test_input_is_never_overwritten(file, tmp_path, services):
    (tmp_path / "link").symlink_to(file.path.parent)
    for output in (file.path.parent, tmp_path / "link"):
        with pytest.raises(InputError, match="would be overwritten"):
            services.embedder.embed(file, output)
    assert sha256_of(file.path) == file.artifact.sha256


def test_another_wheel_beside_the_input_is_not_overwritten(file, services):
    folder = file.path.parent
    neighbour = services.embedder.embed(file, folder, build_tag="1")
    assert services.embedder.embed(file, folder, build_tag="1") == neighbour
    neighbour.write_bytes(b"another build")
    with pytest.raises(InputError, match="would be overwritten"):
        services.embedder.embed(file, folder, build_tag="1")
    assert neighbour.read_bytes() == b"another build"
    assert set(folder.iterdir()) == {file.path, neighbour}


def test_signature_of_the_old_record_is_left_out_with_a_warning(file, tmp_path, services, caplog):
    append(file.path, f"{INFO}/RECORD.jws", b"{}")
    assert f"{INFO}/RECORD.jws" not in members(services.embedder.embed(file, tmp_path))
    assert "RECORD.jws is left out" in caplog.text


def test_text_that_is_still_missing_gets_a_warning(tmp_path, services, caplog):
    libraries = [bundled(Component("libfoo", "1", "MIT")), bundled(Component("b", "1", "MPL-2.0"))]
    services.embedder.embed(make_checked(tmp_path, services, libraries=libraries), tmp_path / "out")
    assert "still lacks the licence text of libfoo. " in caplog.text


def test_only_wheels_are_taken(file, tmp_path, services):
    sdist = replace(file, artifact=replace(file.artifact, kind=ArtifactKind.SDIST))
    with pytest.raises(InputError, match="is not a wheel"):
        services.embedder.embed(sdist, tmp_path)
