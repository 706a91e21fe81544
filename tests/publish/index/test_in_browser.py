"""The pages as people see them, in headless Chromium."""

import shlex
from datetime import date
from urllib.request import urlopen

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from compliance.base.values import replace
from compliance.model.assessment import Component, Finding
from compliance.model.kinds import Severity
from compliance.model.settings import Waiver
from publish.jobs.wiring import Services
from publish.settings import Settings
from tests.support.assessments import bundled, gcc_library, make_checked
from tests.support.browser import chromium, console_errors
from tests.support.indexes import publish, static_index
from tests.support.installers import install, run_installed
from tests.support.web import serve_folder

MARKUP = (
    """=1+1 <img src=x onerror="document.title='run'"></p><script>document.title='run'</script>"""
)
RELEASE = "releases/demo/1.0%2Bcpu/index.html"
PAGES = (
    "index.html",
    "releases/demo/index.html",
    RELEASE,
    "releases/markup/1.0/index.html",
    "releases/markup/index.html",
    "simple/markup/index.html",
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    services = Services(Settings.of(cache_dir=folder / "cache", offline=True))
    script = "javascript:document.title='run'"
    marked = make_checked(
        folder,
        services,
        "markup",
        libraries=[
            bundled(gcc_library(services)),
            bundled(Component(MARKUP, MARKUP, "MIT", upstream=script), filename="libx.so"),
        ],
        metadata=f"Summary: {MARKUP}\nHome-page: {script}\n",
        findings=[
            Finding(
                "restricted",
                Severity.BLOCK,
                MARKUP,
                MARKUP,
                MARKUP,
                "",
                Waiver("markup", "restricted", MARKUP, MARKUP, date(2099, 1, 1)),
            )
        ],
    )
    marked = replace(marked, assessment=replace(marked.assessment, requires_python=f'">{MARKUP}'))
    long_tag = "cp313-cp313-manylinux_2_27_x86_64.manylinux_2_28_x86_64"
    wheels = [
        make_checked(folder, services, version="1.0+cpu", tag="py3-none-any"),
        make_checked(folder, services, version="1.0+cpu", tag=long_tag, libraries=[]),
        make_checked(folder, services, version="0.9"),
    ]
    publish(folder / "my index", services, marked, *wheels)
    static_index(folder / "my index", services).yank("markup", "1.0", MARKUP)
    return folder / "my index"


@pytest.fixture(scope="module")
def url(root):
    with serve_folder(root.parent) as server:
        yield f"{server.url}/my%20index/"


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


def texts(browser, selector):
    return [each.text for each in browser.find_elements(By.CSS_SELECTOR, selector)]


def test_a_release_is_two_clicks_from_the_front_page_even_without_a_server(browser, root):
    browser.get((root / "index.html").as_uri())
    browser.find_element(By.LINK_TEXT, "demo").click()
    assert texts(browser, "#releases td:first-child") == ["1.0+cpu", "0.9"]
    browser.find_element(By.LINK_TEXT, "1.0+cpu").click()
    assert texts(browser, "h1") == ["demo 1.0+cpu"]


def test_a_release_page_shows_each_library_with_its_licence_and_source(browser, url):
    browser.get(url + RELEASE)
    gfortran, quadmath = browser.find_elements(By.CSS_SELECTOR, ".entry")
    assert "GPL-3.0-or-later WITH GCC-exception-3.1" in gfortran.text
    assert ".src.rpm" not in quadmath.text
    quadmath.find_element(By.TAG_NAME, "strong").click()
    for shown in ("libquadmath", "LGPL-2.1-or-later", "Proven", ".src.rpm", "1 of 2 files"):
        assert shown in quadmath.text
    link = quadmath.find_element(By.LINK_TEXT, "LGPL-2.1-or-later")
    assert link.get_attribute("href") == "https://spdx.org/licenses/LGPL-2.1-or-later.html"
    assert texts(browser, "#gpl strong") == ["0 of 2"]
    assert texts(browser, "#verdict strong") == ["Checks passed"]


@pytest.mark.parametrize("page", PAGES)
def test_every_link_into_the_index_leads_to_a_file(browser, url, page):
    browser.get(url + page)
    targets = browser.execute_script("return [...document.links].map((link) => link.href)")
    inside = {target.partition("#")[0] for target in targets if target.startswith(url)}
    assert inside
    assert all(
        target.startswith((url, "https://gcc.gnu.org/", "https://spdx.org/licenses/"))
        for target in targets
    )
    for target in inside:
        with urlopen(target) as reply:
            assert reply.read()


def test_the_install_command_works_as_shown(browser, url, tmp_path):
    browser.get(url + RELEASE)
    pip, verb, option, index, requirement = shlex.split(texts(browser, "#install")[0])
    assert (verb, option) == ("install", "--index-url")
    install(pip, index, requirement, tmp_path)
    assert run_installed(tmp_path, "import demo; print(demo.__version__)") == "1.0+cpu"


@pytest.mark.parametrize("page", PAGES[3:])
def test_markup_in_metadata_stays_text(browser, url, page):
    console_errors(browser)
    browser.get(url + page)
    assert browser.title != "run"
    assert not texts(browser, "img, [href^='javascript']")
    assert page.startswith("simple") or MARKUP in texts(browser, "main")[0]
    assert not [error for error in console_errors(browser) if "favicon" not in error]


def test_a_yank_and_a_waiver_stand_out(browser, url):
    browser.get(url + "releases/markup/1.0/index.html")
    assert texts(browser, "#yanked")[0].startswith("Yanked: =1+1 <img")
    assert "1 waived finding" in texts(browser, "#verdict")[0]
    assert "until 2099-01-01" in texts(browser, "#findings")[0]


def test_the_simple_page_leads_to_the_sources(browser, url):
    browser.get(url + "simple/demo/")
    browser.find_element(By.TAG_NAME, "button").click()
    # A click may return before the form that it submits has begun to load the next page.
    WebDriverWait(browser, 30).until(lambda _: browser.find_elements(By.ID, "sources"))
    assert ".src.rpm" in texts(browser, "#sources")[0]


def test_the_front_page_filters_by_any_spelling_of_a_name(browser, url):
    browser.get(url)
    browser.find_element(By.ID, "filter").send_keys("MARK")
    assert [text for text in texts(browser, "#projects li > a") if text] == ["markup"]


@pytest.mark.parametrize("page", PAGES[:5])
def test_nothing_needs_sideways_scrolling_on_a_phone(browser, url, page):
    metrics = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    try:
        browser.get(url + page)
        too_wide = browser.execute_script(
            "return [...document.querySelectorAll('html, .scroll')]"
            ".filter((each) => each.scrollWidth > each.clientWidth).length"
        )
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert too_wide == 0
