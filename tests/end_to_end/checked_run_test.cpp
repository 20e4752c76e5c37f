// What surrounds the findings of a run on a real driver: exit status, options, appearance and installation.

#include <algorithm>
#include <filesystem>

#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

namespace fs = std::filesystem;

Command Leaky() { return Buggy("LeakedBuffer"); }

TEST(ExitStatus, AFailureOfTheProgramIsKept) {
  for (const std::string& mode : Modes()) {
    const Outcome outcome = ExecuteIn(mode, Leaky() + Command{"3"});
    EXPECT_EQ(outcome.status, 3) << mode;
    EXPECT_TRUE(Contains(outcome.err, "1 error"));
  }
}

TEST(ExitStatus, CanBeChosen) {
  for (const std::string& mode : Modes()) {
    EXPECT_EQ(ExecuteIn(mode, Leaky(), "error_exitcode=42").status, 42) << mode;
    EXPECT_EQ(ExecuteIn(mode, Leaky(), "error_exitcode=0").status, 0) << mode;
  }
}

TEST(ExitStatus, LeakThatWasMadeOnceCanBeAWarning) {
  for (const std::string& mode : Modes()) {
    const TemporaryFolder output;
    const Outcome outcome = ExecuteIn(mode, Leaky(), "warn_made_once=1:output=" + output.Path());
    EXPECT_EQ(outcome.status, 0) << mode;
    EXPECT_TRUE(Contains(outcome.err, "WARNING: clsan: leak: 1 buffer"));
    EXPECT_EQ(Execute({ClsanPath(), "report", output.Path()}).status, 0);
  }
}

TEST(ExitStatus, FlagOverridesTheEnvironment) {
  EXPECT_EQ(ExecuteIn("launcher", Command{"--error-exitcode=9"} + Leaky(), "error_exitcode=42").status, 9);
}

TEST(ExitStatus, ChildrenOfALaunchedProgramKeepTheirsAndShareOneReport) {
  const Outcome outcome =
      ExecuteIn("launcher", Command{"sh", "-c", R"("$@" && "$@" && echo both passed)", "sh"} + Leaky());
  EXPECT_EQ(outcome.status, kErrorStatus);
  EXPECT_TRUE(Contains(outcome.out, "both passed"));
  EXPECT_TRUE(Contains(outcome.err, "2 buffers"));
  EXPECT_TRUE(Contains(outcome.err, "in 2 processes"));
}

TEST(ExitStatus, ChangingItLosesNoBufferedOutput) {
  for (const std::string& mode : Modes()) {
    const Outcome outcome = ExecuteIn(mode, Buggy("OutputLeftInTheStdioBuffer"));
    EXPECT_EQ(outcome.status, kErrorStatus) << mode;
    EXPECT_EQ(outcome.out, "not flushed") << mode;
  }
}

TEST(Library, RunsTheProgramDespiteBadOptions) {
  const TemporaryFolder folder;
  WriteFile(folder / "file", "");
  for (const std::string& mode : Modes()) {
    if (mode == "launcher") continue;
    const Outcome outcome = ExecuteIn(mode, Leaky(), "stack_dept=4:error_exitcode=9:output=" + folder / "file/below");
    EXPECT_EQ(outcome.status, 9) << mode;
    EXPECT_TRUE(Contains(outcome.err, "did you mean \"stack_depth\""));
    EXPECT_TRUE(Contains(outcome.err, "cannot write to output folder"));
  }
}

TEST(Library, CountsOnceWhenPreloadedAndALayer) {
  const TemporaryFolder folder;
  fs::copy_file(LibraryPath(), folder / "libclsan.so");
  for (const std::string& layer : {LibraryPath(), folder / "libclsan.so"}) {
    const Outcome outcome = Execute(Leaky(), {{"LD_PRELOAD", LibraryPath()}, {"OPENCL_LAYERS", layer}});
    EXPECT_EQ(outcome.status, kErrorStatus);
    EXPECT_TRUE(Contains(outcome.err, "1 error, 0 warnings; 3 objects tracked, 1 of 1 buffer guarded"));
    EXPECT_EQ(outcome.err.find("SUMMARY"), outcome.err.rfind("SUMMARY")) << outcome.err;
  }
}

TEST(Library, IsSilentInAProgramWithoutOpenCl) {
  const TemporaryFolder output;
  const Outcome outcome = ExecuteIn("preload", {"true"}, "output=" + output.Path());
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_TRUE(fs::is_empty(output.Path()));
}

