"""Reruns that differ from the record, and `--amend`, in a folder and in a real MinIO."""

import json
import shutil
from datetime import date, timedelta
from functools import partial

import pytest

from compliance.base.errors import ConflictError, FormatError, InputError
from compliance.base.files import sha256_of
from compliance.model.assessment import Component
from compliance.model.current_record import current_record
from compliance.model.kinds import Linkage
from publish.api import verify
from publish.cli.entry import run
from publish.index.differences import Kind
from publish.index.release import group_releases
from publish.index.retention import Retention
from tests.support.assessments import bundled, gcc_library
from tests.support.environment import ROOT
from tests.support.example import EXAMPLE_JOB, EXAMPLE_SOURCE, EXAMPLE_WHEEL, EXAMPLES
from tests.support.indexes import publish, snapshot, static_index
from tests.support.places import FolderPlace, assert_whole, at_once, killed_at_each_change, listed

FOLDER = "releases/demo/1.0/"
NAME = "demo-1.0-py3-none-any.whl"
PAGES = ("/", "index.html", "release.json")
WAIVER = """
[[waivers]]
project = "greeter"
finding = "source-missing"
component = "libgreet"
reason = "The source is on its way"
approver = "legal@example.org"
expires = {expires}
"""


@pytest.fixture
def traced(services, wheel):
    """Make the same wheel, traced to one build of gcc or another."""

    def make(gcc, *more, version="1.0", **changes):
        library = gcc_library(services, version=f"{gcc}.0-1.el8", **changes)
        return wheel(version=version, libraries=[bundled(library, *more)])

    return make


@pytest.fixture
def amend(services):
    def go(store, file, reason="Wrong source"):
        index = static_index(store, services, reason_to_amend=reason)
        return index.publish(group_releases([file]))

    return go


@pytest.fixture
def command(capsys):
    def go(*words, expect=0):
        code, printed = run([str(word) for word in words]), capsys.readouterr()
        assert code == expect, printed
        return printed.out or printed.err

    return go


def current(files):
    """The current record in a snapshot, all of whose documents and sources must be there."""
    record = current_record(NAME, lambda name: files.get(FOLDER + name))
    for document in record.documents():
        assert sha256_of(files[FOLDER + document.filename]) == document.sha256
    for source in record.sources:
        assert sha256_of(files[f"sources/{source.sha256}/{source.filename}"]) == source.sha256
    return record


def immutable(files):
    return {path: data for path, data in files.items() if not path.endswith(PAGES)}.items()


def test_a_wrong_source_stops_a_rerun_and_an_amendment_replaces_it(
    place, services, traced, amend, monkeypatch
):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    publish(place.store(), services, traced(8))
    before = place.snapshot()
    with pytest.raises(ConflictError, match=r"(?s)gcc-9.*in place of gcc-8.*--amend"):
        publish(place.store(), services, traced(9))
    assert place.snapshot() == before

    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    amend(place.store(), traced(9), "It was <b>9</b>")
    record = current(after := place.snapshot())
    assert immutable(before) <= immutable(after)
    assert (record.filename, record.created.year) == (f"{NAME}.amendment-1.json", 2027)
    assert [each.filename for each in record.sources] == ["gcc-9.0-1.el8.src.rpm"]
    page = after[FOLDER + "index.html"].decode()
    assert "It was &lt;b&gt;9" in page and f"{NAME}.amendment-1.cdx.json" in page
    assert f"{record.sources[0].sha256}/gcc-9" in page and "/gcc-8" not in page
    assert after["simple/demo/index.html"] == before["simple/demo/index.html"]

    assert "Nothing to amend" in amend(place.store(), traced(9), "Again").notes[0]
    assert not publish(place.store(), services, traced(9)).differences
    assert place.snapshot() == after


def test_a_rerun_that_sees_more_finishes_the_job_and_says_what_differs(root, services, traced):
    publish(root, services, traced(8))
    (root / "simple/demo/index.html").unlink()
    fuller = traced(8, Component("zlib", "1.3", "Zlib", Linkage.STATIC))
    (difference,) = publish(root, services, fuller).differences
    assert difference.kind is Kind.OTHER and "zlib 1.3 (Zlib) added" in difference.message
    assert NAME in listed(snapshot(root)) and current(snapshot(root)).number == 0


def test_the_record_of_a_wheel_that_never_arrived_is_replaced(root, services, traced):
    publish(root, services, traced(8))
    for path in (path for path in snapshot(root) if path.endswith((*PAGES, ".whl"))):
        (root / path).unlink()
    assert not publish(root, services, traced(9)).differences
    record = current(snapshot(root))
    assert (record.number, record.sources[0].filename) == (0, "gcc-9.0-1.el8.src.rpm")


def test_an_amendment_killed_after_any_write_is_whole_or_absent_and_a_rerun_finishes_it(
    place, services, traced, amend, monkeypatch
):
    publish(place.store(), services, traced(8))
    before, right, seen = place.snapshot(), traced(9), set()
    for point in killed_at_each_change(place, lambda store: amend(store, right)):
        assert_whole(files := place.snapshot())
        seen.add(current(files).number)
        place.expire_leases()
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(1700000000 + point))
        amend(place.store(), right)
        files = place.snapshot()
        assert current(files).number == 1
        assert immutable(before) <= immutable(files)
        assert b"amendment-1.json" in files[FOLDER + "index.html"]
    assert seen == {0, 1}


