"""Findings in the suites that have been traced to a fault in the program. Any other finding fails the run."""
import re
from typing import NamedTuple, Optional


class RealFinding(NamedTuple):
    job: str  # A pattern for SUITE/NAME,
    finding: str  # and one for "KIND: MESSAGE".
    cause: str
    needs_the_fault: bool = False  # The job passes only while the bad access goes through.
    on_failure: bool = False  # It lies on an error path, so it is no excuse in a job that passes bare.


REAL_FINDINGS: list[RealFinding] = [
    RealFinding("piglit", r"leak: \d+ events? \((NDRangeKernel|Task)", "piglit waits for the event, and drops it"),
    RealFinding("piglit-programs/(image-|sampler|store-hi16-generic)", "leak: 1 (context|queue)",
                "it gives up when the build fails", on_failure=True),
    RealFinding("piglit-programs/(bswap|clz-optimizations|pyrit-wpa-psk)", "out-of-bounds",
                "the test's buffers are too small for its range; Oclgrind agrees"),
    RealFinding("piglit-programs/(constant-load|builtin/atomic/atomic_int64_cmpxchg-local)", "out-of-bounds",
                "an argument is half the size that the kernel uses; Oclgrind agrees", needs_the_fault=True),
    RealFinding("piglit-api/cl-(api-(create-(buffer|command-queue|context-from-type)|enqueue-copy-buffer|retain_release"
                "-event)|custom-(flush-after|r600|use-sub-buffer))", "leak", "Khronos's lifetime layer finds the same"),
    RealFinding("piglit-api/cl-api-(create-context|enqueue-map-buffer)$", r"leak: \d+ (context|mapping)",
                "the driver accepts a call that the test expects it to refuse", on_failure=True),
    RealFinding("piglit-api/cl-custom-buffer-flags", r"leak: \d+ mappings", "it makes 15 maps and 10 unmaps"),
    RealFinding("piglit-api/cl-api-enqueue-(fill-|read_write)", "out-of-bounds-transfer", "made to see the error code"),
    RealFinding("piglit-api/cl-api-(enqueue-read_write|get-event-info|retain_release-event)",
                "uninitialized-read: clEnqueueReadBuffer", "the test reads a new buffer, and ignores what it gets"),
    RealFinding("piglit-api/cl-api-", "invalid-call: .* was refused", "made to see the error code"),
    RealFinding("clfft/(-x 1024|.* --double)$", "leak",
                "it gives up when Intel's compiler refuses its kernel, or Rusticl lacks doubles", on_failure=True),
    RealFinding("clpeak/kernel-latency", "uninitialized-read", "it times launches on an input that it never fills"),
    RealFinding("hashcat", "write-to-read-only", "its kernels clear and fill buffers that it made CL_MEM_READ_ONLY"),
    RealFinding("hashcat", "uninitialized-read: clEnqueueReadBuffer",
                "it measures a GPU's free memory by reading from new buffers until that fails"),
    RealFinding("ffmpeg/pad", "out-of-bounds-write: .* outside an image",
                "the range is rounded up to 16, and the kernel does not test its position"),
    RealFinding("ffmpeg/pad", "leak: 1 (context|queue)",
                "it gives up when that write faults on a GPU", on_failure=True),
    RealFinding("opencv/geometry", "uninitialized-read: clEnqueueReadBuffer",
                "on a discrete GPU, warpAffine downloads a new UMat before it overwrites it"),
    RealFinding("opencv/filters", "leak: 2 programs", "boxFilter builds two, and the program cache is never freed"),
    RealFinding("piglit-programs/(scalar|vector)-arithmetic-float", "not-a-number",
                "the test expects it, as of inf * 0"),
    RealFinding("clfft", "data-race", "it transforms in place, and its barriers fence only local memory"),
    RealFinding("opencv/filters", 'data-race: .* "stage2_hysteresis"',
                "Canny's work-items mark pixels of the map that others are testing"),
    RealFinding("pyopencl/(scans|sorting)", 'data-race: .* "scan_lev1"',
                "the first work-item reads the others' last sum from global memory after a barrier for local memory"),
    RealFinding("pyfai", r"leak: \d+ kernels",
                "PyOpenCL's all_kernels() retains each new kernel, whose count is then 2"),
]


def explain(job: str, finding: str, passes_bare: bool) -> Optional[RealFinding]:
    possible = (real for real in REAL_FINDINGS if not (real.on_failure and passes_bare))
    return next((real for real in possible if re.match(real.job, job) and re.match(real.finding, finding)), None)
