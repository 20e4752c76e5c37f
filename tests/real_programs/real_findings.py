"""Findings in the suites that have been traced to a fault in the program. Any other finding fails the run."""
import re
from typing import NamedTuple, Optional


class RealFinding(NamedTuple):
    job: str  # A pattern for SUITE/NAME,
    finding: str  # and one for "KIND: MESSAGE".
    cause: str
    needs_the_fault: bool = False  # The job passes only while the bad access goes through.


REAL_FINDINGS: list[RealFinding] = [
    RealFinding("piglit", r"leak: \d+ events? \((NDRangeKernel|Task)", "piglit waits for a launch's event and drops it"),
    RealFinding("piglit-programs/(bswap|clz-optimizations|pyrit-wpa-psk)", "out-of-bounds",
                "the test's buffers are too small for its range; Oclgrind agrees"),
    RealFinding("piglit-programs/(constant-load|builtin/atomic/atomic_int64_cmpxchg-local)", "out-of-bounds",
                "an argument is half the size that the kernel uses; Oclgrind agrees", needs_the_fault=True),
]


def explain(job: str, finding: str) -> Optional[RealFinding]:
    return next((real for real in REAL_FINDINGS if re.match(real.job, job) and re.match(real.finding, finding)), None)
