"""Real binaries of each format, held against right and wrong sources."""

import gzip
import random

import pytest

from compliance.base.errors import LimitError
from compliance.base.limits import Limits
from compliance.correspondence import Scope, Search, Sought, compare, features_of, judge
from compliance.correspondence.symbols import source_name
from compliance.model.kinds import Tie
from tests.support.archives import saved, tarred, zipped
from tests.support.binaries import make_dll, make_dylib
from tests.support.bundles import library
from tests.support.sources import c_source, steps, tarball

CODE = c_source("sprocket", "2.1")
RIGHT = tarball("sprocket", "2.1")
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 12\n"
HIDDEN = ("-s", "-fvisibility=hidden")


def sought(binary=None, scope=Scope.WHOLE, name="sprocket", **more):
    binary = binary or library("libsprocket.so.2", CODE, flags=("-s",))
    return Sought(features_of(binary), scope, (name,), **more)


@pytest.fixture
def check(tmp_path):
    def run(source, wanted=None, filename="source.tar.gz", limits=None):
        files = [(filename, saved(tmp_path / "source", source))]
        return compare([wanted or sought()], files, limits or Limits())[0]

    return run


def dylib(folder):
    texts = "".join(f'.asciz "sprocket: the {step} stage failed"\n' for step in steps("sprocket"))
    source = f".text\n.globl _sprocket_banner\n_sprocket_banner: ret\n.cstring\n{texts}"
    return make_dylib(folder, "libsprocket.dylib", "arm64", source).read_bytes()


BUILDS = {
    "elf": lambda _: library("libsprocket.so.2", CODE),
    "elf-without-symbols": lambda _: library("libsprocket.so.2", CODE, flags=HIDDEN),
    "pe": lambda folder: make_dll(folder, "sprocket.dll", CODE, "-s").read_bytes(),
    "macho": dylib,
}


@pytest.mark.parametrize("build", BUILDS)
def test_own_source_matches_and_another_library_is_refused(check, tmp_path, build):
    wanted = sought(BUILDS[build](tmp_path))
    right, wrong = check(RIGHT, wanted), check(tarball("flange", "2.1"), wanted)
    assert right.matches
    assert right.correspondence.share > 0.8
    assert "It holds 0 of the " in wrong.fault
    assert f'(0%), and lacks, for example, "sprocket the {steps("sprocket")[0]}' in wrong.fault


def test_static_code_is_found_among_other_code(check):
    code = "".join(c_source(name) for name in ("host", "helper")) + CODE + c_source("third")
    wanted = sought(library("host.so", code, flags=HIDDEN), Scope.PART)
    assert check(RIGHT, wanted).matches
    assert "that bear the library's name" in check(tarball("host"), wanted).fault


def test_static_code_without_text_is_not_checked(check):
    wanted = sought(library("host.so", c_source("host"), flags=HIDDEN), Scope.PART)
    for source in (RIGHT, tarball("host", files={"lib/sprocket.c": b"int x;"})):
        verdict = check(source, wanted)
        assert (verdict.fault, verdict.correspondence.tie) == (None, Tie.NOT_CHECKED)
        assert not verdict.matches
    assert "does not name sprocket" in check(tarball("host"), wanted).fault


def test_shared_library_may_hold_its_dependencies(check):
    wanted = sought(library("libsprocket.so.2", CODE + c_source("dep") + c_source("other")))
    assert check(RIGHT, wanted).matches
    assert check(tarball("dep"), wanted).fault


