"""Runs under clsan, each made once, and their reports."""

import json
import os
import shlex
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
BUILD = Path(os.environ.get("CLSAN_BUILD", HERE / "../../build")).resolve()
CLSAN = str(BUILD / "bin/clsan")
SAMPLE = HERE / "../data/version1.clsan.jsonl"
# PICTURES on an NVIDIA H100 80GB HBM3, with its folders renamed.
FROM_AN_H100 = HERE / "../data/version1-h100.jsonl"


def subject(name):
    return [str(BUILD / "tests/page_subjects"), name]


def scenario(name, twin="buggy"):
    return [str(BUILD / "tests/clsan_scenarios"), name, twin]


def kernels(file):
    return ["--detect", "all", str(BUILD / "tests/run_kernels"), str(BUILD / "tests/data" / file), "", "1", "2"]


def in_turn(*commands):
    return ["sh", "-c", "; ".join(map(shlex.join, commands))]


def mpirun(ranks, command):
    return ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "plm", "isolated", "-n", str(ranks), *command]


CLEAN = scenario("CleanLaunch", "correct")
# Only one rank has the second leak.
JOB = mpirun(12, ["sh", "-c", f"if [ $OMPI_COMM_WORLD_RANK = 11 ]; then {' '.join(scenario('LeakedBuffer'))}; "
                              f"else {' '.join(subject('history'))}; fi"])
FIXED_FIRST = ["env", "FIRST_IS_FIXED=1", *subject("thrice")]
PICTURES = ["--detect", "races", "--kernel-filter", "reduce|blur", *subject("pictures")]

# The name of each starts with the kind that it shows.
EXAMPLES = {
    "leak": subject("history"),
    "over-release": scenario("BufferReleasedTwice"),
    "use-after-release": scenario("ReleasedArgumentAtLaunch"),
    "invalid-handle": scenario("HandleOfTheWrongType"),
    "out-of-bounds-write": PICTURES,
    "out-of-bounds-write in local memory": ["--kernel-checks", *scenario("SomeRepeatsHaveLessLocalMemory")],
    "out-of-bounds-write in an image": ["--kernel-checks", *scenario("WriteOutsideImage")],
    "out-of-bounds-read": PICTURES,
    "out-of-bounds-transfer": scenario("ReadPastTheEnd"),
    "write-to-read-only": ["--kernel-checks", *scenario("KernelIgnoresAccessFlags")],
    "read-from-write-only": ["--kernel-checks", *scenario("KernelIgnoresAccessFlags")],
    "misaligned-access": ["--kernel-checks", *scenario("MisalignedVectorIsHarmless")],
    "use-while-mapped": scenario("LaunchWritesWhatIsMappedForReading"),
    "freed-while-in-use": scenario("DestinationFreedTooEarly"),
    "host-memory-changed": scenario("SourceChangedTooEarly"),
    "uninitialized-read": scenario("InputNeverWritten"),
    "uninitialized-read in a kernel": kernels("values.cl"),
    "growth": subject("growing"),
    "stranded-user-event": scenario("UserEventNeverCompleted"),
    "command-race": PICTURES,
    "command-race on one queue": ["--kernel-checks", *scenario("BlockingReadOvertakesAKernel")],
    "invalid-call": scenario("LaunchWithAnArgumentNotSet"),
    "host-race": ["--detect", "host", *scenario("DownloadReadBeforeTheWait")],
    "data-race": PICTURES,
    "barrier-divergence": kernels("divergence.cl"),
    "not-a-number": kernels("values.cl"),
}


class Report:
    def __init__(self, page, arguments):
        self.arguments = [str(argument) for argument in arguments]
        page.write_text(self.render("html"))
        self.url = page.as_uri()
        self.json = json.loads(self.render("json"))

    def render(self, form, *flags):
        done = subprocess.run([CLSAN, "report", "--format", form, *flags, *self.arguments], capture_output=True,
                              text=True, timeout=60)
        assert done.returncode in (0, 23), done.stderr
        return done.stdout

    def first(self, kind):
        return next(finding for finding in self.json["findings"] if finding["kind"] == kind)

    def open_at(self, browser, kind, width=1280):
        """Follows the link of the first finding of this kind."""
        browser.open(f"{self.url}#kind={kind}", width)
        return browser.open(browser.value("all('.permalink')[0].href"), width)


class Runs:
    def __init__(self, folder):
        self.folder = folder
        self.recordings = {}

    def fresh_path(self, suffix=""):
        return self.folder / f"{len(list(self.folder.iterdir()))}{suffix}"

    def record(self, command):
        if tuple(command) not in self.recordings:
            output = self.recordings[tuple(command)] = self.fresh_path()
            subprocess.run([CLSAN, "--output", output, *command], capture_output=True, timeout=120)
        return self.recordings[tuple(command)]

    def edited(self, recording, edit):
        """For what no run on this machine gives. `edit` changes a record in place."""
        file = next(recording.iterdir()) if recording.is_dir() else recording
        records = [json.loads(line) for line in file.read_text().splitlines()]
        for record in records:
            edit(record)
        path = self.fresh_path(".clsan.jsonl")
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    def view(self, *arguments):
        return Report(self.fresh_path(".html"), arguments)

    def report(self, command, *flags):
        return self.view(*flags, self.record(command))

    def example(self, name):
        if name != "wrong-proof":
            return self.report(EXAMPLES[name])

        # Only a fault of clsan's own would give one.
        def rename(record):
            if record.get("finding", {}).get("kind") == "out-of-bounds-read":
                record["finding"]["kind"] = name
        return self.view(self.edited(self.record(PICTURES), rename))


ALL_EXAMPLES = [*EXAMPLES, "wrong-proof"]
