#pragma once

#include <string>
#include <vector>

#include "report/optional_checks.h"
#include "report/recording.h"
#include "report/symbolizer.h"

namespace clsan {

struct ReportedProcess {
  Process process{};
  std::vector<std::string> devices{};
  bool complete = false;
  bool cut_off = false;
  std::vector<LiveObjects> live{};     // Of an incomplete process, most bytes first.
  std::optional<DeathRecord> death{};  // Without its `live`.
  std::string next_step{};             // After a crash.
  StackId failed_on_purpose = kNoStack;
  uint64_t snapshot_ms = 0;        // When its recording was taken, if that is a snapshot.
  std::optional<Totals> totals{};  // The last that are known.
  uint64_t last_sample_ms = 0;     // Since its first OpenCL call.
  std::string name{};              // No other of the report has it.
};

struct CheckOff {
  const OptionalCheck* check = nullptr;
  size_t processes = 0;
  bool is_everywhere = true;  // No process had it on.
  bool is_certain = false;    // Or else the recordings are too old to say.
};

struct BaselineCounts {
  size_t added = 0;
  size_t unchanged = 0;
  size_t fixed = 0;
  size_t not_rechecked = 0;  // Gone, but this run could not have shown them.
};

struct ReportedTest : TestRecord {
  size_t process = 0;
};

enum class Novelty { kNoBaseline, kNew, kUnchanged, kFixed };

constexpr std::string_view Name(Novelty novelty) {
  constexpr std::string_view kNames[] = {"", "new", "unchanged", "fixed"};
  return kNames[static_cast<size_t>(novelty)];
}

struct ReportedFinding : Finding {
  std::vector<size_t> processes{};  // Indices into Report::processes.
  std::string fingerprint{};
  std::string fingerprint_v2{};
  Novelty novelty = Novelty::kNoBaseline;
  std::string cause{};      // Equal for findings that one fix is likely to mend.
  bool is_excused = false;  // By warn_made_once.

  Severity Level() const { return is_excused ? Severity::kWarning : Info(kind).severity; }
  // Whether it is an error, and with a baseline a new one.
  bool Fails() const { return Level() == Severity::kError && novelty != Novelty::kUnchanged; }
};

// Errors first, and corruption ahead of leaks, which it may have caused; repeated and large leaks ahead of the rest;
// then by bytes held and by count.
bool RanksAbove(const ReportedFinding& a, const ReportedFinding& b);

struct SuppressionHits {
  std::string rule{};
  bool builtin = false;
  uint64_t findings = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
  std::optional<Suppression> source{};  // Empty for min_leak_count.
};

// On top of the filter that each recording holds.
struct ViewFilter {
  std::vector<Suppression> suppressions{};
  bool default_suppressions = true;
  uint64_t min_leak_count = 1;
  bool with_sites = false;
  bool warn_made_once = false;
};

// One or more recordings, merged and ranked: what the renderers show.
struct Report {
  std::vector<ReportedProcess> processes;
  std::vector<ReportedFinding> findings;
  std::vector<Stack> stacks{1};  // By id; the first stands for kNoStack.
  std::vector<ReportedTest> tests;
  std::vector<Unchecked> unchecked;
  std::vector<CheckOff> checks_off;
  std::vector<SuppressionHits> suppressed;
  Totals totals;
  bool kernel_checks = false;       // Some process asked for them.
  uint64_t unchecked_launches = 0;  // Of those processes, without them.
  // For each recording, the report's ids of the stacks of its sites. Filled only on request.
  std::vector<std::map<StackId, StackId>> site_stacks;

  std::optional<BaselineCounts> baseline;
  std::vector<ReportedFinding> fixed;      // The baseline's findings that are gone. They belong to no process.
  StackId first_fixed_stack = UINT32_MAX;  // From here on they are those of another build.
  size_t filtered_out = 0;

  size_t Count(Severity severity) const;
  uint64_t CountSuppressed() const;
  // Whether every process reached its exit.
  bool Complete() const;
  bool HasTotals() const;
  bool Fails() const;
  // Why fail_on_unchecked fails the run, or nothing. The first is the part that one process can know.
  std::string MissingKernelChecks() const;
  std::string Gap() const;
  const Stack& MainStack(const Finding& finding) const { return stacks[finding.MainSite()]; }
};

// The same in every report that holds the finding, which its stack ids are not.
std::string Identity(const Report& report, const Finding& finding);

// Stacks with the same source lines count as one, so findings merge across unrolled loops and across processes.
Report BuildReport(const std::vector<Recording>& recordings, Symbolizer& symbolizer, const ViewFilter& filter = {});

}  // namespace clsan