@pytest.mark.parametrize(("rival", "amendments"), [(9, 1), (10, 2)])
def test_two_amendments_at_once_take_turns(place, services, traced, amend, rival, amendments):
    publish(place.store(), services, traced(8))
    jobs = [partial(amend, place.store(), traced(gcc), f"gcc-{gcc}") for gcc in (9, rival)]
    assert at_once(jobs) == [0, 0]
    record = current(files := place.snapshot())
    assert record.number == amendments
    assert record.sources[0].filename.startswith(record.amendments[-1].reason)
    assert record.filename.encode() in files[FOLDER + "index.html"]
    for document in record.superseded_documents():
        assert sha256_of(files[FOLDER + document.filename]) == document.sha256


def test_the_next_release_repairs_the_pages_of_a_killed_amendment(root, services, traced, amend):
    publish(root, services, traced(8))
    before = snapshot(root)
    amend(root, traced(9))
    FolderPlace(root).restore(snapshot(root) | before)
    publish(root, services, traced(9, version="0.9"))
    assert json.loads(snapshot(root)[FOLDER + "release.json"])["files"][0]["amendment"] == 1


@pytest.mark.parametrize(("lost", "error"), [(1, FormatError), (2, InputError)])
def test_a_copy_that_lacks_an_amendment_is_refused(root, services, traced, amend, lost, error):
    publish(root, services, traced(8))
    amend(root, traced(9))
    amend(root, traced(10))
    (root / f"{FOLDER}{NAME}.amendment-{lost}.json").unlink()
    with pytest.raises(error, match=f"amendment-{lost}.json"):
        static_index(root, services).reindex()
    faults = verify(str(root), settings=services.settings).faults
    assert f"{FOLDER}{NAME}.amendment-{lost}.json" in {fault.path for fault in faults}


def test_prune_keeps_and_then_removes_what_any_record_names(root, services, traced, amend):
    publish(root, services, traced(8), traced(10, version="2.0"))
    amend(root, traced(9))
    publish(root, services, traced(8, version="0.1"), traced(9, version="0.2"))

    def prune(keep):
        retention = Retention(keep=keep, keep_sources=timedelta(0))
        static_index(root, services).prune(["demo"], retention, date(2030, 1, 1), delete=True)
        return sorted(path.name.partition(".")[0] for path in root.glob("sources/*/*"))

    assert prune(2) == ["gcc-10", "gcc-8", "gcc-9"]
    assert prune(1) == ["gcc-10"]
    left = sorted(path.name.removeprefix(NAME) for path in (root / FOLDER).iterdir())
    assert left == [".amendment-1.json", ".pruned.json", ".record.json"]
    publish(root, services, traced(9))
    assert current(snapshot(root)).number == 1 and NAME in listed(snapshot(root))


def test_a_waived_source_is_supplied_later_and_every_command_follows(root, tmp_path, command):
    waived = tmp_path / "waived.toml"
    waived.write_text(WAIVER.format(expires=date.today() + timedelta(30)))
    index = ("--index", root, "--offline")
    command(
        "--artifacts",
        EXAMPLES / "dist",
        "--config",
        waived,
        "--image",
        f"oci:{EXAMPLES}/image",
        *index,
    )

    said = command(*EXAMPLE_JOB, *index, expect=1)
    assert f"{EXAMPLE_SOURCE} (SHA-256" in said and "Not corrected" in said
    assert "Waivers: source-missing" in said and "Published" not in said
    assert "go together" in command(*EXAMPLE_JOB, *index, "--amend", expect=2)
    assert "go together" in command(*EXAMPLE_JOB, *index, "--reason", "Why", expect=2)

    amending, before = (*EXAMPLE_JOB, *index, "--amend", "--reason", "It arrived"), snapshot(root)
    assert "amendment-1.json" in command(*amending, "--dry-run") and snapshot(root) == before
    assert "Amended 1 record" in command(*amending)
    assert "already published" in command(*amending)

    assert "Checks passed. " in command("verify", root, "--offline")
    (audited,) = json.loads(command("audit", root, "--offline", "--json"))["artifacts"]
    assert audited["recorded"] and not any(each["waiver"] for each in audited["findings"])
    assert EXAMPLE_SOURCE in json.dumps(audited["libraries"])


def test_an_index_of_the_first_format_is_amended_in_a_bucket(bucket, command):
    old = snapshot(ROOT / "tests" / "fixtures" / "index-v1")
    bucket.restore(old)
    job = (*EXAMPLE_JOB, "--index", bucket.location)
    command(*job)
    for _ in range(2):
        command(*job, "--amend", "--reason", "A fuller inventory")
    files = bucket.snapshot()
    assert immutable(old) <= immutable(files)
    amendments = [path for path in files if path.endswith(("-1.json", "-2.json"))]
    assert amendments == [f"releases/greeter/1.0/{EXAMPLE_WHEEL.name}.amendment-1.json"]
    assert listed(files, "greeter")[EXAMPLE_WHEEL.name].yanked == "An example of a yank"
    assert "Checks passed. " in command("verify", bucket.location)


def test_find_sbom_and_diff_see_a_library_that_an_amendment_adds(
    root, services, traced, amend, command, tmp_path
):
    publish(root, services, traced(8))
    first = shutil.copy(root / f"{FOLDER}{NAME}.record.json", tmp_path)
    amend(root, traced(8, Component("zlib", "1.3", "Zlib", Linkage.STATIC)))
    assert NAME in command("find", root, "zlib", "--offline")
    command("sbom", root, "--offline", "--output", tmp_path / "all.cdx.json")
    assert "zlib" in (tmp_path / "all.cdx.json").read_text()
    assert "zlib" in command("diff", first, root / FOLDER, "--offline")
