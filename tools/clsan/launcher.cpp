#include "launcher.h"

#include <sys/wait.h>
#include <unistd.h>
#include "checked_run.h"
#include "report/text_format.h"
#include "sweep.h"

namespace clsan {

int Launch(const LaunchRequest& request) {
  if (request.options.fail_allocation_sweep) return SweepFailures(request);
  const auto [status, recordings] = RunChecked(request);
  Symbolizer symbolizer;
  const Report report = BuildReport(recordings, symbolizer);
  if (request.options.gen_suppressions) Tell(FormatSuppressions(report));
  if (!recordings.empty()) Tell(FormatText(report, TextStyle::For(STDERR_FILENO, request.options.color)));

  if (WIFSIGNALED(status)) DieOf(WTERMSIG(status));
  const bool fails = WEXITSTATUS(status) == 0 && report.Count(Severity::kError) > 0;
  return fails ? static_cast<int>(request.options.error_exitcode) : WEXITSTATUS(status);
}

}  // namespace clsan
