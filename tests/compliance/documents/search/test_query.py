from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compliance.base.errors import InputError
from compliance.documents.search.query import Query
from compliance.documents.search.versions import VersionRange
from compliance.model.assessment import Assessment, Component, InventoryFile, Origin, Package
from compliance.model.facts import Format
from compliance.model.kinds import PackageKind, Role


def packaged(name, kind, package=None, **more):
    origin = Origin(package=Package(PackageKind(kind), package or name, "1.0", **more))
    return Component(name, "1.0", origin=origin)


LIBRARIES = (
    Component("libssl"),
    Component("libcrypto", "3.0.1"),
    Component("libwebp", "1.3.1"),
    packaged("libodd", "deb", "libodd7", source_name="oddity"),
    packaged("openssl", "cargo"),
    packaged("serde_json", "cargo"),
    packaged("github.com/gorilla/websocket/v2", "golang"),
    packaged("org.apache.pdfbox:pdfbox", "maven"),
)
FILE = InventoryFile("a.so", "0" * 64, Format.ELF, (), Role.BUNDLED, LIBRARIES)
WHEEL = Assessment("my_demo-1.0-py3-none-any.whl", "0" * 64, "my-demo", "1.0", files=(FILE,))


def test_library_answers_to_its_aliases_and_packages(services):
    expected = {
        "WebP": ["libwebp"],
        "openssl": ["libssl", "libcrypto", "openssl"],
        "native:openssl < 3": ["libssl", "libcrypto"],
        "cargo:openssl": ["openssl"],
        "libcrypto": ["libcrypto"],
        "libodd7": ["libodd"],
        "oddity": ["libodd"],
        "serde-json": ["serde_json"],
        "github.com/gorilla/websocket": ["github.com/gorilla/websocket/v2"],
        "pdfbox": ["org.apache.pdfbox:pdfbox"],
        "maven:org.apache.pdfbox:pdfbox": ["org.apache.pdfbox:pdfbox"],
        "My_Demo": ["my-demo"],
        "zlib": [],
    }
    found = {text: Query(text, services.catalog).holders(WHEEL, False) for text in expected}
    assert {text: [each.library for each in held] for text, held in found.items()} == expected


@pytest.mark.parametrize(
    ("versions", "version", "answer"),
    [
        ("<1.3.2", "1.3.1", True),
        ("<1.3.2", "1.3.2", False),
        ("<1.3.2", "1.10.0", False),
        ("<1.3.2", "1.3.2-rc1", True),
        ("<1.3.2", "1.3.2+dfsg", False),
        ("==1.2.13", "1.2.13.dfsg", True),
        (">=1.3.1", "1.3.dfsg+really1.3.1", True),
        (">1.1.1, <1.1.1t", "1.1.1a", True),
        ("<1.0.2zb", "1.0.2z", True),
        ("<1.1.1t", "1.1.1w", False),
        ("==1.1.*", "1.1.1w", True),
        ("==1.1.*", "1.10", False),
        ("<0.17.0", "v0.16.2", True),
        ("<0.1.0", "v0.0.0-20230101000000-abcdef123456", True),
        ("==4.1.1", "4.1.1.Final", True),
        ("<1.3.2", "1.3", True),
        (">=1.3.1", "1.3", None),
        (">=1.3.1,<1.2", "1.3", False),
        ("<2", "31e19f92", None),
        ("<2", "master", None),
        ("<2", None, None),
        ("", "31e19f92", True),
        ("", None, None),
    ],
)
def test_upstream_versions_are_ordered(versions, version, answer):
    assert VersionRange(versions).admits(version) is answer


@pytest.mark.parametrize("text", ["", "<1", "zlib<", "zlib 1.2", "zlib~=1.2", "zlib<x", "zlib<1.*"])
def test_bad_query_is_refused(services, text):
    with pytest.raises(InputError, match="is not"):
        Query(text, services.catalog)


@given(st.text("<>=!,.*-+0123456789abrv é²"), st.text())
def test_any_range_is_refused_or_answers(versions, version):
    with suppress(InputError):
        assert VersionRange(versions).admits(version) in (True, False, None)
