"""Runs that die half way, and jobs that run side by side."""

import pytest

from compliance.base.errors import ConflictError, TransientError
from compliance.base.values import replace
from compliance.model.assessment import Finding
from compliance.model.kinds import Severity
from tests.support.github import Fault
from tests.support.github.jobs import ARM, UPLOADS

CREATE, PUBLISH = "^POST .*/releases$", "^PATCH .*/releases/"
WHEEL, RECORD = r"name=.*\.whl$", r"name=.*\.record\.json$"


@pytest.mark.parametrize("end", [RECORD, WHEEL, PUBLISH])
def test_rerun_resumes_its_draft_under_its_tag_and_uploads_nothing_twice(
    job, hub, monkeypatch, end
):
    wheel = job.wheel()
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    job.fail_at(end, wheel, tag="v-{timestamp}")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    job.release(wheel, tag="v-{timestamp}")
    assert [(each.tag_name, each.draft) for each in hub.releases] == [("v-19700101000000", False)]
    assert len([each for each in hub.seen(UPLOADS) if each.status == 201]) == 6


def test_draft_that_lost_its_tag_to_an_edit_gets_it_back(job, hub):
    wheel = job.wheel()
    job.fail_at(PUBLISH, wheel, tag="v1")
    hub.releases[0].tag_name = "untagged-0123"
    job.release(wheel, tag="v1")
    assert [release.tag_name for release in hub.releases] == ["v1"]


def test_draft_with_outdated_conclusions_is_replaced(job, hub):
    wheel = job.wheel()
    job.fail_at(PUBLISH, wheel, tag="v1")
    finding = Finding("notice-missing", Severity.WARN, None, None, "Found since", "")
    now = replace(wheel, assessment=replace(wheel.assessment, findings=(finding,)))
    job.release(now, tag="v1")
    (release,) = hub.releases
    assert release.tag_name == "v1"
    assert b"Found since" in release.assets[f"{wheel.path.name}.record.json"].file.read_bytes()


def test_starter_asset_of_a_failed_upload_is_replaced(job, hub):
    hub.on(WHEEL, Fault.ERROR)
    job.release(job.wheel())
    assert len(hub.seen("^DELETE .*/assets/")) == len(hub.published()) == 1


@pytest.mark.parametrize("digests", [True, False])
def test_asset_that_arrives_damaged_is_sent_again(job, hub, digests):
    def damage(request):
        request.body.write_bytes(b"damaged")

    hub.digests = digests
    hub.on(r"name=.*\.src\.rpm$", damage)
    job.release(job.wheel())
    assert len(hub.seen(r"name=.*\.src\.rpm$")) == 2


def test_wheel_that_changed_after_the_checks_is_not_published(job, hub):
    wheel = job.wheel()
    job.meanwhile(CREATE, lambda: wheel.path.write_bytes(b"swapped"))
    with pytest.raises(TransientError, match="other bytes than were checked"):
        job.release(wheel)
    assert not hub.published()


def test_source_that_is_deleted_from_the_draft_is_put_back(job, hub):
    job.meanwhile(WHEEL, lambda: hub.releases[0].assets.pop(next(iter(hub.releases[0].assets))))
    job.release(job.wheel())
    assert len(hub.published()[0].assets) == 6


def test_twin_drafts_settle_on_the_lowest_id(job, hub):
    wheel, twins = job.wheel(), []

    def rival():
        job.fail_at(WHEEL, wheel)
        twins.append(hub.releases[0].id)

    job.meanwhile(CREATE, rival)
    job.release(wheel)
    assert len(hub.seen(CREATE)) == 2
    assert [(release.id, release.draft) for release in hub.releases] == [(twins[0], False)]


@pytest.mark.parametrize("moment", [CREATE, UPLOADS, RECORD, WHEEL, PUBLISH])
@pytest.mark.parametrize("immutable", [True, False])
def test_two_jobs_with_the_same_wheels_make_one_release(job, hub, monkeypatch, moment, immutable):
    hub.immutable = immutable
    wheel, theirs = job.wheel(), []

    def rival():
        monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
        theirs.extend(job.release(wheel).records)
        monkeypatch.delenv("SOURCE_DATE_EPOCH")

    job.meanwhile(moment, rival)
    assert list(job.release(wheel).records) == theirs
    assert [release.draft for release in hub.releases] == [False]


@pytest.mark.parametrize("moment", [CREATE, WHEEL, PUBLISH])
def test_two_jobs_that_want_one_tag_both_publish(job, hub, moment):
    job.meanwhile(moment, lambda: job.release(job.wheel(tag=ARM), tag="v1"))
    job.release(job.wheel(), tag="v1")
    assert [release.draft for release in hub.releases] == [False, False]
    assert "v1" in {release.tag_name for release in hub.releases}


def test_wheel_that_a_rival_publishes_meanwhile_is_left_out(job, hub):
    shared, ours = job.wheel(), job.wheel(tag=ARM)
    job.meanwhile(WHEEL, lambda: job.release(shared))
    job.release(shared, ours)
    wheels = [[name for name in r.assets if name.endswith(".whl")] for r in hub.releases]
    assert wheels == [[shared.path.name], [ours.path.name]]


def test_other_bytes_that_a_rival_publishes_meanwhile_are_a_conflict(job, hub):
    job.meanwhile(WHEEL, lambda: job.release(job.wheel(files={"demo/rebuilt": b"x"})))
    with pytest.raises(ConflictError):
        job.release(job.wheel())
    assert [release.draft for release in hub.releases] == [False]
