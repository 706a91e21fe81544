"""`prune`, in a folder and in a real MinIO."""

import json
import shutil
from datetime import UTC, date, datetime, timedelta
from functools import partial

import pytest

from compliance.base.errors import ConflictError, FormatError, InputError
from compliance.base.values import replace
from compliance.model.assessment import Correspondence
from compliance.model.facts import ArtifactKind
from compliance.model.kinds import Tie
from publish.api import verify
from publish.cli.entry import run
from publish.destinations.interface import Verb
from publish.index.release import group_releases
from publish.index.retention import Retention
from tests.publish.destinations.static_index.test_publishing import other_file
from tests.support.assessments import bundled, gcc_library
from tests.support.environment import ROOT
from tests.support.indexes import publish, snapshot, static_index
from tests.support.places import FolderPlace, assert_whole, at_once, killed_at_each_change, listed
from tests.support.wheels import make_wheel

TODAY = date(2030, 1, 1)
OLD = "releases/demo/1.0/demo-1.0-py3-none-any.whl"
AT_ONCE = {"keep_sources": timedelta(0)}


@pytest.fixture
def folder(root):
    return FolderPlace(root)


@pytest.fixture
def built(services, wheel):
    """Make a wheel that needs the source of one build of gcc."""

    def make(gcc, *arguments, **more):
        library = bundled(gcc_library(services, version=f"{gcc}.0-1.el8"))
        return wheel(*arguments, libraries=[library], **more)

    return make


@pytest.fixture
def prune(services):
    def go(store, project="demo", today=TODAY, delete=True, **rules):
        retention = Retention(**{"keep": 1, **rules})
        return static_index(store, services).prune([project], retention, today, delete=delete)

    return go


def sources(place):
    return sorted(p.rpartition("gcc-")[2][0] for p in place.snapshot() if p.startswith("sources/"))


def test_pages_go_then_wheels_and_sources_three_years_later(place, services, built, prune):
    publish(place.store(), services, built(7), built(8, version="2.0"))
    before = place.snapshot()
    planned = prune(place.store(), delete=False)
    assert place.snapshot() == before
    assert prune(place.store()) == planned
    kinds = [each.kind for each in planned.actions if each.verb is not Verb.SKIP]
    assert list(dict.fromkeys(kinds)) == ["marker", "page", "wheel", "document"]
    assert list(listed(place.snapshot())) == ["demo-2.0-py3-none-any.whl"]
    assert OLD not in place.snapshot() and f"{OLD}.notices.txt" in place.snapshot()

    prune(place.store(), today=date(2032, 12, 31))
    assert sources(place) == ["7", "8"]
    prune(place.store(), today=date(2033, 1, 3))
    assert sources(place) == ["8"]
    left = {path for path in place.snapshot() if path.startswith("releases/demo/1.0")}
    assert left == {f"{OLD}.record.json", f"{OLD}.pruned.json"}
    assert_whole(place.snapshot())


def test_a_pruned_name_takes_only_its_own_bytes(place, services, built, prune, monkeypatch):
    old = built(7)
    publish(place.store(), services, old, built(8, version="2.0"))
    before = place.snapshot()
    prune(place.store(), **AT_ONCE)
    with pytest.raises(ConflictError, match="since pruned"):
        publish(place.store(), services, built(7, version="1.0.0"))
    publish(place.store(), services, built(8, version="2.0", tag="py3-none-win32"))
    assert "demo-1.0-py3-none-any.whl" not in listed(place.snapshot())
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    assert "restored" in publish(place.store(), services, old).notes[0]
    assert {p: d for p, d in place.snapshot().items() if "/1.0/" in p or "sources/" in p} == {
        p: d for p, d in before.items() if "/1.0/" in p or "sources/" in p
    }


