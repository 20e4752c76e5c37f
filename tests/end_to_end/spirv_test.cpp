// The kernels that test the checks on source, as SPIR-V. These need a driver that takes it.

#include <cstring>
#include <nlohmann/json.hpp>
#include <set>

#include "end_to_end/modes.h"
#include "scenarios/harness/scenario.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

using Json = nlohmann::json;
using Findings = std::set<std::pair<int, std::string>>;  // Lines and kinds.

struct Checked {
  Outcome outcome;
  Json report;
};

// As source if there are no flags for Clang.
Environment AsSpirv(const std::string& flags) {
  return flags.empty() ? Environment() : Environment{{"CLSAN_TEST_SPIRV", flags + " -gline-tables-only"}};
}

Checked Check(const Command& options, const Command& command, const std::string& flags) {
  const TemporaryFolder output;
  const Outcome outcome = Execute(Command{ClsanPath(), "--output", output.Path()} + options + command, AsSpirv(flags));
  return {outcome, Json::parse(Execute({ClsanPath(), "report", "--format", "json", output.Path()}).out)};
}

Findings FindingsOf(const Checked& run) {
  Findings findings;
  for (const Json& finding : run.report.at("findings"))
    findings.emplace(finding.at("accesses").at(0).at("line"), finding.at("kind"));
  return findings;
}

struct Sample {
  const char* file;
  const char* build_options = "";
  const char* detectors = "";
  const char* optimized = "-O2";
  size_t source_only = 0;  // How many of its faults.
};

void PrintTo(const Sample& sample, std::ostream* out) { *out << sample.file; }

class SpirvSamples : public testing::TestWithParam<Sample> {
 protected:
  void SetUp() override {
    if (const Outcome bare = Execute(Kernels(0), AsSpirv("-O0")); bare.status == kSkippedStatus)
      GTEST_SKIP() << bare.err;
  }

  static Command Kernels(int bug) {
    return {BuildFolder() + "/tests/run_kernels", DataPath(GetParam().file), GetParam().build_options,
            std::to_string(bug), *GetParam().detectors ? "2" : "1"};
  }

  static Command Options() { return {"--verify-proofs", "--detect", GetParam().detectors}; }
};

TEST_P(SpirvSamples, CorrectTwinKeepsItsResults) {
  for (const char* flags : {"-O0", GetParam().optimized}) {
    const Outcome bare = Execute(Kernels(0), AsSpirv(flags));
    const Checked run = Check(Options(), Kernels(0), flags);
    ASSERT_EQ(bare.status, 0) << bare.err;
    EXPECT_EQ(run.outcome.out, bare.out) << flags;
    EXPECT_TRUE(Contains(run.outcome.err, "0 errors, 0 warnings")) << flags;
    EXPECT_EQ(run.report.at("summary").at("unchecked_launches"), 0) << run.outcome.err;
  }
}

// An optimizer may remove a bad access.
TEST_P(SpirvSamples, BuggyTwinHasTheFindingsOfItsSource) {
  const Findings of_source = FindingsOf(Check(Options(), Kernels(1), ""));
  const Findings of_spirv = FindingsOf(Check(Options(), Kernels(1), "-O0"));
  ASSERT_FALSE(of_spirv.empty());
  for (const auto& [line, kind] : of_spirv)
    EXPECT_TRUE(of_source.contains({line, kind})) << kind << " on line " << line;
  EXPECT_EQ(of_spirv.size() + GetParam().source_only, of_source.size());
}

INSTANTIATE_TEST_SUITE_P(
    Spirv, SpirvSamples,
    testing::Values(Sample{.file = "accesses.cl", .source_only = 1},  // That which stays in its structure.
                    Sample{"accesses_generic.cl", "-cl-std=CL3.0"}, Sample{"alignment.cl"}, Sample{"barriers.cl"},
                    Sample{"loops.cl"},
                    // Optimized, its stores to parts of one vector do race.
                    Sample{.file = "races.cl", .detectors = "races", .optimized = "-O0"},
                    Sample{.file = "values.cl", .detectors = "nan"}),
    [](const auto& sample) { return std::string(sample.param.file, std::strchr(sample.param.file, '.')); });

TEST(Spirv, FindingQuotesTheFileThatItsDebugInformationNames) {
  const TemporaryFolder folder;
  WriteFile(folder / "k.h",
            "// First.\nkernel void k(global int* a, global int* b, local int* c, int n) {\n  a[n] = 1;\n}");
  WriteFile(folder / "k.cl", "#include \"" + folder / "k.h" + "\"\n");
  const Checked run =
      Check({"--kernel-checks"}, {BuildFolder() + "/tests/run_kernels", folder / "k.cl", "", "99"}, "-O0");
  if (run.outcome.status == kSkippedStatus) GTEST_SKIP() << run.outcome.err;
  const Json& access = run.report.at("/findings/0/accesses/0"_json_pointer);
  EXPECT_EQ(access.at("excerpt_start"), 1);
  EXPECT_EQ(access.at("excerpt").size(), 4U);
  EXPECT_EQ(access.at("excerpt").at(2), "  a[n] = 1;");
}

TEST(Spirv, DetectorsThatDoNotCarryOverAreListed) {
  const Checked run =
      Check({"--detect", "all"}, {BuildFolder() + "/tests/run_kernels", DataPath("barriers.cl"), "", "0"}, "-O0");
  if (run.outcome.status == kSkippedStatus) GTEST_SKIP() << run.outcome.err;
  EXPECT_TRUE(Contains(run.outcome.err, "uninitialized values are not followed through SPIR-V"));
  EXPECT_TRUE(Contains(run.outcome.err, "not checked for divergence: no votes are taken in SPIR-V"));
}

TEST(Spirv, RandomKernelsGetNoWrongProof) {
  const Checked run = Check({"--verify-proofs"}, {BuildFolder() + "/tests/random_kernels", "1", "4"}, "-O0");
  if (run.outcome.status == kSkippedStatus) GTEST_SKIP() << run.outcome.err;
  for (const Json& finding : run.report.at("findings")) EXPECT_NE(finding.at("kind"), "wrong-proof") << finding;
  EXPECT_GT(run.report.at("findings").size(), 5U) << run.outcome.err;
  EXPECT_GT(run.report.at("summary").at("proved_launches"), 50);
  EXPECT_EQ(run.report.at("summary").at("unchecked_launches"), 0);
}

}  // namespace
}  // namespace clsan::test
