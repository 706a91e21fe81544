import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compliance.model.assessment import Component
from compliance.model.facts import Statement
from compliance.model.kinds import Linkage
from tests.support.assessments import (
    GCC_RUNTIME,
    GCC_VERSION,
    bundled,
    make_checked,
    published_sources,
)
from tests.support.documents import spdx_file
from tests.support.sbom_checks import ntia_report, syft_packages, valid_spdx


def document_of(file, services, *base):
    return valid_spdx(spdx_file(file, published_sources(file, *base), services))


def packages(document):
    return {each["name"]: each for each in document["packages"]}


def relations(document):
    names = {each["SPDXID"]: each["name"] for each in document["packages"]}
    return {
        (names.get(r["spdxElementId"]), r["relationshipType"], names[r["relatedSpdxElement"]])
        for r in document["relationships"]
    }


def test_libraries_are_tied_to_their_files_and_their_published_source(tmp_path, services):
    file = make_checked(tmp_path, services)
    (source,) = published_sources(file)
    document = document_of(file, services)
    assert relations(document) >= {
        (None, "DESCRIBES", "demo"),
        ("demo", "CONTAINS", "libgfortran"),
        ("demo/_core.abi3.so", "DYNAMIC_LINK", "libquadmath"),
        ("libquadmath", "GENERATED_FROM", source.filename),
    }
    listed = {
        p["packageFileName"]: p["checksums"][0]["checksumValue"] for p in document["packages"]
    }
    assert listed.items() >= {(each.path, each.sha256) for each in file.assessment.files}
    assert listed[source.filename] == source.sha256
    assert packages(document)[source.filename]["downloadLocation"] == source.url
    assert packages(document)["libgfortran"]["licenseConcluded"] == GCC_RUNTIME


def test_traced_wheel_has_the_ntia_minimum_elements_and_syft_reads_it(tmp_path, services):
    file = make_checked(tmp_path, services)
    path = tmp_path / "demo.spdx.json"
    path.write_bytes(spdx_file(file, published_sources(file), services))
    assert ntia_report(path)["isConformant"]
    assert ("libgfortran", GCC_VERSION, "rpm") in syft_packages(path)


def test_what_is_unknown_is_not_made_up(tmp_path, services):
    file = make_checked(tmp_path, services, libraries=[bundled(Component("libodd"))])
    library = packages(document_of(file, services))["libodd"]
    assert library["supplier"] == library["licenseConcluded"] == "NOASSERTION"
    assert (library["versionInfo"], library["copyrightText"]) == ("UNKNOWN", "NOASSERTION")


def test_static_code_and_unlisted_licences_are_expressed(tmp_path, services):
    cuda = Component("libcudart", "12", "LicenseRef-NVIDIA-CUDA", Linkage.STATIC)
    library = bundled(Component("magma", "2", "BSD-3-Clause", supplier="ICL (UTK)"), cuda)
    document = document_of(make_checked(tmp_path, services, libraries=[library]), services)
    assert ("magma", "STATIC_LINK", "libcudart") in relations(document)
    assert document["hasExtractedLicensingInfos"][0]["licenseId"] == "LicenseRef-NVIDIA-CUDA"
    assert packages(document)["magma"]["supplier"] == "Organization: ICL (UTK) ()"


@pytest.mark.parametrize("base", ["../../sources", "http://127.0.0.1:8000", "http://localhost"])
def test_location_that_spdx_cannot_hold_goes_into_the_comment(tmp_path, services, base):
    file = make_checked(tmp_path, services)
    (source,) = published_sources(file, base)
    package = packages(document_of(file, services, base))[source.filename]
    assert package["downloadLocation"] == "NOASSERTION"
    assert package["comment"].endswith(source.url)


def test_paths_that_differ_only_in_punctuation_get_their_own_identifiers(tmp_path, services):
    library = Component("z", "1", "Zlib")
    libraries = [bundled(library, filename=name) for name in ("a_b.so", "a+b.so")]
    document = document_of(make_checked(tmp_path, services, libraries=libraries), services)
    assert len({each["SPDXID"] for each in document["packages"]}) == 4


def test_same_epoch_gives_the_same_bytes(tmp_path, wire, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    services = wire()
    file = make_checked(tmp_path, services)
    assert spdx_file(file, [], services) == spdx_file(file, [], services)
    assert document_of(file, services)["creationInfo"]["created"] == "2023-11-14T22:13:20Z"


@settings(max_examples=20)
@given(text=st.text(min_size=1, max_size=20))
def test_any_text_from_a_wheel_gives_a_valid_document(tmp_path, services, text):
    library = Component(text, text, supplier=text, upstream=f"https://example.org/{text}")
    file = make_checked(
        tmp_path,
        services,
        libraries=[bundled(library, filename="libodd.so")],
        statements=[Statement("sboms/other.json", f"x{text}", text, f"pkg:generic/{text}", text)],
    )
    assert len(document_of(file, services)["packages"]) == 4