@pytest.mark.parametrize(
    ("source", "filename", "cause"),
    [
        (LFS, "s.tar.gz", "Git LFS pointer"),
        (LFS, "sprocket.c", "Git LFS pointer"),
        (tarred({"s/third_party/s.tar.xz": LFS, "s/a.c": b"int a;"}), "s.tar", "Git LFS pointer"),
        (b"\xef\xbb\xbf<!DOCTYPE html>\n<title>404</title>", "download", "web page"),
        (b'<?xml version="1.0"?><Error>AccessDenied</Error>', "s.zip", "web page"),
        (b"Not Found", "s.tar.gz", "is not a zip, tar"),
        (b"", "s.tar.gz", "is empty"),
        (RIGHT[:-6], "s.tar.gz", "does not open whole"),
        (gzip.decompress(RIGHT)[:3072], "s.tar", "does not open whole"),
        (zipped({"s.c": CODE})[:-30], "s.zip", "does not open whole"),
        (tarred({"s/a.c": b"int a;", "s/s.tar.gz": RIGHT[:-99]}), "s.tar", "s.tar!/s/s.tar.gz"),
        (tarred({}), "s.tar", "no source code"),
        (tarred({"s/s.h": CODE.encode(), "s/README": b"Hello"}), "s.tar", "no source code"),
        (tarred({"s/s.c": library("libsprocket.so.2", CODE)}), "s.tar", "no source code"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_source_is_refused_whatever_the_binary(check, source, filename, cause):
    for wanted in (sought(), sought(library("libtiny.so.1"))):
        assert cause in check(source, wanted, filename).fault


@pytest.mark.parametrize(
    "source",
    [
        tarball("sprocket", "1.4"),
        tarball("sprocket", "1.4", folder="src"),
        tarball("sprocket", "2.10", folder="src"),
    ],
    ids=["by-folder", "by-message", "longer-number"],
)
def test_version_that_the_binary_shows_must_agree(check, source):
    assert "the binary shows 2.1." in check(source).fault


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("configure.ac", b"AC_INIT([libsprocket], [3.0], [bugs@example.org])"),
        ("CMakeLists.txt", b"project(Sprocket\r\n  VERSION 3.0 LANGUAGES C)"),
        ("meson.build", b"project('sprocket', 'c', version : '3.0')"),
    ],
)
def test_build_file_gives_the_version_of_the_source(check, name, text):
    source = tarball("sprocket", "2.1", folder="src", files={name: text})
    assert f"version 3.0, by its {name}" in check(source, sought(version="2.1")).fault
    assert check(source, sought(version="3.0.0")).matches


def test_version_of_a_vendored_library_is_not_the_sources(check):
    source = tarball("sprocket", "2.1", folder="src", files={"zlib-1.3/z.c": b"int z;"})
    assert check(source, sought(version="2.1")).matches


def test_sdist_that_is_named_after_its_library_has_a_version_of_its_own(check):
    info = {"PKG-INFO": b"Metadata-Version: 2.4\nName: sprocket\nVersion: 0.5\n"}
    source = tarball("sprocket", "2.1", folder="sprocket-0.5", files=info)
    assert check(source, sought(scope=Scope.PART, version="2.1")).matches


def test_bare_version_counts_unless_the_source_spells_it(check):
    code = f'{CODE.rpartition("const char *sprocket_banner")[0]}char version[] = "2.1.7";'
    wanted = sought(library("libsprocket.so.2", code))
    assert check(tarball("sprocket", "2.1.7"), wanted).matches
    assert "the binary shows 2.1.7" in check(tarball("sprocket", "2.2.0"), wanted).fault
    assert check(tarball("sprocket", "2.2.0", files={"abi.h": b'"2.1.7"'}), wanted).matches


def test_names_that_a_macro_pastes_together_are_found(check):
    functions = "".join(f"int X(plan_{step})(void) {{ return 0; }}" for step in steps("sprocket"))
    code = f"#define X(name) sprocket_##name\n{functions}"
    assert check(code.encode(), sought(library("libsprocket.so.2", code)), "plan.c").matches


def test_archives_inside_the_source_are_read(check):
    inner = zipped({"vendor/sprocket.tgz": RIGHT})
    assert check(tarred({"demo-1.0/deps.zip": inner}, "xz"), filename="demo.tar.xz").matches


def test_broken_archive_of_a_test_suite_does_no_harm(check):
    assert check(tarball("sprocket", "2.1", files={"tests/cut.tar.gz": RIGHT[:200]})).matches


def test_message_is_found_however_the_source_spells_it(check):
    lines = [f'"could not %" PRIu64 " open the "\r\n\t"{step} table\\n",' for step in steps("x")]
    code = "#include <inttypes.h>\nconst char *messages[] = {\n" + "\n".join(lines) + "};"
    padded = b" " * ((1 << 18) - 900) + code.encode()
    verdict = check(padded, sought(library("libx.so.1", code)), "x.c")
    assert (verdict.matches, verdict.correspondence.share) == (True, 1)


@pytest.mark.parametrize(
    "limits", [Limits(unpacked_size=2000), Limits(members=1), Limits(nesting=0)]
)
def test_limits_count_nested_archives(check, limits):
    with pytest.raises(LimitError):
        check(zipped({"s/s.tar.gz": RIGHT}), filename="s.zip", limits=limits)


def test_one_reading_of_each_archive_serves_every_library(tmp_path):
    names = ("sprocket", "flange")
    wanted = [sought(library(f"lib{name}.so", c_source(name)), name=name) for name in names]
    search = Search(wanted, Limits())
    found = [search.read([("s.tgz", saved(tmp_path / name, tarball(name)))]) for name in names]
    assert [[judge(w, f).matches for f in found] for w in wanted] == [[True, False], [False, True]]


@pytest.mark.parametrize(
    ("symbol", "word"),
    [
        (b"_ZNK4geos4geom8Geometry11getCentroidEv", b"getcentroid"),
        (b"_ZL11parse_inputPKc", b"parse_input"),
        (b"?getCentroid@Geometry@geom@geos@@QEBAXXZ", b"getcentroid"),
        (b"__solver_MOD_factorise", b"factorise"),
        (b"inflate_fast.part.0", b"inflate_fast"),
        (b"_ZNSt6vectorIiSaIiEE9push_backERKi", None),
        (b"__pyx_pw_4demo_1solve", None),
    ],
)
def test_symbol_is_looked_for_as_its_source_spells_it(symbol, word):
    assert source_name(symbol) == word


def test_damaged_source_never_raises_or_loses_its_content(check):
    chance, wanted = random.Random(7), sought()
    whole = check(RIGHT, wanted)
    for _ in range(150):
        data = bytearray(RIGHT)
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        verdict = check(bytes(data[: chance.choice([None, chance.randrange(len(data))])]), wanted)
        assert verdict.fault or verdict == whole
