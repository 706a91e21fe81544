import platform

import pytest

from compliance.base.errors import (
    InputError,
    SourceInvalidError,
    SourceMissingError,
    TransientError,
)
from compliance.base.files import sha256_of
from compliance.model.kinds import PackageKind
from tests.support.mirrors import ERROR_PAGE
from tests.support.rpm_world import change_byte, make_repository, repo_file, signer, write_tree

SRPM = "gcc-8.5.0-26.el8.src.rpm"
METALINK = """<?xml version="1.0"?>
<metalink xmlns="http://www.metalinker.org/"><files><file name="repomd.xml"><resources>
<url protocol="rsync" preference="100">rsync://127.0.0.1/repodata/repomd.xml</url>
<url protocol="http" preference="98">{1}/repodata/repomd.xml</url>
<url protocol="http" preference="99">{0}/repodata/repomd.xml</url>
</resources></file></files></metalink>"""


@pytest.fixture
def srpms(gcc):
    return [build.srpm for build in gcc.values()]


@pytest.fixture
def fetched(gcc, libgomp, wire):
    """Fetch the source of libgomp, and check that it is release 26, signed."""

    def fetched(image, **settings):
        source = wire(**settings).ecosystems.fetcher(PackageKind.RPM).fetch(libgomp(), image)
        (file,) = source.files
        assert (file.filename, file.sha256) == (SRPM, sha256_of(gcc[26].srpm))
        assert (source.signing_key, source.unsigned) == (signer().fingerprint, None)
        return file

    return fetched


def section(text):
    return {"/etc/yum.repos.d/example.repo": f"[base-source]\nenabled=0\n{text}\n".encode()}


@pytest.mark.parametrize("form", [str, lambda folder: folder.as_uri()], ids=["path", "file-url"])
def test_installed_build_is_taken_from_a_folder_with_a_newer_one(fetched, image, gcc, form):
    assert fetched(image(), source_repos=(form(gcc[26].srpm.parent),), offline=True).url is None


@pytest.mark.parametrize("folder", ["", "Packages/", "Packages/g/", "SRPMS/"])
def test_plain_folder_on_the_web_needs_no_metadata(fetched, image, web, gcc, folder):
    server = web()
    write_tree(server.folder, {f"{folder}{SRPM}": gcc[26].srpm})
    assert fetched(image(), source_repos=(f"{server.url}/",)).url == f"{server.url}/{folder}{SRPM}"


@pytest.mark.parametrize("options", ["gz sha256", "xz sha512", "bz2 sha1"])
def test_repository_is_read_by_its_metadata(fetched, image, web, gcc, options):
    server, (compression, checksum) = web(), options.split()
    write_tree(server.folder, {f"deep down/{SRPM}": gcc[26].srpm})
    arguments = (f"--general-compress-type={compression}", f"--checksum={checksum}")
    make_repository(server.folder, [gcc[28].srpm], *arguments)
    assert fetched(image(), source_repos=(server.url,)).url.endswith(f"/deep%20down/{SRPM}")


def test_newer_build_is_never_a_substitute(fetched, image, web, gcc):
    server = web()
    make_repository(server.folder, [gcc[28].srpm])
    with pytest.raises(SourceMissingError, match=f"{SRPM} is not at {server.url}"):
        fetched(image(repo_file(base_source=server.url)))
    assert not server.asked("28.el8.src.rpm")


def test_disabled_source_section_is_used_with_its_variables(fetched, image, web, srpms):
    server = web()
    make_repository(server.folder / f"pub/example/8/{platform.machine()}", srpms)
    files = section(f"baseurl={server.url}/$contentdir/${{releasever}}$rltype/$basearch/")
    files |= {"/etc/dnf/vars/contentdir": b"pub/example\n", "/etc/dnf/vars/rltype": b"\n"}
    assert fetched(image(files)).url.startswith(server.url)


@pytest.mark.parametrize(
    ("key", "template"),
    [("mirrorlist", "# ours\r\n{0}/\r\n{1}\r\n"), ("metalink", METALINK), ("mirrorlist", METALINK)],
    ids=["mirrorlist", "metalink", "metalink-as-mirrorlist"],
)
@pytest.mark.parametrize("fault", [503, ERROR_PAGE], ids=["503", "page"])
def test_next_listed_mirror_serves(fetched, image, web, srpms, key, template, fault):
    bad, good = web(fault), web()
    make_repository(good.folder, srpms)
    (good.folder / "list").write_text(template.format(bad.url, good.url))
    assert fetched(image(section(f"{key}={good.url}/list?repo=x"))).url.startswith(good.url)
    assert bad.requests


def test_variables_in_a_list_of_mirrors_are_filled_in_but_for_tokens(fetched, image, web, srpms):
    server = web()
    make_repository(server.folder / f"8/{platform.machine()}", srpms)
    (server.folder / "list").write_text(
        f"{server.url}/$token/\n{server.url}/$releasever/$basearch/"
    )
    fetched(image(section(f"mirrorlist={server.url}/list") | {"/etc/dnf/vars/token": b"hunter22"}))
    assert not any("hunter22" in request.path for request in server.requests)


@pytest.mark.parametrize("position", [9, 98, 109], ids=["unsigned", "magic", "as-if-cut-short"])
@pytest.mark.parametrize("on_web", [True, False], ids=["url", "folder"])
def test_copy_must_have_the_checksum_that_its_repository_lists(
    fetched, image, web, srpms, position, on_web
):
    server = web()
    change_byte(make_repository(server.folder, srpms) / "Packages" / SRPM, position)
    with pytest.raises(SourceInvalidError, match="checksum that its repository lists"):
        fetched(image(), source_repos=(server.url if on_web else str(server.folder),))


