#include <filesystem>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>
#include <sstream>

#include "end_to_end/modes.h"
#include "scenarios/harness/scenario.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

using Json = nlohmann::json;

constexpr const char* kOverrun =
    "kernel void k(global int* a, global int* b, local int* c, int over) { b[15 + over] = 1; }\n";

Command RunKernels(const std::string& file, const std::string& options, int over) {
  return {BuildFolder() + "/tests/run_kernels", file, options, std::to_string(over)};
}

std::string RealRewriter() { return "'" + BuildFolder() + "/libexec/clsan-rewriter'"; }

class KernelChecks : public testing::Test {
 protected:
  Outcome Check(const Command& command, const Command& flags = {}) {
    std::filesystem::remove_all(folder_ / "run");
    return Execute(Command{ClsanPath(), "--kernel-checks", "--output", folder_ / "run"} + flags + command);
  }

  Outcome CheckSource(const std::string& source, const std::string& options = "", const Command& flags = {}) {
    WriteFile(folder_ / "kernel.cl", source);
    return Check(RunKernels(folder_ / "kernel.cl", options, 1), flags);
  }

  std::string View(const char* format) {
    return Execute({ClsanPath(), "report", "--format", format, folder_ / "run"}).out;
  }

  std::string Script(const std::string& command) {
    WriteFile(folder_ / "script", "#!/bin/sh\n" + command + "\n");
    std::filesystem::permissions(folder_ / "script", std::filesystem::perms::owner_all);
    return folder_ / "script";
  }

  // Guard bands still find the overrun.
  static void ExpectFallback(const Outcome& outcome, const char* reason) {
    EXPECT_TRUE(Contains(outcome.err, "UNCHECKED: clsan: kernels without kernel checks, such as \"k\" (1): "));
    EXPECT_TRUE(Contains(outcome.err, reason));
    EXPECT_TRUE(Contains(outcome.err, "wrote 4 bytes past the end of a 64-byte buffer"));
  }

  void ExpectMarkedLines(const std::string& name, const std::string& options, const char* kind = "out-of-bounds");

  // A rewriter that leaves a line in the file "runs" each time.
  Command CountingRewriter() {
    WriteFile(folder_ / "runs", "");
    return {"--kernel-cache", folder_ / "cache", "--rewriter",
            Script("echo >>'" + folder_ / "runs'; exec " + RealRewriter())};
  }
  size_t RewriterRuns() { return ReadFile(folder_ / "runs").size(); }

  const TemporaryFolder folder_;
};

// "LINE read|write OFFSET", where the offset may be "?".
std::multiset<std::string> Marks(const std::string& source) {
  const std::regex mark(R"((?://|,) (read|write) ([-?\d]+))");
  std::multiset<std::string> marks;
  std::istringstream lines(source);
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    for (std::sregex_iterator match(line.begin(), line.end(), mark), end; match != end; ++match)
      marks.insert(std::to_string(number) + ' ' + match->str(1) + ' ' + match->str(2));
  }
  return marks;
}

void KernelChecks::ExpectMarkedLines(const std::string& name, const std::string& options, const char* kind) {
  const Outcome bare = Execute(RunKernels(DataPath(name), options, 0));
  if (bare.status == kSkippedStatus) GTEST_SKIP() << bare.err;
  if (bare.err.find("undefined symbol: _Z21_cl_wait_group_events") != std::string::npos)
    GTEST_SKIP() << "Debian 13's PoCL 6 lacks wait_group_events in OpenCL C 1.2";
  ASSERT_EQ(bare.status, 0) << bare.err;
  const Outcome correct = Check(RunKernels(DataPath(name), options, 0));
  EXPECT_EQ(correct.out, bare.out);
  EXPECT_TRUE(Contains(correct.err, "0 errors, 0 warnings"));
  ASSERT_FALSE(Contains(correct.err, "without kernel checks"));

  const Outcome buggy = Check(RunKernels(DataPath(name), options, 1));
  EXPECT_EQ(buggy.status, kErrorStatus) << buggy.err;
  const std::multiset<std::string> marks = Marks(ReadFile(DataPath(name)));
  std::multiset<std::string> found;
  const Json report = Json::parse(View("json"));
  for (const Json& finding : report.at("findings")) {
    const Json& access = finding.at("accesses").at(0);
    const std::string start = access.at("line").dump() + (access.at("is_store") ? " write " : " read ");
    EXPECT_TRUE(Contains(finding.at("kind").get<std::string>(), kind)) << start;
    found.insert(start + (marks.contains(start + "?") ? "?" : access.at("offset").dump()));
  }
  std::vector<std::string> wrong;
  std::set_symmetric_difference(found.begin(), found.end(), marks.begin(), marks.end(), std::back_inserter(wrong));
  EXPECT_EQ(wrong, std::vector<std::string>());
  if (name == "accesses.cl") {
    EXPECT_TRUE(Contains(buggy.out, "harmless: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 100 42 5 3 "));
  }
}

