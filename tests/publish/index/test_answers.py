"""What the pages of an index say of licences, state and changes."""

from datetime import date

import pytest
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from compliance.model.assessment import Component, Finding
from compliance.model.kinds import Severity
from compliance.model.settings import Waiver
from publish.index import pages
from publish.index.pages.recognition import standings_on
from publish.jobs.wiring import Services
from publish.settings import Settings
from tests.support.assessments import bundled, make_checked
from tests.support.browser import chromium
from tests.support.indexes import publish, snapshot, static_index
from tests.support.web import serve_folder

WAIVER = Waiver("demo", "copyleft-conflict", "Under review", "Legal", date(2999, 1, 31))
CONFLICT = Finding("copyleft-conflict", Severity.BLOCK, None, "x264", "It is GPL.", "", WAIVER)
X264 = Component("x264", "165", "GPL-2.0-or-later")


@pytest.fixture
def services(tmp_path):
    return Services(Settings.of(cache_dir=tmp_path / "cache", offline=True))


@pytest.fixture
def root(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def release(tmp_path, root, services):
    def add(version, *more, name="demo", **options):
        libraries = [bundled(each) for each in (Component("zlib", version, "Zlib"), *more)]
        wheel = make_checked(tmp_path, services, name, version, libraries=libraries, **options)
        publish(root, services, wheel)

    return add


def test_the_answers_are_a_click_from_the_front_page(root, release):
    def text(selector):
        return browser.find_element("css selector", selector).text

    release("1.0")
    release("2.0", X264, findings=[CONFLICT])
    release("1.0", name="other")
    with serve_folder(root) as server, chromium() as browser:
        browser.get(server.url)
        rows = text("#projects")
        assert "MIT" in rows and "Waived until 2999-01-31" in rows and "Checks passed" in rows
        Select(browser.find_element("id", "show")).select_by_index(1)
        assert "other" not in text("#projects")
        browser.find_element("link text", "demo").click()
        browser.find_element("link text", "2.0").click()
        assert "copyleft-conflict" not in text("main")
        assert "accepted by Legal until 2999-01-31" in text("#findings")
        browser.find_element("partial link text", "since 1.0").click()
        assert text(":target").splitlines()[1:] == [
            "Library added x264 165 GPL-2.0-or-later",
            "Other version zlib 1.0 → 2.0",
        ]
        browser.find_element("id", "gpl").click()
        assert "x264" in text("#libraries") and "zlib" not in text("#libraries")

        # As on GitHub Pages, where the front page has only names.
        (root / "bare.html").write_bytes(pages.root_pages(["demo", "other"])["index.html"])
        browser.get(f"{server.url}/bare.html")
        WebDriverWait(browser, 20).until(lambda _: text("#projects") == rows)


def test_a_version_between_two_others_is_what_the_later_is_compared_with(root, services, release):
    for version in ("1.0", "3.0", "2.0"):
        release(version)
    assert "2.0 → 3.0" in (root / "releases/demo/3.0/index.html").read_text()
    before = snapshot(root)
    static_index(root, services).reindex()
    assert snapshot(root) == before


def test_the_front_page_follows_the_newest_release_that_is_not_yanked(root, services, release):
    def is_gpl():
        return standings_on((root / "index.html").read_bytes())["demo"].gpl

    release("1.0")
    first = (root / "index.html").read_bytes()
    release("1.1")
    assert (root / "index.html").read_bytes() == first
    release("2.0", X264)
    release("1.2")
    release("1.0", name="other")
    assert is_gpl()
    static_index(root, services).yank("demo", "2.0", "Wrong build")
    assert not is_gpl()


def test_a_damaged_record_of_the_last_release_does_not_stop_the_next(root, release):
    release("1.0")
    next(root.glob("releases/demo/1.0/*.record.json")).write_text("{")
    release("2.0")
    assert "nothing was compared" in (root / "releases/demo/2.0/index.html").read_text()
