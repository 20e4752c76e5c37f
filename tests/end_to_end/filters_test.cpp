// Suppressions, and the options that hide findings or stop at one.

#include <gtest/gtest.h>

#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

class Filters : public testing::Test {
 protected:
  Outcome RunWith(const std::string& rules, const std::string& scenario, const std::string& mode = "launcher") const {
    WriteFile(file_, rules);
    return ExecuteIn(mode, Buggy(scenario), "output=" + folder_.Path() + ":suppressions=" + file_);
  }

  TemporaryFolder folder_;
  std::string file_ = folder_ / "clsan.supp";
};

TEST_F(Filters, SuppressedLeakIsCountedAndDoesNotFail) {
  for (const std::string& mode : Modes()) {
    const Outcome outcome = RunWith("leak:LeakedBuffer\n", "LeakedBuffer", mode);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_TRUE(Contains(outcome.err, "1 finding (count 1, "));
    EXPECT_TRUE(Contains(outcome.err, "0 errors, 0 warnings, 1 suppressed"));
  }
  EXPECT_EQ(Execute({ClsanPath(), "report", folder_.Path()}).status, 0);
}

TEST_F(Filters, RuleMustMatchKindAndName) {
  EXPECT_EQ(RunWith("out-of-bounds-write:^count_up$", "GridRoundedUp").status, 0);
  EXPECT_EQ(RunWith("leak:^count_up$\nout-of-bounds-write:^count$", "GridRoundedUp").status, kErrorStatus);
}

TEST_F(Filters, GeneratedRulesHideTheirFindings) {
  ASSERT_EQ(RunWith("", "OverrunRanksAboveALargerLeak").status, kErrorStatus);
  const std::string rules = Execute({ClsanPath(), "report", "--format", "suppressions", folder_.Path()}).out;
  EXPECT_EQ(RunWith(rules, "OverrunRanksAboveALargerLeak").status, 0) << rules;
  EXPECT_EQ(Execute({ClsanPath(), "report", "--suppressions", file_, folder_.Path()}).status, 0);
  for (const std::string& mode : Modes()) {
    EXPECT_TRUE(Contains(ExecuteIn(mode, Buggy("GridRoundedUp"), "gen_suppressions=1").err,
                         "\nout-of-bounds-write:^count_up$\n"));
  }
}

TEST_F(Filters, BadFileStopsTheLauncherButNotTheLibrary) {
  const Outcome launched = RunWith("# first\nlaek:x\n", "LeakedBuffer");
  EXPECT_EQ(launched.status, kBadInputStatus);
  EXPECT_TRUE(Contains(launched.err, "clsan.supp:2: unknown kind \"laek\"; did you mean \"leak\"?"));
  EXPECT_EQ(RunWith("laek:x\n", "LeakedBuffer", "preload").status, kErrorStatus);
}

TEST(MinLeakCount, HidesOnlySitesThatLeakFewer) {
  EXPECT_EQ(ExecuteIn("launcher", Buggy("LeakedBuffer"), "min_leak_count=2").status, 0);
  EXPECT_EQ(ExecuteIn("launcher", Buggy("LeakedLaunchEvents"), "min_leak_count=2").status, kErrorStatus);
}

TEST(FirstError, Halts) {
  for (const std::string& mode : Modes()) {
    const Outcome halted = ExecuteIn(mode, Buggy("EventsReleasedTwiceInALoop"), "halt_on_error=1");
    EXPECT_EQ(halted.status, kErrorStatus);
    EXPECT_TRUE(Contains(halted.err, "over-release"));
    EXPECT_FALSE(Contains(halted.err, "(seen "));
  }
}

}  // namespace
}  // namespace clsan::test
