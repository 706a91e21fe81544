"""Limits, large members and temporary files."""

import gzip
import hashlib
import io
import os
import resource
import signal
import subprocess
import sys
import tarfile
import zipfile

import pytest

from compliance.artifacts import sparse, wheel_members
from compliance.base.errors import LimitError
from compliance.base.limits import MIB
from compliance.base.values import replace
from compliance.formats.archives.streams import Member
from compliance.formats.binaries import HEAD_SIZE, read_binary
from compliance.model.facts import Marker
from tests.support.archives import saved, tarred, zipped
from tests.support.environment import pinned_wheel
from tests.support.wheels import make_library, make_wheel

INSPECT = [sys.executable, "-m", "publish", "inspect", "--offline", "--json"]
MARKERS = (Marker("banner", b"Demo library"), Marker("symbol", b"library_function", symbol=True))
LARGE = r"""
const char *library_function(void) { return "Demo library 1.2"; }
__asm__(".text; .fill 9000000, 1, 0x90");
__asm__(".section .nv_fatbin, \"a\"; .rept 3; .long 0xBA55ED50, 0x100001; .quad 700004;"
        ".long 0x01010002; .fill 700000, 1, 7; .endr");
"""
# As older linkers lay a library out: code and constants in one segment, with an entry point.
MIXED = ["-Wl,--build-id,-z,noseparate-code,-e,library_function"]


@pytest.fixture(scope="module")
def large_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    return make_wheel(folder, files={"a.so": make_library(folder, "a.so", LARGE).read_bytes()})


@pytest.mark.parametrize(
    ("files", "limit"),
    [
        ({"a": bytes(MIB)}, {"unpacked_size": MIB}),
        ({"a.zip": zipped({"a": bytes(MIB)})}, {"unpacked_size": MIB}),
        ({"a.tgz": tarred({"a": bytes(MIB)}, "gz")}, {"unpacked_size": MIB}),
        ({str(number): b"" for number in range(10)}, {"members": 10}),
        ({"a.tar": tarred({str(number): b"" for number in range(10)})}, {"members": 10}),
        ({"a.zip": zipped({"b.zip": zipped({})})}, {"nesting": 1}),
        ({"demo-1.0.dist-info/sboms/a": bytes(5000)}, {"header_size": 4000}),
        ({"LICENSE": b"x" * 5000}, {"header_size": 4000}),
    ],
    ids=lambda value: next(iter(value)),
)
def test_wheel_past_a_limit_is_refused_with_the_key_to_raise(tmp_path, read, files, limit):
    wheel = make_wheel(tmp_path, files=files)
    key = next(iter(limit)).replace("_", "-")
    with pytest.raises(LimitError, match=f"{wheel.name}.*raise `{key}`"):
        read(wheel, **limit)
    assert read(wheel).metadata.name == "demo"


