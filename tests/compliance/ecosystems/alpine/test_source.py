import tarfile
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
from compliance.base.values import replace
from compliance.formats.apkbuild import parse_apkbuild
from compliance.model.assessment import Distro, Package
from compliance.model.kinds import PackageKind
from tests.support.alpine_world import (
    TARBALL,
    Aports,
    alpine_mirrors,
    alpine_site,
    gcc_recipe,
    tarball,
)
from tests.support.mirrors import ERROR_PAGE, in_turn, mirror
from tests.support.rpm_world import run, write_tree
from tests.support.web import serve_folder

DISTFILE = "alpine/distfiles/v3.22/gcc-14.2.0.tar.xz"


@pytest.fixture
def world(tmp_path, wire):
    """aports has moved on since the package was built."""
    aports = Aports(tmp_path / "aports")
    commit = aports.commit(gcc_recipe())
    newer = aports.commit(gcc_recipe(pkgrel=7))
    site = tmp_path / "site"
    write_tree(site, alpine_site(aports, commit))
    source = {"source_name": "gcc", "source_version": "14.2.0-r6", "commit": commit}
    distro = Distro("alpine", "3.22.1")
    package = Package(PackageKind.APK, "libgcc", "14.2.0-r6", distro=distro, **source)
    with serve_folder(site) as server:

        def get(commit=commit, mirrors=None, **settings):
            services = wire(mirrors=alpine_mirrors(server.url) | (mirrors or {}), **settings)
            return services.ecosystems.fetcher(PackageKind.APK).fetch(
                replace(package, commit=commit), None
            )

        yield SimpleNamespace(
            aports=aports, commit=commit, newer=newer, site=site, server=server, fetch=get
        )


def test_recipe_and_tarball_are_fetched_and_nothing_is_run(world, wire):
    recipe, upstream = world.fetch().files
    cache = wire().cache
    with tarfile.open(cache.require(recipe.sha256)) as archive:
        packed = {each.name: archive.extractfile(each).read() for each in archive}
    assert packed == {f"gcc/{name}": content for name, content in gcc_recipe().items()}
    assert (recipe.filename, upstream.filename) == ("gcc-14.2.0-r6.aports.tar", "gcc-14.2.0.tar.xz")
    assert cache.require(upstream.sha256).read_bytes() == TARBALL
    assert not Path("executed").exists()


def test_second_run_asks_no_host(world):
    first = world.fetch()
    world.server.requests.clear()
    assert world.fetch() == world.fetch(offline=True) == first
    assert world.server.requests == []


@pytest.mark.parametrize("form", ["clone", "archive", "folder"])
def test_local_recipe_gives_the_same_bytes_as_the_forge(world, tmp_path, form):
    local = {
        "clone": {},
        "archive": {f"aports-{world.commit}.tar.gz": world.aports.archive(world.commit)},
        "folder": {f"main/gcc/{n}": c for n, c in (gcc_recipe() | {"build.log": b"-"}).items()},
    }
    write_tree(tmp_path / "local", local[form] | {"gcc-14.2.0.tar.xz": TARBALL})
    folders = [tmp_path / "local", *([world.aports.folder] if form == "clone" else [])]
    found = world.fetch(source_repos=tuple(map(str, folders)), offline=True)
    assert found.files == tuple(replace(each, url=None) for each in world.fetch().files)


def test_folder_with_another_release_is_passed_over(world, tmp_path):
    write_tree(tmp_path / "local/gcc", gcc_recipe(pkgrel=7))
    with pytest.raises(SourceMissingError, match="No aports recipe of gcc"):
        world.fetch(source_repos=(str(tmp_path / "local"),), offline=True)


def test_recipe_of_community_is_found_after_main_has_none(world):
    run("git", "rm", "-rq", "main", cwd=world.aports.folder)
    world.aports.commit({"README": b"-"}, "main/other")
    commit = world.aports.commit(gcc_recipe(), "community/gcc")
    answers = in_turn(*(world.aports.archive(commit, each) for each in ("main", "community")))
    with mirror(Path(), answers) as server:
        source = world.fetch(commit, {"https://gitlab.alpinelinux.org": server.url})
    assert source.files[0].url.endswith("?path=community/gcc")


def test_github_and_upstream_stand_in_for_alpines_hosts(world):
    (world.site / DISTFILE).unlink()
    files = {
        f"github/alpinelinux/aports/archive/{world.commit}.tar.gz": world.aports.archive(
            world.commit
        ),
        "upstream/14/gcc-14.2.0.tar.xz": TARBALL,
    }
    write_tree(world.site, files)
    source = world.fetch(mirrors={"https://gitlab.alpinelinux.org": f"{world.server.url}/none"})
    assert [each.url.split("/")[2] for each in source.files] == ["github.com", "upstream.example"]


def test_archive_of_another_commit_is_invalid(world):
    next(world.site.glob("gitlab/**/*.gz")).write_bytes(world.aports.archive(world.newer))
    with pytest.raises(SourceInvalidError, match=f"is of commit '{world.newer}'"):
        world.fetch()


def test_commit_that_builds_another_version_is_invalid(world):
    write_tree(world.site, alpine_site(world.aports, world.newer))
    with pytest.raises(SourceInvalidError, match=r"builds 14\.2\.0-r7"):
        world.fetch(world.newer)


