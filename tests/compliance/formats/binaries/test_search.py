import io

from hypothesis import given
from hypothesis import strategies as st

from compliance.base.files import CHUNK
from compliance.formats.binaries import read_binary
from compliance.formats.binaries.search import Needles
from compliance.formats.binaries.view import View
from compliance.model.facts import Marker, MarkerHit
from tests.support.wheels import make_library

WORDS = st.text("ab", min_size=1, max_size=7).map(str.encode)


def found(needles, data):
    return list(Needles(needles).find(View(io.BytesIO(data), 0, len(data))))


def read(tmp_path, code, *markers, flags=()):
    return read_binary(make_library(tmp_path, "a.so", code, flags).read_bytes(), markers).markers


def test_bytes_that_look_like_a_decoy_are_no_hit_and_hide_none():
    data = b"\xf8" * 40 + b"needle" + b"\xfb" * 16
    assert found([b"needle", b"\xf8ne"], data) == [(39, b"\xf8ne"), (40, b"needle")]
    assert Needles([b"needle"]).some(data) == {b"needle": 40}


@given(st.sets(WORDS, max_size=100), st.text("abc", max_size=60).map(str.encode))
def test_every_needle_is_found_however_they_overlap(needles, data):
    hits = found(needles, data)
    assert {needle for _, needle in hits} == {needle for needle in needles if needle in data}
    assert all(data.startswith(needle, at) for at, needle in hits)
    assert hits == sorted(
        (at, needle) for at in range(len(data)) for needle in needles if data.startswith(needle, at)
    )


@given(st.integers(CHUNK - 8, CHUNK + 2))
def test_needle_across_two_chunks_is_found_once(offset):
    assert found([b"needle"], bytes(offset) + b"needle" + bytes(20)) == [(offset, b"needle")]


def test_hit_is_the_whole_string_so_that_it_shows_a_configure_line(tmp_path):
    line = "--prefix=/usr " + "--disable-x " * 200 + "--enable-gpl --enable-libx264"
    hits = read(tmp_path, f'const char *c = "{line}";', Marker("gpl", b"--enable-gpl"))
    assert hits == (MarkerHit("gpl", line),)


def test_each_distinct_string_is_a_hit(tmp_path):
    code = 'char a[] = "zlib 1.2", b[] = "zlib 1.3", c[] = "zlib 1.2";'
    hits = read(tmp_path, code, Marker("zlib", b"zlib "))
    assert sorted(hit.text for hit in hits) == ["zlib 1.2", "zlib 1.3"]


def test_reference_to_a_symbol_is_neither_a_symbol_nor_a_text(tmp_path):
    code = "int gmp_function(void); int f(void) { return gmp_function(); }"
    markers = Marker("symbol", b"gmp_function", symbol=True), Marker("text", b"gmp_function")
    assert read(tmp_path, code, *markers, flags=["-g"]) == ()


def test_symbol_must_match_as_a_whole(tmp_path):
    code = 'int my_gmp_function, gmp_function_2; const char *name = "gmp_function";'
    assert read(tmp_path, code, Marker("symbol", b"gmp_function", symbol=True)) == ()


def test_hidden_symbol_that_shares_its_bytes_with_a_longer_name_is_found(tmp_path):
    code = "int my_gmp_function; int gmp_function;"
    marker = Marker("symbol", b"gmp_function", symbol=True)
    hits = read(tmp_path, code, marker, flags=["-fvisibility=hidden"])
    assert hits == (MarkerHit("symbol", "gmp_function"),)
