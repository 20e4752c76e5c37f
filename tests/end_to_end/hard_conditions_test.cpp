// Threads, other runtimes, and a recording that cannot be written.

#include <regex>

#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

class Hardship : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Each, Hardship, testing::ValuesIn(Modes()), [](const auto& mode) { return mode.param; });

TEST_P(Hardship, SixteenThreadsWithCallbacks) {
  for (const char* options : {"", "check=every-launch", "kernel_checks=1"}) {
    const Outcome outcome = ExecuteIn(GetParam(), {BuildFolder() + "/tests/soak", "1"}, options);
    EXPECT_EQ(outcome.status, 0) << options << '\n' << outcome.err;
    EXPECT_TRUE(Contains(outcome.err, "0 errors, 0 warnings"));
  }
}

TEST_P(Hardship, ExitWhileThreadsAreCalling) {
  const Command program{BuildFolder() + "/tests/soak", "0", "leave"};
  for (int run = 0; run < 5; ++run) {
    const Outcome outcome = ExecuteIn(GetParam(), program);
    for (int bare_run = 0; outcome.signal != 0 && bare_run < 20; ++bare_run) {
      if (Execute(program).signal != 0) GTEST_SKIP() << "this driver dies of it without clsan too";
    }
    EXPECT_EQ(outcome.status, kErrorStatus) << "signal " << outcome.signal;
    EXPECT_TRUE(Contains(outcome.err, "SUMMARY: clsan: "));
    // A thread that is cut off releases nothing, and may not get to complete its user event.
    EXPECT_FALSE(std::regex_search(outcome.err, std::regex("(ERROR|WARNING): clsan: (?!leak|stranded-user-event)")))
        << outcome.err;
  }
}

TEST_P(Hardship, LostRecordingCostsAWarning) {
  for (const char* how : {"full-disk", "size-limit", "folder-gone"}) {
    const TemporaryFolder folder;
    const Outcome outcome =
        ExecuteIn(GetParam(), {BuildFolder() + "/tests/loses_output", how, folder / "run"}, "output=" + folder / "run");
    EXPECT_EQ(outcome.status, kErrorStatus) << how << ", signal " << outcome.signal;
    EXPECT_TRUE(Contains(outcome.err, "the recording stops here"));
    EXPECT_TRUE(Contains(outcome.err, "over-release"));
    EXPECT_TRUE(Contains(outcome.err, "leak: 1 buffer"));
    EXPECT_FALSE(Contains(outcome.err, "nothing was checked"));
  }
}

TEST_P(Hardship, StandardErrorIsCapturedWhileOpenClStarts) {
  const TemporaryFolder folder;
  const Outcome outcome = ExecuteIn(GetParam(), {BuildFolder() + "/tests/moves_stderr", "captured", folder / "file"});
  EXPECT_TRUE(Contains(outcome.err, "leak: 1 buffer"));
}

TEST(Descriptor2, ReportStaysOutOfADataFileButFollowsARedirection) {
  for (const std::string how : {"closed", "redirected"}) {
    const TemporaryFolder folder;
    const Outcome outcome = ExecuteIn("preload", {BuildFolder() + "/tests/moves_stderr", how, folder / "file"});
    EXPECT_EQ(outcome.status, kErrorStatus);
    if (how == "closed") {
      EXPECT_EQ(ReadFile(folder / "file"), "data");
    } else {
      EXPECT_TRUE(Contains(ReadFile(folder / "file"), "leak: 1 buffer"));
    }
  }
}

TEST(LauncherHardship, NoTemporaryFolderCostsAWarning) {
  const Outcome outcome = Execute(Command{ClsanPath()} + Buggy("FillPastTheEnd"), {{"TMPDIR", "/no/such/folder"}});
  EXPECT_EQ(outcome.status, kErrorStatus);
  EXPECT_TRUE(Contains(outcome.err, "cannot write in \"/no/such/folder\""));
  EXPECT_TRUE(Contains(outcome.err, "SUMMARY: clsan: 1 error"));
}

TEST(LauncherHardship, FullDiskUnderTheLogCostsAWarning) {
  const Outcome outcome = Execute(Command{ClsanPath(), "--log-file", "/dev/full"} + Buggy("FillPastTheEnd"));
  EXPECT_EQ(outcome.status, kErrorStatus);
  EXPECT_TRUE(Contains(outcome.err, "cannot write \"/dev/full\": No space left"));
}

TEST(OtherRuntimes, AllocatorsOwnDeleteIsListed) {
  const auto report = [](const std::string& preloaded) {
    return Execute(Correct("SourceChangedTooEarly"), {{"LD_PRELOAD", preloaded}}).err;
  };
  EXPECT_TRUE(Contains(report(LibraryPath() + ":libjemalloc.so.2"), "deletes of host memory on loan"));
  EXPECT_FALSE(Contains(report(LibraryPath()), "deletes of host memory on loan"));
}

// Each takes over functions that clsan uses: malloc and free, or _Unwind_* and backtrace.
TEST(OtherRuntimes, ProgramBringsItsOwnAllocatorOrUnwinder) {
  for (const char* library : {"libjemalloc.so.2", "libunwind.so.8"}) {
    const Outcome leaky =
        Execute(Command{ClsanPath()} + Buggy("LeakByALibraryThatIsUnloaded"), {{"LD_PRELOAD", library}});
    EXPECT_FALSE(Contains(leaky.err, "cannot be preloaded"));
    EXPECT_TRUE(Contains(leaky.err, "MakePluginBuffer"));
    for (const std::string& order : {LibraryPath() + ':' + library, library + (':' + LibraryPath())}) {
      const Outcome outcome = Execute({BuildFolder() + "/tests/random_program", "1", "5"}, {{"LD_PRELOAD", order}});
      EXPECT_FALSE(Contains(outcome.out, "WRONG"));
      EXPECT_TRUE(Contains(outcome.err, "0 errors, 0 warnings"));
    }
  }
}

TEST(OtherRuntimes, ToolsIgnoreTheProgramsCppRuntime) {
  const TemporaryFolder folder;
  WriteFile(folder / "libstdc++.so.6", "");
  const Environment old_runtime = {{"LD_LIBRARY_PATH", folder.Path()}};
  EXPECT_TRUE(Contains(Execute({ClsanPath(), "--version"}, old_runtime).out, "clsan "));
  EXPECT_TRUE(Contains(Execute({BuildFolder() + "/libexec/clsan-rewriter"}, old_runtime).err, "clsan-rewriter: [json"));
}

}  // namespace
}  // namespace clsan::test
