// A run that checked less than it was asked to must not pass for a clean one.

#include <gtest/gtest.h>

#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

class FailOnUnchecked : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Each, FailOnUnchecked, testing::ValuesIn(Modes()),
                         [](const auto& mode) { return mode.param; });

TEST_P(FailOnUnchecked, LaunchWithoutKernelChecks) {
  const TemporaryFolder folder;
  const Command program = Correct("NewShapeIsCheckedAtOnce");
  const std::string broken = "kernel_checks=1:rewriter=/bin/false:output=" + folder.Path();
  const Outcome tolerated = ExecuteIn(GetParam(), program, broken);
  EXPECT_EQ(tolerated.status, 0);
  EXPECT_TRUE(Contains(tolerated.err, "12 launches (0 with kernel checks)"));
  EXPECT_EQ(Execute({ClsanPath(), "report", folder.Path()}).status, 0);
  EXPECT_EQ(Execute({ClsanPath(), "report", "--fail-on-unchecked", folder.Path()}).status, kErrorStatus);

  const Outcome failed = ExecuteIn(GetParam(), program, broken + ":fail_on_unchecked=1");
  EXPECT_EQ(failed.status, kErrorStatus);
  EXPECT_TRUE(Contains(failed.err, "12 launches went without kernel checks"));
  for (const char* options : {"fail_on_unchecked=1", "fail_on_unchecked=1:kernel_checks=1"})
    EXPECT_EQ(ExecuteIn(GetParam(), program, options).status, 0) << options;
}

TEST(FailOnDeath, OfAWorkerWhoseParentSucceeds) {
  const Outcome outcome = Execute({ClsanPath(), "--kernel-checks", "--fail-on-unchecked", "--min-leak-count", "1000",
                                   "sh", "-c", ScenariosPath() + " LiveObjectsAtAnAbort buggy; true"});
  EXPECT_EQ(outcome.status, kErrorStatus);
  EXPECT_TRUE(Contains(outcome.err, "ended before the kernel checks of its last launches were read"));
}

TEST(FailOnNothing, KeepsAFailureOfTheProgramsOwn) {
  const Outcome outcome = Execute({ClsanPath(), "--fail-on-unchecked", "true"});
  EXPECT_EQ(outcome.status, kErrorStatus);
  EXPECT_TRUE(Contains(outcome.err, "fail_on_unchecked: no OpenCL call was intercepted"));
  EXPECT_EQ(Execute({ClsanPath(), "--fail-on-unchecked", "false"}).status, 1);
}

}  // namespace
}  // namespace clsan::test
