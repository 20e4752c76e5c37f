"""Finding a function, or a process."""

import pytest

from runs import JOB, PICTURES, SAMPLE, in_turn, subject


@pytest.mark.parametrize("query, place", [("keepincache", "its history"), ("MakeAtlas", "what it keeps alive")])
def test_function_that_is_out_of_sight(browser, runs, query, place):
    browser.open(runs.report(subject("history")).url).search(query)
    assert "sub-buffer" in browser.text(".finding .message")
    assert browser.texts(".finding .matched") == [f"matches in {place}"]


def test_word_in_a_kernels_source(browser, runs):
    browser.open(runs.report(PICTURES).url).search("get_local_size")
    assert browser.texts(".finding .kind, .finding .matched") == ["data-race", "matches in its kernel's source"]


def test_program_with_a_space_in_its_name(browser, runs, tmp_path):
    program, name = subject("history")
    (tmp_path / "my program").symlink_to(program)
    browser.open(runs.report([str(tmp_path / "my program"), name]).url)
    assert browser.text("#processes td b").startswith("my program ")


def test_all_words_must_match_and_slash_starts_a_search(browser, runs):
    browser.open(runs.view(SAMPLE).url).type("/filter.cpp past")
    assert browser.texts(".finding .kind") == ["out-of-bounds-write"]
    browser.search("CACHE.cpp no-such-word")
    assert browser.texts(".finding") == []


def test_ranks_of_a_real_job(browser, runs):
    report = runs.report(JOB)
    host = report.json["processes"][0]["host"]
    ranks = [f"rank {rank} on {host}" for rank in range(12)]
    browser.open(report.url)
    assert browser.texts("#processes td b")[:12] == ranks  # mpirun may look at the devices too.
    assert browser.text(".had-it") == "in " + ", ".join(ranks[:11])
    last = next(process for process in report.json["processes"] if process["rank"] == 11)
    for query, counts in [("rank 1", ["11", "11"]), ("rank 11", ["1"]), ("rank 12", []), (str(last["pid"]), ["1"])]:
        browser.search(query)
        assert browser.texts(".finding .count") == counts, query
    browser.click("#processes a", "1 finding")
    assert browser.texts(".finding .count") == ["1"] and browser.in_view("#findings")


def test_processes_without_ranks_are_in_order_and_can_be_told_apart(browser, runs):
    report = runs.report(in_turn(subject("views"), subject("history"), subject("views")))
    browser.open(report.url)
    assert [text.split()[-1] for text in browser.texts("#processes td .where")] == ["views", "history", "views"]
    assert len(set(browser.texts("#processes td b"))) == 3
    browser.search('"page_subjects history"')
    assert len(browser.texts(".finding")) == 2


def test_same_rank_of_two_jobs(browser, runs):
    def as_rank(pid):
        return runs.edited(SAMPLE, lambda record: record.get("process", {}).update(rank=0, pid=pid))
    names = browser.open(runs.view(as_rank(8), as_rank(7), as_rank(7)).url).texts("#processes td b")
    assert sorted(names) == [f"rank 0 on workstation (filter {end}" for end in ("7)", "7) #2", "8)")]
