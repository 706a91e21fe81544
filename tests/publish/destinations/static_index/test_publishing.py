import json
import os
import shutil

import pytest

from compliance.base.errors import ConflictError, FormatError, InputError
from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.model.assessment import Assessment, Checked
from compliance.model.facts import Artifact, ArtifactKind
from compliance.net.stores.folder import FolderStore
from publish.destinations.interface import Verb
from publish.index.pages.layout import source_path
from publish.index.release import group_releases
from tests.support.indexes import assert_safe, links, publish, snapshot, static_index

WHEEL = "releases/demo/1.0/demo-1.0-py3-none-any.whl"
REBUILT = {"demo/rebuilt.py": b""}


def other_file(folder, filename, kind, content=b"bytes"):
    folder.mkdir(exist_ok=True)
    path, sha256 = folder / filename, sha256_of(content)
    path.write_bytes(content)
    return Checked(
        path,
        Artifact(filename, sha256, len(content), kind),
        Assessment(filename, sha256, "demo", "1.0", kind=kind, size=len(content)),
    )


def renamed(file, filename):
    return Checked(
        file.path,
        replace(file.artifact, filename=filename),
        replace(file.assessment, filename=filename),
    )


def test_a_wheel_is_published_with_its_source_documents_and_pages(root, services, wheel):
    file = wheel()
    outcome = publish(root, services, file)

    (source,) = file.assessment.source_files()
    assert [action.name for action in outcome.actions] == [
        source_path(source),
        *(WHEEL + end for end in (".cdx.json", ".notices.txt", ".metadata", ".record.json", "")),
        "releases/demo/1.0/release.json",
        "releases/demo/1.0/index.html",
        "releases/demo/index.html",
        "simple/demo/index.html",
        "simple/index.html",
        "index.html",
    ]
    assert set(snapshot(root)) == {action.name for action in outcome.actions}
    assert (root / WHEEL).read_bytes() == file.path.read_bytes()
    assert_safe(root)


def test_a_plan_writes_nothing_and_tells_what_publishing_does(root, services, wheel):
    index, releases = static_index(root, services), group_releases([wheel(), wheel("other")])
    planned = index.plan(releases, [])
    assert not root.exists()
    assert index.publish(releases, []) == planned


def test_a_second_run_touches_no_file(root, services, wheel, monkeypatch):
    file = wheel()
    first = publish(root, services, file)
    before = {path: path.stat().st_mtime_ns for path in root.rglob("*")}
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    second = publish(root, services, file)

    assert {action.verb for action in second.actions} == {Verb.SKIP}
    assert second.records == first.records
    assert {path: path.stat().st_mtime_ns for path in root.rglob("*")} == before


