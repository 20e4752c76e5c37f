"""Debian's OpenCL programs and some in SYCL, as jobs whose outcome must not depend on clsan."""
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Optional

HERE = Path(__file__).resolve().parent
DPCPP = Path(os.environ.get("DPCPP_DIR", HERE.parents[1] / "build/dpcpp"))
PIGLIT = Path(os.environ.get("PIGLIT_DIR", "/usr/lib/x86_64-linux-gnu/piglit"))


class Bug(NamedTuple):
    kind: str
    file: str
    line: int


class Job(NamedTuple):
    name: str
    command: list[str]
    result: str  # A pattern for the parts of the output that must be the same under clsan.
    success: str = ""  # One that the output must have, beside a status of 0.
    quick: bool = False
    needs_kernel_checks: bool = False
    bug: Optional[Bug] = None  # It is the job's one finding, and the job is never run bare.


def piglit_job(name: str, *command: Path, quick: bool = False) -> Job:
    return Job(name, [str(word) for word in command], r"PIGLIT: .*", r'"result": "pass"', quick)


def piglit_api() -> Iterator[Job]:
    for program in sorted([*PIGLIT.glob("bin/cl-api-*"), *PIGLIT.glob("bin/cl-custom-*")]):
        yield piglit_job(program.name, program, quick="buffer" in program.name)


def piglit_programs() -> Iterator[Job]:
    folder = PIGLIT / "tests/cl/program/execute"
    for file in sorted([*folder.rglob("*.cl"), *folder.rglob("*.program_test")]):
        quick = file.stem in ("calls-struct", "local-memory", "scratch-memory", "sha256-Ch")
        yield piglit_job(str(file.relative_to(folder)), PIGLIT / "bin/cl-program-tester", file, quick=quick)


def clblast() -> Iterator[Job]:
    for routine in ("axpy", "gemv", "gemm"):
        yield Job(routine, [f"clblast_test_x{routine}"], r"\d+ test\(s\) \w+", quick=routine == "axpy")


def clfft() -> Iterator[Job]:
    for shape in ("-x 1024", "-x 105 -b 7", "-x 65536 -o", "-x 64 -y 48", "-x 16 -y 16 -z 16 --double",
                  "-x 256 -o --inLayout 5 --outLayout 3", "-x 512 --inv --inLayout 2 --outLayout 2"):
        yield Job(shape, ["clFFT-client", "-a", *shape.split()], r"PASS|FAIL", "PASS", quick=shape == "-x 1024")


def clpeak() -> Iterator[Job]:
    for part in ("global-bandwidth", "compute-sp", "transfer-bandwidth", "kernel-latency"):
        yield Job(part, ["clpeak", f"--{part}"], r"(?m)^ +[a-zA-Z][\w ()]+?(?= *:)")


def hashcat() -> Iterator[Job]:
    common = shlex.split("--force --quiet --potfile-disable --restore-disable --logfile-disable -D 1,2 "
                         "--backend-ignore-cuda -a 3")
    for name, mode, digest in (("md5", "0", "900150983cd24fb0d6963f7d28e17f72"),
                               ("sha1", "100", "a9993e364706816aba3e25717850c26c9cd0d89d")):
        yield Job(name, ["hashcat", *common, "--session", name, "-m", mode, digest, "?l?l?l"], r"\w+:abc", ":abc")


def ffmpeg() -> Iterator[Job]:
    filters = ["avgblur_opencl=3", "boxblur_opencl", "convolution_opencl", "dilation_opencl", "erosion_opencl",
               "nlmeans_opencl=r=3:p=3", "pad_opencl=200:120", "prewitt_opencl", "roberts_opencl", "sobel_opencl",
               "transpose_opencl", "unsharp_opencl", "split[a][b];[a][b]overlay_opencl=x=10"]
    for graph in filters:
        command = shlex.split("ffmpeg -nostdin -v error -init_hw_device opencl=cl:0.0 -filter_hw_device cl "
                              "-f lavfi -i testsrc=s=162x98:d=0.2 -vf")
        command += [f"format=yuv420p,hwupload,{graph},hwdownload,format=yuv420p", "-f", "md5", "-"]
        yield Job(graph.split("]")[-1].split("_")[0], command, r"MD5=\w+", "MD5=", quick=graph == "sobel_opencl")


def script_jobs(script: str, parts: str) -> Iterator[Job]:
    for part in parts.split():
        yield Job(part, [sys.executable, str(HERE / script), part], r"digest \w+", "digest", part == parts.split()[0])


def sycl() -> Iterator[Job]:
    source = HERE / "use_sycl.cpp"
    on_its_driver = ["env", f"OCL_ICD_VENDORS={DPCPP}/etc/OpenCL/vendors/", f"LD_LIBRARY_PATH={DPCPP}/lib"]
    for program in sorted(DPCPP.glob("use_sycl_*")):
        for number, line in enumerate(source.read_text().splitlines(), 1):
            for way, kind in re.findall(r"// bug (\w+) (\S+)", line):
                job = Job(f"{way} {program.name[-2:]}", [*on_its_driver, str(program), way], r"\d+", r"\d",
                          needs_kernel_checks=True)
                yield job
                yield job._replace(name=f"{job.name} bug", command=[*job.command, "bug"],
                                   bug=Bug(kind, str(source), number))


SUITES: dict[str, Callable[[], Iterator[Job]]] = {
    "piglit-api": piglit_api,
    "piglit-programs": piglit_programs,
    "clblast": clblast,
    "clfft": clfft,
    "clpeak": clpeak,
    "hashcat": hashcat,
    "ffmpeg": ffmpeg,
    "opencv": lambda: script_jobs("use_opencv.py", "pipeline filters geometry statistics"),
    "pyopencl": lambda: script_jobs("use_pyopencl.py", "reductions scans sorting memory"),
    "pyfai": lambda: script_jobs("use_pyfai.py", "csr lut histogram"),
    "sycl": sycl,
}
