#include <filesystem>
#include <nlohmann/json.hpp>
#include <regex>
#include <set>
#include <sstream>

#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

using Json = nlohmann::json;

// "LINE KIND".
std::multiset<std::string> Marks(const std::string& source) {
  const std::regex mark(R"(;  // ([a-z-]+)$)");
  std::multiset<std::string> marks;
  std::istringstream lines(source);
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    if (std::smatch match; std::regex_search(line, match, mark))
      marks.insert(std::to_string(number) + ' ' + match.str(1));
  }
  return marks;
}

class Detectors : public testing::Test {
 protected:
  static Command TwoGroups(const std::string& file, int bug) {
    return {BuildFolder() + "/tests/run_kernels", file, "", std::to_string(bug), "2"};
  }

  Outcome Check(const Command& command, const Command& flags = {}) {
    std::filesystem::remove_all(folder_ / "run");
    return Execute(Command{ClsanPath(), "--detect", "all", "--output", folder_ / "run"} + flags + command);
  }

  Outcome View(const Command& flags) {
    return Execute(Command{ClsanPath(), "report"} + flags + Command{folder_ / "run"});
  }

  // Returns what the correct twins leave unchecked, and the report of the buggy ones.
  std::pair<std::string, std::string> ExpectMarkedLines(const std::string& name) {
    const Outcome bare = Execute(TwoGroups(DataPath(name), 0));
    const Outcome correct = Check(TwoGroups(DataPath(name), 0));
    EXPECT_EQ(bare.status, 0) << bare.err;
    EXPECT_EQ(correct.out, bare.out);
    EXPECT_TRUE(Contains(correct.err, "0 errors, 0 warnings"));
    EXPECT_FALSE(Contains(correct.err, "without kernel checks"));

    const Outcome buggy = Check(TwoGroups(DataPath(name), 1));
    std::multiset<std::string> found;
    const Json report = Json::parse(View({"--format", "json"}).out);
    for (const Json& finding : report.at("findings"))
      found.insert(finding.at("accesses").at(0).at("line").dump() + ' ' + finding.at("kind").get<std::string>());
    EXPECT_EQ(found, Marks(ReadFile(DataPath(name)))) << buggy.err;
    return {correct.err, buggy.err};
  }

  const TemporaryFolder folder_;
};

TEST_F(Detectors, DataRaces) {
  const auto [correct, buggy] = ExpectMarkedLines("races.cl");
  EXPECT_TRUE(Contains(correct, "\"ordered_by_a_counter\" (1): two work-items may race, unless a lock or a counter"));
  for (const char* text :
       {"the barrier between them lacks CLK_GLOBAL_MEM_FENCE", "they are in different work-groups",
        "clsan assumed that they do not run in lockstep", "written by work-item (3) at <source>:19:15",
        "element 6 (4 bytes at offset 24) of the 32-byte local variable \"record\""})
    EXPECT_TRUE(Contains(buggy, text));
}

TEST_F(Detectors, DivergentBarriers) {
  const auto [correct, buggy] = ExpectMarkedLines("divergence.cl");
  EXPECT_FALSE(Contains(correct, "not checked for divergence"));
  EXPECT_TRUE(Contains(buggy, "reached by work-item (4) at <source>:13:5"));
  EXPECT_TRUE(Contains(buggy, "skipped by work-item (6) at <source>:9:9 in early_return"));
  EXPECT_TRUE(Contains(buggy, "2 work-items arrived and 2 did not"));
}

TEST_F(Detectors, DivergentBarrierInsideALoop) {
  const std::string name = "divergence_in_a_loop.cl";
  const Outcome unchecked = Check(TwoGroups(DataPath(name), 0), {"--driver-votes-inside-loops", "off"});
  EXPECT_TRUE(Contains(unchecked.err, "not checked for divergence: this driver miscompiles a vote"));
  if (Contains(Check(TwoGroups(DataPath(name), 0)).err, "this driver miscompiles a vote"))
    GTEST_SKIP() << "this driver's profile has no votes inside loops";
  EXPECT_FALSE(Contains(ExpectMarkedLines(name).first, "not checked for divergence"));
}

TEST_F(Detectors, UndefinedValuesAndNans) {
  const std::string buggy = ExpectMarkedLines("values.cl").second;
  EXPECT_TRUE(Contains(buggy, "used 1 byte at offset 6 of the 64-byte local argument \"shared\""));
  EXPECT_TRUE(Contains(buggy, "stored a NaN that it was not given, at offset 44 of a 64-byte buffer"));
}

TEST_F(Detectors, BothAccessesAreInEveryFormatAndCanBeHidden) {
  WriteFile(folder_ / "kernel.cl",
            "kernel void shift(global int* a, global int* b, local int* c, int n) {\n"
            "  int next = a[get_global_id(0) + 1];\n  a[get_global_id(0)] = next;\n"
            "  for (int i = 0; i < b[0]; ++i) if (b[1] < n) barrier(CLK_LOCAL_MEM_FENCE);\n}");
  const Command program = TwoGroups(folder_ / "kernel.cl", 0);
  const Outcome outcome = Check(program);
  EXPECT_EQ(outcome.status, kErrorStatus);
  EXPECT_TRUE(Contains(outcome.err, "their barriers are not checked for divergence"));
  for (const char* format : {"text", "json", "html", "sarif", "junit"}) {
    const std::string shown = View({"--format", format}).out;
    for (const char* text : {"data-race", ":2:14 in shift", ":3:3 in shift"})
      EXPECT_TRUE(Contains(shown, text)) << format;
  }

  std::filesystem::rename(folder_ / "run", folder_ / "baseline");
  Check(program);
  EXPECT_EQ(View({"--baseline", folder_ / "baseline"}).status, 0);
  WriteFile(folder_ / "rules", "data-race:shift\n");
  EXPECT_EQ(Check(program, {"--suppressions", folder_ / "rules"}).status, 0);
}

}  // namespace
}  // namespace clsan::test