def test_the_index_does_not_depend_on_the_order_of_the_jobs(tmp_path, services, wheel, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    files = [wheel(), wheel(tag="py3-none-win_amd64"), wheel(version="2.0"), wheel("other")]
    publish(tmp_path / "together", services, *files)
    for file in reversed(files):
        publish(tmp_path / "apart", services, file)
    assert snapshot(tmp_path / "apart") == snapshot(tmp_path / "together")
    assert len(list(tmp_path.glob("apart/sources/*/*"))) == 1


def test_a_wheel_joins_the_release_that_spells_its_version_another_way(root, services, wheel):
    publish(root, services, wheel())
    publish(root, services, wheel(version="1.0.0", tag="py3-none-win_amd64"))
    assert [path.name for path in root.glob("releases/demo/*/")] == ["1.0"]
    assert len(links(root)) == 2


@pytest.mark.parametrize(
    "filename",
    [
        "demo-1.0-py2.py3-none-any.whl",
        "Demo-1.0-py2.py3-none-any.whl",
        "demo-1.0.0-py2.py3-none-any.whl",
        "demo-1.0-py3.py2-none-any.whl",
    ],
)
def test_other_bytes_under_any_spelling_of_a_name_are_refused(root, services, wheel, filename):
    first = wheel(tag="py2.py3-none-any")
    publish(root, services, first)
    before = snapshot(root)
    releases = group_releases([wheel("another"), renamed(wheel(files=REBUILT), filename)])
    for step in (static_index(root, services).plan, static_index(root, services).publish):
        with pytest.raises(ConflictError, match=f"{filename} is already published.*build tag"):
            step(releases, [])
    publish(root, services, renamed(first, filename))
    assert snapshot(root) == before


def test_two_spellings_in_one_run_are_refused(root, services, wheel):
    with pytest.raises(ConflictError, match="already in this run as"):
        publish(root, services, wheel(), wheel(version="1.0.0"))
    assert not root.exists()


def test_a_build_tag_lets_a_rebuilt_wheel_in(root, services, wheel):
    publish(root, services, wheel())
    publish(root, services, renamed(wheel(files=REBUILT), "demo-1.0-1-py3-none-any.whl"))
    assert len(links(root)) == 2


def test_deleting_a_wheel_does_not_free_its_name(root, services, wheel):
    publish(root, services, wheel())
    (root / WHEEL).unlink()
    publish(root, services, wheel(tag="py3-none-win_amd64"))
    with pytest.raises(ConflictError, match="build tag"):
        publish(root, services, wheel(files=REBUILT))


def test_a_wheel_without_a_record_is_not_overwritten(root, services, wheel):
    (root / WHEEL).parent.mkdir(parents=True)
    (root / WHEEL).write_bytes(b"put here by hand")
    with pytest.raises(ConflictError, match="build tag"):
        publish(root, services, wheel())


def test_a_changed_wheel_in_the_index_is_reported_and_kept(root, services, wheel):
    publish(root, services, wheel())
    (root / WHEEL).write_bytes(b"changed")
    with pytest.raises(ConflictError, match="has changed since it was published"):
        publish(root, services, wheel())


@pytest.fixture
def died_before_the_wheel(root, services, wheel):
    publish(root, services, wheel())
    for path in (WHEEL, "releases/demo/1.0/release.json", "simple/demo/index.html"):
        (root / path).unlink()


@pytest.mark.usefixtures("died_before_the_wheel")
def test_the_documents_of_a_run_that_died_are_adopted(root, services, wheel, monkeypatch):
    documents = {path: data for path, data in snapshot(root).items() if path.startswith(WHEEL)}
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    publish(root, services, wheel())
    assert documents.items() <= snapshot(root).items()
    assert len(links(root)) == 1


@pytest.mark.usefixtures("died_before_the_wheel")
def test_a_wheel_that_never_arrived_is_not_listed_and_may_be_rebuilt(root, services, wheel):
    publish(root, services, wheel(tag="py3-none-win_amd64"))
    assert len(links(root)) == 1
    publish(root, services, wheel(files=REBUILT))
    assert len(links(root)) == 2
    assert_safe(root)


def test_any_one_lost_file_is_put_back(root, services, wheel, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    file = wheel()
    publish(root, services, file)
    whole = snapshot(root)
    for path in whole:
        (root / path).unlink()
        publish(root, services, file)
        assert snapshot(root) == whole, path


def test_a_damaged_source_is_restored_before_another_wheel_relies_on_it(root, services, wheel):
    publish(root, services, wheel())
    next(root.glob("sources/*/*")).write_bytes(b"damaged")
    assert "restored" in publish(root, services, wheel("other")).notes[0]
    assert_safe(root)


def test_a_lost_document_is_not_replaced_by_another(root, services, wheel, monkeypatch):
    publish(root, services, wheel())
    (root / f"{WHEEL}.cdx.json").unlink()
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    with pytest.raises(ConflictError, match=r"cdx\.json is missing or changed"):
        publish(root, services, wheel())


def test_a_damaged_manifest_of_another_release_loses_no_link(root, services, wheel):
    publish(root, services, wheel())
    (root / "releases/demo/1.0/release.json").write_text("{")
    publish(root, services, wheel(version="2.0"))
    assert len(links(root)) == 2


def test_a_damaged_record_is_named(root, services, wheel):
    publish(root, services, wheel())
    (root / f"{WHEEL}.record.json").write_text("{")
    with pytest.raises(FormatError, match=r"any\.whl\.record\.json"):
        publish(root, services, wheel(tag="py3-none-win_amd64"))


def test_a_wheel_that_changes_after_the_checks_is_not_published(root, services, wheel):
    file = wheel()
    file.path.write_bytes(b"still being written")
    with pytest.raises(InputError, match="changed after it was checked"):
        publish(root, services, file)
    assert not [path for path in snapshot(root) if path.endswith(".whl") or ".tmp" in path]


def test_sdists_are_offered_to_installers_and_archives_only_to_people(root, services, tmp_path):
    sdist = other_file(tmp_path, "demo-1.0.tar.gz", ArtifactKind.SDIST)
    publish(root, services, sdist, other_file(tmp_path, "demo libs #1.zip", ArtifactKind.ARCHIVE))
    assert [link.filename for link in links(root)] == ["demo-1.0.tar.gz"]
    assert 'href="demo%20libs%20%231.zip"' in (root / "releases/demo/1.0/index.html").read_text()
    with pytest.raises(ConflictError, match="leave the sdist out"):
        publish(
            root, services, other_file(tmp_path, "Demo-1.0.0.tar.gz", sdist.artifact.kind, b"2")
        )


@pytest.mark.parametrize(
    "filename",
    [
        "INDEX.html",
        "yanked.json",
        "a.record.json",
        "demo-1.0-py3-none-any.whl.metadata",
        "x" * 250,
    ],
)
def test_an_archive_cannot_take_the_place_of_a_document(root, services, wheel, tmp_path, filename):
    with pytest.raises(InputError, match=filename):
        publish(root, services, wheel(), other_file(tmp_path, filename, ArtifactKind.ARCHIVE))
    assert not root.exists()


def test_documents_give_the_public_url_and_the_index_can_still_move(root, services, wheel):
    outcome = publish(root, services, wheel(), public_url="https://me:hunter2@example.org/whl/")
    (source,) = outcome.public_sources
    assert source.url == f"https://example.org/whl/{source_path(source)}"
    assert source.url in (root / f"{WHEEL}.cdx.json").read_text()
    assert source.url in (root / f"{WHEEL}.notices.txt").read_text()
    (recorded,) = json.loads((root / f"{WHEEL}.record.json").read_text())["sources"]
    assert recorded["url"].startswith("../")
    assert not any(b"hunter2" in content for content in snapshot(root).values())
    assert_safe(shutil.move(root, root.with_name("moved")))


@pytest.mark.parametrize("url", ["example.org/wheels", "https://example.org/?a=b", "http://["])
def test_a_public_url_that_cannot_be_one_is_refused(root, services, url):
    with pytest.raises(InputError, match="--public-url"):
        static_index(root, services, url)


def test_the_pages_of_another_tool_are_not_overwritten(root, services, wheel):
    (root / "simple/demo").mkdir(parents=True)
    (root / "simple/demo/index.html").write_text('<a href="demo-0.1.tar.gz">demo-0.1.tar.gz</a>')
    with pytest.raises(InputError, match="not written by publish-wheels"):
        publish(root, services, wheel())
    assert len(snapshot(root)) == 1


def test_the_owners_front_page_is_kept(root, services, wheel):
    root.mkdir()
    (root / "index.html").write_text("<h1>Welcome</h1>")
    publish(root, services, wheel())
    assert (root / "index.html").read_text() == "<h1>Welcome</h1>"


def test_a_file_in_place_of_the_folder_is_refused_in_the_plan(root, services, wheel):
    root.write_text("")
    with pytest.raises(InputError, match="is not a folder"):
        static_index(root, services).plan(group_releases([wheel()]), [])


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder_is_refused_in_the_plan(root, services, wheel):
    root.mkdir(mode=0o555)
    with pytest.raises(InputError, match="is not writable"):
        static_index(root, services).plan(group_releases([wheel()]), [])


def test_a_publish_reads_no_other_project_and_only_the_last_release(
    root, services, wheel, monkeypatch
):
    publish(root, services, wheel(version="0.9"), wheel(), wheel("other"))
    read, original = [], FolderStore.get
    monkeypatch.setattr(FolderStore, "get", lambda self, p: read.append(p) or original(self, p))
    publish(root, services, wheel(version="2.0"), wheel("third"))
    assert [p for p in set(read) if "other" in p or "demo/0.9" in p] == [
        "releases/demo/0.9/release.json"
    ]
