#!/usr/bin/python3
"""Runs workloads bare, under clsan and under any peers, interleaved, and prints Markdown tables."""
import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, NamedTuple, Optional

from instructions import count_instructions
from programs import BUILD_HEAVY, build_heavy_program, numerical_libraries, real_programs

Command = list[str]
MEGABYTE = 1 << 20


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    out: str
    status: int

    @property
    def loop_seconds(self) -> float:
        return float(self.out.split()[-2])

    @property
    def resident_bytes(self) -> int:
        return int(self.out.split()[-1])


def run(command: Command) -> Run:
    with tempfile.TemporaryFile() as out:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(max(0, out.tell() - 4096))
        return Run(seconds, usage.ru_maxrss * 1024, out.read().decode(errors="replace"), status)


def require(program: str) -> None:
    if not shutil.which(program):
        sys.exit(f"cannot run {program}")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.runs: int = options.runs
        self.peer_runs: int = options.peer_runs or options.runs
        self.only: list[str] = options.only
        self.clsan = str(options.build / "bin/clsan")
        self.workloads = str(options.build / "tests/clsan_workloads")
        self.kernel_program = str(options.build / "tests/clsan_kernels")
        self.scaling_program = str(options.build / "tests/clsan_scaling")
        self.library = str((options.build / "lib/libclsan.so").resolve())
        self.side: int = options.side
        self.detect = ["--detect", options.detect] if options.detect else []
        self.tools = {"clsan": [self.clsan, "--error-exitcode", "0", *["--kernel-checks"] * options.kernel_checks,
                                *self.detect, "--"]}
        for peer in options.peer:
            name, _, command = peer.partition("=")
            if not command.strip() or name in ("bare", *self.tools):
                sys.exit(f"--peer {peer}: expected NAME=COMMAND, with a name of its own")
            self.tools[name] = shlex.split(command)
        for program in (self.workloads, self.kernel_program, *(tool[0] for tool in self.tools.values())):
            require(program)
        self.pattern_names = subprocess.check_output([self.workloads], text=True).split()
        self.kernel_names = subprocess.check_output([self.kernel_program], text=True).split()
        known = [*self.pattern_names, *self.kernel_names, *real_programs(), *numerical_libraries(1),
                 *BUILD_HEAVY]
        if unknown := set(self.only) - set(known):
            sys.exit(f"no workload is called {min(unknown)}; there are: {' '.join(known)}")

    def interleave(self, command: Command, names: list[str]) -> dict[str, list[Run]]:
        results: dict[str, list[Run]] = {name: [] for name in ["bare", *names]}
        for turn in range(self.runs):
            for name in list(results)[::-1 if turn % 2 else 1]:
                if name in ("bare", "clsan") or turn < self.peer_runs:
                    results[name].append(run(self.tools.get(name, []) + command))
        if any(one.status for name in ("bare", "clsan") for one in results[name]):
            sys.exit(f"failed: {shlex.join(command)}")
        return results

    def compare(self, commands: dict[str, Command], seconds: Callable[[Run], float],
                result: Callable[[Run], str] = lambda one: "") -> None:
        heading("Workload", "Bare, s", *self.tools, "clsan, whole process", "Bare, MB", "clsan, MB")
        medians: dict[str, list[float]] = {tool: [] for tool in self.tools}
        for name, command in commands.items():
            if self.only and name not in self.only:
                continue
            results = self.interleave(command, list(self.tools))
            if result(results["clsan"][0]) != result(results["bare"][0]):
                name += " (its result differs under clsan)"
            cells = []
            for tool in self.tools:
                if any(one.status or (results["bare"][0].out and not one.out) for one in results[tool]):
                    cells.append("failed")
                    continue
                ratios = [seconds(one) / seconds(bare) for one, bare in zip(results[tool], results["bare"])]
                cells.append(f"{statistics.median(ratios):.2f} ({min(ratios):.2f}-{max(ratios):.2f})")
                medians[tool].append(statistics.median(ratios))
            whole = statistics.median(a.seconds / b.seconds for a, b in zip(results["clsan"], results["bare"]))
            peaks = [statistics.median(one.peak_bytes for one in results[tool]) for tool in ("bare", "clsan")]
            row(name, f"{statistics.median(map(seconds, results['bare'])):.3g}", *cells, f"{whole:.2f}",
                *(round(peak / MEGABYTE) for peak in peaks))
        if medians["clsan"]:
            means = (f"{statistics.geometric_mean(ratios):.3f}" if len(ratios) == len(medians["clsan"]) else ""
                     for ratios in medians.values())
            row("Geometric mean", "", *means, "", "", "")

    def patterns(self) -> None:
        run([self.workloads, "matmul", "1"])  # Fills the driver's cache.
        self.compare({name: [self.workloads, name] for name in self.pattern_names}, lambda one: one.loop_seconds)

    def programs(self, commands: Optional[dict[str, Command]] = None) -> None:
        if int(subprocess.check_output([self.workloads, "platforms"])) != 1:
            sys.exit("each real program picks its own device; point OCL_ICD_VENDORS at one driver's .icd file")
        commands = commands or real_programs()
        for name, command in commands.items():
            if not self.only or name in self.only:
                require(command[0])
                run(command)
                run(self.tools["clsan"] + command)
        self.compare(commands, lambda one: one.seconds)

    def libraries(self) -> None:
        self.programs(numerical_libraries(self.side))

    def cold(self) -> None:
        heading("Program", "Empty caches: bare, s", "Kernel checks, s", "Ratio", "Warm: bare, s", "Kernel checks, s")
        device = subprocess.check_output([self.workloads, "device"], text=True).strip()

        def cold_and_warm(name: str, is_checked: bool) -> list[float]:
            with tempfile.TemporaryDirectory() as folder:
                log = Path(folder, "log")
                command = ["env", f"XDG_CACHE_HOME={folder}", f"CUDA_CACHE_PATH={folder}",
                           *[self.clsan, "--kernel-checks", "--error-exitcode=0", f"--log-file={log}"] * is_checked,
                           *build_heavy_program(name, Path(folder), device)]
                runs = [run(command), run(command)]
                if any(one.status for one in runs) or (is_checked and " proved" not in log.read_text()):
                    sys.exit(f"failed, or launched nothing: {name}")
            return [one.seconds for one in runs]

        for name in (name for name in BUILD_HEAVY if not self.only or name in self.only):
            times = [cold_and_warm(name, False) + cold_and_warm(name, True) for _ in range(self.runs)]
            bare, warm_bare, checked, warm_checked = (statistics.median(one[i] for one in times) for i in range(4))
            row(name, f"{bare:.1f}", f"{checked:.1f}", f"{checked / bare:.2f}", f"{warm_bare:.1f}",
                f"{warm_checked:.1f}")

    def kernels(self) -> None:
        plain = self.tools["clsan"]
        self.tools["clsan"] = [self.clsan, "--kernel-checks", *self.detect, "--"]
        print("\nOne launch, with kernel checks:")
        commands = {name: [self.kernel_program, name, str(self.side)] for name in self.kernel_names}
        self.compare(commands, lambda one: one.loop_seconds, result=lambda one: one.out.split()[-3])
        self.tools["clsan"] = plain

    def medians(self, arguments: Command, measure: Callable[[Run], float]) -> tuple[float, float]:
        results = self.interleave([self.workloads, *arguments], ["clsan"])
        return statistics.median(map(measure, results["bare"])), statistics.median(map(measure, results["clsan"]))

    def startup(self) -> None:
        heading("Whole process", "Bare, ms", "clsan, ms")
        for name, arguments in (("start, one launch and exit", ["one-launch"]),
                                ("the same with three matrices to upload, and three kernels", ["events", "0"])):
            row(name, *(f"{1000 * seconds:.0f}" for seconds in self.medians(arguments, lambda one: one.seconds)))

    def scaling(self) -> None:
        heading("Live buffers", "Launch: bare, µs", "clsan", "Retain, release, create, release: bare, µs", "clsan")
        for live in ("1000", "1000000"):
            launch = self.medians(["launches-among-buffers", live], lambda one: one.loop_seconds / 20_000)
            calls = self.medians(["calls-among-buffers", live], lambda one: one.loop_seconds / 200_000)
            row(live, *(f"{1e6 * seconds:.2f}" for seconds in (*launch, *calls)))

    def growth(self) -> None:
        heading("Pattern", "N", "Time at 10 N over N: bare", "clsan", "clsan at 10 N, whole process, s")
        for line in subprocess.check_output([self.scaling_program], text=True).splitlines():
            name, count = line.split()
            small, large = (self.interleave([self.scaling_program, name, n], ["clsan"]) for n in (count, count + "0"))
            ratios = (min(one.loop_seconds for one in large[tool]) / min(one.loop_seconds for one in small[tool])
                      for tool in ("bare", "clsan"))
            row(name, count, *(f"{ratio:.0f}" for ratio in ratios), f"{min(one.seconds for one in large['clsan']):.2f}")

    def instructions(self) -> None:
        require("valgrind")
        heading("Workload", "Instructions in clsan and libunwind, for each launch")
        for name in ("same-launch", "tiny-launches", "changing-sizes", "changing-scalars", "events", "chained-events",
                     "arena"):
            # The first run fills the driver's cache, which is another for valgrind's processor.
            _, few, many = (count_instructions(self.library, [self.workloads, name, n]) for n in ("1", "5000", "25000"))
            row(name, (many - few) // 20_000)

    def memory(self) -> None:
        def added(check: str, *arguments: str) -> int:
            command = [self.workloads, *arguments]
            return run([self.clsan, "--check", check, "--", *command]).resident_bytes - run(command).resident_bytes

        heading("Memory that clsan adds", "Bytes")
        added("batched", "many-used-buffers", "1000")  # Fills the driver's cache.
        for name, check in (("without bands", "off"), ("with bands and the driver's padded parent", "batched")):
            growth = added(check, "many-live-buffers", "600000") - added(check, "many-live-buffers", "100000")
            row(f"for each live buffer: {name}", growth // 500_000)
        few, many = (run([*self.tools["clsan"], self.workloads, "many-live-buffers", n]).resident_bytes
                     - run([self.workloads, "many-padded-buffers", n]).resident_bytes for n in ("100000", "600000"))
        row("for each live buffer: clsan's own records, with bands", (many - few) // 500_000)
        growth = added("batched", "many-used-buffers", "300000") - added("batched", "many-used-buffers", "100000")
        row("for each live buffer that a kernel has had, with the driver's padded parent", growth // 200_000)
        few, many = (added("batched", "repeats-on-temporaries", n) for n in ("200", "1200"))
        row("for each kernel that has repeated launches on 100 temporaries", (many - few) // 1000)
        for pairs in (1_000_000, 10_000_000):
            row(f"after {pairs:,} create/release pairs", added("batched", "create-release", str(pairs)))

    def viewer(self) -> None:
        heading("Leaked objects", "Sites", "Format", "Seconds", "MB")
        for sites in (1_000, 10_000):
            with tempfile.TemporaryDirectory() as folder:
                run([self.clsan, "--output", folder, self.workloads, "leak-sites", str(sites)])
                for form in ("text", "json", "html"):
                    views = [run([self.clsan, "report", "--format", form, folder]) for _ in range(self.runs)]
                    row(100 * sites, sites, form, f"{statistics.median(view.seconds for view in views):.2f}",
                        views[0].peak_bytes // MEGABYTE)


def main() -> None:
    suites = ["patterns", "programs", "kernels", "startup", "scaling", "growth", "instructions", "memory", "viewer",
              "libraries", "cold"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="a build folder, with its tests")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND", help="put before each workload")
    parser.add_argument("--runs", type=positive, default=5)
    parser.add_argument("--peer-runs", type=positive, help="fewer runs for the peers, if they are slow")
    parser.add_argument("--side", type=positive, default=256, help="of kernels' and gemm's data; a multiple of 16")
    parser.add_argument("--suite", action="append", choices=suites, help="default: all but the last two")
    parser.add_argument("--kernel-checks", action="store_true", help="for patterns, programs and libraries too")
    parser.add_argument("--detect", metavar="LIST", help="clsan's option of that name, for kernels too")
    parser.add_argument("only", nargs="*", help="names of patterns, programs or kernels")
    options = parser.parse_args()
    benchmark = Benchmark(options)
    print("Device:", subprocess.check_output([benchmark.workloads, "device"], text=True).strip())
    print(f"Time over bare: median (least-most) of {options.runs} interleaved runs. MB is peak resident memory.")
    for suite in options.suite or suites[:-2]:
        getattr(benchmark, suite)()


if __name__ == "__main__":
    main()
