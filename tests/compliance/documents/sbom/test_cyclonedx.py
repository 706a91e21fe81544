import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compliance.base.values import replace
from compliance.model.assessment import Component, Correspondence, PublishedSource
from compliance.model.facts import ArtifactKind, Statement
from compliance.model.kinds import Linkage, Tie
from tests.support.assessments import (
    GCC_RUNTIME,
    GCC_VERSION,
    bundled,
    gcc_library,
    make_checked,
    published_sources,
)
from tests.support.documents import cyclonedx_file
from tests.support.sbom_checks import syft_packages, valid_cyclonedx

AUDITWHEEL = "demo-1.0.dist-info/sboms/auditwheel.cdx.json"


def bom_of(file, services, sources=None):
    sources = published_sources(file) if sources is None else sources
    return valid_cyclonedx(cyclonedx_file(file, sources, services))


def named(bom, name):
    (component,) = [each for each in bom["components"] if each["name"] == name]
    return component


def properties(component, name):
    return [p["value"] for p in component["properties"] if p["name"] == f"publish-wheels:{name}"]


def source_of(component):
    (found,) = [r for r in component["externalReferences"] if r["type"] == "source-distribution"]
    return found


def test_every_native_file_is_listed_once_with_its_path_and_hash(tmp_path, services):
    file = make_checked(tmp_path, services)
    listed = [
        (each["evidence"]["occurrences"][0]["location"], each["hashes"][0]["content"])
        for each in bom_of(file, services)["components"]
        if each["bom-ref"] != "package"
    ]
    assert sorted(listed) == [(each.path, each.sha256) for each in file.assessment.files]


def test_library_has_its_purl_licences_and_evidence(tmp_path, services):
    library = named(bom_of(make_checked(tmp_path, services), services), "libgfortran")
    assert library["purl"] == f"pkg:rpm/almalinux/libgfortran@{GCC_VERSION}?arch=x86_64"
    assert library["licenses"] == [{"acknowledgement": "concluded", "expression": GCC_RUNTIME}]
    assert library["evidence"]["licenses"][0]["license"]["name"].startswith("GPLv3+ and")
    methods = library["evidence"]["identity"][0]["methods"]
    assert {each["technique"] for each in methods} == {"filename", "hash-comparison"}
    assert properties(library, "confidence") == ["proven"]
    assert "patched" in library["pedigree"]["notes"]


def test_wheel_is_among_the_components_for_scanners_that_read_nothing_else(tmp_path, services):
    bom = bom_of(make_checked(tmp_path, services), services)
    assert named(bom, "demo")["purl"] == bom["metadata"]["component"]["purl"]


def test_traced_library_goes_by_its_package_and_keeps_its_own_name(tmp_path, services):
    library = replace(gcc_library(services), name="fortran-runtime")
    bom = bom_of(make_checked(tmp_path, services, libraries=[bundled(library)]), services)
    traced = named(bom, "libgfortran")
    assert traced["version"] == GCC_VERSION
    assert properties(traced, "library") == ["fortran-runtime"]
    assert properties(traced, "library-version") == ["8.5.0"]


@pytest.mark.parametrize(
    ("check", "said"),
    [
        (None, "not checked"),
        (Correspondence(Tie.NOT_CHECKED), "not checked: the binary has too little to compare"),
        (Correspondence(Tie.DISTRIBUTOR), "vouched for by its distributor"),
        (Correspondence(Tie.CONTENT, 0.9, 40), "matched by content (90% of 40 "),
    ],
)
def test_each_source_says_how_it_is_tied_to_its_binary(tmp_path, services, check, said):
    library = gcc_library(services)
    library = replace(library, origin=replace(library.origin, correspondence=check))
    bom = bom_of(make_checked(tmp_path, services, libraries=[bundled(library)]), services)
    (wording,) = properties(named(bom, "libgfortran"), "source-check")
    assert wording.startswith(said)


def test_graph_follows_the_links(tmp_path, services):
    bom = bom_of(make_checked(tmp_path, services), services)
    graph = {each["ref"]: each.get("dependsOn") for each in bom["dependencies"]}
    libraries = [named(bom, name)["bom-ref"] for name in ("libgfortran", "libquadmath")]
    assert graph["file:demo/_core.abi3.so"] == libraries


def test_ntia_minimum_elements_are_present(tmp_path, wire):
    services = wire(publisher="Example Wheels")
    bom = bom_of(make_checked(tmp_path, services), services)
    assert bom["metadata"]["authors"] == [{"name": "Example Wheels"}]
    assert bom["metadata"]["timestamp"]
    for each in (bom["metadata"]["component"], *bom["components"]):
        assert each["supplier"]["name"] and each["name"] and each["version"]
        assert each.get("hashes") or each["purl"]


def test_source_has_its_published_location_and_hash(tmp_path, services):
    file = make_checked(tmp_path, services)
    (published,) = published_sources(file)
    source = source_of(named(bom_of(file, services), "libquadmath"))
    assert (source["url"], source["hashes"][0]["content"]) == (published.url, published.sha256)


def test_source_inside_a_tar_names_the_member(tmp_path, services):
    file = make_checked(tmp_path, services)
    (srpm,) = file.assessment.source_files()
    tar = PublishedSource(srpm.filename, srpm.sha256, srpm.size, "../gpl sources.tar", "gcc.rpm")
    source = source_of(named(bom_of(file, services, [tar]), "libquadmath"))
    assert source["url"] == "../gpl%20sources.tar"
    assert source["comment"].endswith("in this tar as gcc.rpm")