def test_refused_copy_is_not_taken_under_another_url(fetched, image, web, srpms):
    server = web()
    change_byte(make_repository(server.folder, srpms) / "Packages" / SRPM, 9)
    write_tree(server.folder, {SRPM: server.folder / "Packages" / SRPM})
    with pytest.raises(SourceInvalidError, match="checksum"):
        fetched(image(), source_repos=(server.url,))


def test_folder_with_damaged_metadata_is_a_plain_folder(fetched, image, srpms, tmp_path):
    (make_repository(tmp_path / "repo", srpms) / "repodata/repomd.xml").write_text("<repomd>")
    assert fetched(image(), source_repos=(str(tmp_path / "repo"),)).url is None


def test_next_mirror_serves_when_the_first_has_only_the_metadata(fetched, image, web, srpms):
    first, second = web(lambda path: "cut-unsized" if path.endswith(".rpm") else None), web()
    for server in (first, second):
        make_repository(server.folder, srpms)
    source = fetched(image(section(f"baseurl={first.url}\n  {second.url}")))
    assert source.url.startswith(second.url)


def test_build_that_left_the_metadata_is_found_beside_it(fetched, image, web, gcc):
    server = web()
    make_repository(server.folder, [gcc[28].srpm])
    write_tree(server.folder, {f"Packages/{SRPM}": gcc[26].srpm})
    assert fetched(image(repo_file(base_source=server.url))).url.startswith(server.url)


def test_repository_with_binaries_and_sources_together_is_used(fetched, image, web, gcc):
    server = web()
    make_repository(server.folder, [gcc[26].srpm, *gcc[26].rpms])
    assert fetched(image(repo_file(copr=server.url))).url.startswith(server.url)


def test_given_repository_comes_before_those_of_the_image(fetched, image, web, srpms):
    given, own = web(), web()
    make_repository(given.folder, srpms)
    fetched(image(repo_file(base_source=own.url)), source_repos=(given.url,))
    assert not own.requests


def test_second_run_asks_nothing_and_works_offline(fetched, image, web, srpms):
    server = web()
    make_repository(server.folder, srpms)
    opened = image(repo_file(base_source=server.url))
    first = fetched(opened)
    server.requests.clear()
    assert fetched(opened) == fetched(opened, offline=True) == first
    assert not server.requests


@pytest.mark.parametrize("suffix", ["", "primary.xml.gz", ".rpm"])
@pytest.mark.parametrize("fault", [503, ERROR_PAGE, "cut-unsized"], ids=["503", "page", "cut"])
def test_repository_that_is_down_is_not_a_missing_source(fetched, image, web, gcc, suffix, fault):
    server = web(lambda path: fault if path.endswith(suffix) else None)
    write_tree(server.folder, {f"listed/{SRPM}": gcc[26].srpm})
    make_repository(server.folder, [])
    opened = image(repo_file(base_source=server.url))
    with pytest.raises(TransientError):
        fetched(opened)
    server.fault = lambda _path: None
    fetched(opened)


def test_retired_host_of_an_old_image_is_not_asked(fetched, image):
    with pytest.raises(SourceMissingError):
        fetched(image(section("mirrorlist=http://mirrorlist.centos.org/?release=7&repo=os")))


def test_renamed_file_is_invalid(fetched, image, gcc, tmp_path):
    for impostor, really in ((gcc[28].srpm, "28.el8.src"), (gcc[26].rpms[0], "libgomp")):
        write_tree(tmp_path / "repo", {SRPM: impostor})
        with pytest.raises(SourceInvalidError, match=f"is really .*{really}"):
            fetched(image(), source_repos=(str(tmp_path / "repo"),))


def test_password_of_a_repository_does_not_go_where_its_metadata_points(fetched, image, web, srpms):
    private, other = web(), web()
    make_repository(other.folder, srpms)
    make_repository(private.folder, srpms, f"--baseurl={other.url}")
    file = fetched(image(), source_repos=(private.url.replace("://", "://me:hunter22@"),))
    assert file.url.startswith(other.url)
    assert all("Authorization" in request.headers for request in private.requests)
    assert not any("Authorization" in request.headers for request in other.requests)


def test_neither_an_image_nor_metadata_can_name_a_file_of_this_machine(
    fetched, image, web, srpms, tmp_path
):
    local, server = make_repository(tmp_path / "local", srpms), web()
    make_repository(server.folder, srpms, f"--baseurl={local.as_uri()}")
    (server.folder / "Packages" / SRPM).unlink()
    with pytest.raises(SourceMissingError):
        fetched(image(repo_file(local_source=local.as_uri(), web_source=server.url)))


@pytest.mark.parametrize("name", ["../gcc", "/gcc", "a\\gcc", "gcc\n"])
def test_package_name_cannot_lead_out_of_a_repository(libgomp, wire, web, name):
    server = web()
    with pytest.raises(SourceMissingError, match="plain file name"):
        wire(source_repos=(server.url,)).ecosystems.fetcher(PackageKind.RPM).fetch(
            libgomp(source_name=name), None
        )
    assert not server.requests


def test_mistyped_source_repo_is_bad_input(fetched):
    with pytest.raises(InputError, match="--source-repo nowhere is neither"):
        fetched(None, source_repos=("nowhere",))