def test_changed_patch_or_tarball_is_invalid(world):
    commit = world.aports.commit(gcc_recipe(patch=b"other"))
    write_tree(world.site, alpine_site(world.aports, commit) | {DISTFILE: tarball(b"other")})
    with pytest.raises(SourceInvalidError, match=r"musl\.patch does not have the SHA-512"):
        world.fetch(commit)
    with pytest.raises(SourceInvalidError, match=r"tar\.xz does not have the SHA-512"):
        world.fetch()


def test_link_in_a_recipe_is_followed_only_within_it(world, tmp_path):
    (tmp_path / "secret").write_text("secret")
    links = {"gcc.post-install": "musl.patch", "gcc.trigger": str(tmp_path / "secret")}
    commit = world.aports.commit(gcc_recipe() | links)
    write_tree(world.site, alpine_site(world.aports, commit))
    write_tree(tmp_path / "local/gcc", gcc_recipe() | links)
    for settings in ({}, {"source_repos": (str(tmp_path / "local"),)}):
        sha256 = world.fetch(commit, **settings).files[0].sha256
        with tarfile.open(next((tmp_path / "cache").rglob(sha256))) as archive:
            assert archive.getnames() == ["gcc/APKBUILD", "gcc/gcc.post-install", "gcc/musl.patch"]


def test_absent_tarball_is_missing(world):
    (world.site / DISTFILE).unlink()
    with pytest.raises(SourceMissingError, match=r"gcc-14\.2\.0\.tar\.xz"):
        world.fetch()


@pytest.mark.parametrize("commit", [None, "0" * 40 + "-dirty", "../../x", "--output=x"])
def test_package_without_a_commit_has_no_source(world, commit):
    with pytest.raises(SourceMissingError, match="names no commit"):
        world.fetch(commit)
    assert world.server.requests == []


@pytest.mark.parametrize("answer", [503, ERROR_PAGE], ids=["busy", "page"])
@pytest.mark.parametrize(
    "hosts", [("gitlab.alpinelinux.org", "github.com"), ("distfiles.alpinelinux.org",)]
)
def test_host_that_is_down_is_no_missing_source(world, monkeypatch, answer, hosts):
    monkeypatch.setattr("compliance.net.http.FIRST_PAUSE", 0)
    with (
        mirror(Path(), answer) as broken,
        pytest.raises(TransientError),
    ):
        world.fetch(mirrors={f"https://{host}": broken.url for host in hosts})


@pytest.mark.parametrize(
    "word",
    [
        "$v",
        "${v%.*}",
        "${v%%.*}",
        "${v#*.}",
        "${v##*.}",
        "${v/./_}",
        "${v//./}",
        "${v%_git*}-x",
        "${v:-0}${unset:-$v}",
    ],
)
def test_expansion_agrees_with_the_shell(word):
    script = f'v=1.22.3_git4\npkgver="{word}"\npkgrel=0\n'
    expected = run("bash", "-c", script + "printf %s-r0 $pkgver").decode()
    assert parse_apkbuild(script.encode(), "APKBUILD").version == expected


def test_what_needs_a_shell_is_left_unknown():
    script = 'pkgver=$(date)\npkgrel=0\nsource="a::https://x.example/$b c::https://x.example/d"\n'
    apkbuild = parse_apkbuild(f'{script}sha512sums="{"0" * 128}  a"'.encode(), "APKBUILD")
    assert (apkbuild.version, apkbuild.urls) == (None, {"c": "https://x.example/d"})


@pytest.mark.parametrize(
    "script",
    [
        'source="a.tar.gz"\n',
        f'sha512sums="{"0" * 128}  ../a"\n',
        'sha512sums="$(cat sums)"\n',
        "a=xxxxxxxx\n" + 'a="$a$a$a$a"\n' * 30,
    ],
)
def test_recipe_that_cannot_be_checked_is_refused(script):
    with pytest.raises(FormatError, match="APKBUILD"):
        parse_apkbuild(script.encode(), "APKBUILD")


@given(st.lists(st.sampled_from(["\npkgver=", "\npkgrel=", "\nv=", *"\"'${}%#/*[]v1", "${v"])))
def test_any_script_gives_a_literal_version_or_none(parts):
    assert "$" not in (parse_apkbuild("".join(parts).encode(), "APKBUILD").version or "")


def test_package_that_only_an_sbom_states_is_served_by_a_folder_of_its_version(world, tmp_path):
    write_tree(tmp_path / "local/gcc", gcc_recipe() | {"gcc-14.2.0.tar.xz": TARBALL})
    found = world.fetch(None, source_repos=(str(tmp_path / "local"),), offline=True)
    assert found.files == tuple(replace(each, url=None) for each in world.fetch().files)


def test_partial_clone_does_not_ask_its_remote_when_offline(world, tmp_path):
    clone = tmp_path / "partial"
    run("git", "config", "uploadpack.allowFilter", "true", cwd=world.aports.folder)
    run("git", "clone", "--filter=blob:none", "--no-checkout", world.aports.folder.as_uri(), clone)
    run("git", "remote", "set-url", "origin", f"{world.server.url}/aports.git", cwd=clone)
    run("git", "config", "protocol.http.allow", "always", cwd=clone)
    with pytest.raises(SourceMissingError):
        world.fetch(source_repos=(str(clone),), offline=True)
    assert world.server.requests == []
    world.fetch(source_repos=(str(clone),))
    assert any("aports.git" in str(request) for request in world.server.requests)
