"""Counts instructions with callgrind, which no other work on the machine can disturb."""
import os
import re
import subprocess
import tempfile


def count_instructions(library: str, command: list[str]) -> int:
    """Those that are executed inside the preloaded library or libunwind."""
    with tempfile.NamedTemporaryFile("r") as profile:
        subprocess.run(["valgrind", "--tool=callgrind", "--compress-strings=no", f"--callgrind-out-file={profile.name}",
                        *command], env={**os.environ, "LD_PRELOAD": library}, capture_output=True, check=True)
        total = 0
        counted = after_call = False
        for line in profile:
            if line.startswith("ob="):
                counted = re.search(r"/lib(clsan|unwind)[^/]*$", line) is not None
            elif counted and not after_call and re.match(r"[-+*\d]\S* \d", line):
                total += int(line.split()[1])
            after_call = line.startswith("calls=")  # The next line has the callee's cost.
        return total
