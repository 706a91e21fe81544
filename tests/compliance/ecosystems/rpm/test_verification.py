import contextlib
import hashlib
import random
import shutil

import pytest

from compliance.base.errors import FormatError, InputError, SourceInvalidError, TransientError
from compliance.base.limits import Limits
from compliance.ecosystems.rpm.keyring import KeyStore
from compliance.ecosystems.rpm.profiles import Profiles
from compliance.ecosystems.rpm.verification import Verifier
from compliance.formats import openpgp
from compliance.formats.rpm.package_file import read_package_file
from compliance.model.assessment import Distro
from compliance.model.kinds import PackageKind
from tests.support.environment import shared
from tests.support.images import make_layout
from tests.support.rpm_world import build_rpms, change_byte, make_rootfs, signer, write_tree

CENTOS_7 = "centos-release-7-2.1511.el7.centos.2.10.x86_64.rpm"
SAMPLES = [
    ("centos-release-5-0.0.el5.centos.2.x86_64.rpm", "RPM-GPG-KEY-CentOS-5", "E8562897"),
    ("centos-release-6-0.el6.centos.5.x86_64.rpm", "RPM-GPG-KEY-CentOS-6", "C105B9DE"),
    (CENTOS_7, "RPM-GPG-KEY-CentOS-7", "F4A80EB5"),
    ("epel-release-7-5.noarch.rpm", "RPM-GPG-KEY-CentOS-7", "F4A80EB5"),
    ("v4-rpm-basic-rsa4096.rpm", "rpm-testkey-v4-rsa4096.asc", "30D073B5"),
    ("v6-rpm-basic-rsa4k.rpm", "rpm-testkey-v6-rsa4k.asc", ""),
]


def keyring_of(package, services, keys):
    store = KeyStore(Profiles(), keys, services.downloader, services.cache, services.limits)
    return store.keyring(package, None)


@pytest.fixture(scope="module")
def copies(gcc, tmp_path_factory):
    """Folders with gcc 8.5.0-26, by who signed it."""
    folders = {"distro": gcc[26].srpm.parent}
    for name, key in (("nobody", None), ("stranger", "Stranger")):
        folders[name] = tmp_path_factory.mktemp(name)
        build_rpms(folders[name], "gcc-8.5.0-26.el8", {"a": {"/a": b""}}, signed_by=key)
    return folders


@pytest.fixture
def signed_by(copies, libgomp, wire):
    def source(who, image=None, package=None, **settings):
        services = wire(source_repos=(str(copies[who]),), **settings)
        return services.ecosystems.fetcher(PackageKind.RPM).fetch(package or libgomp(), image)

    return source


@pytest.fixture
def verify(wire):
    """Check `path` as a copy of the package `original`."""

    def verify(path, original, **settings):
        services = wire(**settings)
        header = read_package_file(original, Limits()).header
        package = header.package(Distro("centos", "7") if settings.get("mirrors") else None)
        arch = "src" if header.is_source else package.arch
        keyring = keyring_of(package, services, settings.get("keys", ()))
        verifier = Verifier(package.name, package.version, arch, keyring, services.limits)
        verifier(path)
        return verifier.verdict

    return verify


@pytest.fixture
def pinned(web, tmp_path):
    """A profile that pins the distribution's key, and the server of that key."""
    server, profile = web(), tmp_path / "profile.toml"
    (server.folder / "KEY").write_bytes(signer("Stranger").public_key + signer().public_key)
    key = f'{{ fingerprint = "{signer().fingerprint.lower()}", urls = ["{server.url}/KEY"] }}'
    profile.write_text(f'[[profile]]\nname = "x"\ndistros = ["example"]\nkey = [{key}]')
    server.profiles = (profile,)
    return server


