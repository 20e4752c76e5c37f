"""Narrow windows, many sites, and the two themes."""

import pytest

from runs import JOB, PICTURES, SAMPLE, subject

# What sticks out of the window or of its own box. Only the flame graph's names may end in an ellipsis.
CUT_OFF = """all('body *').filter((e) => e instanceof HTMLElement && e.checkVisibility() && !e.matches('.flames span'))
  .filter((e) => e.getBoundingClientRect().right > document.documentElement.clientWidth + 1 ||
                 e.getBoundingClientRect().left < 0 ||
                 !e.matches('.zone, select') && e.clientWidth > 0 && e.scrollWidth > e.clientWidth + 1)
  .map((e) => e.cloneNode().outerHTML)"""


@pytest.mark.parametrize("command", [PICTURES, JOB, subject("killed"), subject("growing")],
                         ids=["pictures", "job", "killed", "growing"])
def test_nothing_is_cut_off(browser, runs, command):
    browser.open(runs.report(command).url + "#site=2")
    for _ in range(2):
        browser.value("all('details:not([open]) > summary').forEach((summary) => summary.click())")
    for width in (1280, 880, 759, 480, 320):
        browser.resize(width)
        assert browser.value(CUT_OFF) == [], width


@pytest.mark.parametrize("width", [1280, 380])
def test_each_of_400_sites_can_be_reached_in_the_flame_graph(browser, runs, width):
    browser.open(runs.report(subject("many-sites")).url, width)
    assert browser.value("all('.flames button')[0].title") == f"all leaks: {sum(range(1000, 1400)):,} bytes"
    for _ in range(20):
        assert browser.value("Math.min(...all('.flames button').map((block) => block.offsetWidth))") >= 100
        if not browser.texts(".callees .group"):
            break
        browser.click(".callees .group")
    browser.click(".callees button", "<399")
    assert browser.texts(".flame-leaks a") == ["1,399 bytes"]
    browser.click(".flame-leaks a")
    assert browser.texts(".linked .size") == ["1,399"]


def test_theme_can_be_changed(browser, runs):
    background = "getComputedStyle(document.body).backgroundColor"
    before = browser.open(runs.view(SAMPLE).url).value(background)
    browser.click("#theme")
    assert browser.value(background) != before
