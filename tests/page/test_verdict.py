"""What a run did not check is said where its result is."""

import pytest

from runs import CLEAN, SAMPLE, in_turn, subject


def test_checks_that_were_turned_off(browser, runs):
    report = runs.report(["--check", "off", *CLEAN])
    browser.open(report.url)
    assert browser.texts("#verdict.warning") == ["no findings in what was checked"]
    assert "buffers without guard bands (1): check=off" in browser.text("#doubts")
    assert browser.in_view("#doubts li:last-child")
    assert "; some checks were skipped; not checked: writes next to buffers" in report.render("text").splitlines()[-1]


def test_checks_that_are_off_by_default(browser, runs):
    report = runs.report(CLEAN)
    browser.open(report.url)
    assert [off["name"] for off in report.json["checks_off"]] == ["kernels", "races", "uninitialized", "nan", "host"]
    assert browser.texts(".good") == []
    for off in report.json["checks_off"]:
        for text in (browser.text("#doubts"), browser.text("#unchecked"), report.render("text"),
                     report.render("sarif")):
            assert off["what"] in text and off["option"].split()[0] in text


def test_only_a_run_with_every_check_is_green(browser, runs):
    report = runs.report(["--detect", "all", *subject("holds")])
    browser.open(report.url)
    assert browser.texts("#verdict.good") == ["no findings, and nothing went unchecked"]
    assert browser.texts("#doubts li") == []
    assert "Nothing leaked." in browser.text("#flame")
    assert "not checked" not in report.render("text")


def test_check_that_only_some_processes_had(browser, runs):
    report = runs.view(runs.record(CLEAN), runs.record(["--kernel-checks", *CLEAN]))
    assert "local memory in 1 process (--kernel-checks)" in browser.open(report.url).text("#doubts")


def test_older_recording_claims_only_what_it_shows(browser, runs):
    doubts = browser.open(runs.view(SAMPLE).url).text("#doubts")
    assert "perhaps downloads" in doubts and "; NaNs" in doubts and "next to buffers" not in doubts


@pytest.mark.parametrize("flags, why", [(["--kind", "growth"], "2 findings filtered out"),
                                        (["--min-leak-count", "9"], "2 findings suppressed")])
def test_hidden_leaks_are_not_called_absent(browser, runs, flags, why):
    browser.open(runs.report(subject("history"), *flags).url)
    assert browser.texts("#verdict.warning") == ["no findings but hidden ones"]
    assert why in browser.text("#doubts") and why in browser.text("#flame")
    assert "Nothing leaked" not in browser.text("body") and "No leak keeps" not in browser.text("body")


def test_nor_are_those_of_a_run_in_which_clsan_gave_up(browser, runs):
    def give_up(record):
        if record["type"] == "unchecked":
            record.update(what="the rest of the run", reason="out of memory")
    browser.open(runs.view(runs.edited(runs.record(["--check", "off", *CLEAN]), give_up)).url)
    assert "there may be some: out of memory" in browser.text("#flame")


def test_one_killed_process_among_others(browser, runs):
    browser.open(runs.report(in_turn(subject("holds"), subject("killed"))).url)
    assert browser.text("#verdict.warning").endswith("; incomplete")
    assert "did not reach a normal exit" in browser.text("#doubts")
    assert "Nothing leaked" not in browser.text("body")
