// Turns each twin of each scenario into a test: Scenario.NAME/buggy and Scenario.NAME/correct.

#include "scenarios/harness/scenario.h"

#include <nlohmann/json.hpp>
#include <sstream>

#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

using Json = nlohmann::json;

void ExpectFields(const Json& json, const std::vector<ExpectedField>& fields) {
  for (const ExpectedField& field : fields) {
    const Json wanted = std::visit([](const auto& value) { return Json(value); }, field.value);
    const Json::json_pointer pointer(field.pointer);
    EXPECT_EQ(json.contains(pointer) ? json.at(pointer).dump() : "nothing", wanted.dump()) << field.pointer;
  }
}

void ExpectFinding(const Json& finding, const ExpectedFinding& expected, const std::string& err) {
  const std::string message = finding.at("message");
  EXPECT_EQ(finding.at("kind").get<std::string>(), expected.kind);
  EXPECT_TRUE(Contains(message, expected.message));
  const bool is_set_apart = finding.at("made_once") && Contains(err, "made once and never released");
  EXPECT_TRUE(Contains(
      err, is_set_apart ? " " + finding.at("object").get<std::string>() : "clsan: " + expected.kind + ": " + message));
  ExpectFields(finding, expected.fields);
}

// One line for each frame, as NextLineIs prints them.
std::string ListSites(const Json& findings) {
  std::ostringstream lines;
  for (const Json& finding : findings) {
    for (const char* list : {"sites", "history", "keeps"}) {
      for (const Json& site : finding.at(list)) {
        for (const Json& frame : site.at("stack")) {
          lines << kSitePrefix << site.value("role", "kept") << '\t' << frame.value("file", "") << ':'
                << frame.at("line") << '\n';
        }
      }
    }
  }
  return lines.str();
}

void ExpectMarkedSites(const Json& findings, const Outcome& outcome) {
  const std::string reported = ListSites(findings);
  std::istringstream out(outcome.out);
  for (std::string line; std::getline(out, line);) {
    if (!line.starts_with(kSitePrefix)) continue;
    EXPECT_TRUE(Contains(reported, line + '\n'));
    EXPECT_TRUE(Contains(outcome.err, line.substr(line.rfind('/') + 1)));
  }
}

void ExpectEachBufferAccountedFor(const Json& report) {
  int64_t listed = 0;
  for (const Json& skip : report.at("unchecked"))
    listed += skip.at("what") == "buffers without guard bands" ? skip.at("count").get<int64_t>() : 0;
  const Json& summary = report.at("summary");
  EXPECT_EQ(summary.at("guarded_buffers").get<int64_t>() + listed, summary.at("buffers").get<int64_t>());
}

class ScenarioTest : public testing::Test {
 public:
  ScenarioTest(const Scenario& scenario, bool buggy) : scenario_(scenario), buggy_(buggy) {}

  void TestBody() override {
    const Command command = buggy_ ? Buggy(scenario_.name) : Correct(scenario_.name);
    // Never the buggy twin, which corrupts memory when nothing guards it.
    const Outcome bare = buggy_ ? Outcome() : Execute(command);
    if (bare.status == kSkippedStatus) GTEST_SKIP() << bare.err;
    ASSERT_TRUE(buggy_ || bare.status == 0) << "it fails without clsan too, signal " << bare.signal << ":\n"
                                            << bare.err;

    bool ran = false;
    for (const std::string& mode : Modes()) {
      if ((mode == "layer" && scenario_.needs_preload) || (mode != "launcher" && scenario_.needs_launcher)) continue;
      ran = true;
      const TemporaryFolder output;
      const Outcome outcome = ExecuteIn(mode, command, "output='" + output.Path() + "':" + scenario_.options);
      if (buggy_ && outcome.status == kSkippedStatus) GTEST_SKIP() << outcome.err;
      SCOPED_TRACE("mode " + mode + ", stderr:\n" + outcome.err);
      const Outcome viewed = Execute({ClsanPath(), "report", "--format", "json", output.Path()});
      ASSERT_NE(viewed.status, kBadInputStatus) << viewed.err;
      Json report = Json::parse(viewed.out);
      std::erase_if(report.at("findings").get_ref<Json::array_t&>(),
                    [&](const Json& finding) { return scenario_.is_refused && finding.at("kind") == "invalid-call"; });
      if (buggy_) {
        ExpectFault(outcome, report);
      } else {
        ExpectUnnoticed(outcome, report, bare);
      }
      if (buggy_ || !scenario_.twins) ExpectNotes(outcome, report);
      ExpectEachBufferAccountedFor(report);
      if (HasFailure()) return;
    }
    if (!ran) GTEST_SKIP() << "it applies to none of CLSAN_TEST_MODES";
  }

 private:
  void ExpectFault(const Outcome& outcome, const Json& report) const {
    const Json& findings = report.at("findings");
    if (scenario_.fatal_signal != 0) {
      EXPECT_EQ(outcome.signal, scenario_.fatal_signal);
    } else {
      EXPECT_EQ(outcome.status, report.at("summary").at("errors").get<int>() > 0 ? kErrorStatus : 0);
      EXPECT_TRUE(Contains(outcome.err, "SUMMARY: clsan: "));
    }
    ASSERT_EQ(findings.size(), scenario_.findings.size());
    for (size_t i = 0; i < findings.size(); ++i) ExpectFinding(findings[i], scenario_.findings[i], outcome.err);
    ExpectMarkedSites(findings, outcome);
    ExpectFields(report, scenario_.recorded);
    EXPECT_FALSE(Contains(outcome.out, "clsan: "));
  }

  void ExpectUnnoticed(const Outcome& outcome, const Json& report, const Outcome& bare) const {
    EXPECT_EQ(outcome.status, 0) << "signal " << outcome.signal;
    EXPECT_EQ(outcome.out, bare.out);
    EXPECT_EQ(report.at("findings").size(), 0U);
    EXPECT_TRUE(Contains(outcome.err,
                         scenario_.is_refused ? "SUMMARY: clsan: 0 errors" : "SUMMARY: clsan: 0 errors, 0 warnings"));
  }

  void ExpectNotes(const Outcome& outcome, const Json& report) const {
    for (const std::string& text : scenario_.printed) EXPECT_TRUE(Contains(outcome.err, text));
    for (const std::string& text : scenario_.never_printed) EXPECT_FALSE(Contains(outcome.err, text));
    for (const std::string& reason : scenario_.unchecked) {
      EXPECT_TRUE(Contains(report.at("unchecked").dump(), reason));
      EXPECT_TRUE(Contains(outcome.err, reason));
    }
  }

  const Scenario& scenario_;
  bool buggy_;
};

void Register(const Scenario& scenario, bool buggy) {
  const std::string name = scenario.name + (buggy ? "/buggy" : "/correct");
  testing::RegisterTest("Scenario", name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                        [&scenario, buggy]() -> ScenarioTest* { return new ScenarioTest(scenario, buggy); });
}

}  // namespace
}  // namespace clsan::test

// The list is complete only once every file's static initializers have run.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  for (const clsan::test::Scenario& scenario : clsan::test::AllScenarios()) {
    if (scenario.twins) clsan::test::Register(scenario, /*buggy=*/true);
    clsan::test::Register(scenario, /*buggy=*/false);
  }
  return RUN_ALL_TESTS();
}
