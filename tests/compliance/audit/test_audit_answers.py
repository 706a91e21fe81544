"""A lawyer's four questions, each answered by a click in a real browser."""

from datetime import UTC, date, datetime

import pytest
from selenium.webdriver.support.select import Select

from compliance.audit import write_outputs
from compliance.audit.baseline import with_changes
from compliance.audit.result import (
    Audit,
    AuditedLibrary,
    AuditedWheel,
    Availability,
    SourceCheck,
    Verdict,
    Verdicts,
    WaiverUse,
)
from compliance.base.values import replace
from compliance.model.assessment import (
    Component,
    Correspondence,
    Finding,
    Origin,
    Package,
    PublishedSource,
)
from compliance.model.kinds import Confidence, PackageKind, Severity, Tie
from compliance.model.settings import Waiver
from tests.support.browser import chromium, console_errors

DIGEST = "ab" * 32
WAIVER = Waiver("player", "copyleft-conflict", "Under review", "The legal team", date(2999, 1, 31))


def library(name, license, origin=None, *, provided=False):
    files = (PublishedSource(f"{name}.tar.gz", DIGEST, 1, "sources.tar"),) if provided else ()
    source = SourceCheck(Availability.PROVIDED if provided else Availability.NOT_OWED, None, files)
    component = Component(name, "1.0", license, origin=origin or Origin())
    return AuditedLibrary(f"libs/{name}.so", DIGEST, component, source)


def with_source(name, license, confidence, tie):
    origin = Origin(confidence, correspondence=Correspondence(tie, 0.98, 400))
    return library(name, license, origin, provided=True)


def crate(name, license="MIT OR Apache-2.0"):
    return library(name, license, Origin(package=Package(PackageKind.CARGO, name, "1.0")))


def wheel(name, *libraries, license="MIT", findings=()):
    verdicts = Verdicts(*[Verdict.PASSED] * 3)
    filename = f"{name}-1.0-py3-none-any.whl"
    return AuditedWheel(
        filename, DIGEST, name, "1.0", filename, license, None, 1, verdicts, libraries, findings
    )


def audit_of(*wheels):
    created, waivers = datetime(2026, 1, 2, tzinfo=UTC), (WaiverUse(WAIVER, False, 1),)
    return Audit(1, "1.0", created, ("dist",), (), False, wheels, waivers=waivers)


CONFLICT = Finding("copyleft-conflict", Severity.BLOCK, None, "x264", "It is GPL.", "", WAIVER)
NOTICE = Finding("notice-missing", Severity.WARN, None, "gmp", "No text of the GPL.", "")
GOMP = with_source(
    "libgomp", "GPL-3.0-or-later WITH GCC-exception-3.1", Confidence.PROVEN, Tie.DISTRIBUTOR
)
GMP = with_source(
    "gmp", "LGPL-3.0-or-later OR GPL-2.0-or-later", Confidence.STATED, Tie.NOT_CHECKED
)
X264 = with_source("x264", "GPL-2.0-or-later", Confidence.STATED, Tie.CONTENT)
PLAYER = wheel("player", X264, GOMP, findings=(CONFLICT,))
OTHERS = (
    wheel("editor", license="AGPL-3.0-only"),
    wheel("gplearn", library("cudart", "LicenseRef-NVIDIA-CUDA"), library("odd", None)),
    wheel("linter", *(crate(f"crate{n:03}") for n in range(150)), crate("colored", "MPL-2.0")),
)
NOW = audit_of(PLAYER, wheel("solver", GMP, replace(GOMP, path="x"), findings=(NOTICE,)), *OTHERS)
BEFORE = audit_of(wheel("player", GOMP), wheel("solver", GMP, GOMP), *OTHERS)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    report = write_outputs(with_changes(NOW, BEFORE), tmp_path_factory.mktemp("answers"))[0]
    with chromium() as driver:
        yield driver, report.as_uri()


@pytest.fixture
def browser(opened):
    driver, url = opened
    driver.get(url)
    yield driver
    assert console_errors(driver) == []


def one(browser, selector):
    return browser.find_element("css selector", selector)