TEST(Appearance, CleanRunPrintsOneLine) {
  for (const std::string& mode : Modes()) {
    const Outcome outcome = ExecuteIn(mode, Correct("LeakedBuffer"));
    EXPECT_EQ(std::count(outcome.err.begin(), outcome.err.end(), '\n'), 1) << outcome.err;
    EXPECT_TRUE(Contains(outcome.err, "SUMMARY: clsan: 0 errors, 0 warnings; 3 objects tracked"));
  }
}

TEST(Appearance, ModuleAndOffsetWithoutDebugInformation) {
  for (const std::string& mode : Modes()) {
    const Outcome outcome = ExecuteIn(mode, {ScenariosPath() + "_stripped", "LeakedBuffer", "buggy"});
    EXPECT_TRUE(Contains(outcome.err, "clsan_scenarios_stripped+0x"));
    EXPECT_FALSE(Contains(outcome.err, "leaks.cpp"));
  }
}

TEST(Appearance, StackDepthLimitsTheFrames) {
  const Outcome outcome = ExecuteIn("launcher", Leaky(), "stack_depth=1");
  EXPECT_TRUE(Contains(outcome.err, "#1 "));
  EXPECT_FALSE(Contains(outcome.err, "#2 "));
}

TEST(Appearance, ColourOnlyOnATerminalUnlessAsked) {
  constexpr const char* kEscape = "\033[";
  const Command launched = Command{ClsanPath()} + Leaky();
  EXPECT_TRUE(Contains(ExecuteOnTerminal(launched, {{"TERM", "xterm"}}).err, kEscape));
  EXPECT_TRUE(Contains(ExecuteOnTerminal(Leaky(), {{"TERM", "xterm"}, {"LD_PRELOAD", LibraryPath()}}).err, kEscape));
  EXPECT_TRUE(Contains(ExecuteIn("launcher", Leaky(), "color=always").err, kEscape));
  for (const Outcome& plain : {ExecuteOnTerminal(launched, {{"TERM", "xterm"}, {"NO_COLOR", "1"}}),
                               ExecuteOnTerminal(launched, {{"TERM", "xterm"}, {"CLSAN_OPTIONS", "color=never"}}),
                               Execute(launched, {{"TERM", "xterm"}})}) {
    EXPECT_TRUE(Contains(plain.err, "ERROR: clsan: leak"));
    EXPECT_FALSE(Contains(plain.err, kEscape));
  }
}

TEST(Installation, IsFoundByARelativePathAfterTheProgramChangesFolder) {
  const char* script = R"(
import os
os.chdir("/")
import pyopencl as cl
context = cl.create_some_context(interactive=False)
cl.Program(context, "kernel void idle() {}").build().idle(cl.CommandQueue(context), (1,), None).wait()
)";
  const Outcome outcome = Execute({"env", "-C", BuildFolder(), "LD_PRELOAD=lib/libclsan.so", "PYOPENCL_NO_CACHE=1",
                                   "CLSAN_OPTIONS=kernel_checks=1", PythonPath(), "-c", script});
  EXPECT_TRUE(Contains(outcome.err, "1 launch (1 with kernel checks"));
}

TEST(Installation, WorksAfterAMoveToAPathWithASpace) {
  if (!fs::exists(BuildFolder() + "/cmake_install.cmake")) GTEST_SKIP() << "the tests were copied out of their build";
  const TemporaryFolder folder;
  const Outcome installed = Execute({"cmake", "--install", BuildFolder(), "--prefix", folder / "first"});
  ASSERT_EQ(installed.status, 0) << installed.err;
  fs::rename(folder / "first", folder / "new home");
  const Command command = Command{folder / "new home/bin/clsan"} + Leaky();

  const Outcome moved = Execute(command);
  EXPECT_EQ(moved.status, kErrorStatus);
  EXPECT_TRUE(Contains(moved.err, "leaks.cpp:"));
  EXPECT_FALSE(Contains(moved.err, "cannot be preloaded"));

  // Shows that it was not the build's library that worked.
  fs::remove(folder / "new home/lib/libclsan.so");
  const Outcome incomplete = Execute(command);
  EXPECT_EQ(incomplete.status, kBadInputStatus);
  EXPECT_TRUE(Contains(incomplete.err, "the installation is incomplete"));
}

}  // namespace
}  // namespace clsan::test
