#include "selection.h"

#include <absl/algorithm/container.h>

#include "support/text.h"

namespace clsan {
namespace {

bool Passes(const std::vector<std::string>& wanted, auto test) {
  return wanted.empty() || absl::c_any_of(wanted, test);
}

}  // namespace

void Selection::ApplyTo(Report& report) const {
  report.filtered_out = std::erase_if(report.findings, [&](const Finding& finding) {
    const auto has_kernel = [&](const std::string& pattern) {
      return absl::c_any_of(finding.kernels, [&](const std::string& name) { return MatchesPattern(pattern, name); });
    };
    const auto has_module = [&](const std::string& pattern) {
      return absl::c_any_of(finding.sites, [&](const Site& site) {
        return absl::c_any_of(report.stacks[site.stack].frames, [&](const Frame& frame) {
          return MatchesPattern(pattern, frame.module == kPythonModule ? frame.file : frame.module);
        });
      });
    };
    const auto has_object = [&](const std::string& type) { return Lowercase(finding.object) == Lowercase(type); };
    return !Passes(kinds, [&](const std::string& kind) { return kind == Info(finding.kind).name; }) ||
           !Passes(objects, has_object) || !Passes(kernels, has_kernel) || !Passes(modules, has_module) ||
           !Passes(labels, [&](const std::string& pattern) { return MatchesPattern(pattern, finding.label); });
  });
}

void Selection::ApplyToCompared(Report& report) const {
  if (!only_new) return;
  report.filtered_out +=
      std::erase_if(report.findings, [](const ReportedFinding& finding) { return finding.novelty != Novelty::kNew; });
  report.fixed.clear();
}

}  // namespace clsan
