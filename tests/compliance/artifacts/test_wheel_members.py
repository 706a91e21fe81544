"""A wheel gives the same result however its members are shared among workers."""

import os

import pytest

from compliance.artifacts import read_artifact, wheel_members
from compliance.base.errors import FormatError, LimitError
from compliance.base.limits import MIB, Limits
from compliance.catalog import load_catalog
from tests.support.archives import changed, zipped
from tests.support.environment import pinned_wheel
from tests.support.license_texts import standard
from tests.support.wheels import make_wheel

BULK = {f"demo/bulk{number}": bytes(3 * MIB) for number in range(4)}
FILLER = {f"demo/module{number}.py": b"pass\n" for number in range(300)}
WAYS = {"alone": (1, False), "threads": (4, False), "processes": (4, True)}


@pytest.fixture
def read_by(monkeypatch):
    def read(way, wheel, markers=(), *, tolerant=False, **limits):
        cores, fork = WAYS[way]
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(cores)))
        monkeypatch.setattr(wheel_members, "can_fork", lambda: fork)
        return read_artifact(wheel, markers, Limits(**limits), tolerant=tolerant)

    return read


def test_real_wheel_is_read_alike_in_every_way(read_by):
    wheel, markers = pinned_wheel("scipy-1.18.1-*.whl"), load_catalog().markers
    alone, *others = (read_by(way, wheel, markers) for way in WAYS)
    assert len(alone.files) > 100
    assert others == [alone, alone]


@pytest.mark.parametrize("way", WAYS)
def test_vendored_project_is_put_together_from_members_far_apart(way, read_by, tmp_path):
    info = "demo/_vendor/tiny-2.0.dist-info"
    files = {
        f"{info}/METADATA": b"Metadata-Version: 2.1\nName: tiny\nVersion: 2.0\n",
        **FILLER,
        f"{info}/RECORD": b"tiny.py,,\n",
        **{f"other/{name}": data for name, data in FILLER.items()},
        f"{info}/LICENSE": standard("MPL-2.0").encode(),
        "demo/_vendor/tiny.py": b"#\n" * MIB,
        **BULK,
    }
    (file,) = read_by(way, make_wheel(tmp_path, files=files)).files
    (project,) = file.facts.packages
    assert (project.name, project.license, project.as_source) == ("tiny", "MPL-2.0", True)


@pytest.mark.parametrize("way", WAYS)
def test_members_that_differ_from_record_are_noticed_by_any_worker(way, read_by, tmp_path):
    edits = {name: b"\1" + data[1:] for name, data in BULK.items()} | {"demo/module299.py": b""}
    wheel = changed(make_wheel(tmp_path, files=BULK | FILLER), edits)
    with pytest.raises(FormatError, match="'demo/bulk0' does not match its hash"):
        read_by(way, wheel)
    assert read_by(way, wheel, tolerant=True).faults == (
        *(f"'demo/bulk{number}' does not match its hash in RECORD" for number in range(3)),
        "RECORD has 2 more faults",
    )


@pytest.mark.parametrize("way", WAYS)
def test_limits_hold_for_all_workers_together(way, read_by, tmp_path):
    inner = zipped({"noise": os.urandom(MIB // 2), "zeros": bytes(20 * MIB)})
    wheel = make_wheel(tmp_path, files=BULK | {f"demo/{n}.zip": inner for n in range(4)})
    with pytest.raises(LimitError, match="unpacked-size"):
        read_by(way, wheel, unpacked_size=90 * MIB)
    assert read_by(way, wheel, unpacked_size=100 * MIB).metadata.name == "demo"