@pytest.mark.parametrize(("name", "key", "ending"), SAMPLES)
def test_real_package_verifies_with_its_key_only_and_only_unchanged(
    verify, tmp_path, name, key, ending
):
    original, keys = shared(f"samples/rpm/rpm/{name}"), (shared(f"samples/rpm/keys/{key}"),)
    assert verify(original, original, keys=keys).signing_key.endswith(ending)
    with pytest.raises(SourceInvalidError, match="not a key of its distribution"):
        verify(original, original, keys=(shared("samples/rpm/keys/RPM-GPG-KEY-EPEL-7"),))
    changed = shutil.copyfile(original, tmp_path / name)
    change_byte(changed)
    with pytest.raises(FormatError, match="payload does not match"):
        verify(changed, original, keys=keys)


@pytest.mark.parametrize("in_memory", [1 << 24, 0], ids=["small", "large"])
def test_changed_centos_7_payload_is_rejected_even_with_a_fitting_md5(
    verify, tmp_path, monkeypatch, in_memory
):
    monkeypatch.setattr(openpgp.signatures, "_IN_MEMORY", in_memory)
    original = shared(f"samples/rpm/rpm/{CENTOS_7}")
    keys = (shared("samples/rpm/keys/RPM-GPG-KEY-CentOS-7"),)
    assert verify(original, original, keys=keys).signing_key
    start, data = read_package_file(original, Limits()).header_offset, original.read_bytes()
    tail = data[start:-1] + b"!"
    head = data[:start].replace(hashlib.md5(data[start:]).digest(), hashlib.md5(tail).digest())
    (tmp_path / "forged.rpm").write_bytes(head + tail)
    with pytest.raises(SourceInvalidError, match="does not match its OpenPGP signature"):
        verify(tmp_path / "forged.rpm", original, keys=keys)


def test_changed_header_signature_of_centos_7_is_rejected(verify, tmp_path):
    original = shared(f"samples/rpm/rpm/{CENTOS_7}")
    (signature,) = read_package_file(original, Limits()).header_signatures()
    changed = shutil.copyfile(original, tmp_path / "changed.rpm")
    change_byte(changed, original.read_bytes().index(signature) + 100)
    with pytest.raises(SourceInvalidError, match="does not match its OpenPGP signature"):
        verify(changed, original, keys=(shared("samples/rpm/keys/RPM-GPG-KEY-CentOS-7"),))


def test_real_centos_key_is_fetched_by_its_pin(verify, internet):
    key = shared("samples/rpm/keys/RPM-GPG-KEY-CentOS-7")
    write_tree(internet.folder, {f"www.centos.org/keys/{key.name}": key})
    original = shared(f"samples/rpm/rpm/{CENTOS_7}")
    assert verify(original, original, mirrors=internet.mirrors).signing_key.endswith("F4A80EB5")


def test_changed_byte_is_rejected_wherever_it_can_be_seen(wire, libgomp, copies, tmp_path):
    keyring = keyring_of(libgomp(), wire(), [signer().key_file(tmp_path)])
    verifier = Verifier("gcc", "8.5.0-26.el8", "src", keyring, Limits())
    copy = shutil.copyfile(copies["nobody"] / "gcc-8.5.0-26.el8.src.rpm", tmp_path / "copy.rpm")
    signer().sign(copy, options=("--rpmv3",))
    package, data = read_package_file(copy, Limits()), copy.read_bytes()
    unseen = [9, 77]  # the lead's numbers for the architecture and the system
    for signature in (*package.header_signatures(), *package.whole_signatures()):
        # The type of the unhashed subpacket that repeats the key's id, and the hash's first bytes.
        key_id = data.index(signature) + signature.rindex(bytes.fromhex(signer().fingerprint[-16:]))
        unseen += [key_id - 1, key_id + 8, key_id + 9]
    rest = random.Random(1).sample(range(1100, len(data)), 100)
    passed = []
    for position in sorted({*range(1100), *range(package.header_offset - 32, 4600), *rest}):
        change_byte(copy, position)
        with contextlib.suppress(SourceInvalidError, InputError):
            verifier(copy)
            passed.append(position)
        change_byte(copy, position)
    assert passed == unseen
    assert len(unseen) == 8


