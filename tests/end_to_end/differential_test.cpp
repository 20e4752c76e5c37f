// Random correct programs, bare and under clsan.

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include <sstream>
#include "end_to_end/modes.h"
#include "scenarios/harness/scenario.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

Command RandomPrograms(int first, int count) {
  return {BuildFolder() + "/tests/random_program", std::to_string(first), std::to_string(count)};
}

TEST(Differential, CorrectProgramsCannotTell) {
  const Outcome bare = Execute(RandomPrograms(1, 60));
  if (bare.status == kSkippedStatus) GTEST_SKIP() << bare.err;
  ASSERT_EQ(bare.status, 0) << bare.err;
  ASSERT_FALSE(Contains(bare.out, "WRONG"));
  for (const std::string& mode : Modes()) {
    for (const char* options : {"", "check=every-launch"}) {
      const Outcome checked = ExecuteIn(mode, RandomPrograms(1, 60), options);
      EXPECT_EQ(checked.out, bare.out) << mode << ' ' << options;
      EXPECT_TRUE(Contains(checked.err, "0 errors, 0 warnings"));
    }
  }
}

TEST(Differential, PlantedWriteIsFoundAtItsOffset) {
  for (int seed = 1; seed <= 20; ++seed) {
    const TemporaryFolder output;
    const Outcome outcome =
        ExecuteIn("launcher", RandomPrograms(seed, 1) + Command{"plant"}, "output=" + output.Path());
    if (outcome.status == kSkippedStatus) GTEST_SKIP() << outcome.err;
    SCOPED_TRACE("seed " + std::to_string(seed) + '\n' + outcome.err);
    int64_t offset = 0;
    int64_t size = 0;
    std::istringstream(outcome.out.substr(outcome.out.find("planted") + 7)) >> offset >> size;
    const auto findings =
        nlohmann::json::parse(Execute({ClsanPath(), "report", "--format", "json", output.Path()}).out).at("findings");
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].at("kernels").dump(), "[\"poke\"]");
    EXPECT_EQ(findings[0].at("size").get<int64_t>(), size);
    EXPECT_EQ(findings[0].at("damage").at(0).at("first").get<int64_t>(), offset);
    EXPECT_EQ(findings[0].at("damage").at(0).at("last").get<int64_t>(), offset);
  }
}

}  // namespace
}  // namespace clsan::test
