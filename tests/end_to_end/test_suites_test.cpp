// The GoogleTest listener and the pytest plugin, on suites whose tests share helpers and fixtures.

#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

using Json = nlohmann::json;
using Names = std::set<std::string>;

Names Matches(const std::string& text, const char* pattern) {
  Names names;
  const std::regex expression(pattern);
  for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end; ++match)
    names.insert((*match)[1]);
  return names;
}

Command GoogleTestSuite() { return {BuildFolder() + "/tests/googletest_suite"}; }
Names FailedGoogleTests(const Outcome& outcome) { return Matches(outcome.out, R"(\[  FAILED  \] ([A-Z][\w/.]+))"); }

class TestSuites : public testing::TestWithParam<std::string> {
 protected:
  std::string Output() const { return "output=" + folder_ / "run"; }
  std::string Report(const Command& flags) const {
    return Execute(Command{ClsanPath(), "report", folder_ / "run"} + flags).out;
  }

  Outcome Pytest(const Command& flags = {}) const {
    Command command =
        Command{PythonPath(), "-B", "-m", "pytest", "-p", "no:cacheprovider", DataPath("pytest_suite.py")} + flags;
    if (GetParam() == "launcher") return ExecuteIn(GetParam(), Command{"--pytest"} + command, Output());
    command =
        Command{"env", "PYTHONPATH=" + BuildFolder() + "/share/clsan/python"} + command + Command{"-p", "pytest_clsan"};
    return ExecuteIn(GetParam(), command, Output());
  }

  TemporaryFolder folder_;
};

