"""Links, reloads and copies."""

from browser import BACKSPACE
from runs import FIXED_FIRST, SAMPLE, subject


def test_link_opens_a_finding_far_down_the_list(browser, runs):
    report = runs.report(subject("many-sites"))
    browser.open(report.url).search("<3ul>")
    browser.click(".finding button", "Copy link")
    link = browser.clipboard()
    assert "q=" not in link
    browser.open(link)
    assert "of 1003 bytes" in browser.text(".linked summary.row") and browser.in_view(".linked")
    assert len(browser.texts(".finding[open]")) == len(browser.texts(".linked .body")) == 1


def test_address_follows_the_reader_through_a_reload(browser, runs):
    browser.open(runs.report(subject("many-sites")).url).search('"of 10" 7ul')
    browser.click(".heading button", "Bytes")
    browser.click(".heading button", "Bytes")
    browser.click(".finding summary.row", "of 1027 bytes")
    browser.click("nav a", "Processes")
    assert browser.in_view("#processes")
    rows = browser.texts(".finding .size")
    assert rows == [f"{size:,}" for size in range(1007, 1100, 10)]
    browser.reload()
    assert browser.value("all('input')[0].value") == '"of 10" 7ul'
    assert browser.texts(".finding .size") == rows
    assert "of 1027 bytes" in browser.text(".finding[open] .message")


def test_link_within_the_page_overrides_a_search(browser, runs):
    browser.open(runs.view(SAMPLE).url).search("blur past")
    browser.click("#keeps a")
    assert browser.texts(".linked .kind") == ["leak"] and browser.in_view(".linked")
    assert browser.value("all('input')[0].value") == ""


def test_link_serves_in_the_page_of_another_run_or_says_that_it_does_not(browser, runs):
    choice = runs.report(subject("history")).open_at(browser, "leak").value("location.hash")
    assert browser.open(runs.report(["env", *subject("history")]).url + choice).texts(".linked .kind") == ["leak"]
    assert browser.texts("[role=alert]") == []
    for other in (runs.view(SAMPLE), runs.report(subject("holds"))):
        assert "not in this report" in browser.open(other.url + choice).text("[role=alert]")


def test_link_never_opens_a_neighbour_of_a_finding_that_was_fixed(browser, runs):
    for size, found in [("5,000", []), ("90,000", ["90,000"]), ("100", ["100"])]:
        browser.open(runs.report(subject("thrice")).url).search(f'"of {size.replace(",", "")} bytes"')
        choice = browser.value("all('.permalink')[0].hash")
        assert browser.open(runs.report(FIXED_FIRST).url + choice).texts(".linked .size") == found


def test_search_keeps_up_with_more_edits_than_a_browser_lets_the_address_have(browser, runs):
    browser.open(runs.report(subject("thrice")).url).search("x" * 110 + BACKSPACE * 110 + "90,000")
    assert browser.texts(".finding .size") == ["90,000"]


def test_damaged_address_still_gives_the_page(browser, runs):
    browser.open(runs.view(SAMPLE).url + "#sort=constructor&site=__proto__&q=%E0%A4%A&kind=%3Cb%3E")
    assert browser.texts(".finding") == []
    browser.click("button", "Show all")
    assert len(browser.texts(".finding")) == 2


def test_copied_stack_keeps_function_and_file_apart(browser, runs):
    browser.open(runs.view(SAMPLE).url)
    selected = browser.value("(getSelection().selectAllChildren(all('.stack')[1]), getSelection().toString())")
    stack = ["#0 clCreateBuffer", "#1 make_scratch  src/pool.h:31", "#2 run_blur  src/filter.cpp:80"]
    assert selected.strip().splitlines() == stack
    browser.click(".finding button", "Copy as text")
    lines = [line.strip() for line in browser.clipboard().splitlines()]
    assert lines[0].startswith("ERROR: clsan: out-of-bounds-write: kernel") and lines[-3:] == stack