def test_own_key_is_accepted_in_place_of_a_pinned_one_with_a_warning(
    signed_by, pinned, tmp_path, caplog
):
    assert signed_by("distro", profiles=pinned.profiles).signing_key
    assert "does not pin" not in caplog.text
    stranger = signer("Stranger")
    source = signed_by("stranger", profiles=pinned.profiles, keys=(stranger.key_file(tmp_path),))
    assert source.signing_key == stranger.fingerprint
    assert f"signed by {stranger.fingerprint}" in caplog.text


@pytest.mark.parametrize("layered", [False, True], ids=["rootfs", "layers"])
def test_key_is_taken_from_wherever_the_repository_file_says(
    signed_by, wire, gcc, tmp_path, layered
):
    files = {
        "/etc/yum.repos.d/a.repo": b"[a]\ngpgkey=file:///absent\n  file:///opt/keys/KEY\n",
        "/opt/keys/KEY": signer().public_key,
    }
    root = make_rootfs(tmp_path / "root", gcc[26].rpms, keys=(), files=files)
    reference = make_layout(tmp_path / "layout", root) if layered else f"rootfs:{root}"
    image = wire().images.open(reference, None)
    assert signed_by("distro", image).signing_key == signer().fingerprint


def test_key_comes_from_the_image_or_the_configuration(signed_by, image, tmp_path):
    windows = tmp_path / "key.txt"
    windows.write_text(signer().public_key.decode(), "utf-16", newline="\r\n")
    binary = tmp_path / "key.gpg"
    binary.write_bytes(signer().gpg("--export"))
    sources = [
        signed_by("distro", image()),
        *(signed_by("distro", keys=(k,)) for k in (windows, binary)),
    ]
    assert {source.signing_key for source in sources} == {signer().fingerprint}


@pytest.mark.parametrize(
    ("who", "reason"), [("stranger", "not a key of"), ("nobody", "no signature")]
)
def test_distribution_that_signs_accepts_no_other_copy(signed_by, image, pinned, who, reason):
    with pytest.raises(SourceInvalidError, match=reason):
        signed_by(who, image())
    with pytest.raises(SourceInvalidError, match=reason):
        signed_by(who, profiles=pinned.profiles)


@pytest.mark.parametrize(("who", "reason"), [("distro", "not at hand"), ("nobody", "no signature")])
def test_without_any_key_the_source_is_unsigned(signed_by, image, who, reason):
    source = signed_by(who, image(keys=()))
    assert source.signing_key is None
    assert reason in source.unsigned


def test_profile_can_say_that_a_vendor_does_not_sign(signed_by, image, tmp_path):
    profile = tmp_path / "profile.toml"
    profile.write_text('[[profile]]\nname = "x"\nvendors = ["example *"]\nsigned = false')
    assert "no signature" in signed_by("nobody", image(), profiles=(profile,)).unsigned


def test_pinned_key_is_fetched_once_and_then_serves_offline(signed_by, pinned):
    assert "--offline" in signed_by("distro", profiles=pinned.profiles, offline=True).unsigned
    for offline in (False, False, True):
        source = signed_by("distro", profiles=pinned.profiles, offline=offline)
        assert source.signing_key == signer().fingerprint
    assert len(pinned.requests) == 1


def test_other_key_at_the_pinned_url_is_refused(signed_by, pinned):
    (pinned.folder / "KEY").write_bytes(signer("Stranger").public_key)
    with pytest.raises(SourceInvalidError, match="not the pinned key"):
        signed_by("distro", profiles=pinned.profiles)


def test_key_server_that_is_down_does_not_let_a_source_pass_unchecked(signed_by, pinned):
    pinned.fault = lambda _path: 503
    with pytest.raises(TransientError, match="--key"):
        signed_by("distro", profiles=pinned.profiles)


def test_file_that_is_no_key_is_bad_input(signed_by, tmp_path):
    (tmp_path / "notes.txt").write_text("no key here")
    for name, complaint in (("notes.txt", "holds no OpenPGP"), ("absent", "not a file")):
        with pytest.raises(InputError, match=complaint):
            signed_by("distro", keys=(tmp_path / name,))
