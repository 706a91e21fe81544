import tarfile

import pytest

from compliance.base.errors import ConflictError, InputError
from compliance.base.limits import GIB
from compliance.base.values import replace
from publish.destinations.github_release import asset_plan
from tests.support.assessments import source_file
from tests.support.github.jobs import ARM, UPLOADS, WRITES, put_release

SOURCE = "gcc-8.5.0-28.el8_10.alma.1.src.rpm"
PLAIN_TAG = "{name}-v{version}"


def test_sources_go_first_and_the_release_is_published_last(job, hub):
    wheels = [job.wheel(tag=ARM), job.wheel()]
    outcome = job.release(*wheels)
    create, *uploads, publish = hub.seen(WRITES)
    names = [wheel.path.name for wheel in wheels]
    ends = (".cdx.json", ".notices.txt", ".metadata", ".record.json")
    expected = [SOURCE, *(name + end for name in names for end in ends), *names]
    assert [upload.query["name"] for upload in uploads] == expected
    assert (create.json["draft"], publish.json["draft"]) == (True, False)
    assert [action.name for action in outcome.actions] == [hub.releases[0].tag_name, *expected]


def test_public_sources_can_be_downloaded_without_credentials(job):
    wheel = job.wheel()
    planned, outcome = job.release(wheel, plan_only=True), job.release(wheel)
    (source,) = outcome.public_sources
    assert job.services.http.get(source.url).body == f"the bytes of {SOURCE}\n".encode()
    assert planned.public_sources == job.release(wheel).public_sources == (source,)


def test_rerun_writes_nothing_and_adopts_the_records(job, hub, monkeypatch):
    wheel = job.wheel()
    first = job.release(wheel)
    hub.requests.clear()
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    second = job.release(wheel, tag="another-{timestamp}")
    assert second.records == first.records
    assert {action.verb for action in second.actions} == {"skip"}
    assert not hub.seen(WRITES)


@pytest.mark.parametrize("tag", [None, PLAIN_TAG])
@pytest.mark.parametrize("immutable", [True, False])
def test_later_wheels_get_a_release_of_their_own_with_their_sources(job, hub, tag, immutable):
    hub.immutable = immutable
    first, later = job.wheel(), job.wheel(tag=ARM)
    job.release(first, tag=tag)
    outcome = job.release(first, later, tag=tag)
    old, new = hub.published()
    assert {later.path.name, SOURCE} <= new.assets.keys()
    assert first.path.name not in new.assets
    assert new.tag_name.startswith("demo-v1.0-")
    assert (old.tag_name == "demo-v1.0") == (tag == PLAIN_TAG)
    assert len(outcome.records) == 2
    assert any("immutability" in note for note in outcome.notes) != immutable


@pytest.mark.parametrize("digests", [True, False])
def test_other_bytes_under_a_published_name_are_a_conflict(job, hub, digests):
    hub.digests = digests
    job.release(job.wheel())
    hub.requests.clear()
    with pytest.raises(ConflictError, match="build tag"):
        job.release(job.wheel(files={"demo/rebuilt": b"x"}), job.wheel("another"), plan_only=True)
    assert not hub.seen(WRITES)


def test_wheel_in_a_release_of_another_tool_is_a_conflict_or_gets_its_sources(job, hub):
    wheel = job.wheel()
    put_release(hub, "by-hand", [wheel.path])
    with pytest.raises(ConflictError, match="by-hand"):
        job.release(job.wheel(files={"demo/rebuilt": b"x"}))
    job.release(wheel)
    assert {wheel.path.name, SOURCE} <= hub.releases[1].assets.keys()


def test_release_that_has_lost_a_source_does_not_count(job, hub, caplog):
    hub.watchers.clear()
    wheel = job.wheel()
    job.run(wheel)
    del hub.releases[0].assets[SOURCE]
    job.run(wheel)
    page = hub.git.read("simple/demo/index.html", hub.pulls[0].head).decode()
    assert f"has lost {SOURCE}" in caplog.text
    assert f"/{hub.releases[1].tag_name}/" in page


def test_release_whose_tag_was_changed_does_not_count(job, hub):
    wheel = job.wheel()
    job.release(wheel)
    hub.releases[0].tag_name = "renamed-by-hand"
    (source,) = job.release(wheel).public_sources
    assert job.services.http.get(source.url)


def test_tag_of_a_deleted_immutable_release_is_not_tried_for_ever(job, hub):
    wheel = job.wheel()
    job.release(wheel)
    spent = hub.releases.pop().tag_name
    job.release(wheel)
    assert [release.tag_name for release in hub.releases] == [f"{spent}-2"]


