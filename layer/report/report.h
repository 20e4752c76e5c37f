#pragma once

#include <string>
#include <vector>

#include "report/recording.h"
#include "report/symbolizer.h"

namespace clsan {

// What a site had alive when a process was last heard of.
struct LiveObjects {
  std::string object{};
  StackId stack = kNoStack;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

struct ReportedProcess {
  Process process{};
  std::vector<std::string> devices{};
  bool complete = false;
  bool cut_off = false;
  std::vector<LiveObjects> live{};  // Of an incomplete process, most bytes first.
  StackId failed_on_purpose = kNoStack;
};

struct ReportedFinding : Finding {
  std::vector<size_t> processes{};  // Indices into Report::processes.
};

struct SuppressionHits {
  std::string rule{};
  bool builtin = false;
  uint64_t findings = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

// On top of the filter that each recording holds.
struct ViewFilter {
  std::vector<Suppression> suppressions{};
  bool default_suppressions = true;
  uint64_t min_leak_count = 1;
};

// One or more recordings, merged and ranked: what the renderers show.
struct Report {
  std::vector<ReportedProcess> processes;
  std::vector<ReportedFinding> findings;
  std::vector<Stack> stacks{1};  // By id; the first stands for kNoStack.
  std::vector<Unchecked> unchecked;
  std::vector<SuppressionHits> suppressed;
  Totals totals;

  size_t Count(Severity severity) const;
  uint64_t CountSuppressed() const;
};

// The same in every report that holds the finding, which its stack ids are not.
std::string Identity(const Report& report, const Finding& finding);

// Stacks with the same source lines count as one, so findings merge across unrolled loops and across processes.
Report BuildReport(const std::vector<Recording>& recordings, Symbolizer& symbolizer, const ViewFilter& filter = {});

}  // namespace clsan
