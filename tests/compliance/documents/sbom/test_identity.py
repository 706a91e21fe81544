import pytest

from compliance.documents.sbom.identity import cpe_of
from compliance.model.assessment import Component, Origin, Package
from compliance.model.kinds import PackageKind

CRATE = Origin(package=Package(PackageKind.CARGO, "openssl", "0.10.1"))


@pytest.mark.parametrize(
    ("component", "expected"),
    [
        (Component("libssl", "1.1.1k"), "openssl:openssl:1.1.1k"),
        (Component("OpenSSL", "v3.0.7+quic"), r"openssl:openssl:3.0.7\+quic"),
        (Component("zlib", "1.2.13.dfsg"), "zlib:zlib:1.2.13"),
        (Component("zlib", "1.3.dfsg+really1.3.1"), "zlib:zlib:1.3.1"),
        (Component("libssl"), None),
        (Component("libssl", "master"), None),
        (Component("libodd", "1.0"), None),
        (Component("openssl", "0.10.1", origin=CRATE), None),
        (Component("zlib", "1.0.5", origin=Origin(purl="pkg:npm/zlib@1.0.5")), None),
    ],
)
def test_only_a_catalogued_library_with_a_version_has_a_cpe(services, component, expected):
    whole = expected and f"cpe:2.3:a:{expected}:*:*:*:*:*:*:*"
    assert cpe_of(component, services.catalog) == whole