def test_a_source_stays_for_a_wheel_that_is_yanked_elsewhere_or_on_its_way(
    folder, root, services, built, prune
):
    olds = [built(n, tag=f"cp3{n}-none-any") for n in range(1, 5)]
    others = [built(n, name) for n, name in enumerate(("yanked", "away", "unfinished"), 1)]
    publish(root, services, *olds, *others, built(8, version="2.0"))
    uploaded = group_releases([built(5)])
    static_index(root, services, also_hosted=True).publish(uploaded)
    static_index(root, services).yank("yanked", "1.0", "broken")
    (record,) = root.glob("releases/away/*/*.record.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"base_url": "https://a.test/"}))
    for pattern in ("releases/[au]*/*/*.whl", "releases/u*/*/release.json", "simple/u*/*"):
        for path in list(root.glob(pattern)):
            path.unlink()

    prune(root, **AT_ONCE)
    assert "Hosted elsewhere" in prune(root, "away", keep=0, **AT_ONCE).notes[0]
    assert sources(folder) == ["1", "2", "3", "5", "8"]
    assert not list(root.glob("releases/demo/1.0/*.whl"))


def test_a_longer_promise_holds_until_it_is_shortened_on_purpose(folder, services, built, prune):
    publish(folder.root, services, built(7), built(7, "other"))
    prune(folder.root, keep=0, keep_sources=timedelta(days=3660))
    prune(folder.root, "other", keep=0, **AT_ONCE)
    prune(folder.root, "*", keep=0, today=date(2035, 1, 1))
    assert sources(folder) == ["7"]
    prune(folder.root, keep=0, today=date(2035, 1, 1), keep_sources=timedelta(days=366))
    assert sources(folder) == []


def test_the_period_starts_when_the_wheel_is_really_gone(folder, services, built, prune):
    publish(folder.root, services, built(7))
    content = folder.snapshot()[OLD]
    prune(folder.root, keep=0)
    folder.write(OLD, content)
    prune(folder.root, keep=0, today=date(2040, 1, 1))
    assert sources(folder) == ["7"] and OLD not in folder.snapshot()


@pytest.mark.parametrize("damage", [b"{", b'{"schema": 2}', None])
def test_nothing_is_deleted_if_any_record_cannot_be_read(place, services, built, prune, damage):
    publish(place.store(), services, built(7), built(7, "other"))
    record = "releases/other/1.0/other-1.0-py3-none-any.whl.record.json"
    if damage:
        place.write(record, damage)
    else:
        place.remove(record)
    before = place.snapshot()
    with pytest.raises(FormatError if damage else InputError, match=r"other-1\.0"):
        prune(place.store(), keep=0, **AT_ONCE)
    assert place.snapshot() == before


def test_a_prune_killed_after_any_request_leaves_a_safe_index_that_a_rerun_finishes(
    place, services, built, prune
):
    publish(place.store(), services, built(7), built(8, version="2.0"))
    job, before = partial(prune, **AT_ONCE), place.snapshot()
    job(place.store())
    finished = place.snapshot()
    place.restore(before)
    points = 0
    for points in killed_at_each_change(place, job):
        assert_whole(place.snapshot())
        assert "demo-2.0-py3-none-any.whl" in listed(place.snapshot())
        place.expire_leases()
        job(place.store())
        assert place.snapshot() == finished, points
    assert points >= 9


def test_publishers_that_need_the_source_being_pruned_lose_nothing(place, services, built, prune):
    publish(place.store(), services, built(7), built(8, version="2.0"))
    files = [built(7, "other", tag=f"cp3{n}-none-any") for n in range(4)]
    jobs = [partial(publish, place.store(), services, file) for file in files]
    assert at_once([*jobs, *(partial(prune, place.store(), **AT_ONCE) for _ in "ab")]) == [0] * 6
    assert_whole(after := place.snapshot())
    assert (len(listed(after, "other")), len(listed(after))) == (4, 1)


def test_a_source_that_is_pruned_after_a_job_has_seen_it_is_put_back(place, services, built, prune):
    publish(place.store(), services, built(7))
    store = place.store()
    writing = store.writing

    def after_a_prune(*, alone):
        prune(place.store(), keep=0, **AT_ONCE)
        assert sources(place) == []
        return writing(alone=alone)

    store.writing = after_a_prune
    publish(store, services, built(7, "other"))
    assert sources(place) == ["7"]


def test_the_command_deletes_only_when_told_and_leaves_an_index_that_verifies(
    root, services, tmp_path, capsys, monkeypatch
):
    for version in ("1.0", "2.0.dev1", "2.0.dev2"):
        make_wheel(tmp_path / "dist", "My_Nightly", version)
    index = ["--index", str(root), "--offline"]
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    assert run(["--artifacts", str(tmp_path / "dist"), *index]) == 0
    before = snapshot(root)
    command = ["prune", "--project", "MY.night*", "--pre-releases", "--keep", "1", *index]
    assert run([*command, "--older-than", "30d"]) == run([*command, "--delete", "--json"]) == 0
    assert "would delete" in capsys.readouterr().out
    gone = {path.rpartition("/")[0] for path in before.keys() - snapshot(root).keys()}
    assert gone == {"releases/my-nightly/2.0.dev1"}
    (marker,) = root.rglob("*.pruned.json")
    assert int(json.loads(marker.read_text())["sources_until"][:4]) >= datetime.now(UTC).year + 3
    result = verify(str(root), settings=services.settings)
    assert (result.faults, result.advisories) == ((), ())

    assert run(["prune", "--project", "my-nightly", *index]) == 2
    assert run(["prune", "--project", "typo", "--keep", "1", *index]) == 2
    assert run(["prune", "--project", "*", "--keep", "0", "--delete", *index]) == 0
    assert not verify(str(root), settings=services.settings).faults


def test_sources_stay_for_what_the_first_release_may_have_uploaded(root, folder, services, capsys):
    folder.restore(snapshot(ROOT / "tests" / "fixtures" / "index-v1"))
    command = ["prune", "--project", "*", "--keep", "0", "--keep-sources", "0", "--delete"]
    command += ["--index", str(root), "--offline"]
    assert run(command) == run(command) == 0
    assert "--only-here" in capsys.readouterr().out and not list(root.rglob("*.whl"))
    assert not verify(root, settings=services.settings).faults
    kept = folder.snapshot()
    shutil.rmtree(root / "sources")
    assert verify(root, settings=services.settings).faults

    folder.restore(kept)
    assert run([*command, "--only-here"]) == 0
    assert not sources(folder) and not verify(root, settings=services.settings).faults


def test_a_stale_copy_does_not_prune_the_source_of_another_projects_live_wheel(
    root, tmp_path, services, built
):
    publish(root, services, built(7), built(8, "other"))
    live = shutil.copytree(root, tmp_path / "live")
    publish(live, services, built(7, "other", "2.0"))
    index = static_index(root, services, live.as_uri())
    with pytest.raises(InputError, match=r"other-2\.0"):
        index.prune(["demo"], Retention(0, **AT_ONCE), TODAY, delete=True)


def test_a_wheel_that_a_copy_lacks_is_not_passed_off_as_deleted(root, services, built, prune):
    publish(root, services, built(7), built(8, version="2.0"))
    (root / OLD).unlink()
    assert "where it is served: demo-1.0-py3-none-any.whl" in prune(root).notes[0]


@pytest.mark.parametrize(("is_owed", "is_hosted"), [(False, False), (True, False), (True, True)])
def test_an_sdist_that_a_wheel_owes_stays_as_long_as_any_source(
    root, tmp_path, services, wheel, prune, is_owed, is_hosted
):
    file, sdist = wheel(libraries=[]), root / "releases/demo/1.0/demo-1.0.tar.gz"
    tie = Correspondence(Tie.NOT_CHECKED) if is_owed else None
    file = replace(file, assessment=replace(file.assessment, own_correspondence=tie))
    publish(root, services, other_file(tmp_path, sdist.name, ArtifactKind.SDIST))
    static_index(root, services, also_hosted=is_hosted).publish(group_releases([file]))
    prune(root, keep=0)
    assert (sdist.exists(), listed(snapshot(root))) == (is_owed, {})
    result = verify(root, settings=services.settings)
    assert (result.faults, result.advisories) == ((), ())
    prune(root, keep=0, today=date(2033, 1, 3))
    assert sdist.exists() == is_hosted
    if is_hosted:
        sdist.unlink()
        assert "still owed" in verify(root, settings=services.settings).faults[0].message