def test_tag_template_and_prerelease(job, hub, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1790000000")
    job.release(job.wheel(), tag="wheels/{name}/{version}-{timestamp}", prerelease=True)
    (release,) = hub.published()
    assert release.tag_name == "wheels/demo/1.0-20260921141320"
    assert (release.prerelease, release.make_latest) == (True, "false")


@pytest.mark.parametrize("tag", ["{nmae}", "{name", "{name.__class__}", "a b", "../x", "v1.lock"])
def test_bad_tag_template_is_refused_in_the_plan(job, tag):
    with pytest.raises(InputError, match="--tag"):
        job.release(job.wheel(), tag=tag, plan_only=True)


def test_one_tar_holds_the_sources_on_request(job, hub):
    outcome = job.release(
        job.wheel(), job.wheel_with_source("empty.patch", b"", tag=ARM), sources_tar=True
    )
    assets = hub.releases[0].assets
    with tarfile.open(assets["gpl-sources.tar"].file) as tar:
        assert tar.getnames() == ["./manifest.json", "./empty.patch", f"./{SOURCE}"]
    assert next(iter(assets)) == "gpl-sources.tar"
    assert {source.member for source in outcome.public_sources} == {"empty.patch", SOURCE}


def test_no_tar_is_made_when_nothing_is_owed(job, hub):
    job.release(job.wheel(libraries=[]), sources_tar=True)
    assert "gpl-sources.tar" not in hub.releases[0].assets


def test_source_that_github_would_rename_gets_a_safe_name_and_a_label(job, hub):
    (source,) = job.release(job.wheel_with_source("gcc_12~rc1^2+dfsg.tar.xz")).public_sources
    assert hub.releases[0].assets["gcc_12.rc1.2+dfsg.tar.xz"].label == source.filename
    assert job.services.http.get(source.url).body.endswith(b"~rc1^2+dfsg.tar.xz\n")


def test_sources_whose_names_collide_are_kept_apart(job, hub):
    names = {"py3-none-linux_i686": "a~1.tar", ARM: "A.1.tar", "py3-none-linux_s390x": "a~1.tar"}
    wheels = [job.wheel_with_source(name, tag.encode(), tag=tag) for tag, name in names.items()]
    sources = job.release(*wheels).public_sources
    assert {job.services.http.get(source.url).body.decode() for source in sources} == names.keys()


def test_what_github_would_refuse_or_rename_is_found_before_any_write(job, hub, monkeypatch):
    def with_sources(*sizes):
        wheel = job.wheel()
        files = [replace(source_file(job.services, f"{n}.tar"), size=n) for n in sizes]
        return replace(wheel, assessment=replace(wheel.assessment, own_sources=tuple(files)))

    for files, options, message in [
        ([job.wheel(version="1!2.0")], {}, "would rename demo-1!2.0.*epoch needs --index"),
        ([job.archive("my tool.7z", b"x")], {}, r"to my\.tool\.7z"),
        ([job.archive("x" * 250, b"x")], {}, "too long"),
        ([job.archive("a.7z", b"x"), job.archive("A.7z", b"y")], {}, "Two assets"),
        ([job.archive("a.7z", b"")], {}, "is empty"),
        ([job.wheel_with_source("empty.patch", b"")], {}, "--sources-tar"),
        ([with_sources(2 * GIB)], {}, "less than 2 GiB"),
        ([with_sources(GIB, GIB + 1)], {"sources_tar": True}, "an asset of its own"),
    ]:
        with pytest.raises(InputError, match=message):
            job.release(*files, plan_only=True, **options)
    monkeypatch.setattr(asset_plan, "MOST_ASSETS", 10)
    with pytest.raises(InputError, match="several runs"):
        job.release(job.wheel(), job.wheel(tag=ARM), plan_only=True)
    assert not hub.seen(WRITES)


def test_wheel_that_is_renamed_after_all_is_not_published(job, hub):
    hub.kept_characters = "A-Za-z0-9_-"
    with pytest.raises(InputError, match="GitHub renamed"):
        job.release(job.wheel(version="1.0+cpu"))
    assert not hub.published()


@pytest.mark.parametrize("edited_notes", [False, True])
def test_attached_file_may_have_the_same_name_in_every_version(job, hub, edited_notes):
    job.run(job.archive("tool.7z", b"one"))
    if edited_notes:
        hub.releases[0].body = "Rewritten by hand"
    job.run(job.archive("tool.7z", b"two", version="2.0"), job.archive("tool.7z", b"one"))
    assert [release.name for release in hub.published()] == ["demo-v1.0", "demo-v2.0"]
    with pytest.raises(ConflictError, match="another name"):
        job.release(job.archive("tool.7z", b"rebuilt", version="1.0.0"))


@pytest.mark.parametrize("workflows_changed", [False, True])
def test_workflow_commit_is_tagged_unless_that_needs_more_permissions(
    job, hub, monkeypatch, workflows_changed
):
    built = hub.git.ref("heads/main")
    head = hub.git.commit({".github/workflows/a.yml" if workflows_changed else "a": b"later"})
    for name, value in {"SHA": built, "REPOSITORY": hub.full_name, "RUN_ID": "7"}.items():
        monkeypatch.setenv(f"GITHUB_{name}", value)
    monkeypatch.setenv("GITHUB_SERVER_URL", hub.url)
    job.release(job.wheel(), tag="v1")
    assert hub.git.ref("tags/v1") == (head if workflows_changed else built)
    assert f"{hub.web_url}/actions/runs/7" in hub.releases[0].body


def test_private_repository_is_no_public_home_but_can_be_read_back(job, hub):
    hub.private = True
    wheel = job.wheel()
    job.release(wheel)
    outcome = job.release(wheel)
    assert (outcome.public_sources, len(hub.releases)) == ((), 1)
    assert "private" in outcome.notes[0]


def test_empty_repository_is_refused_in_the_plan(job, hub):
    hub.git.set_ref("heads/main", None)
    with pytest.raises(InputError, match="Push a first commit"):
        job.release(job.wheel())
    assert not hub.seen(UPLOADS)
