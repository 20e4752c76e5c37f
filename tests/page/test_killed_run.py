"""A process that never reached its exit."""

from runs import HERE, subject


def test_last_counts_and_all_that_was_alive(browser, runs):
    report = runs.report(subject("killed"))
    browser.open(report.url)
    summary, live = report.json["summary"], report.json["processes"][0]["live"]
    assert (summary["launches"], summary["buffers"]) == (100, 31)
    assert f"at least {summary['objects']} objects tracked · 31 of 31 buffers guarded · 100 launches" in \
        browser.text("#totals")
    assert [site["bytes"] for site in live if site["object"] == "buffer"] == [*range(1029, 999, -1), 64]
    assert browser.texts("#alive summary .size") == [f"{site['bytes']:,}" if site["bytes"] else "" for site in live]
    assert len(set(browser.texts("#alive summary .where"))) == len(live)
    assert f"{len(live)} objects (30,499 bytes)" in browser.text("#alive .total")
    browser.click("#alive summary", "1,017")
    assert "MakeAtSite<17" in browser.text("#alive .stack")


def test_large_allocation_just_before_the_kill(browser, runs):
    assert browser.open(runs.report(subject("killed-large")).url).texts("#alive summary .size")[0] == "104,897,600"


def test_text_has_them_too(runs):
    report = runs.report(subject("killed"))
    text = report.render("text")
    assert "31 of 31 buffers guarded, 100 launches" in text and "objects (30499 bytes)" in text
    assert "1 buffer (1000 bytes)" not in text and "1 buffer (1000 bytes)" in report.render("text", "--full-report")


def test_crash_has_its_counts(browser, runs):
    browser.open(runs.report(subject("views-aborted")).url)
    assert "103 of 103 buffers guarded" in browser.text("#totals")
    assert "it died of SIGABRT" in browser.text("#alive")


def test_counts_that_were_not_recorded_are_not_zero(browser, runs):
    browser.open(runs.view(HERE / "../data/version1-snapshot.jsonl").url)
    assert browser.text("#verdict").endswith("; still running")
    assert browser.text("#totals").startswith("the recording has no totals")
    assert "5 objects (20,000 bytes)" in browser.text("#alive")
