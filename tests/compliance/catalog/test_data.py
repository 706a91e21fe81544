"""The built-in catalogue is read unchecked at run time, so these tests are what guards it."""

import re
from collections import Counter

import pytest

from compliance.catalog import load_catalog
from compliance.catalog.loader import DATA, read_libraries
from compliance.catalog.schema import name_key
from compliance.licenses import terms
from compliance.model.facts import BinaryFacts, Format, NativeFile
from compliance.model.kinds import PackageKind
from tests.support.environment import ROOT

CATALOG = load_catalog()
FILES = sorted(DATA.glob("*.toml"))


def repeated(items):
    return [item for item, count in Counter(items).items() if count > 1]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_file_passes_the_checks_of_a_users_file_unchanged(path):
    for library in read_libraries(path):
        assert library == CATALOG.get(library.name)


def test_no_name_or_pattern_is_claimed_twice():
    libraries = [library for path in FILES for library in read_libraries(path)]
    assert repeated(name_key(library.name) for library in libraries) == []
    for key in ("files", "programs", "products", "folders"):
        assert repeated(p.lower() for each in libraries for p in getattr(each, key)) == []


def test_every_library_cites_its_licence_and_says_how_it_was_checked():
    for library in CATALOG.libraries:
        assert library.checked and library.supplier, library.name
        assert re.match("https?://", library.upstream), library.name
        assert library.license_url.startswith("https://"), library.name


def test_supplier_is_the_upstream_project_and_not_a_distributions_name_for_it():
    suppliers = {library.supplier for library in CATALOG.libraries}
    assert {"GLib project", "GStreamer project", "OpenJPEG project"} <= suppliers
    assert not {"glib2 project", "gstreamer1 project", "openjpeg2 project"} & suppliers


def test_the_manual_counts_the_libraries_rightly():
    page = (ROOT / "docs" / "reference" / "catalogue.md").read_text()
    assert f"{len(CATALOG.libraries)} libraries" in page
    for checked, count in Counter(library.checked for library in CATALOG.libraries).items():
        assert f"| `{checked}` | {count} |" in page


def test_every_pattern_leads_back_to_its_own_library():
    for library in CATALOG.libraries:
        format_ = library.formats[0] if library.formats else Format.ELF
        for pattern in library.files:
            stem, _, abi = pattern.replace("*", "q").replace("#", "7").partition("@")
            file = NativeFile(f"{stem}.so.{abi or 99}", "", 0, BinaryFacts(format_))
            assert CATALOG.identify(file).library.name == library.name, pattern


def test_a_binary_package_has_one_source_package():
    for kind in PackageKind:
        pairs = {pair for each in CATALOG.libraries for pair in each.sources_of(kind).items()}
        assert repeated(binary for binary, _ in pairs) == []


def test_no_build_is_known_by_its_hash():
    for path in FILES:
        lines = (line for line in path.read_text().splitlines() if "license_url" not in line)
        assert [line for line in lines if re.search("(?=[0-9]*[a-f])[0-9a-f]{8}", line)] == []


def test_only_vendors_libraries_and_non_free_code_need_approval():
    listed = (DATA / "vendors.toml", DATA / "restricted.toml")
    vendors = {library.name for path in listed for library in read_libraries(path)}
    restricted = {each.name for each in CATALOG.libraries if terms(each.license).restricted}
    assert restricted - vendors == {"metis4"}
    assert {"libcudart", "cudnn", "tensorrt", "nvidia-driver", "cufile"} <= restricted
    assert {"triangle", "parmetis", "gpc", "hsl", "lkh", "tripack", "naview"} <= restricted


def test_every_library_that_an_entry_refers_to_exists():
    for library in CATALOG.libraries:
        listed = [name for each in library.signatures for name in each.lists.values()]
        for name in (*library.replaces, *listed):
            assert CATALOG.get(name).name == name, library.name


@pytest.mark.parametrize(
    ("name", "version", "license"),
    [
        ("cbc", "2.10.3", "EPL-1.0"),
        ("scip", "8.0.2", "LicenseRef-ZIB-Academic"),
        ("scip", "8.0.3", "Apache-2.0"),
        ("tetgen", "1.4.3", "LicenseRef-TetGen-Noncommercial"),
        ("flint", "2.5.2", "GPL-2.0-or-later"),
        ("flint", "2.9.0", "LGPL-2.1-or-later"),
    ],
)
def test_an_old_build_keeps_its_old_licence(name, version, license):
    assert CATALOG.license_at(CATALOG.get(name), version) == license


@pytest.mark.parametrize(
    ("kind", "package", "version", "source"),
    [
        ("rpm", "libgfortran", "8.5.0-28.el8_10.alma.1", "gcc"),
        ("rpm", "libgfortran5", "8.3.1-2.1.1.el7", "gcc-libraries"),
        ("rpm", "libgfortran5", "8.3.1-2.fc30", None),
        ("rpm", "libquadmath", "8.2.1-1.3.1.el6_10", None),
        ("rpm", "keyutils-libs", "1.6.3-5.el10", "keyutils"),
        ("deb", "libgomp1", "12.2.0-14+deb12u1", "gcc-12"),
        ("deb", "libgomp1", "4.9.2-10", None),
        ("deb", "libgnutls30t64", "3.8.3-1.1ubuntu3", "gnutls28"),
        ("deb", "libpq5", "15.8-0+deb12u1", None),
        ("apk", "libstdc++", "14.2.0-r6", "gcc"),
        ("apk", "libgomp1", "14.2.0-r6", None),
    ],
)
def test_source_package_is_named_only_where_it_is_certain(kind, package, version, source):
    assert CATALOG.source_name(PackageKind(kind), package, version) == source


def test_a_projects_name_covers_its_libraries_but_implies_no_licence_where_they_differ():
    assert CATALOG.get("libavformat").answers_to("FFmpeg")
    assert CATALOG.get("libquadmath").answers_to("gcc")
    assert CATALOG.get("gcc") is None
    assert CATALOG.get("GMP").name == "libgmp"