TEST_P(TestSuites, JustTheFaultyGoogleTestsFail) {
  const Outcome outcome = ExecuteIn(GetParam(), GoogleTestSuite(), Output());
  EXPECT_EQ(FailedGoogleTests(outcome),
            (Names{"Plain.FaultyKernelLeak", "Plain.FaultyEventLeak", "All/Sizes.Leak/1", "All/Sizes.Overrun/1",
                   "All/Sizes.LeakOnAnotherThread/1", "All/Sizes.LeakThroughAHelper/1"}))
      << outcome.out;
  EXPECT_TRUE(Contains(outcome.out, "of 200 bytes not released by the end of the test"));
  EXPECT_TRUE(Contains(outcome.out, "during All/Sizes.Overrun/1 [200]"));
  EXPECT_TRUE(Contains(outcome.err, "SUMMARY: clsan: 6 errors, 0 warnings"));

  const std::string junit = Report({"--format", "junit"});
  EXPECT_TRUE(Contains(junit, R"(tests="20" failures="6" errors="0")"));
  EXPECT_TRUE(Contains(junit, R"(<testcase classname="Plain" name="UsesNoOpenCl")"));
  EXPECT_TRUE(Contains(junit, "name=\"Build/0 [&#34;copy&#34;]\""));
  EXPECT_EQ(Matches(junit, R"re(name="([^"]*)" time="[\d.]+">\s*<failure)re"),
            (Names{"FaultyKernelLeak", "FaultyEventLeak", "Leak/1 [200]", "Overrun/1 [200]",
                   "LeakOnAnotherThread/1 [200]", "LeakThroughAHelper/1 [200]"}));
  EXPECT_EQ(Json::parse(Report({"--format", "json", "--label", "Sizes.Overrun"})).at("findings").size(), 1U);
}

TEST_P(TestSuites, CorrectGoogleTestsPassInAnyOrder) {
  const Outcome outcome = ExecuteIn(GetParam(), Command{"env", "FAULTY_SIZE=0"} + GoogleTestSuite() +
                                                    Command{"--gtest_filter=-*Faulty*", "--gtest_shuffle",
                                                            "--gtest_random_seed=3", "--gtest_repeat=2"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_TRUE(Contains(outcome.err, "; 34 tests"));
}

TEST_P(TestSuites, DeathTestsMayDie) {
  const Outcome outcome = ExecuteIn(
      GetParam(), GoogleTestSuite() + Command{"--gtest_also_run_disabled_tests", "--gtest_filter=*Death*"}, Output());
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_TRUE(Contains(Report({"--format", "junit"}), R"(failures="0" errors="0")"));
}

TEST_P(TestSuites, JustTheFaultyPytestTestsFail) {
  const Outcome outcome = Pytest({"--doctest-modules"});
  EXPECT_EQ(Matches(outcome.out, R"((?:FAILED|ERROR) \S+::(\S+))"),
            (Names{"test_overrun[faulty]", "test_list[faulty]"}))
      << outcome.out;
  EXPECT_TRUE(Contains(outcome.out, "2 failed, 12 passed, 1 skipped, 1 xfailed"));
  EXPECT_TRUE(Contains(outcome.out, "1 buffer (READ_WRITE) of 100 bytes not released by the end of the test"));
  EXPECT_TRUE(Contains(outcome.out, " in the test runner"));
  EXPECT_FALSE(Contains(Report({"--format", "json"}), "pytest_clsan.py"));
  EXPECT_TRUE(Contains(outcome.err, "SUMMARY: clsan: 2 errors, 0 warnings"));
  EXPECT_TRUE(Contains(Report({"--format", "junit"}), R"(tests="17" failures="2" errors="0")"));
}

INSTANTIATE_TEST_SUITE_P(, TestSuites, testing::ValuesIn(Modes()), [](const auto& info) { return info.param; });

TEST(TestLabels, DoNothingWithoutClsan) {
  EXPECT_EQ(Execute(GoogleTestSuite() + Command{"--gtest_filter=-*Overrun*"}).status, 0);
  const Outcome outcome = Execute({PythonPath(), "-B", "-m", "pytest", "-p", "no:cacheprovider", "-p", "pytest_clsan",
                                   "-k", "test_list", DataPath("pytest_suite.py")},
                                  {{"PYTHONPATH", BuildFolder() + "/share/clsan/python"}});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_TRUE(Contains(outcome.out, "nothing is checked"));
}

TEST(TestLabels, LeaveOtherPytestPluginsTheirTests) {
  const TemporaryFolder folder;
  WriteFile(folder / "conftest.py",
            "def pytest_runtest_protocol(item):\n    return True if 'taken' in item.name else None\n");
  WriteFile(folder / "test_it.py", "def test_taken():\n    assert False\ndef test_left():\n    pass\n");
  const Outcome outcome = Execute({ClsanPath(), "--pytest", PythonPath(), "-B", "-m", "pytest", folder.Path()});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(Contains(outcome.out, "1 passed"));
}

TEST(TestLabels, LeaveAProcessWithoutOpenClSilent) {
  const Outcome outcome = ExecuteIn("preload", GoogleTestSuite() + Command{"--gtest_filter=*UsesNoOpenCl"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
}

TEST(TestLabels, CountInBaselines) {
  const TemporaryFolder folder;
  const auto record = [&](const std::string& name, const std::string& size, const std::string& filter) {
    Execute(Command{ClsanPath(), "--output", folder / name} + GoogleTestSuite() + Command{"--gtest_filter=" + filter},
            {{"FAULTY_SIZE", size}});
    return folder / name;
  };
  const std::string before = record("before", "200", "*Sizes.Leak/*:*Sizes.Overrun/*");
  const auto compared = [&](const std::string& run) {
    return Execute({ClsanPath(), "report", "--baseline", before, run}).out;
  };
  EXPECT_TRUE(
      Contains(compared(record("same", "200", "*Sizes.Leak/*:*Sizes.Overrun/*")), "(0 new, 2 unchanged, 0 fixed)"));
  EXPECT_TRUE(
      Contains(compared(record("moved", "250", "*Sizes.Leak/*:*Sizes.Overrun/*")), "(2 new, 0 unchanged, 2 fixed)"));
  EXPECT_TRUE(Contains(compared(record("part", "200", "*Sizes.Leak/*")), "(0 new, 1 unchanged, 0 fixed)"));
}

TEST(TestLabels, NameTheTestThatCrashed) {
  for (const std::string& mode : Modes()) {
    const Outcome outcome =
        ExecuteIn(mode, GoogleTestSuite() + Command{"--gtest_also_run_disabled_tests", "--gtest_filter=*Crash"});
    EXPECT_TRUE(Contains(outcome.err, "during Ending.DISABLED_Crash")) << mode;
  }
}

}  // namespace
}  // namespace clsan::test
