import hashlib
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compliance.base.errors import (
    FormatError,
    SourceInvalidError,
    SourceMissingError,
    TransientError,
)
from compliance.ecosystems.debian.apt_sources import AptSource, apt_sources
from compliance.formats.debian.control import parse_dsc
from compliance.model.assessment import Distro, Package
from compliance.model.kinds import PackageKind
from tests.support.debian_world import build_source, install, make_archive
from tests.support.images import make_layout
from tests.support.mirrors import ERROR_PAGE, mirror
from tests.support.rpm_world import change_byte, run, signer, write_tree
from tests.support.web import serve_folder

DSC, ORIG, DEBIAN = FILES = [
    "libdemo_1.2-3+deb12u1.dsc",
    "libdemo_1.2.orig.tar.gz",
    "libdemo_1.2-3+deb12u1.debian.tar.xz",
]
VERSION = "1:1.2-3+deb12u1"
POOL = "pool/main/libd/libdemo"


def package(distro="debian", version=VERSION):
    source = {"source_name": "libdemo", "source_version": version}
    return Package(PackageKind.DEB, "libdemo1", "1.2-3+b1", distro=Distro(distro), **source)


def names(source):
    return [file.filename for file in source.files]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """An archive whose pool also has a newer version."""
    folder = tmp_path_factory.mktemp("archive")
    build_source(folder / POOL, version=VERSION)
    build_source(folder / POOL, version="1:1.3-1")
    make_archive(folder)
    return folder


@pytest.fixture
def site(tmp_path, built, wire):
    """A host with that archive under /debian, and an image whose apt is set up for it."""
    archive = shutil.copytree(built, tmp_path / "site/debian")
    with serve_folder(archive.parent) as server:
        files = {
            "etc/apt/sources.list": f"deb {server.url}/debian stable main\n".encode(),
            "etc/apt/trusted.gpg.d/archive.asc": signer().public_key,
        }
        write_tree(tmp_path / "root", files)
        mirrors = {
            "https://snapshot.debian.org": f"{server.url}/snapshot",
            "https://launchpad.net": f"{server.url}/launchpad",
        }

        def get(wanted=None, *, with_image=True, **settings):
            services = wire(**{"mirrors": mirrors, **settings})
            image = (
                services.images.open(f"rootfs:{tmp_path / 'root'}", None) if with_image else None
            )
            return services.ecosystems.fetcher(PackageKind.DEB).fetch(wanted or package(), image)

        yield SimpleNamespace(server=server, archive=archive, pool=archive / POOL, fetch=get)


def test_installed_version_comes_from_the_images_signed_archive(site):
    source = site.fetch()
    assert names(source) == FILES
    assert (source.signing_key, source.unsigned) == (signer().fingerprint, None)
    assert source.files[1].url == f"{site.server.url}/debian/{POOL}/{ORIG}"


@pytest.mark.parametrize("offline", [False, True])
def test_second_run_asks_no_host(site, offline):
    first = site.fetch()
    site.server.requests.clear()
    assert site.fetch(offline=offline) == first
    assert site.server.requests == []


def test_archive_may_have_a_detached_signature(site):
    folder = site.archive / "dists/stable"
    release = signer().gpg("--decrypt", folder / "InRelease")
    (folder / "InRelease").unlink()
    write_tree(folder, {"Release": release, "Release.gpg": signer().gpg("-ab", input=release)})
    assert site.fetch().signing_key == signer().fingerprint


def test_archive_signed_by_a_stranger_vouches_for_nothing(site):
    make_archive(site.archive, signed_by="Stranger")
    source = site.fetch()
    assert (names(source), source.signing_key) == (FILES, None)
    assert "no signed repository" in source.unsigned


@pytest.mark.parametrize("name", FILES)
def test_changed_file_in_the_archive_is_invalid(site, name):
    change_byte(site.pool / name, 9)
    with pytest.raises(SourceInvalidError, match="SHA-256"):
        site.fetch()


def test_version_that_left_the_index_is_still_found_in_the_pool(site):
    hidden = shutil.move(site.pool / DSC, site.archive / DSC)
    make_archive(site.archive)
    shutil.move(hidden, site.pool)
    assert names(site.fetch()) == FILES


def test_superseded_version_comes_from_snapshot(site):
    contents = {name: (site.pool / name).read_bytes() for name in FILES}
    hashes = {hashlib.sha1(content).hexdigest(): name for name, content in contents.items()}
    listing = {"fileinfo": {sha1: [{"name": "x"}, {"name": n}] for sha1, n in hashes.items()}}
    files = {f"file/{sha1}": contents[name] for sha1, name in hashes.items()}
    files[f"mr/package/libdemo/{VERSION}/srcfiles"] = json.dumps(listing).encode()
    write_tree(site.archive.parent / "snapshot", files)
    shutil.rmtree(site.pool)
    source = site.fetch()
    assert names(source) == FILES
    assert all(file.url.startswith("https://snapshot.debian.org/file/") for file in source.files)


def test_ubuntu_source_comes_from_launchpad_without_an_image(site):
    folder = f"launchpad/ubuntu/+archive/primary/+sourcefiles/libdemo/{VERSION}"
    shutil.copytree(site.pool, site.archive.parent / folder)
    assert names(site.fetch(package("ubuntu"), with_image=False)) == FILES
    with pytest.raises(SourceMissingError):
        site.fetch(package("debian"), with_image=False)