def follow(browser, question):
    """Click the card of a question, and return the text of the section that it leads to."""
    browser.find_element("partial link text", question).click()
    return one(browser, ":target").text


def shown(browser):
    script = (
        "return [...document.querySelectorAll(arguments[0])]"
        ".filter(e => e.checkVisibility()).map(e => e.innerText.split(' ')[0]).sort()"
    )
    selectors = (".wheels td > details > summary strong", ".library > summary strong")
    return tuple(browser.execute_script(script, each) for each in selectors)


def test_what_ships_under_the_gpl_is_one_click_away(browser):
    assert "2 of 5 wheels" in one(browser, ".answers [href='#gpl']").text
    answer = follow(browser, "What do we ship under the GPL?")
    assert "x264 GPL-2.0-or-later player 1.0" in answer and "AGPL-3.0-only editor 1.0" in answer
    assert "libgomp" not in answer and "gmp" not in answer
    assert "The licence of 1 library is not known" in answer
    link = one(browser, "#gpl").find_element("link text", "GPL-2.0-or-later")
    assert link.get_attribute("href") == "https://spdx.org/licenses/GPL-2.0-or-later.html"
    browser.find_element("link text", "List these wheels").click()
    assert shown(browser) == (["editor", "player"], ["x264"])


@pytest.mark.parametrize(
    ("words", "wheels", "libraries"),
    [
        ("GPL", ["editor", "player"], ["x264"]),
        ("GPLv2", ["player"], ["x264"]),
        ("lgpl", ["solver"], ["gmp"]),
        ("GPL-3.0-or-later WITH GCC-exception-3.1", ["player", "solver"], ["libgomp"]),
        ("gplearn", ["gplearn"], ["cudart", "odd"]),
        ("crate042", ["linter"], ["crate042"]),
    ],
)
def test_a_search_for_a_licence_finds_only_what_is_under_it(browser, words, wheels, libraries):
    one(browser, "input[type=search]").send_keys(words)
    assert shown(browser) == (wheels, libraries)


def test_the_class_of_a_licence_filters(browser):
    Select(one(browser, "select[name=class]")).select_by_visible_text("Weak copyleft")
    assert shown(browser) == (["linter", "player", "solver"], ["colored", "gmp", "libgomp"])
    browser.find_element("link text", "Proprietary").click()
    assert shown(browser) == (["gplearn"], ["cudart"])


def test_what_is_outstanding_and_who_accepted_it(browser):
    answer = follow(browser, "What is outstanding?")
    open_, accepted = answer.split("Accepted under a waiver")
    assert "Notice missing" in open_ and "Copyleft conflict" not in open_
    assert "The legal team 2999-01-31" in accepted and "Copyleft conflict" in accepted


def test_what_changed_since_the_baseline(browser):
    lines = follow(browser, "What changed").splitlines()
    assert "Library added x264 1.0 GPL-2.0-or-later" in lines
    assert "New finding gmp Notice missing: warning" in lines
    assert (
        "New finding x264 Copyleft conflict: accepted by The legal team until 2999-01-31" in lines
    )


def test_how_sure_each_source_is(browser):
    assert "1 proven, 1 checked by content, 1 only stated" in one(browser, ".answers").text
    for words, name in (
        ("Proven", "libgomp"),
        ("Only stated", "gmp"),
        ("Checked by content", "x264"),
    ):
        follow(browser, "How sure are the sources?")
        one(browser, "#proof").find_element("link text", words).click()
        assert shown(browser)[1] == [name]
    one(browser, ".library:not([hidden]) strong").click()
    assert "98% of 400 messages and symbols" in one(browser, ".library[open]").text


def test_each_library_has_one_row_crates_fold_and_no_code_shows(browser):
    assert shown(browser)[1] == ["colored", "cudart", "gmp", "libgomp", "odd", "x264"]
    assert one(browser, ".folded").text.startswith("150 Rust crates")
    text = browser.execute_script("return document.body.innerText")
    assert "NVIDIA CUDA terms" in text
    assert not [code for code in ("LicenseRef", DIGEST, "copyleft-conflict") if code in text]
