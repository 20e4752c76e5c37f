"""A run beside an earlier one."""

import json

import pytest

from runs import CLEAN, FIXED_FIRST, PICTURES, SAMPLE, in_turn, scenario, subject


@pytest.fixture
def compared(runs):
    before = runs.record(in_turn(subject("history"), subject("thrice")))
    return runs.report(in_turn(subject("history"), FIXED_FIRST, subject("views")), "--baseline", before)


def test_counts_and_filters(browser, compared):
    counts = {"new": 3, "unchanged": 4, "fixed": 1}
    assert counts.items() <= compared.json["summary"].items()
    assert browser.open(compared.url).text("#verdict.error").endswith("(3 new, 4 unchanged, 1 fixed)")
    for name, count in counts.items():
        browser.click("[name=baseline]", f"{name} {count}")
        browser.reload()
        assert browser.texts(".finding .tag") == [name] * count


def test_text_has_a_filter_for_new_ones_too(compared):
    text = compared.render("text", "--only-new")
    assert text.count("[new]") == 3 and "[unchanged]" not in text and "(3 new, 4 unchanged, 1 fixed)" in text


def test_old_errors_alone_are_not_red(browser, runs):
    assert browser.open(runs.view("--baseline", SAMPLE, SAMPLE).url).texts("#verdict.error") == []


@pytest.mark.parametrize("command, lost", [
    (CLEAN, 3),
    (["--check", "off", "--kernel-checks", *CLEAN], 5),
    (["--detect", "races", "--driver-padding", "off", *CLEAN], 5),
    (["--detect", "races", *subject("pictures")], 1),
    (["--detect", "races", "--min-leak-count", "1000", *scenario("LeakedBuffer")], 1)])
def test_what_was_not_looked_for_is_not_fixed(browser, runs, command, lost):
    report = runs.report(command, "--baseline", runs.record(PICTURES))
    summary = report.json["summary"]
    assert (summary["not_rechecked"], summary["fixed"] + summary["unchanged"]) == (lost, 6 - lost)
    assert f"Not rechecked: {lost} finding" in browser.open(report.url).text("#doubts")


def test_nor_is_what_did_not_run(runs):
    both = runs.record(in_turn(subject("history"), scenario("LeakedBuffer")))
    assert runs.report(subject("history"), "--baseline", both).json["summary"]["not_rechecked"] == 1
    no_objects = runs.edited(runs.record(CLEAN), lambda record: record.get("totals", {}).clear())
    idle = runs.view("--baseline", SAMPLE, no_objects)
    assert idle.json["summary"]["not_rechecked"] == 2
    assert "the program made no OpenCL object" in idle.render("text")


def sarif_results(report):
    return json.loads(report.render("sarif"))["runs"][0]["results"]


def test_sarif_has_the_fixed_ones(compared):
    states = sorted((result["baselineState"], result["level"]) for result in sarif_results(compared))
    assert states == [("absent", "none"), *[("new", "error")] * 3, *[("unchanged", "error")] * 4]
    prints = [result["partialFingerprints"]["clsan/v2"] for result in sarif_results(compared)
              if "partialFingerprints" in result]
    assert len(set(prints)) == len(prints)


@pytest.mark.parametrize("frames, uri", [([], "file:///opt/example/filter"),
                                         ([{"offset": 1}], "file:///opt/example/filter"),
                                         ([{"offset": 1}, {"module": "/usr/lib/libjvm.so"}],
                                          "file:///usr/lib/libjvm.so")])
def test_every_sarif_result_has_a_location(runs, frames, uri):
    def strip(record):
        if record["type"] == "stack":
            record["stack"]["frames"] = frames
    results = sarif_results(runs.view(runs.edited(SAMPLE, strip)))
    assert [result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in results] == [uri] * 2