def test_huge_tar_header_is_refused_before_it_is_read(tmp_path):
    header = tarfile.TarInfo("header")
    header.type, header.size = tarfile.XHDTYPE, 400 * MIB
    data = gzip.compress(header.tobuf()) + gzip.compress(bytes(4 * MIB)) * 100
    result = subprocess.run(
        [*INSPECT, saved(tmp_path / "a.tgz", data)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (200 * MIB, 200 * MIB)),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.returncode == 2
    assert "header-size" in result.stderr


def test_archive_that_nests_without_end_is_refused(tmp_path, read):
    data = b""
    for _ in range(50):
        data = gzip.compress(data)
    with pytest.raises(LimitError, match="nesting"):
        read(make_wheel(tmp_path, files={"a": data}))


@pytest.mark.parametrize(
    ("flags", "readings"),
    [
        (["-Wl,--build-id"], 1),
        (["-Wl,--build-id,-z,noseparate-code"], 1),
        (MIXED, 1),
        ([*MIXED, "-nostartfiles"], 2),
        (["-Wl,--build-id=none"], 1),
        (["-Wl,--build-id=none", "-Xlinker", '--package-metadata={"type":"rpm"}'], 2),
    ],
)
def test_large_library_has_the_facts_of_the_whole_file(
    tmp_path, read, monkeypatch, flags, readings
):
    data = make_library(tmp_path, "a.so", LARGE, flags).read_bytes()
    calls = []
    monkeypatch.setattr(wheel_members, "can_fork", lambda: False)
    monkeypatch.setattr(sparse, "read_binary", lambda *a: calls.append(1) or read_binary(*a))
    (file,) = read(make_wheel(tmp_path, files={"a.so": data}), MARKERS).files
    assert (file.size, file.sha256) == (len(data), hashlib.sha256(data).hexdigest())
    whole = read_binary(data, MARKERS)
    assert replace(file.facts, markers=file.facts.markers[:2]) == whole
    assert (len(whole.markers), len(calls)) == (2, readings)


@pytest.mark.parametrize("flags", [["-Wl,--build-id,-z,separate-code"], MIXED])
def test_code_of_a_large_library_is_not_written_to_disk(tmp_path, flags):
    data = make_library(tmp_path, "a.so", LARGE, flags).read_bytes()

    def chunks():
        return (data[at : at + MIB] for at in range(0, len(data), MIB))

    file = io.BytesIO()
    member = Member("a.so", len(data), chunks(), chunks)
    facts = sparse.read_native(member, data[:HEAD_SIZE], file, MARKERS, ())
    assert facts == read_binary(data, MARKERS)
    assert file.getvalue().count(b"\x90") < 10_000


@pytest.mark.parametrize(
    "flags",
    [
        MIXED,
        [*MIXED, "-nostartfiles"],
        ["-Wl,--build-id=none", "-Xlinker", '--package-metadata={"type":"rpm"}'],
    ],
    ids=["one reading", "end of the code is not found", "code is hashed after all"],
)
def test_text_of_a_gpu_kernel_among_the_constants_never_counts(tmp_path, read, flags):
    kernel = r"""
    __asm__(".section .rodata; .long 0xBA55ED50, 0x100001; .quad 1000; .long 0x01010002;"
            ".asciz \"Demo library in a kernel\"; .fill 1000, 1, 7");
    """
    data = make_library(tmp_path, "a.so", LARGE + kernel, flags).read_bytes()
    (file,) = read(make_wheel(tmp_path, files={"a.so": data}), MARKERS).files
    assert [hit.text for hit in file.facts.markers if hit.id == "banner"] == ["Demo library 1.2"]


def test_gpu_kernels_in_an_archive_after_a_large_program_are_left_whole(tmp_path, read, library):
    kernels = make_library(tmp_path, "gpu.so", LARGE).read_bytes()
    payload = zipped({"gpu.so": kernels, "libdemo.so.1": library}, zipfile.ZIP_STORED)
    files = read(make_wheel(tmp_path, files={"tool": kernels + payload})).files
    assert {file.path: (file.sha256, file.facts.error) for file in files[1:]} == {
        "tool!/gpu.so": (hashlib.sha256(kernels).hexdigest(), None),
        "tool!/libdemo.so.1": (hashlib.sha256(library).hexdigest(), None),
    }


def test_full_temporary_disk_exits_3_and_says_what_to_do(large_wheel):
    result = subprocess.run(
        [*INSPECT, large_wheel],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 3
    assert "set TMPDIR" in result.stderr


def test_interrupt_while_spooling_leaves_nothing(tmp_path):
    process = subprocess.Popen(
        [*INSPECT, pinned_wheel("torch-*x86_64.whl")],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    while process.poll() is None:
        listing = subprocess.run(["ls", "-l", f"/proc/{process.pid}/fd"], capture_output=True)
        if os.fsencode(tmp_path) in listing.stdout:
            process.send_signal(signal.SIGINT)
            break
    message = process.communicate()[1]
    assert (process.returncode, "Traceback" in message) == (130, False)
    assert list(tmp_path.iterdir()) == []


def test_tar_member_past_the_limit_is_refused_by_its_header_alone(tmp_path, read):
    entry = tarfile.TarInfo("zeros")
    entry.size = 1 << 40
    with pytest.raises(LimitError, match="unpacked-size"):
        read(saved(tmp_path / "a.tar", entry.tobuf(tarfile.GNU_FORMAT)))
