#include "baseline.h"

#include <algorithm>
#include <list>
#include <map>

#include "recheck.h"
#include "report/fingerprint.h"

namespace clsan {
namespace {

// Findings in one function differ only in their place, which a new one above them shifts.
std::string Family(const ReportedFinding& finding) {
  return finding.fingerprint.substr(0, finding.fingerprint.find(':'));
}

// A finding, and the functions at each of its sites.
struct Located {
  Located(const Report& report, const ReportedFinding& finding) : finding(&finding) {
    for (const Site& site : finding.sites)
      (IsSuspect(finding, site) ? suspects : sites).push_back(Callers(report.stacks[site.stack]));
  }

  const ReportedFinding* finding;
  std::vector<std::vector<Caller>> sites;
  std::vector<std::vector<Caller>> suspects;
};

bool Agree(const std::string& a, const std::string& b) { return a == b || a.empty() || b.empty(); }

// Only as far as both go: a deep stack is cut off, and at a place that depends on inlining.
bool SamePath(const std::vector<Caller>& a, const std::vector<Caller>& b, bool same_lines) {
  const auto same = [&](const Caller& x, const Caller& y) {
    return x.name == y.name && Agree(x.scope, y.scope) && Agree(x.file, y.file) && (!same_lines || x.line == y.line);
  };
  const auto [x, y] = std::mismatch(a.begin(), a.end(), b.begin(), b.end(), same);
  return x == a.end() || y == b.end();
}

bool SameSites(const Located& a, const Located& b, bool same_lines) {
  const auto same = [&](const auto& x, const auto& y) { return SamePath(x, y, same_lines); };
  return std::equal(a.sites.begin(), a.sites.end(), b.sites.begin(), b.sites.end(), same) &&
         ((a.suspects.empty() && b.suspects.empty()) ||
          std::find_first_of(a.suspects.begin(), a.suspects.end(), b.suspects.begin(), b.suspects.end(), same) !=
              a.suspects.end());
}

// The functions must be the same. Beyond that either the lines or the object may have changed, but not both: when in
// doubt a finding is new. The closer matches are made first.
struct Likeness {
  bool same_lines;
  bool same_object;
};
constexpr Likeness kPasses[] = {{true, true}, {false, true}, {true, false}};

// Without labels, tests can be told apart by nothing else if they are parameterized, or have lost their frames to a
// tail call.
bool SimilarSizes(const Finding& a, const Finding& b) {
  const auto typical = [](const Finding& one) {
    return one.size != 0 ? one.size : one.bytes / std::max<uint64_t>(one.count, 1);
  };
  return std::max(typical(a), typical(b)) / 2 <= std::min(typical(a), typical(b));
}

bool Matches(const Likeness& likeness, const Located& a, const Located& b) {
  const Finding& x = *a.finding;
  const Finding& y = *b.finding;
  const bool same_object = x.size == y.size && x.names == y.names && (x.kernels == y.kernels || !a.suspects.empty());
  return (same_object || !likeness.same_object) && SimilarSizes(x, y) && SameSites(a, b, likeness.same_lines);
}

}  // namespace

void CompareWithBaseline(Report& report, const Report& baseline) {
  BaselineCounts& counts = report.baseline.emplace();
  std::map<std::string, std::list<Located>> unmatched;
  for (const ReportedFinding& old : baseline.findings) unmatched[Family(old)].emplace_back(baseline, old);
  for (ReportedFinding& finding : report.findings) finding.novelty = Novelty::kNew;
  for (const Likeness& likeness : kPasses) {
    for (ReportedFinding& finding : report.findings) {
      if (finding.novelty != Novelty::kNew) continue;
      auto& family = unmatched[Family(finding)];
      const Located located(report, finding);
      const auto match = std::find_if(family.begin(), family.end(),
                                      [&](const Located& old) { return Matches(likeness, located, old); });
      if (match == family.end()) continue;
      family.erase(match);
      finding.novelty = Novelty::kUnchanged;
      ++counts.unchanged;
    }
  }

  counts.added = report.findings.size() - counts.unchanged;

  const Recheck recheck(report, baseline);
  report.first_fixed_stack = static_cast<StackId>(report.stacks.size());
  for (const auto& [family, gone] : unmatched) {
    for (const Located& old : gone) {
      if (!recheck.WouldHaveShown(*old.finding)) {
        ++counts.not_rechecked;
        continue;
      }
      ++counts.fixed;
      ReportedFinding& fixed = report.fixed.emplace_back(*old.finding);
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