TEST_F(KernelChecks, EveryFormOfAccess) { ExpectMarkedLines("accesses.cl", "-cl-std=CL1.2 -DFLT_DIG=3"); }
TEST_F(KernelChecks, EveryFormOfAccessInVersion3) { ExpectMarkedLines("accesses.cl", "-cl-std=CL3.0"); }
TEST_F(KernelChecks, BranchesBehindABarrier) { ExpectMarkedLines("barriers.cl", ""); }
TEST_F(KernelChecks, ChecksAheadOfLoops) { ExpectMarkedLines("loops.cl", ""); }
TEST_F(KernelChecks, MisalignedAccesses) { ExpectMarkedLines("alignment.cl", "", "misaligned-access"); }
TEST_F(KernelChecks, GenericPointersInVersion2) { ExpectMarkedLines("accesses_generic.cl", "-cl-std=CL2.0"); }
TEST_F(KernelChecks, GenericPointersInVersion3) { ExpectMarkedLines("accesses_generic.cl", "-cl-std=CL3.0"); }

TEST_F(KernelChecks, HeaderAndLineAppearInEveryFormat) {
  WriteFile(folder_ / "pixel.h",
            "\xEF\xBB\xBF// caf\xE9\r\nint Pixel(global int* p, int i) {\r\n  return p[i < 99 ? i : SPARE];\r\n}\r\n");
  const Outcome outcome = CheckSource(
      "#include \"pixel.h\"\nkernel void k(global int* a, global int* b, local int* c, int over) {\n"
      "  b[get_global_id(0)] = Pixel(a, 13 + over + get_global_id(0));\n}",
      "-D SPARE=0 -Werror -I " + folder_.Path());
  EXPECT_TRUE(Contains(outcome.err, "read 4 bytes at offset 64, past the end of a 64-byte buffer"));
  for (const char* format : {"text", "json", "html", "sarif", "junit"}) {
    const std::string shown = View(format);
    EXPECT_TRUE(Contains(shown, "at " + folder_ / "pixel.h:3:10 in Pixel"));
    EXPECT_TRUE(Contains(shown, " 99 ? i : SPARE"));
    EXPECT_TRUE(Contains(shown, "first by work-item (2); 2 hits"));
  }
  EXPECT_EQ(
      Json::parse(View("sarif"))["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"],
      3);
}

TEST_F(KernelChecks, SecondRunTakesTheRewrittenSourceFromTheCache) {
  const Command flags = CountingRewriter();
  EXPECT_TRUE(Contains(CheckSource(kOverrun, "", flags).err, "| kernel void k("));
  const size_t cold_runs = RewriterRuns();
  EXPECT_GT(cold_runs, 0U);
  EXPECT_TRUE(Contains(CheckSource(kOverrun, "", flags).err, "| kernel void k("));
  EXPECT_EQ(RewriterRuns(), cold_runs);
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "cache"))
    WriteFile(entry.path(), std::regex_replace(ReadFile(entry.path()), std::regex("15"), "14"));
  EXPECT_TRUE(Contains(CheckSource(kOverrun, "", flags).err, "b[15 + over]"));
  EXPECT_GT(RewriterRuns(), cold_runs);
}

TEST_F(KernelChecks, KernelThatIsFilteredOutIsNotRewritten) {
  ExpectFallback(CheckSource(kOverrun, "", CountingRewriter() + Command{"--kernel-filter", "other"}), "kernel_filter");
  EXPECT_EQ(RewriterRuns(), 0U);
}

