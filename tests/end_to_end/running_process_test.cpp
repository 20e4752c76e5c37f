// clsan watch and clsan snapshot, on a server that keeps serving.

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

using Json = nlohmann::json;

Command Service() { return {BuildFolder() + "/tests/service"}; }
Outcome Clsan(const Command& arguments) { return Execute(Command{ClsanPath()} + arguments); }

class RunningProcess : public testing::TestWithParam<std::string> {
 protected:
  void Start(const std::string& options = "") {
    const auto [command, environment] = InMode(GetParam(), Service(), options);
    ASSERT_EQ(service_.emplace(command, environment).Ask("serve 1"), "done");
  }

  // Under the launcher it is the launcher's.
  std::string Id() const { return std::to_string(service_->Id()); }

  std::string Snapshot() const {
    const Outcome outcome = Clsan({"snapshot", "--output", folder_ / "snapshots", Id()});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out.substr(0, outcome.out.find('\n'));
  }

  static Json Reported(const Command& arguments) {
    return Json::parse(Clsan(Command{"report", "--format", "json"} + arguments).out);
  }

  TemporaryFolder folder_;
  std::optional<Background> service_;
};

TEST_P(RunningProcess, SnapshotOfAnIdleOneHasExactCountsAndStacks) {
  Start();
  service_->Ask("hoard 3");
  service_->Ask("map");
  service_->Ask("fork");
  const std::string snapshot = Snapshot();
  const Outcome shown = Clsan({"report", snapshot});
  EXPECT_EQ(shown.status, 0);
  for (const char* text :
       {"SNAPSHOT: clsan:", "3 buffers (12288 bytes), created at", "Service::Remember()",
        "service.cpp:", "1 buffer (100000 bytes)", "1 mapping", "0 errors, 0 warnings; still running"})
    EXPECT_TRUE(Contains(shown.out, text));
  EXPECT_FALSE(Contains(shown.out, "1048576"));
  EXPECT_FALSE(Contains(shown.out, "INCOMPLETE"));
  EXPECT_EQ(Reported({snapshot}).at("/processes/0/live/1/bytes"_json_pointer), 12288);
  EXPECT_EQ(Reported({snapshot}).at("/summary/launches"_json_pointer), 4);
  EXPECT_EQ(service_->Ask("serve 1"), "done");
}

TEST_P(RunningProcess, TwoSnapshotsNameWhatGrew) {
  Start();
  service_->Ask("hoard 2");
  const std::string first = Snapshot();
  service_->Ask("serve 5");
  const std::string second = Snapshot();
  EXPECT_TRUE(Reported({"--baseline", first, second}).at("findings").empty());

  service_->Ask("hoard 5");
  const std::string third = Snapshot();
  for (const Command& way : {Command{"--baseline", first, third}, Command{folder_ / "snapshots"}}) {
    const Json report = Reported(way);
    ASSERT_EQ(report.at("findings").size(), 1U) << report;
    EXPECT_EQ(report.at("processes").size(), 1U);
    EXPECT_EQ(report.at("/findings/0/kind"_json_pointer), "growth");
    EXPECT_EQ(report.at("/findings/0/bytes"_json_pointer), 5 * 4096);
    EXPECT_TRUE(Contains(report.at("/findings/0/sites/0/stack"_json_pointer).dump(), "Remember"));
  }
  EXPECT_TRUE(Contains(Clsan({"report", "--baseline", third, first}).err, "no earlier snapshot"));
}

TEST_P(RunningProcess, OneSnapshotHasTheGrowthAndTheErrorsSoFar) {
  Start("check=every-launch:output=" + folder_ / "run");
  service_->Ask("serve 40");
  EXPECT_TRUE(Reported({Snapshot()}).at("findings").empty());
  service_->Ask("overrun 3");
  service_->Ask("hoard 40");
  const std::string snapshot = Snapshot();
  const Json findings = Reported({snapshot}).at("findings");
  ASSERT_EQ(findings.size(), 2U) << findings;
  EXPECT_EQ(findings[0].at("kind"), "out-of-bounds-write");
  EXPECT_EQ(findings[0].at("count"), 3);
  EXPECT_EQ(findings[1].at("kind"), "growth");
  EXPECT_GT(findings[1].at("bytes"), 35 * 4096);
  EXPECT_TRUE(
      Contains(Clsan({"report", folder_ / "run"}).out, " that hold " + findings[1].at("bytes").dump() + " bytes"));

  service_->Ask("hoard 20");
  EXPECT_TRUE(Contains(Clsan({"report", "--baseline", snapshot, Snapshot()}).out, "(1 new, 1 unchanged, 0 fixed)"));
}

