#include "launcher.h"

#include <sys/wait.h>
#include <unistd.h>
#include <fstream>
#include "checked_run.h"
#include "memcheck_format.h"
#include "report/listing.h"
#include "support/files.h"
#include "support/text.h"
#include "sweep.h"

namespace clsan {

int Launch(const LaunchRequest& request) {
  if (request.options.fail_allocation_sweep) return SweepFailures(request);
  const std::string& log = request.options.log_file;
  if (!log.empty() && !std::ofstream(log)) throw InputError(Cat("cannot write ", Quoted(log), ": ", LastSystemError()));
  const auto [status, recordings, intercepted_nothing] = RunChecked(request);
  if (intercepted_nothing) Tell(kNothingIntercepted);
  Symbolizer symbolizer;
  const Report report = BuildReport(recordings, symbolizer);
  if (request.options.gen_suppressions) Tell(FormatSuppressions(report));
  const TextStyle style = TextStyle::For(STDERR_FILENO, request.options);
  if (!recordings.empty()) Tell(FormatText(report, style));

  // With no temporary folder there are no recordings, and each process has spoken for itself.
  const bool judges = request.options.fail_on_unchecked && (intercepted_nothing || !recordings.empty());
  const std::string gap = judges ? report.Gap() : "";
  Tell(FormatGap(report, gap, style));
  if (!log.empty() && !(std::ofstream(log) << FormatMemcheckLog(report) << std::flush))
    TellNote(Cat("cannot write ", Quoted(log), ": ", LastSystemError()));

  if (WIFSIGNALED(status)) DieOf(WTERMSIG(status));
  const bool fails = WEXITSTATUS(status) == 0 && (report.Fails() || !gap.empty());
  return fails ? static_cast<int>(request.options.error_exitcode) : WEXITSTATUS(status);
}

}  // namespace clsan
