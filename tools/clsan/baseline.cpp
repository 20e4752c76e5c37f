#include "baseline.h"

#include <algorithm>
#include <list>
#include <map>

namespace clsan {
namespace {

// Findings in one function differ only in their place, which a new one above them shifts.
std::string Family(const ReportedFinding& finding) {
  return finding.fingerprint.substr(0, finding.fingerprint.find(':'));
}

// The closer matches are made first.
bool Matches(int pass, const ReportedFinding& a, const ReportedFinding& b) {
  const bool same_place = a.fingerprint == b.fingerprint;
  const bool same_object = a.size == b.size && a.names == b.names && a.kernels == b.kernels;
  return pass == 0 ? same_place && same_object : pass == 1 ? same_object : pass == 2 ? same_place : true;
}

}  // namespace

void CompareWithBaseline(Report& report, const Report& baseline) {
  report.has_baseline = true;
  std::map<std::string, std::list<const ReportedFinding*>> unmatched;
  for (const ReportedFinding& old : baseline.findings) unmatched[Family(old)].push_back(&old);
  for (ReportedFinding& finding : report.findings) finding.novelty = Novelty::kNew;
  for (int pass = 0; pass < 4; ++pass) {
    for (ReportedFinding& finding : report.findings) {
      if (finding.novelty != Novelty::kNew) continue;
      auto& family = unmatched[Family(finding)];
      const auto match =
          std::find_if(family.begin(), family.end(), [&](const auto* old) { return Matches(pass, finding, *old); });
      if (match == family.end()) continue;
      family.erase(match);
      finding.novelty = Novelty::kUnchanged;
    }
  }

  // A process that died has not shown what it leaks.
  if (!report.Complete()) return;
  report.first_fixed_stack = static_cast<StackId>(report.stacks.size());
  for (const auto& [family, gone] : unmatched) {
    for (const ReportedFinding* old : gone) {
      ReportedFinding& fixed = report.fixed.emplace_back(*old);
      fixed.novelty = Novelty::kFixed;
      fixed.processes.clear();
      ForEachStack(fixed, [&](StackId& id) {
        report.stacks.push_back(baseline.stacks[id]);
        id = static_cast<StackId>(report.stacks.size() - 1);
      });
    }
  }
}

}  // namespace clsan