TEST_P(RunningProcess, WatchNamesTheGrowingSiteAndEndsWithTheProcess) {
  Start("output=" + folder_ / "run");
  int kept = 0;
  for (const std::string& target : {Id(), folder_ / "run"}) {
    Background watch({ClsanPath(), "watch", "--interval", "0.02", target}, {});
    EXPECT_TRUE(Contains(watch.ReadUntil("100000"), "0 errors"));
    for (int round = 1; round <= 3; ++round) {
      service_->Ask("hoard 1");
      watch.ReadUntil(" +" + std::to_string(round * 4096) + ' ');
    }
    kept += 3;
    EXPECT_TRUE(Contains(watch.ReadUntil("created at"),
                         "growing: " + std::to_string(kept) + " buffers (" + std::to_string(kept * 4096) + " bytes)"));
    EXPECT_TRUE(Contains(watch.ReadUntil(" main "), "Service::Remember()"));
    if (target == Id()) continue;
    service_->Ask("quit");
    EXPECT_TRUE(Contains(watch.ReadUntil("No process is left"), "No process is left"));
  }
}

TEST_P(RunningProcess, WorkersAreShownBesideTheirMaster) {
  Start();
  const std::string master = service_->Ask("pid");
  const std::string worker = service_->Ask("worker");
  const std::string shown = Clsan({"watch", "--count", "1", master}).out;
  EXPECT_TRUE(Contains(shown, "==" + worker + "== 1 live object (4096 bytes)"));
  EXPECT_TRUE(Contains(shown, "==" + master + "== "));
}

TEST_P(RunningProcess, WatchWaitsForTheFirstCall) {
  const auto [command, environment] = InMode(GetParam(), Command{"sh", "-c", "read go; echo; exec $0"} + Service(), "");
  service_.emplace(command, environment);
  Background watch({ClsanPath(), "watch", "--interval", "0.02", Id()}, {});
  EXPECT_TRUE(Contains(watch.ReadUntil("\n"), "Waiting for a process"));
  service_->Ask("go");
  EXPECT_TRUE(Contains(watch.ReadUntil("100000"), "100000"));
}

TEST_P(RunningProcess, StoppedOneCanBeAsked) {
  Start();
  const pid_t process = std::stoi(service_->Ask("pid"));
  kill(process, SIGSTOP);
  const Outcome outcome = Clsan({"watch", "--count", "1", std::to_string(process)});
  kill(process, SIGCONT);
  EXPECT_TRUE(Contains(outcome.out, "100000"));
}

TEST_P(RunningProcess, PaysNoThreadOrDescriptorForIt) {
  Start();
  Snapshot();
  const auto [command, environment] = InMode(GetParam(), Service(), "allow_watch=0");
  Background unwatched(command, environment);
  unwatched.Ask("serve 1");
  EXPECT_EQ(service_->Ask("resources"), unwatched.Ask("resources"));
}

TEST_P(RunningProcess, OnlyItsOwnerMayAsk) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can become another user";
  Start();
  std::filesystem::permissions(folder_.Path(), std::filesystem::perms::all);
  std::filesystem::copy_file(ClsanPath(), folder_ / "command");
  for (const char* command : {"watch", "snapshot"}) {
    const Outcome outcome =
        Execute({"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", folder_ / "command", command, Id()});
    EXPECT_EQ(outcome.status, kBadInputStatus);
    EXPECT_TRUE(Contains(outcome.err, "only its owner"));
  }
}

TEST_P(RunningProcess, CanRefuseToBeWatched) {
  Start("allow_watch=0");
  const Outcome outcome = Clsan({"snapshot", Id()});
  EXPECT_EQ(outcome.status, kBadInputStatus);
  EXPECT_TRUE(Contains(outcome.err, "allow_watch=0"));
}

INSTANTIATE_TEST_SUITE_P(, RunningProcess, testing::ValuesIn(Modes()), [](const auto& info) { return info.param; });

TEST(Watch, NamesTheCauseOfARefusal) {
  const std::vector<std::pair<Command, std::string>> cases = {
      {{"snapshot", "4194305"}, "there is no process 4194305"},
      {{"snapshot", "run"}, "name one process id"},
      {{"snapshot", std::to_string(getpid())}, "has called OpenCL under clsan"},
      {{"watch"}, "name one process id"},
      {{"watch", "/no/such/folder"}, "cannot read \"/no/such/folder\""},
      {{"watch", "--interval", "0", "1"}, "--interval"}};
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = Clsan(arguments);
    EXPECT_EQ(outcome.status, kBadInputStatus) << message;
    EXPECT_TRUE(Contains(outcome.err, message));
  }
}

}  // namespace
}  // namespace clsan::test
