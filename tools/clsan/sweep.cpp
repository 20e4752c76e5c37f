#include "sweep.h"

#include <sys/wait.h>
#include <unistd.h>
#include <csignal>
#include <cstring>
#include <set>
#include "checked_run.h"
#include "child_process.h"
#include "report/text_format.h"
#include "support/text.h"

namespace clsan {
namespace {

// To abort is one way of handling an error.
bool Crashed(int status) { return WIFSIGNALED(status) && WTERMSIG(status) != SIGABRT; }

bool Interrupted(int status) {
  return WIFSIGNALED(status) && std::set{SIGINT, SIGTERM, SIGHUP, SIGQUIT}.contains(WTERMSIG(status));
}

std::string Ending(int status) {
  return WIFSIGNALED(status) ? Cat("died of signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ")")
                             : Cat("exit status ", WEXITSTATUS(status));
}

class Sweep {
 public:
  explicit Sweep(const LaunchRequest& request) : request_(request) {}

  int Run() {
    request_.options.fail_allocation = 0;
    const RunResult first = RunOnce();
    std::set<uint64_t> ordinals;
    for (const Recording& recording : first.recordings) {
      for (const CreationRecord& creation : recording.creations) ordinals.insert(creation.ordinal);
    }
    request_.options.fail_allocation_sweep = false;
    for (const uint64_t ordinal : ordinals) {
      request_.options.fail_allocation = ordinal;
      RunOnce();
    }
    Tell(Cat("==clsan== SUMMARY: clsan: ", Counted(ordinals.size(), "creation site"), " made to fail; ",
             Counted(runs_with_errors_, "run"), " with errors, ", crashes_, " crashed\n"));
    const int own_status =
        WIFSIGNALED(first.wait_status) ? 128 + WTERMSIG(first.wait_status) : WEXITSTATUS(first.wait_status);
    return own_status == 0 && (runs_with_errors_ + crashes_ > 0 || has_gap_)
               ? static_cast<int>(request_.options.error_exitcode)
               : own_status;
  }

 private:
  RunResult RunOnce() {
    RunResult result = RunChecked(request_);
    if (result.intercepted_nothing) Tell(kNothingIntercepted);
    if (Interrupted(result.wait_status)) DieOf(WTERMSIG(result.wait_status));
    const Report report = BuildReport(result.recordings, symbolizer_);
    runs_with_errors_ += report.Count(Severity::kError) > 0 ? 1 : 0;
    crashes_ += Crashed(result.wait_status) ? 1 : 0;

    const uint64_t ordinal = request_.options.fail_allocation;
    if (const std::string gap = ordinal == 0 && request_.options.fail_on_unchecked ? report.Gap() : ""; !gap.empty()) {
      Tell(FormatGap(report, gap, style_));
      has_gap_ = true;
    }
    std::string failed =
        ordinal == 0 ? "nothing made to fail" : Cat("--fail-allocation ", ordinal, ", which was not reached");
    for (const ReportedProcess& process : report.processes) {
      if (process.failed_on_purpose != kNoStack)
        failed = Cat("--fail-allocation ", ordinal, ", ", FormatSite(report.stacks[process.failed_on_purpose], style_));
    }
    Tell(Cat("==clsan== SWEEP: clsan: ", failed, ": ", Ending(result.wait_status), ", ",
             Counted(report.findings.size(), "finding"), "\n"));
    for (const ReportedFinding& finding : report.findings) {
      Tell(shown_.insert(Identity(report, finding)).second ? FormatFinding(report, finding, style_)
                                                           : FormatHeadline(report, finding, style_));
    }
    return result;
  }

  LaunchRequest request_;
  const TextStyle style_ = TextStyle::For(STDERR_FILENO, request_.options);
  Symbolizer symbolizer_;
  std::set<std::string> shown_;
  uint64_t runs_with_errors_ = 0;
  uint64_t crashes_ = 0;
  bool has_gap_ = false;
};

}  // namespace

int SweepFailures(const LaunchRequest& request) { return Sweep(request).Run(); }

}  // namespace clsan
