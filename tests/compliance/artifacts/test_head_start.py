"""A wheel gives the same result however far its head start has got."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from compliance.artifacts import discover, read_artifact, wheel_members
from compliance.base.errors import FormatError, LimitError
from compliance.base.limits import MIB, Limits
from compliance.catalog import load_catalog
from compliance.formats.archives import head_start as module
from compliance.formats.archives.head_start import HeadStart, head_start
from compliance.formats.archives.streams import Budget
from compliance.formats.archives.zip_directory import read_directory
from compliance.model.facts import Marker
from publish.jobs.inspect import begin
from tests.support.archives import changed, zipped
from tests.support.environment import pinned_wheel
from tests.support.wheels import make_library, make_wheel


@pytest.fixture(autouse=True)
def spare_core(monkeypatch):
    """The test runner has threads of its own."""
    monkeypatch.setattr(module, "has_spare_core", lambda: True)
    monkeypatch.setattr(module, "disk_usage", lambda _: SimpleNamespace(free=1 << 40))


@pytest.fixture
def wheel(tmp_path):
    library = make_library(tmp_path, "libdemo.so.1").read_bytes()
    files = {
        "demo/noise": os.urandom(5 * MIB),
        "demo/libdemo.so.1": library + bytes(4 * MIB),
        "demo/inner.zip": zipped({"libinner.so": library, "noise": os.urandom(3 * MIB)}),
    }
    return make_wheel(tmp_path, files=files)


def read(wheel, begun=None, markers=(), **limits):
    return read_artifact(wheel, markers, Limits(**limits), begun=begun)


@contextmanager
def copied(wheel, count):
    """A head start whose first `count` copies are whole."""
    with wheel.open("rb") as file:
        entries = read_directory(file, "wheel", Budget(Limits()))
    with head_start(wheel) as begun:
        last, deadline = begun.assign_copies(entries)[count - 1], time.monotonic() + 60
        while not begun.copy_of(last):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        yield begun


@pytest.mark.parametrize("fork", [False, True], ids=["threads", "processes"])
def test_real_wheel_is_read_alike_from_the_copies(fork, monkeypatch):
    monkeypatch.setattr(wheel_members, "can_fork", lambda: fork)
    wheel, markers = pinned_wheel("scipy-1.18.1-*.whl"), load_catalog().markers
    with copied(wheel, 6) as begun:
        assert read(wheel, begun, markers) == read(wheel, None, markers)


def test_gpu_kernel_among_the_constants_is_passed_over_in_a_copy_too(tmp_path):
    source = r"""
    const char *host(void) { return "Host text"; }
    __asm__(".section .rodata; .long 0xBA55ED50, 0x100001; .quad 3000000; .long 0x01010002;"
            ".asciz \"Kernel text\"; .fill 3000000, 1, 7");
    """
    library = make_library(tmp_path, "a.so", source).read_bytes()
    wheel = make_wheel(tmp_path, files={"a.so": library, "noise": os.urandom(5 * MIB)})
    markers = (Marker("host", b"Host text"), Marker("kernel", b"Kernel text"))
    expected = read(wheel, None, markers)
    assert {hit.id for hit in expected.files[0].facts.markers} & {"host", "kernel"} == {"host"}
    with copied(wheel, 2) as begun:
        assert read(wheel, begun, markers) == expected


def test_folder_gets_the_head_start_on_the_wheel_that_is_read_first(wheel):
    for name in ("._" + wheel.name, "z" + wheel.name):
        wheel.with_name(name).write_bytes(wheel.read_bytes())
    with begin([wheel.parent]) as begun:
        assert begun.path == discover([wheel.parent], archives=False)[0] == wheel


def test_wheel_is_picked_from_a_whole_command_line(wheel, tmp_path):
    later = shutil.copy(wheel, tmp_path / "z.whl")
    with begin(["--json", "--name", "n" * 5000, str(later), str(wheel), "a.zip"]) as begun:
        assert begun.path == wheel
    with begin(["--json", "a.zip"]) as begun:
        assert begun is None


def test_nothing_slow_is_loaded_before_it_begins():
    code = "import sys, publish.cli, publish.jobs.inspect; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"click", "msgspec", "logging"}.isdisjoint(loaded)


def test_copied_members_are_not_inflated_again(wheel):
    expected = read(wheel)
    assert len(expected.files) == 2
    with copied(wheel, 3) as begun:
        hashed = begun.sha256()
        begun.sha256 = lambda: hashed
        with wheel.open("r+b") as file:
            file.seek(MIB)
            file.write(bytes(MIB))
        assert read(wheel, begun) == expected


def test_wheel_is_read_again_after_its_copies_were_freed(wheel):
    with copied(wheel, 3) as begun:
        assert [read(wheel, begun), read(wheel, begun)] == [read(wheel)] * 2


def test_process_that_is_killed_halfway_changes_nothing(wheel, monkeypatch):
    def zip_member(file, entry, subject, real=module.zip_member):
        if entry.name == "demo/libdemo.so.1":
            os.kill(os.getpid(), signal.SIGKILL)
        return real(file, entry, subject)

    monkeypatch.setattr(module, "zip_member", zip_member)
    with copied(wheel, 1) as begun:
        assert read(wheel, begun) == read(wheel)


def test_copy_of_a_damaged_member_is_not_used(wheel):
    data = bytearray(wheel.read_bytes())
    data[MIB] ^= 1
    wheel.write_bytes(data)
    with head_start(wheel) as begun:
        begun.sha256()
        with pytest.raises(FormatError, match="'demo/noise' is damaged"):
            read(wheel, begun)


def test_copy_is_checked_against_record(wheel):
    wheel = changed(wheel, {"demo/noise": os.urandom(5 * MIB)})
    with copied(wheel, 3) as begun, pytest.raises(FormatError, match="does not match its hash"):
        read(wheel, begun)


def test_copy_is_checked_against_a_record_of_another_algorithm(wheel):
    with zipfile.ZipFile(wheel) as archive:
        noise, name = archive.read("demo/noise"), "demo-1.0.dist-info/RECORD"
        row = f"demo/noise,sha512={hashlib.sha512(noise).hexdigest()},"
        record = re.sub("demo/noise,[^,]*,", row, archive.read(name).decode())
    wheel = changed(wheel, {name: record.encode()})
    with copied(wheel, 3) as begun:
        assert read(wheel, begun) == read(wheel)
    wheel = changed(wheel, {"demo/noise": noise[:-1] + bytes([noise[-1] ^ 1])})
    with copied(wheel, 3) as begun, pytest.raises(FormatError, match="does not match its hash"):
        read(wheel, begun)


def test_users_limits_hold(wheel):
    with copied(wheel, 3) as begun, pytest.raises(LimitError, match="unpacked-size"):
        read(wheel, begun, unpacked_size=13 * MIB)


def test_head_start_on_another_wheel_is_not_used(wheel, tmp_path):
    other = make_wheel(tmp_path / "other")
    with head_start(wheel) as begun:
        assert read(other, begun) == read(other)


@pytest.mark.parametrize(
    "lack", ["space", "descriptors", "temporary folder", "core", "process", "file"]
)
def test_nothing_begins_where_something_is_lacking(lack, wheel, monkeypatch, tmp_path):
    def refused():
        raise BlockingIOError

    with head_start(wheel) as begun:
        assert isinstance(begun, HeadStart)
    if lack == "space":
        monkeypatch.setattr(module, "disk_usage", lambda _: SimpleNamespace(free=100 * MIB))
    elif lack == "descriptors":
        monkeypatch.setattr(os, "sysconf", lambda name: 20)
    elif lack == "temporary folder":
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    elif lack == "core":
        monkeypatch.setattr(module, "has_spare_core", lambda: False)
    elif lack == "process":
        monkeypatch.setattr(os, "fork", refused)
    else:
        wheel.unlink()
    with head_start(wheel) as begun:
        assert begun is None
