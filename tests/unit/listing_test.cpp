#include "report/listing.h"

#include "support/contains.h"
#include "support/text.h"

namespace clsan::test {
namespace {

Frame Own(uint32_t line) { return {.module = "/home/app", .function = "f", .file = "/home/a.c", .line = line}; }
Frame InLibrary(uint64_t offset) { return {.module = "/usr/lib/libwrap.so", .offset = offset}; }
Frame InBindings() {
  return {.module = "/home/app", .function = "retain", .file = "/usr/include/CL/opencl.hpp", .line = 9};
}

class Listing : public testing::Test {
 protected:
  StackId Add(const char* call, std::vector<Frame> frames) {
    const auto id = static_cast<StackId>(recording_.stacks.size() + 1);
    recording_.stacks[id] = {call, std::move(frames), true};
    return id;
  }

  void AddLeak(std::vector<Frame> made, const std::vector<Frame>& retained = {}, const std::string& label = "") {
    Finding leak{.count = 2, .object = "kernel", .sites = {{kCreated, Add("clCreateKernel", made)}}, .label = label};
    if (!retained.empty())
      leak.history = {{kRetained, Add("clRetainKernel", retained), 2},
                      {kReleased, Add("clReleaseKernel", std::move(made)), 2}};
    recording_.AddFinding(leak);
  }

  Report Build() {
    Symbolizer symbolizer;
    return BuildReport({recording_}, symbolizer);
  }

  size_t CountHeadlines(const TextStyle& style = {}) {
    return Occurrences(FormatFindings(Build(), style), "ERROR: clsan");
  }

  static size_t Occurrences(const std::string& text, const std::string& part) {
    size_t count = 0;
    for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
    return count;
  }

  Recording recording_;
};

TEST_F(Listing, OneExtraRetainInALibraryIsOneError) {
  for (uint32_t line = 1; line <= 9; ++line) AddLeak({Own(line)}, {InLibrary(16), Own(100 + line)});
  const Report report = Build();
  const std::string text = FormatText(report, {});
  EXPECT_EQ(report.findings.size(), 9U);
  EXPECT_EQ(CountHeadlines(), 1U);
  for (const char* part :
       {"18 kernels never released", "9 findings share that retain", "a.c:9\n", "9 errors, 0 warnings, 1 cause"})
    EXPECT_TRUE(Contains(text, part));
  EXPECT_EQ(CountHeadlines({.is_full = true}), 9U);
}

TEST_F(Listing, RetainsThroughAHeaderAreTheirCallers) {
  AddLeak({Own(1)}, {InBindings(), Own(11), Own(21)});
  AddLeak({Own(2)}, {InBindings(), Own(12)});
  AddLeak({Own(3)}, {InBindings(), Own(11), Own(23)});
  EXPECT_EQ(CountHeadlines(), 2U);
}

TEST_F(Listing, CallersOfTheUsersOwnHelperStayApart) {
  for (uint32_t line = 1; line <= 4; ++line) AddLeak({Own(50), Own(line)});
  EXPECT_EQ(CountHeadlines(), 4U);
}

TEST_F(Listing, ALibraryIsTheCauseFromThreeCallersOn) {
  AddLeak({InLibrary(16), Own(1)});
  AddLeak({InLibrary(16), Own(2)});
  EXPECT_EQ(CountHeadlines(), 2U);
  AddLeak({InLibrary(16), Own(3)});
  EXPECT_EQ(CountHeadlines(), 1U);
}

TEST_F(Listing, WhatIsMadeOnceStaysWithACauseThatRepeats) {
  for (uint32_t line = 1; line <= 4; ++line) AddLeak({InLibrary(16), Own(line)});
  for (auto& [id, leak] : recording_.findings) leak.made_once = id != 1;
  EXPECT_EQ(CountHeadlines(), 1U);
  recording_.findings[1].made_once = true;
  EXPECT_TRUE(Contains(FormatFindings(Build(), {}), "8 objects made once"));
}

TEST_F(Listing, ManyTestsWithOneFaultTakeAFewLines) {
  for (int test = 0; test < 1000; ++test) AddLeak({Own(1)}, {}, Cat("test ", test));
  const std::string text = FormatFindings(Build(), {});
  EXPECT_TRUE(Contains(text, "and 988 more"));
  EXPECT_TRUE(Contains(text, "--full-report"));
  EXPECT_LT(Occurrences(text, "\n"), 25U);
}

TEST_F(Listing, CountsOfASiteAddUpAcrossTests) {
  AddLeak({Own(1)}, {}, "first");
  AddLeak({Own(1)}, {}, "second");
  for (auto& [id, leak] : recording_.findings) leak.count = 1;
  recording_.filter = {{{kLeakOnce, "a.c"}}, 2};
  EXPECT_EQ(Build().findings.size(), 2U);
}

TEST_F(Listing, LongReportFoldsLibrariesAndKeepsTheUsersFrames) {
  for (uint32_t line = 1; line <= 4; ++line) {
    std::vector<Frame> frames(30, InLibrary(line));
    frames.push_back(Own(line));
    AddLeak(frames);
  }
  const std::string text = FormatFindings(Build(), {});
  EXPECT_EQ(Occurrences(text, "#1..30 in libwrap.so\n    #31 f  /home/a.c:"), 4U);
  EXPECT_EQ(Occurrences(FormatFindings(Build(), {.is_full = true}), "libwrap.so"), 120U);
}

TEST_F(Listing, FalseFrameOfAnOlderRecordingIsLeftOut) {
  AddLeak({{.module = kPythonModule, .function = "__init__", .file = "__init__"}, Own(1)});
  EXPECT_TRUE(Contains(FormatFindings(Build(), {}), "#0 clCreateKernel\n    #1 f "));
}

TEST(StackFormat, FoldsAnInterpreterThatHasDebugInformation) {
  const Frame interpreter{
      .module = "/opt/env/bin/python3.13", .function = "_Py_Dealloc", .file = "/src/object.c", .line = 1};
  const Frame library{
      .module = "/opt/env/lib/libffi.so.8", .function = "ffi_call", .file = "/usr/local/src/conda/ffi/a.c", .line = 1};
  const Frame script{.module = kPythonModule, .function = "<module>", .file = "run.py", .line = 3};
  EXPECT_TRUE(Contains(FormatStack({"clFinish", {InLibrary(1), interpreter, interpreter}}, 0, {}),
                       "#2..3 in the Python interpreter"));
  EXPECT_EQ(FormatSite({"clFinish", {library, script}}, {}), "clFinish in <module>  run.py:3");
}

}  // namespace
}  // namespace clsan::test