TEST_F(KernelChecks, ProgramThatIsNeverLaunchedIsNotRewritten) {
  EXPECT_TRUE(Contains(Check(Correct("LeakedProgram"), CountingRewriter()).err, "0 errors"));
  EXPECT_EQ(RewriterRuns(), 0U);
}

// No copy of this source can be built.
TEST_F(KernelChecks, ProvedLaunchNeedsNoCopy) {
  WriteFile(folder_ / "kernel.cl", std::string("void __clsan_report(void) {}\n") + kOverrun);
  const Outcome outcome = Check(RunKernels(folder_ / "kernel.cl", "", 0), {"--fail-on-unchecked"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(Contains(outcome.err, "(1 with kernel checks), 1 proved"));
}

TEST_F(KernelChecks, RandomKernelsGetNoWrongProof) {
  const Outcome outcome = Check({BuildFolder() + "/tests/random_kernels", "1", "4"}, {"--verify-proofs"});
  const Json report = Json::parse(View("json"));
  for (const Json& finding : report.at("findings")) EXPECT_NE(finding.at("kind"), "wrong-proof") << finding;
  EXPECT_GT(report.at("findings").size(), 5U) << outcome.err;
  EXPECT_GT(report.at("summary").at("proved_launches"), 50);
  EXPECT_EQ(report.at("summary").at("unchecked_launches"), 0);
}

TEST_F(KernelChecks, WrongProofIsReported) {
  WriteFile(folder_ / "kernel.cl", kOverrun);
  // It changes the copy's code, and not the model.
  const Command flags = {"--rewriter", Script(RealRewriter() + " | LC_ALL=C sed 's/15 + over/16 + over/g'")};
  EXPECT_EQ(Check(RunKernels(folder_ / "kernel.cl", "", 0), flags).status, 0);
  const Outcome outcome = Check(RunKernels(folder_ / "kernel.cl", "", 0), flags + Command{"--verify-proofs"});
  EXPECT_EQ(outcome.status, kErrorStatus);
  EXPECT_TRUE(Contains(outcome.err, "wrong-proof: clsan had proved that this cannot happen: kernel \"k\" wrote"));
}

TEST_F(KernelChecks, CopyKeepsHintsToUnroll) {
  const Outcome outcome = CheckSource(
      "kernel void k(global int* a, global int* b, local int* c, int over) {\n"
      "#pragma unroll 4\n  for (int i = 0; i < 16; ++i) b[i] = a[i + over];\n}",
      "", {"--rewriter", Script(RealRewriter() + " | tee -a '" + folder_ / "answers'")});
  EXPECT_TRUE(Contains(outcome.err, "read 4 bytes at offset 64"));
  EXPECT_TRUE(Contains(ReadFile(folder_ / "answers"), "#pragma unroll 4"));
}

TEST_F(KernelChecks, MissingRewriterIsNamed) {
  const Outcome outcome = CheckSource(kOverrun, "", {"--rewriter", folder_ / "none"});
  EXPECT_TRUE(Contains(outcome.err, "NOTE: clsan: no kernel checks: the rewriter"));
  ExpectFallback(outcome, "Clang's libraries");
}

TEST_F(KernelChecks, CrashOfTheRewriterCostsOnlyTheChecks) {
  ExpectFallback(CheckSource(kOverrun, "", {"--rewriter", Script("kill -SEGV $$")}), "died of signal 11");
}

TEST_F(KernelChecks, SlowRewriterIsGivenUp) {
  ExpectFallback(CheckSource(kOverrun, "", {"--rewriter-timeout", "1", "--rewriter", Script("exec sleep 1000")}),
                 "longer than rewriter_timeout=1");
}

TEST_F(KernelChecks, SourceThatCannotBeRewrittenRunsAsItWas) {
  ExpectFallback(CheckSource(std::string("struct S { int x; };\nvoid f(void) { struct S { char y; }; }\n") + kOverrun),
                 "hides the type \"S\"");
}

TEST_F(KernelChecks, TwinThatTheDriverRejectsLeavesTheOriginal) {
  ExpectFallback(CheckSource(std::string("void __clsan_report(void) {}\n") + kOverrun),
                 "the driver did not build the checked copy");
}

}  // namespace
}  // namespace clsan::test
