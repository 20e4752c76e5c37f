// Random programs must have just the races that a brute-force model finds. CLSAN_TEST_SEEDS=N runs more of them.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

using Json = nlohmann::json;
using Races = std::set<std::array<size_t, 3>>;

size_t NumberOf(const Json& site) {
  for (const Json& frame : site.at("stack")) {
    const std::string function = frame.at("function");
    if (const size_t at = function.find("Site<"); at != std::string::npos) return std::stoul(function.substr(at + 5));
  }
  return SIZE_MAX;
}

Races Reported(const Json& report) {
  Races races;
  for (const Json& finding : report.at("findings")) {
    if (finding.at("kind") != "command-race") continue;
    const auto [low, high] = std::minmax({NumberOf(finding.at("sites").at(0)), NumberOf(finding.at("sites").at(1))});
    races.insert({finding.at("size").get<size_t>(), low, high});
  }
  return races;
}

Races Predicted(const std::string& output) {
  Races races;
  std::istringstream lines(output);
  for (std::array<size_t, 3> race{}; lines >> race[0] >> race[1] >> race[2];) races.insert(race);
  return races;
}

TEST(RandomRaces, AreThoseOfABruteForceModel) {
  const char* wanted = std::getenv("CLSAN_TEST_SEEDS");
  const int seeds = wanted ? std::stoi(wanted) : 16;
  size_t races = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    const TemporaryFolder output;
    const Outcome outcome =
        ExecuteIn("launcher", {BuildFolder() + "/tests/random_races", std::to_string(seed)},
                  "error_exitcode=0:output=" + output.Path() + (seed % 4 == 0 ? ":kernel_checks=1" : ""));
    ASSERT_EQ(outcome.status, 0) << "seed " << seed << '\n' << outcome.err;
    const Json report = Json::parse(Execute({ClsanPath(), "report", "--format", "json", output.Path()}).out);
    EXPECT_EQ(Reported(report), Predicted(outcome.out)) << "seed " << seed;
    EXPECT_FALSE(Contains(report.at("unchecked").dump(), "may race")) << "seed " << seed;
    races += Predicted(outcome.out).size();
  }
  EXPECT_GT(races, static_cast<size_t>(seeds));
  std::cout << races << " races in " << seeds << " programs\n";
}

}  // namespace
}  // namespace clsan::test
