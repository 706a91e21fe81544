"""The report in a real browser."""

import base64
from datetime import date

import pytest
from selenium.webdriver.support.select import Select

from compliance.audit import write_outputs
from compliance.base.values import replace
from compliance.model.settings import Declaration, Waiver
from tests.support.audits import bundling_wheel, library, package_note
from tests.support.browser import chromium, console_errors, emulate
from tests.support.wheels import make_wheel

HOSTILE = '</script><img src=x onerror="document.title=1"><b id=injected>=1+1'


@pytest.fixture(scope="module")
def shared_browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def browser(shared_browser):
    emulate(shared_browser)
    yield shared_browser
    assert console_errors(shared_browser) == []


@pytest.fixture
def result(tmp_path, wire):
    dist = tmp_path / "dist"
    make_wheel(dist, "pure")
    bundling_wheel(dist, "solver", note=package_note())
    bundling_wheel(
        dist,
        "player",
        stem="libx264",
        metadata=f"Summary: {HOSTILE}\nLicense: MIT\n",
        files={"<b id=injected>/libodd.so": library("libodd.so")},
    )
    services = wire(
        waivers=(Waiver("player", "copyleft-conflict", HOSTILE, HOSTILE, date(2999, 1, 31)),),
        components=(Declaration("player", ("libodd*",), name=HOSTILE, license="MIT"),),
    )
    return services.auditor.audit([str(dist)])


@pytest.fixture
def show(browser, tmp_path):
    return lambda result: browser.get(write_outputs(result, tmp_path / "out")[0].as_uri())


def one(browser, selector):
    return browser.find_element("css selector", selector)


def visible(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
    return browser.execute_script(f"{script}.map(e => e.innerText)", selector)


def wheels(browser):
    return visible(browser, ".wheels td > details > summary strong")


def libraries(browser):
    return visible(browser, ".library > summary strong")


def test_verdict_comes_first_and_the_three_questions_have_columns(browser, show, result):
    show(result)
    verdict = one(browser, "#verdict")
    assert "Checks failed\n2 of 3 wheels have a blocking finding." in verdict.text
    assert verdict.location["y"] < 200
    assert visible(browser, ".wheels th")[2:] == ["Source", "Notices", "Compatibility"]
    assert visible(browser, "#w0 > td")[2:] == ["Failed", "Failed", "Waived"]
    assert "GPL-2.0-or-later" in one(browser, "#licences").text
    assert "2999-01-31" in one(browser, "#waivers").text
    assert "compliant" not in browser.page_source
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_text_from_a_wheel_stays_text(browser, show, result):
    first, *others = result.artifacts
    odd = first.libraries[0]
    odd = replace(odd, component=replace(odd.component, upstream="javascript:alert(1)"))
    show(replace(result, artifacts=(replace(first, libraries=(odd,)), *others)))
    one(browser, "#w0 summary").click()
    assert HOSTILE in one(browser, "#w0").text and HOSTILE in libraries(browser)
    assert not browser.find_elements("css selector", "#injected, img, a[href^=javascript]")


def test_search_filter_and_the_chain_of_a_library(browser, show, result):
    show(result)
    search = one(browser, "input[type=search]")
    search.send_keys("GCC-exception")
    assert (wheels(browser), libraries(browser)) == (["solver 1.0"], ["libgomp"])
    assert one(browser, "#shown").text.startswith("1 of 3 wheels and 1 of 3 libraries match")
    one(browser, "#w1 summary").click()
    one(browser, "#w1 a[href^='#l']").click()
    wheel, file, package, source = visible(browser, ".library[open] .chain li")
    assert "solver-1.0" in wheel and "solver.libs/libgomp-0123abcd.so.1" in file
    assert "8.5.0-28.el8_10.alma.1" in package and "Stated" in package
    assert "gcc-8.5.0-28.el8_10.alma.1.src.rpm" in source
    one(browser, ".library[open] .proofs summary").click()
    assert "Package note" in one(browser, ".library[open] .evidence").text
    one(browser, "#attention a[data-state=source-missing]").click()
    assert wheels(browser) == ["player 1.0", "solver 1.0"]
    Select(one(browser, "select")).select_by_visible_text("Without findings")
    assert (wheels(browser), libraries(browser)) == (["pure 1.0"], [])


def test_report_reads_and_prints_without_javascript(browser, show, result):
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        show(result)
        assert len(wheels(browser)) == 3 and visible(browser, "#filter, button") == []
        assert visible(browser, ".chain") == []
        one(browser, ".library summary").click()
        assert len(visible(browser, ".chain")) == 1
        emulate(browser, media="print")
        assert len(visible(browser, ".chain")) == len(visible(browser, ".more")) == 3
        assert base64.b64decode(browser.print_page()).startswith(b"%PDF")
    finally:
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})


def test_controls_have_names_and_a_phone_needs_no_sideways_scrolling(browser, show, result):
    show(result)
    controls = browser.find_elements(
        "css selector", "#filter :is(input, select, button), .entry > summary"
    )
    assert all(control.accessible_name for control in controls if control.is_displayed())
    assert not browser.find_elements("css selector", "th:not([scope])")
    phone = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    width = browser.execute_script("return document.documentElement.scrollWidth")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 390


def test_two_thousand_wheels_are_paged_searched_and_all_printed(browser, show, result):
    solver = result.artifacts[-1]
    many = tuple(
        replace(
            solver,
            name=f"project{n:04}",
            libraries=(replace(solver.libraries[0], path=f"project{n:04}.libs/libgomp.so"),),
        )
        for n in range(2000)
    )
    show(replace(result, artifacts=many))
    assert (len(wheels(browser)), libraries(browser)) == (100, ["libgomp"])
    one(browser, "#wheels .rest").click()
    assert len(wheels(browser)) == 600
    one(browser, "input[type=search]").send_keys("t1999")
    assert (wheels(browser), libraries(browser)) == (["project1999 1.0"], ["libgomp"])
    one(browser, "#attention a").click()
    emulate(browser, media="print")
    assert len(wheels(browser)) == 2000 and visible(browser, ".more") == []
