// Under gdb, as the manual has it.

#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

TEST(Debugger, StopsInsideTheOneFaultyLaunch) {
  for (const char* checks : {"--check=batched", "--kernel-checks"}) {
    const Outcome outcome =
        Execute(Command{ClsanPath(), checks, "--synchronous", "--trap-on-error", "gdb", "-batch", "-nx", "-ex", "run",
                        "-ex", "backtrace", "-ex", "frame function clsan::test::(anonymous namespace)::LaunchMany",
                        "-ex", "print launch", "--args"} +
                Buggy("OneBadLaunchOfMany"));
    for (const char* text : {"received signal SIGTRAP", "clEnqueueNDRangeKernel", "$1 = 237"})
      EXPECT_TRUE(Contains(outcome.out, text)) << outcome.err;
    EXPECT_FALSE(Contains(outcome.out, "clFinish"));
    EXPECT_TRUE(Contains(outcome.err, "first in launch 237 of this kernel"));
  }
}

}  // namespace
}  // namespace clsan::test
