#pragma once

#include <string>
#include <vector>

#include "report/recording.h"
#include "report/symbolizer.h"

namespace clsan {

struct ReportedProcess {
  Process process{};
  std::vector<std::string> devices{};
  bool complete = false;
  bool cut_off = false;
};

struct ReportedFinding : Finding {
  std::vector<size_t> processes{};  // Indices into Report::processes.
};

// One or more recordings, merged and ranked: what the renderers show.
struct Report {
  std::vector<ReportedProcess> processes;
  std::vector<ReportedFinding> findings;
  std::vector<Stack> stacks{1};  // By id; the first stands for kNoStack.
  std::vector<Unchecked> unchecked;
  Totals totals;

  size_t Count(Severity severity) const;
};

// Stacks with the same source lines count as one, so findings merge across unrolled loops and across processes.
Report BuildReport(const std::vector<Recording>& recordings, Symbolizer& symbolizer);

}  // namespace clsan
