// Programs that do not link to OpenCL, or that bring a runtime of their own.

#include <gtest/gtest.h>
#include <csignal>
#include <regex>
#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

std::string Helper(const std::string& name) { return BuildFolder() + "/tests/" + name; }

class Route : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Each, Route, testing::ValuesIn(Modes()), [](const auto& mode) { return mode.param; });

TEST_P(Route, OpenedClosedAndOpenedAgain) {
  const Outcome outcome = ExecuteIn(GetParam(), {Helper("opens_opencl"), "3"});
  EXPECT_EQ(outcome.status, kErrorStatus);
  EXPECT_TRUE(Contains(outcome.err, "leak: 3 contexts never released"));
  EXPECT_TRUE(Contains(outcome.err, "opens_opencl.c:"));
  EXPECT_EQ(outcome.out, "probe: absent\nnext: relative to the caller\nactive: 1\n");
}

TEST_P(Route, LibraryThatWrapsTheLoader) {
  for (const char* scope : {"local", "global"}) {
    const Outcome outcome = ExecuteIn(GetParam(), {Helper("loads_wrapper"), Helper("liblazy_wrapper.so"), scope});
    EXPECT_EQ(outcome.status, kErrorStatus) << scope;
    EXPECT_TRUE(Contains(outcome.err, "leak: 1 context never released"));
    EXPECT_TRUE(Contains(outcome.err, "1 object tracked"));
  }
}

TEST(Attach, LayerAloneSuitsVariablesWithTheNamesOfTheApi) {
  const Command program = {Helper("loads_wrapper"), Helper("liblazy_variables.so"), "local"};
  EXPECT_TRUE(Contains(Execute(Command{ClsanPath()} + program).err, "variable called clGetPlatformIDs"));
  if (!LoaderHasLayers()) GTEST_SKIP() << "the loader ignores layers";
  const Outcome outcome = Execute(Command{ClsanPath(), "--attach", "layer"} + program);
  EXPECT_EQ(outcome.status, kErrorStatus);
  EXPECT_TRUE(Contains(outcome.err, "leak: 1 context never released"));
}

TEST_P(Route, AddressSanitizerAndItsLeakReport) {
  const Outcome outcome = ExecuteIn(GetParam(), {Helper("opens_opencl_asan"), "1", "leak-heap"});
  EXPECT_TRUE(Contains(outcome.err, "LeakSanitizer: detected memory leaks"));
  EXPECT_TRUE(Contains(outcome.err, "leak: 1 context never released"));
}

// The driver may have leaks of its own, but none may have been allocated by clsan.
TEST_P(Route, LeakSanitizerFindsNothingOfClsans) {
  const Outcome outcome = ExecuteIn(GetParam(), {Helper("opens_opencl_asan"), "1", "tidy"});
  EXPECT_TRUE(Contains(outcome.err, "0 errors"));
  EXPECT_FALSE(std::regex_search(outcome.err, std::regex("#1 .*libclsan"))) << outcome.err;
}

TEST_P(Route, AddressSanitizerKnowsThatAHostArrayIsTooShort) {
  const Outcome outcome = ExecuteIn(GetParam(), {Helper("opens_opencl_asan"), "1", "short-array"});
  EXPECT_TRUE(Contains(outcome.out, "\n0\n-30\n"));
  EXPECT_TRUE(Contains(outcome.err, "clEnqueueWriteBuffer needs 61 bytes of host memory, but only 60 are there"));
}

TEST_P(Route, ExitFromASignalHandlerKeepsItsStatus) {
  EXPECT_EQ(ExecuteIn(GetParam(), {Helper("opens_opencl"), "1", "exit-in-handler"}).status, SIGTERM);
}

TEST_P(Route, PythonLinesTakeThePlaceOfTheInterpreter) {
  const Outcome outcome = ExecuteIn(GetParam(), {PythonPath(), DataPath("leak_from_python.py")});
  EXPECT_TRUE(Contains(outcome.err, "größe  "));
  for (const char* line : {"11\n", "14\n", "15\n"})
    EXPECT_TRUE(Contains(outcome.err, std::string("leak_from_python.py:") + line));
  EXPECT_FALSE(Contains(outcome.err, "_PyEval_EvalFrameDefault"));
}

// CLSAN_TEST_PYTHON names another interpreter.
TEST_P(Route, PythonLinesOfAnInitAndOfTheShutdown) {
  const char* python = std::getenv("CLSAN_TEST_PYTHON");
  const Outcome outcome = ExecuteIn(GetParam(), {python ? python : PythonPath(), DataPath("leak_from_init.py")});
  for (const char* line : {"12\n", "16\n", "20\n"})
    EXPECT_TRUE(Contains(outcome.err, std::string("leak_from_init.py:") + line));
  EXPECT_FALSE(Contains(outcome.err, "__init__:0"));
  EXPECT_FALSE(Contains(outcome.err, "Py_Finalize"));
}

TEST(FailAllocation, FailsOnlyTheNthCreation) {
  const auto run = [](const char* n) {
    return Execute({ClsanPath(), "--fail-allocation", n, Helper("opens_opencl"), "1", "careless"});
  };
  EXPECT_TRUE(Contains(run("2").err, "0 errors"));
  EXPECT_TRUE(Contains(run("3").err, "leak: 1 buffer of 111 bytes"));
  EXPECT_EQ(run("4").status, 0);
}

TEST(FailAllocation, SweepFindsTheCarelessErrorPath) {
  const Outcome outcome = Execute({ClsanPath(), "--fail-allocation-sweep", Helper("opens_opencl"), "1", "careless"});
  EXPECT_EQ(outcome.status, kErrorStatus);
  EXPECT_TRUE(Contains(outcome.err, "--fail-allocation 3, clCreateBuffer in use_two_buffers"));
  EXPECT_TRUE(Contains(outcome.err, "leak: 1 buffer of 111 bytes"));
  EXPECT_TRUE(Contains(outcome.err, "3 creation sites made to fail; 1 run with errors, 0 crashed"));
}

}  // namespace
}  // namespace clsan::test
