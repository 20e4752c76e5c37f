#!/usr/bin/python3
"""Runs other people's programs bare and under clsan, compares the outcomes, and prints a Markdown table."""
import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from real_findings import explain
from suites import SUITES, Bug, Job

COLUMNS = ["Jobs", "Pass bare", "Pass under clsan", "Real findings", "Other findings"]
KERNEL_COLUMNS = ["Kernels checked", "Kernels not checked", "Launches", "Launches proved"]


class Outcome(NamedTuple):
    passed: bool
    result: list[str]
    output: str


def run(job: Job, prefix: list[str], seconds: int) -> Outcome:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        child = subprocess.Popen(prefix + job.command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                 start_new_session=True)
        try:
            child.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        log.seek(0)
        output = log.read().decode(errors="replace")
    own_output = re.sub(r"(?ms)^==\w+== .*", "", output)
    passed = child.returncode == 0 and bool(re.search(job.success, own_output))
    return Outcome(passed, re.findall(job.result, own_output), f"{output}\nstatus {child.returncode}\n")


def compare(suite: str, job: Job, options: argparse.Namespace) -> Counter[str]:
    name = f"{suite}/{job.name}"
    folder = options.keep / re.sub(r"[^\w.-]", "_", name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    clsan = str(options.build.resolve() / "bin/clsan")
    bare = Outcome(False, [], "not run\n") if job.bug else run(job, [], options.timeout)
    flags = ["--error-exitcode", "0", "--output", str(folder),
             *["--kernel-checks"] * (options.kernel_checks or job.needs_kernel_checks),
             *["--verify-proofs"] * options.verify_proofs, *["--detect", options.detect] * bool(options.detect)]
    checked = run(job, [clsan, *flags, "--"], 3 * options.timeout)
    (folder / "bare.txt").write_text(bare.output)
    (folder / "clsan.txt").write_text(checked.output)

    counts = Counter({"Jobs": 1, "Pass bare": int(bare.passed), "Pass under clsan": int(checked.passed)})
    view = subprocess.run([clsan, "report", "--format", "json", folder], capture_output=True, check=False)
    report = json.loads(view.stdout) if view.stdout else {"findings": [], "unchecked": [], "summary": {}}
    may_differ = not bare.passed
    if job.bug:
        found = [Bug(finding["kind"], access["file"], access["line"])
                 for finding in report["findings"] for access in finding["accesses"] or [{"file": "", "line": 0}]]
        counts.update(["Real findings"] if found == [job.bug] else ["problems"])
        if found != [job.bug]:
            print(f"{name}: expected {job.bug}, and got {found}", file=sys.stderr)
    if job.needs_kernel_checks and report["summary"].get("unchecked_launches") != 0:
        counts["problems"] += 1
        print(f"{name}: a launch went without kernel checks", file=sys.stderr)
    for finding in [] if job.bug else report["findings"]:
        headline = f"{finding['kind']}: {finding['message']}"
        real = explain(name, headline, bare.passed)
        counts.update(["Real findings"] if real else ["Other findings", "problems"])
        may_differ = may_differ or bool(real and real.needs_the_fault)
        if not real:
            print(f"{name}: {headline}", file=sys.stderr)
    if not may_differ and (not checked.passed or checked.result != bare.result):
        counts["problems"] += 1
        print(f"{name}: {'gives another result' if checked.passed else 'fails'} under clsan", file=sys.stderr)
    counts["Kernels checked"] = report["summary"].get("checked_kernels", 0)
    counts["Launches"] = report["summary"].get("launches", 0)
    counts["Launches proved"] = report["summary"].get("proved_launches", 0)
    counts["Kernels not checked"] = sum(
        skip["count"] for skip in report["unchecked"] if skip["what"].startswith("kernels without"))
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Point OCL_ICD_VENDORS at one driver's .icd file.")
    parser.add_argument("--build", type=Path, default=Path("build"), help="a build or installation of clsan")
    parser.add_argument("--keep", type=Path, help="folder for each job's output (default: BUILD/real-programs)")
    parser.add_argument("--quick", action="store_true", help="only a few jobs of each suite")
    parser.add_argument("--kernel-checks", action="store_true")
    parser.add_argument("--verify-proofs", action="store_true", help="kernel checks, at proved accesses too")
    parser.add_argument("--detect", metavar="LIST", help="clsan's option of that name")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many run at once")
    parser.add_argument("--timeout", type=int, default=600, help="seconds for a bare run; three times that with clsan")
    parser.add_argument("only", nargs="*", metavar="SUITE[/NAME]", help=f"of: {', '.join(SUITES)}")
    options = parser.parse_args()
    options.keep = (options.keep or options.build / "real-programs").resolve()

    chosen = [(suite, job) for suite, jobs in SUITES.items() for job in jobs() if (job.quick or not options.quick)
              and (not options.only or {suite, f"{suite}/{job.name}"} & set(options.only))]
    found = {name for suite, job in chosen for name in (suite, f"{suite}/{job.name}")}
    if absent := set(options.only or (["piglit-api"] if options.quick else SUITES)) - found:
        parser.error(f"no job of {min(absent)} was found; is it misspelt, or not installed?")
    for program in {str(options.build / "bin/clsan"), *(job.command[0] for _, job in chosen)}:
        if not shutil.which(program):
            parser.error(f"cannot run {program}")

    totals: dict[str, Counter[str]] = {suite: Counter() for suite, _ in chosen}
    with ThreadPoolExecutor(options.jobs) as pool:
        for (suite, _), counts in zip(chosen, pool.map(lambda pair: compare(pair[0], pair[1], options), chosen)):
            totals[suite].update(counts)
    columns = COLUMNS + KERNEL_COLUMNS * (options.kernel_checks or options.verify_proofs or bool(options.detect))
    print("| Suite |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for suite, counts in totals.items():
        print(f"| {suite} |", " | ".join(str(counts[column]) for column in columns), "|")
    print(f"\nEach job's output is in {options.keep}")
    return int(any(counts["problems"] or not counts["Pass bare"] for counts in totals.values()))


if __name__ == "__main__":
    sys.exit(main())
