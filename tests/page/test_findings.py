"""Each kind of finding, with its numbers and its pictures."""

import json
import re

import pytest

from runs import ALL_EXAMPLES, BUILD, EXAMPLES, FROM_AN_H100, PICTURES, SAMPLE, subject

MARKUP = "</script><img src=x onerror=window.injected=1><!--&amp;{DATA}"


def expect_numbers_of_the_json(browser, report):
    findings, summary = report.json["findings"], report.json["summary"]
    sizes = [finding["bytes"] + sum(side["changed"] for side in finding["damage"]) for finding in findings]
    assert browser.texts(".finding .kind") == [finding["kind"] for finding in findings]
    assert browser.texts(".finding .message") == [finding["message"] for finding in findings]
    assert browser.texts(".finding .count") == [f"{finding['count']:,}" for finding in findings]
    assert browser.texts(".finding .size") == [f"{size:,}" if size else "" for size in sizes]
    keys = ["errors", "warnings", "objects", "guarded_buffers", "buffers", "launches",
            *["checked_launches", "proved_launches"] * summary["kernel_checks"]]
    shown = re.findall(r"\d[\d,]*\d|\d", browser.text("#verdict, #totals"))
    assert shown[:len(keys) + 1] == [f"{summary[key]:,}" for key in keys] + [str(len(report.json["processes"]))]


def test_there_is_an_example_of_every_kind(runs):
    rules = json.loads(runs.view(SAMPLE).render("sarif"))["runs"][0]["tool"]["driver"]["rules"]
    assert {name.split()[0] for name in ALL_EXAMPLES} == {rule["id"] for rule in rules}


@pytest.mark.parametrize("name", ALL_EXAMPLES)
def test_page_equals_the_json(browser, runs, name):
    report = runs.example(name)
    finding = report.first(name.split()[0])
    expect_numbers_of_the_json(report.open_at(browser, finding["kind"]), report)
    body = browser.text(".linked .body")
    assert all(line.removeprefix("| ") in body for line in finding["details"])
    assert len(browser.texts(".linked .stack")) == len(finding["sites"])
    assert sorted(map(int, browser.texts(".linked .marked .number"))) == \
        sorted({access["line"] for access in finding["accesses"]})
    has_place = finding["damage"] or finding["shared_bytes"] or \
        any(access["size"] or access["pixel"] for access in finding["accesses"][:1])
    assert bool(browser.texts(".linked .mark")) == bool(has_place)


@pytest.fixture(params=["here", "h100"])
def pictures(request, runs):
    return runs.report(PICTURES) if request.param == "here" else runs.view(FROM_AN_H100)


def test_numbers_and_device(browser, pictures):
    expect_numbers_of_the_json(browser.open(pictures.url), pictures)
    assert pictures.json["processes"][0]["devices"][0] in browser.text("#totals")
    assert "at the end 100 sub-buffers (209,715,200 bytes)" in browser.text(".live-site")


def test_bad_bytes_lie_after_the_object(browser, pictures):
    for kind, label in [("out-of-bounds-write", "bytes 4000..4095"), ("out-of-bounds-read", "bytes 4096..4099")]:
        pictures.open_at(browser, kind)
        assert label in browser.text(".linked .bytes figcaption")
        assert browser.box(".linked .mark:not(.faint)")[0] == pytest.approx(browser.box(".linked .inside")[2], abs=1)
        assert browser.texts(".linked .inside .mark") == []


def test_pixel_past_the_last_slice_lies_outside_the_image(browser, runs):
    def deepen(record):
        for access in record.get("finding", {}).get("accesses", []):
            access.update(pixel=[3, 3, 9], image_extent=[8, 8, 4])
    browser.open(runs.view(runs.edited(runs.record(EXAMPLES["out-of-bounds-write in an image"]), deepen)).url)
    assert browser.box(".pixels .mark")[1] > browser.box(".pixels .inside")[3]


def test_commands_of_a_race_are_on_their_queues(browser, pictures):
    first, second = pictures.open_at(browser, "command-race").texts(".linked .lane")
    assert first.startswith("Queue 1") and 'kernel "fill" writes a 4096-byte buffer' in first
    assert second.startswith("Queue 2") and "clEnqueueReadBuffer reads" in second
    assert "bytes 0..399" in browser.text(".linked .bytes")
    browser.click(".linked .lane summary", "Queue 2")
    assert "#0 clCreateCommandQueue" in browser.text(".linked .lane .stack")


def test_commands_on_one_queue_share_its_lane(browser, runs):
    lane, = runs.example("command-race on one queue").open_at(browser, "command-race").texts(".linked .lane")
    assert lane.startswith("Out-of-order queue 2") and lane.index("count_up") < lane.index("clEnqueueReadBuffer reads")


def test_racing_lines_are_marked_in_the_source(browser, pictures):
    pictures.open_at(browser, "data-race")
    load, store = browser.texts(".linked .marked .code")
    assert "other = part[id + step];\nread by" in load and "part[id] += other;\nread and written by" in store
    assert browser.texts(".linked .number") == [str(line) for line in range(7, 21)]
    assert "    // Each step needs a barrier." in browser.texts(".linked .code")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_source_keeps_its_numbers_past_includes_and_line_directives(browser, runs, tmp_path, ending):
    (tmp_path / "get.h").write_text("// Reads.\nint get(global int* a, int i) {\n  /* Far. */\n  return a[i];\n}\n")
    (tmp_path / "k.cl").write_bytes(ending.join([
        f'\ufeff#include "{tmp_path}/get.h"', "kernel void k(global int* a, global int* b, local int* c, int n) {",
        "#line 100", "  b[0] = get(a, n);", "", f"  // {MARKUP}", "  b[n] = 1;", "}"]).encode())
    report = runs.report(["--kernel-checks", str(BUILD / "tests/run_kernels"), str(tmp_path / "k.cl"), "", "99"])
    for kind, lines in [("read", {"3": "  /* Far. */", "5": "}"}), ("write", {"101": "", "102": f"  // {MARKUP}"})]:
        report.open_at(browser, f"out-of-bounds-{kind}")
        assert lines.items() <= dict(zip(browser.texts(".linked .number"), browser.texts(".linked .code"))).items()


def test_users_text_stays_text(browser, runs):
    def spoil(node):
        for key, value in node.items() if isinstance(node, dict) else enumerate(node):
            if isinstance(value, str) and key not in ("type", "format", "kind"):
                node[key] = value + MARKUP
            elif isinstance(value, (dict, list)):
                spoil(value)
    spoiled = [runs.edited(runs.record(command), spoil) for command in (PICTURES, subject("views-aborted"))]
    browser.open(runs.view(*spoiled).url + "#site=0")
    for _ in range(2):
        browser.value("all('details:not([open]) > summary').forEach((summary) => summary.click())")
    assert browser.value("[all('img, main script').length, 'injected' in window]") == [0, False]
    for section in ("header", "#findings", "#alive", "#live", "#flame", "#keeps", "#unchecked", "#processes"):
        assert MARKUP in browser.text(section)
