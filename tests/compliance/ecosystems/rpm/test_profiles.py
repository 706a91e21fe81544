import subprocess
import sys

import pytest

from compliance.base.errors import InputError, SourceMissingError, TransientError
from compliance.ecosystems.rpm.profiles import Profiles
from compliance.formats import openpgp
from compliance.model.assessment import Distro
from compliance.model.kinds import PackageKind
from tests.support.environment import shared
from tests.support.rpm_world import build_rpms, signer, write_tree

ALMA = Distro("almalinux", "8.10")
CENTOS = Distro("centos", "7")
FEDORA = "Fedora Project"
PLACES = [
    (ALMA, None, "gcc-8.5.0-4.el8_5.alma", "vault.almalinux.org/8.6/BaseOS/Source/Packages"),
    (ALMA, None, "gcc-11.4.1-3.el9", "repo.almalinux.org/vault/9.4/CRB/Source/Packages"),
    (CENTOS, "CentOS", "gcc-4.8.5-39.el7", "vault.centos.org/7.8.2003/os/Source/SPackages"),
    (
        *(CENTOS, "CentOS", "devtoolset-8-gcc-8.3.1-3.el7"),
        "vault.centos.org/centos/7/sclo/Source/rh/devtoolset-8",
    ),
    (Distro("centos"), None, "gcc-4.4.7-23.el6", "vault.centos.org/6.10/os/Source/SPackages"),
    (
        *(Distro("rocky", "10.1"), "Rocky", "LAPACK-3.12.0-8.el10"),
        "dl.rockylinux.org/vault/rocky/10.0/AppStream/source/tree/Packages/l",
    ),
    (
        *(ALMA, FEDORA, "hdf5-1.10.5-4.el8"),
        "kojipkgs.fedoraproject.org/packages/hdf5/1.10.5/4.el8/data/signed/2f86d6a1/src",
    ),
    (
        ALMA,
        FEDORA,
        "fftw2-2.1.5-1.el8",
        "dl.fedoraproject.org/pub/epel/8/Everything/SRPMS/Packages/f",
    ),
    (
        None,
        "AlmaLinux",
        "gcc-8.5.0-28.el8_10.alma.1",
        "vault.almalinux.org/8.10/BaseOS/Source/Packages",
    ),
    (
        *(CENTOS, None, "libstdc++-1.2-1.el7"),
        "archives.fedoraproject.org/pub/archive/epel/7/SRPMS/Packages/l",
    ),
]


@pytest.fixture
def from_vault(internet, wire, tmp_path):
    keys = (signer().key_file(tmp_path),)

    def from_vault(package, **settings):
        return (
            wire(mirrors=internet.mirrors, keys=keys, **settings)
            .ecosystems.fetcher(PackageKind.RPM)
            .fetch(package, None)
        )

    return from_vault


@pytest.mark.parametrize(("distro", "vendor", "nvr", "place"), PLACES, ids=[p[2] for p in PLACES])
def test_superseded_build_is_fetched_from_the_vault_with_no_image(
    internet, from_vault, libgomp, distro, vendor, nvr, place
):
    build_rpms(internet.folder / place, nvr, {"lib": {"/usr/share/file": b""}})
    name, version, release = nvr.rsplit("-", 2)
    build = {"version": f"{version}-{release}", "source_version": f"{version}-{release}"}
    (file,) = from_vault(libgomp(distro=distro, vendor=vendor, source_name=name, **build)).files
    assert file.url == f"https://{place}/{nvr.replace('+', '%2B')}.src.rpm"


def test_likely_point_releases_are_asked_first(internet, from_vault, libgomp):
    with pytest.raises(SourceMissingError, match=r"vault\.almalinux\.org/8\.8/BaseOS"):
        from_vault(libgomp(distro=Distro("almalinux", "8.8"), version="8.5.0-26.el8_6"))
    points = list(dict.fromkeys(request.path.split("/")[2] for request in internet.requests))
    assert points[:4] == ["8.8", "8.6", "8.10", "8.9"]


def test_vault_that_is_down_is_a_passing_failure_unless_its_mirror_answers(
    internet, from_vault, libgomp
):
    internet.fault = lambda _path: 503
    with pytest.raises(TransientError):
        from_vault(libgomp(distro=ALMA))
    internet.fault = lambda path: 503 if path.startswith("/vault.") else None
    with pytest.raises(SourceMissingError):
        from_vault(libgomp(distro=ALMA))


