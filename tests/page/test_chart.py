"""Live objects over time."""

import pytest

from runs import in_turn, subject

PINNED = 100 * 2 * 2**20


def test_click_on_a_line_gives_its_stack(browser, runs):
    browser.open(runs.report(subject("growing")).url)
    browser.click("#live button", "Objects")
    browser.click("#live .live-site", "LoadTables")
    assert "LoadTables" in browser.text(".chosen-site .stack")
    browser.value("all('.by-site')[0].scrollIntoView()")
    x, y = browser.value("""((curve) => {
        const {x, y} = curve.getPointAtLength(curve.getTotalLength() / 3).matrixTransform(curve.getScreenCTM());
        return [x, y];
      })(all('#live .site').find((site) => site.textContent.includes('RememberRequest')).querySelector('.curve'))""")
    browser.click_at(x, y)
    assert "RememberRequest" in browser.text(".chosen-site .stack")
    assert "growth: live buffers" in browser.text(".chosen-site a")
    browser.reload()
    assert "RememberRequest" in browser.text(".chosen-site .stack")


def test_small_site_that_grows_comes_first_and_all_can_be_reached(browser, runs):
    browser.open(runs.report(subject("growing")).url)
    first = browser.texts(".live-site")[0]
    assert "RememberRequest" in first and "rising" in first and "peak 50 buffers (800 bytes)" in first
    assert len(browser.texts(".live-site .tag")) == 1
    browser.click("#live .more")
    names = browser.texts(".live-site .where")
    assert len(set(names)) == len(names) == 23


def test_it_needs_no_finding_for_that(browser, runs):
    browser.open(runs.report(subject("growing"), "--kind", "leak").url)
    assert "RememberRequest" in browser.texts(".live-site")[0]


def test_warm_up_is_not_called_rising(browser, runs):
    def level_off(record):
        for site in record.get("sites", []):
            if site[2] == 16 * site[1]:
                site[1:] = [min(site[1], 8), min(site[2], 8 * 16), min(site[3], 8)]
    browser.open(runs.view(runs.edited(runs.record(subject("growing")), level_off)).url)
    browser.click("#live .more")
    assert "peak 8 buffers (128 bytes)" in browser.text(".live-site") and browser.texts(".live-site .tag") == []


def test_sites_behind_one_helper_differ_in_the_text_too(runs):
    table = runs.report(subject("many-sites")).render("text", "--full-report").split("\n\n")[0].splitlines()[1:]
    assert len({row.split("clCreateBuffer")[1] for row in table}) == 400


def test_views_count_the_parents_that_they_pin(browser, runs):
    report = runs.report(subject("views"))
    browser.open(report.url)
    assert [leak["bytes"] for leak in report.json["findings"]] == [PINNED, 30_000, 5000]
    assert browser.texts(".live-site")[0].endswith(f"at the end 100 sub-buffers ({PINNED:,} bytes)")
    assert f"at the end 102 objects ({PINNED + 35_000:,} bytes)" in browser.text("#live .total")
    assert browser.value("all('.flames button')[0].title") == f"all leaks: {PINNED + 35_000:,} bytes"


@pytest.mark.parametrize("name", ["views-killed", "views-aborted"])
def test_and_so_they_do_in_a_run_that_died(browser, runs, name):
    browser.open(runs.report(subject(name)).url)
    assert browser.texts("#alive summary .size")[:4] == [f"{PINNED:,}", "30,000", "5,000", ""]


@pytest.mark.parametrize("width", [1280, 320])
def test_axis_of_gigabytes_is_whole(browser, runs, width):
    def enlarge(record):
        for site in record.get("sites", []):
            site[2] = site[2] and 12_500_000_000
    browser.open(runs.view(runs.edited(runs.record(subject("holds")), enlarge)).url, width)
    assert browser.texts(".by-site .y-axis span") == ["16 GB", "8 GB", "0 B"]
    assert browser.box("#live")[0] < browser.box("#live .y-axis span")[0]
    assert "12,500,000,000 bytes" in browser.text("#live .total")


def test_processes_in_turn_are_not_added_up(browser, runs):
    browser.open(runs.report(in_turn(*[subject("views")] * 3)).url)
    row = browser.texts(".live-site")[0]
    assert f"peak 100 sub-buffers ({PINNED:,} bytes)" in row and row.endswith(f"300 sub-buffers ({3 * PINNED:,} bytes)")


@pytest.mark.parametrize("rank, times", [(-1, 1), (1, 2)], ids=["restart", "other rank"])
def test_process_that_hung_keeps_what_it_had(browser, runs, rank, times):
    def start_later(record):
        if record["type"] == "header":
            record["process"].update(rank=rank, started_ms=record["process"]["started_ms"] + 5000)
    first = runs.record(subject("views-killed"))
    browser.open(runs.view(first, runs.edited(first, start_later)).url)
    assert f"({times * PINNED:,} bytes); left" in browser.texts(".live-site")[0]


def test_chart_that_lacks_leaked_bytes_says_so(browser, runs):
    def unpin(record):
        for site in record.get("sites", []):
            site[2] = 0
    assert "more than these samples show" not in browser.open(runs.report(subject("views")).url).text("#live")
    assert "more than these samples show" in \
        browser.open(runs.view(runs.edited(runs.record(subject("views")), unpin)).url).text("#live")


@pytest.mark.parametrize("apart_ms, times, note", [(0, 2, ""), (8000, 1, ""), (86_400_000, 1, "24 h in which")])
def test_processes_are_added_up_while_they_overlap(browser, runs, apart_ms, times, note):
    def delay(record):
        if record["type"] == "header":
            record["process"]["started_ms"] += apart_ms
    first = runs.record(subject("growing"))
    total = browser.open(runs.view(first, runs.edited(first, delay)).url).text("#live .total, .caveats")
    assert f"({times * (sum(64 * (8192 + n) for n in range(20)) + 800):,} bytes)" in total
    assert note in total and ("left out" in total) == bool(note)