@pytest.mark.parametrize("path", ["debian", f"debian/{POOL}", "flat"])
def test_source_repo_may_be_an_archive_a_folder_or_a_flat_repository(site, path):
    flat = site.archive.parent / "flat"
    shutil.copytree(site.pool, flat / "sources")
    write_tree(flat, {"Sources": run("dpkg-scansources", "sources", cwd=flat)})
    url = f"{site.server.url}/{path}".replace("://", "://user:secret@")
    source = site.fetch(with_image=False, source_repos=(url,))
    assert names(source) == FILES
    assert "secret" not in repr(source)


def test_folder_comes_first_and_must_be_whole(site):
    settings = {"source_repos": (str(site.archive),), "offline": True}
    assert [file.url for file in site.fetch(**settings).files] == [None] * 3
    (site.pool / DEBIAN).unlink()
    with pytest.raises(SourceMissingError, match=r"debian\.tar\.xz"):
        site.fetch(**settings)


def test_dsc_of_another_version_is_invalid(site):
    shutil.copy(site.pool / "libdemo_1.3-1.dsc", site.pool / DSC)
    with pytest.raises(SourceInvalidError, match=r"source of libdemo 1:1\.3-1"):
        site.fetch(source_repos=(str(site.pool),))


def test_epoch_may_be_unknown_but_not_different(site):
    assert names(site.fetch(package(version="1.2-3+deb12u1"))) == FILES
    with pytest.raises(SourceInvalidError):
        site.fetch(package(version="2:1.2-3+deb12u1"))


def test_uploaders_signature_is_checked_with_a_configured_key(site, tmp_path):
    dsc = site.pool / DSC
    dsc.write_bytes(signer().gpg("--clearsign", input=dsc.read_bytes()))
    folder = {"source_repos": (str(site.pool),)}
    keys = (signer().key_file(tmp_path),)
    assert site.fetch(**folder).unsigned
    assert site.fetch(**folder, keys=keys).signing_key == signer().fingerprint
    dsc.write_bytes(dsc.read_bytes().replace(b"Example <", b"Another <"))
    with pytest.raises(SourceInvalidError, match="signature"):
        site.fetch(**folder, keys=keys)


def test_sources_that_a_package_was_built_using_come_with_it(site, tmp_path, wire):
    build_source(site.pool, "cross", "5-1")
    fields = f"Built-Using: libdemo (= {VERSION}), libdemo (= 1:1.3-1)\n"
    root = install(tmp_path / "root", "lib-cross", {}, source="cross (5-1)", fields=fields)
    services = wire(source_repos=(str(site.pool),), offline=True)
    layout = make_layout(tmp_path / "layout", root)
    for reference in (f"rootfs:{root}", layout, layout):
        image = services.images.open(reference, None)
        source = services.ecosystems.fetcher(PackageKind.DEB).fetch(image.packages[0], image)
        assert names(source)[::3] == ["cross_5-1.dsc", DSC, "libdemo_1.3-1.dsc"]


def test_absent_version_is_missing_and_never_the_newest(site):
    with pytest.raises(SourceMissingError, match=r"libdemo_1\.1-1\.dsc"):
        site.fetch(package(version="1:1.1-1"))


@pytest.mark.parametrize("answer", [503, ERROR_PAGE], ids=["busy", "page"])
@pytest.mark.parametrize("down", ["archive", "snapshot"])
def test_mirror_that_is_down_is_no_missing_source(site, monkeypatch, answer, down):
    monkeypatch.setattr("compliance.net.http.FIRST_PAUSE", 0)
    with mirror(Path(), answer) as broken:
        snapshot = broken.url if down == "snapshot" else site.server.url
        mirrors = {"https://snapshot.debian.org": snapshot}
        mirrors |= {f"{site.server.url}/debian": broken.url} if down == "archive" else {}
        with pytest.raises(TransientError):
            site.fetch(package(version="1.1-1"), mirrors=mirrors)


def test_both_formats_of_apt_sources_are_read():
    files = {
        "/etc/apt/sources.list": (
            b"\xef\xbb\xbfdeb [arch=amd64 signed-by=/k.gpg] http://a.example/d/ one main x # no\r\n"
            b"deb-src http://a.example/d one main x\n# deb http://off.example one main\n"
            b"deb file:/etc ./\ndeb http://[unclosed one main\n"
        ),
        "/etc/apt/sources.list.d/b.sources": (
            b"Types: deb\n# note\nURIs: mirror+file:/etc/apt/mirrors\nSuites: two\n three\n"
            b"components: main\n\nURIs: http://off.example\nSuites: one\nEnabled: no\n"
        ),
        "/etc/apt/sources.list.d/c.list.save": b"deb http://off.example one main\n",
        "/etc/apt/mirrors": b"https://b.example/u/\tpriority:1\n",
        "/etc/apt/trusted.gpg": b"any",
        "/k.gpg": b"own",
    }
    sources = apt_sources(SimpleNamespace(configuration=lambda _: files))
    assert sources == [
        AptSource("http://a.example/d", "one", ("main", "x")),
        AptSource("https://b.example/u", "two", ("main",)),
        AptSource("https://b.example/u", "three", ("main",)),
    ]
    assert [each.keyrings for each in sources] == [(b"own",), (b"any",), (b"any",)]


@given(name=st.text(max_size=12) | st.sampled_from(["../x", "/etc/x", "..", "a\\b"]))
def test_dsc_can_name_only_plain_files(name):
    text = f"Source: a\nVersion: 1\nChecksums-Sha256:\n {'0' * 64} 1 {name}\n"
    try:
        (listed,) = parse_dsc(text.encode(), "a.dsc").files
    except FormatError as error:
        assert "a.dsc" in str(error)
    else:
        assert "/" not in listed and listed not in (".", "..")
