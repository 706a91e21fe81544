"""Picking names and rows out of symbol tables."""

import io
from struct import Struct

from hypothesis import given
from hypothesis import strategies as st

from compliance.formats.binaries.symbols import SymbolTable, symbols_named
from compliance.formats.binaries.view import View

# The bytes of these also turn up across two neighbouring words.
words = st.sampled_from([0, 1, 0x100, 0x10000, 0x1000000, 0x1010101, 0xFFFFFFFF])


def view_of(data):
    return View(io.BytesIO(data), 0, len(data))


@given(st.sampled_from("<>"), st.lists(st.tuples(words, words)), st.lists(words | st.integers()))
def test_rows_are_those_whose_first_word_is_wanted(order, rows, wanted):
    layout = Struct(f"{order}I4xI")
    table = view_of(b"".join(layout.pack(*row) for row in rows) + b"\0\0")
    assert list(symbols_named(table, layout, wanted)) == [row for row in rows if row[0] in wanted]


def test_chosen_names_are_whole_and_without_their_version():
    names = b"\0deflate.c\0deflateEnd\0deflate@@ZLIB_1\0_Z3foov\0inflate\0"
    defined = [names.index(each) for each in (b"deflateEnd", b"deflate@", b"_Z3")]
    table = SymbolTable(view_of(names), lambda among: [at for at in defined if at in among])
    assert table.chosen(list) == [b"deflateEnd", b"deflate"]
    assert table.chosen(lambda found: [each for each in found if each == b"deflate"]) == [
        b"deflate"
    ]


def test_part_of_a_microsoft_cpp_name_does_not_hide_the_function():
    names = b"\0?state@deflateInit@@3HA\0deflateInit\0"
    defined = names.rindex(b"deflateInit")
    table = SymbolTable(view_of(names), lambda among: [at for at in among if at == defined])
    assert table.chosen(lambda found: {b"deflateInit"} & set(found)) == [b"deflateInit"]
