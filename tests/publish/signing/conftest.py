import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from compliance.base.values import replace
from publish.api import load_settings
from tests.support.environment import DOWNLOADS, missing
from tests.support.web import serve_folder


@dataclass
class Key:
    private: Path
    public: Path


@pytest.fixture(scope="package")
def make_key(tmp_path_factory):
    def make(curve=ec.SECP256R1, password=None):
        key, folder = ec.generate_private_key(curve()), tmp_path_factory.mktemp("key")
        pem, made = serialization.Encoding.PEM, Key(folder / "signing.key", folder / "signing.pub")
        protection = serialization.NoEncryption()
        if password:
            protection = serialization.BestAvailableEncryption(password)
        made.private.write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, protection)
        )
        made.public.write_bytes(
            key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
        )
        return made

    return make


@pytest.fixture(scope="package")
def key(make_key):
    return make_key()


@pytest.fixture(scope="package")
def assets(tmp_path_factory):
    """Files that were really published, with their attestations."""
    sdist = DOWNLOADS / "sources" / "pypi_attestations-0.0.30.tar.gz"
    if not sdist.exists():
        missing(sdist.name)
    folder = tmp_path_factory.mktemp("attested")
    with tarfile.open(sdist) as tar:
        for member in tar:
            if member.isfile() and "/test/assets/" in member.name:
                (folder / Path(member.name).name).write_bytes(tar.extractfile(member).read())
    return folder


@pytest.fixture(autouse=True)
def fresh_root_of_trust(tmp_path_factory, monkeypatch):
    """With no cache, sigstore-python uses the root in its own package."""
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("sigstore")))


@pytest.fixture
def online(tmp_path_factory):
    """Loads settings that allow the network, with every outside host mirrored on loopback."""
    with serve_folder(tmp_path_factory.mktemp("empty")) as mirror:

        def load(*config, **given):
            settings = load_settings(*config, **given)
            network = replace(settings.network, mirrors={"https://": mirror.url + "/"})
            return replace(settings, network=network)

        yield load
