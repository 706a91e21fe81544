"""Text in a GPU kernel never names a library, wherever the kernel lies."""

import io
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compliance.base.files import CHUNK
from compliance.formats.binaries import read_binary
from compliance.formats.binaries.kernels import without_kernels
from compliance.formats.binaries.view import View
from compliance.model.facts import Marker
from tests.support.binaries import make_dll
from tests.support.wheels import make_library


def kernel(body, version=0x0101):
    return struct.pack("<IHHQHH", 0xBA55ED50, 1, 16, 4 + len(body), 2, version) + body


def kept(data):
    parts = without_kernels([View(io.BytesIO(b"x" + data), 1, len(data))])
    return [part.peek(0, part.size) for part in parts]


@pytest.mark.parametrize("make", [make_library, make_dll])
def test_small_library_is_searched_around_its_kernel(make, tmp_path):
    data = b"Text before\0" + kernel(b"Text inside\0") + b"Text after\0"
    source = f"const unsigned char data[] = {{{', '.join(map(str, data))}}};"
    markers = [Marker(word, b"Text " + word.encode()) for word in ("before", "inside", "after")]
    facts = read_binary(make(tmp_path, "demo.bin", source).read_bytes(), markers)
    assert {hit.id for hit in facts.markers} == {"before", "after"}


@given(
    st.integers(CHUNK - 40, CHUNK + 2),
    st.lists(st.tuples(st.sampled_from([1, 50, CHUNK]), st.integers(0, 30)), max_size=3),
)
def test_kernels_are_left_out_wherever_a_chunk_ends(lead, sizes):
    gaps = [b"a" * lead, *(b"b" * gap for _, gap in sizes)]
    data = gaps[0] + b"".join(kernel(b"k" * size) + b"b" * gap for size, gap in sizes)
    assert kept(data) == list(filter(None, gaps))


def test_kernel_within_a_kernel_cuts_nothing_else():
    assert kept(b"a" + kernel(kernel(b"k") + b"k") + b"b") == [b"a", b"b"]


@pytest.mark.parametrize(
    "data", [kernel(b"text", version=7), kernel(b"text")[:-1], kernel(b"text")[:12]]
)
def test_what_only_begins_like_a_kernel_is_searched(data):
    assert kept(data) == [data]