def test_source_that_was_not_fetched_is_still_named(tmp_path, services):
    library = gcc_library(services)
    library = replace(library, origin=replace(library.origin, source_files=()))
    bom = bom_of(make_checked(tmp_path, services, libraries=[bundled(library)]), services)
    assert properties(named(bom, "libgfortran"), "source-package") == [library.origin.source]


def test_credentials_stay_out(tmp_path, services):
    metadata = "Home-page: https://me:hunter2@example.org/\n"
    file = make_checked(tmp_path, services, metadata=metadata)
    sources = published_sources(file, "https://me:hunter2@wheels.example.org")
    assert b"hunter2" not in cyclonedx_file(file, sources, services)


def test_static_library_hangs_below_its_file_and_has_no_hash(tmp_path, services):
    static = Component("libgfortran", None, GCC_RUNTIME, Linkage.STATIC)
    openblas = bundled(Component("openblas", "0.3.30", "BSD-3-Clause"), static)
    bom = bom_of(make_checked(tmp_path, services, libraries=[openblas]), services)
    inner = named(bom, "libgfortran")
    edge = {"ref": named(bom, "openblas")["bom-ref"], "dependsOn": [inner["bom-ref"]]}
    assert edge in bom["dependencies"]
    assert "hashes" not in inner
    assert properties(inner, "unknown") == ["copyright", "supplier", "version"]


def test_entries_of_the_wheels_own_sboms_are_merged_with_who_claimed_them(tmp_path, services):
    purl = f"pkg:rpm/almalinux/libgfortran@{GCC_VERSION}"
    statements = [
        Statement(AUDITWHEEL, "Demo", "1.0", "pkg:pypi/demo@1.0"),
        *[Statement(AUDITWHEEL, "libgfortran", GCC_VERSION, purl)] * 2,
        Statement("demo-1.0.dist-info/sboms/rust.json", "pyo3", "0.2", "pkg:cargo/pyo3@0.2", "MIT"),
    ]
    bom = bom_of(make_checked(tmp_path, services, statements=statements), services)
    assert len(bom["components"]) == 5
    assert properties(named(bom, "libgfortran"), "claimed-by") == [f"{AUDITWHEEL}: {purl}"]
    assert named(bom, "pyo3")["purl"] == "pkg:cargo/pyo3@0.2"


def test_supplier_is_taken_from_the_wheels_own_sbom(tmp_path, services):
    crate = Statement(AUDITWHEEL, "pyo3", "0.2", "pkg:cargo/pyo3@0.2", supplier="PyO3 Project")
    bom = bom_of(make_checked(tmp_path, services, statements=[crate]), services)
    assert named(bom, "pyo3")["supplier"] == {"name": "PyO3 Project"}


def test_claim_on_another_build_is_not_merged(tmp_path, services):
    statement = Statement(AUDITWHEEL, "libgfortran", "4.8.5-44.el7")
    bom = bom_of(make_checked(tmp_path, services, statements=[statement]), services)
    versions = [each["version"] for each in bom["components"] if each["name"] == "libgfortran"]
    assert sorted(versions) == ["4.8.5-44.el7", GCC_VERSION]


def test_archive_without_a_name_or_native_files_is_valid(tmp_path, services):
    file = make_checked(tmp_path, services)
    bare = {"name": None, "version": None, "files": (), "filename": "sdk 1.zip"}
    file = replace(file, assessment=replace(file.assessment, kind=ArtifactKind.ARCHIVE, **bare))
    assert bom_of(file, services)["metadata"]["component"]["purl"] == "pkg:generic/sdk%201.zip"


def test_same_epoch_gives_the_same_bytes(tmp_path, wire, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    services = wire()
    file, other = make_checked(tmp_path, services), make_checked(tmp_path, services, version="2")
    assert cyclonedx_file(file, [], services) == cyclonedx_file(file, [], services)
    bom = bom_of(file, services)
    assert bom["metadata"]["timestamp"] == "2023-11-14T22:13:20+00:00"
    assert bom["serialNumber"] != bom_of(other, services)["serialNumber"]


@pytest.mark.parametrize(
    "base", ["https://example.org/a b/[é]", "http://127.0.0.1:8000", "../../100%"]
)
def test_any_location_is_a_valid_uri(tmp_path, services, base):
    file = make_checked(tmp_path, services)
    source = source_of(named(bom_of(file, services, published_sources(file, base)), "libquadmath"))
    assert source["url"].endswith(".src.rpm")


def test_ipv6_host_keeps_its_brackets(tmp_path, services):
    file = make_checked(tmp_path, services)
    sources = published_sources(file, "http://[::1]:8080")
    assert sources[0].url.encode() in cyclonedx_file(file, sources, services)


@settings(max_examples=25)
@given(text=st.text(min_size=1, max_size=20))
def test_any_text_from_a_wheel_gives_a_valid_document(tmp_path, services, text):
    library = Component(text, text, supplier=text, upstream=f"https://example.org/{text}")
    file = make_checked(
        tmp_path,
        services,
        libraries=[bundled(library, filename="libodd.so")],
        statements=[Statement(AUDITWHEEL, f"x{text}", text, f"pkg:generic/{text}", text)],
    )
    assert len(bom_of(file, services)["components"]) == 4


def test_syft_lists_each_library_once(tmp_path, services):
    file = make_checked(tmp_path, services)
    path = tmp_path / "demo.cdx.json"
    path.write_bytes(cyclonedx_file(file, published_sources(file), services))
    assert syft_packages(path) == [
        ("demo", "1.0", "python"),
        ("libgfortran", GCC_VERSION, "rpm"),
        ("libquadmath", GCC_VERSION, "rpm"),
    ]