def test_add_on_that_is_down_counts_only_for_its_own_packages(internet, from_vault, libgomp):
    internet.fault = lambda path: 503 if "fedoraproject" in path else None
    with pytest.raises(SourceMissingError):
        from_vault(libgomp(distro=ALMA, vendor=None))
    with pytest.raises(TransientError):
        from_vault(libgomp(distro=ALMA, vendor=FEDORA))


@pytest.mark.parametrize(
    ("vendor", "version", "names"),
    [
        ("AlmaLinux", "1-1.el8", ["almalinux-8"]),
        (FEDORA, "1-1.el8", ["epel-8"]),
        (None, "1-1.el8", ["almalinux-8", "epel-8"]),
        (None, "1-1.el8_10.alma.1", ["almalinux-8"]),
        ("AlmaLinux", "1-1.module_el8.6.0+2734+1ef7ab35", ["almalinux-8"]),
    ],
)
def test_add_on_applies_to_its_vendor_or_where_the_vendor_is_open(libgomp, vendor, version, names):
    profiles = Profiles().of(libgomp(distro=ALMA, vendor=vendor, version=version))
    assert [profile.name for profile in profiles] == names


@pytest.mark.parametrize(
    ("version", "distro"),
    [
        ("8.5.0-28.el8_10.alma.1", Distro("almalinux", "8")),
        ("11.5.0-5.el9_5.alma.1", Distro("almalinux", "9")),
        ("2.28-251.el8_10.rocky.0.1", Distro("rocky", "8")),
        ("7-2.1511.el7.centos.2.10", CENTOS),
        ("14.2.1-3.fc41", Distro("fedora", "41")),
        ("1.6.3-5.el10", None),
        ("1.alma-1.el8", None),
    ],
)
def test_only_a_mark_in_the_release_names_the_vendor(version, distro):
    assert Profiles().distro_of_release(version) == distro


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_user_adds_a_distribution(from_vault, libgomp, web, gcc, tmp_path, encoding):
    server, profile = web(), tmp_path / "profiles.toml"
    write_tree(server.folder, {f"8.9/{gcc[26].srpm.name}": gcc[26].srpm})
    text = f"""[[profile]]
        name = "ours"
        distros = ["Example"]
        points = ["8.9"]
        tree = [{{ mirrors = ["{server.url}/"], sources = ["{{point}}/{{file}}"] }}]"""
    profile.write_text(text, encoding, newline="\r\n")
    assert from_vault(libgomp(), profiles=(profile,)).files[0].url.startswith(f"{server.url}/8.9/")


def test_profile_with_a_built_in_name_replaces_it(libgomp, tmp_path):
    (tmp_path / "p.toml").write_text('[[profile]]\nname = "almalinux-8"\ndistros = ["almalinux"]')
    (profile,) = Profiles([tmp_path / "p.toml"]).of(libgomp(distro=ALMA))
    assert profile.trees == ()


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("distro = []", "unknown field `distro`"),
        ("points = [8.1]", r"profile\[0\].points"),
        ('tree = [{ mirrors = ["https://a"], sources = ["{fiel}"] }]', "{fiel} is not one of"),
        ('tree = [{ mirrors = ["/srv"] }]', "not an http"),
        ('key = [{ fingerprint = "F4A80EB5", urls = [] }]', "not a whole fingerprint"),
        ("signed = ", "line 3"),
    ],
)
def test_mistake_in_a_profile_is_named(tmp_path, line, complaint):
    (tmp_path / "mine.toml").write_text(f'[[profile]]\nname = "x"\n{line}\n')
    with pytest.raises(InputError, match=f"mine.toml.*{complaint}"):
        _ = Profiles([tmp_path / "mine.toml"]).all


def test_pins_match_the_real_keys_of_the_distributions():
    pins = {key.parts[0]: key.parts for each in Profiles().all for key in each.keys}
    for path in shared("samples/rpm/keys").glob("RPM-GPG-KEY-*"):
        for key in openpgp.read_keys(path.read_bytes(), path.name):
            assert set(pins[key.fingerprint]) <= set(key.parts)


def test_reading_profiles_loads_nothing_heavy():
    code = "import sys, compliance.ecosystems.rpm.profiles; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"requests", "pysequoia", "compliance.net.download"} & set(loaded)
