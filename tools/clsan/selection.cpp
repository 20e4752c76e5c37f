#include "selection.h"

#include <algorithm>
#include "support/text.h"

namespace clsan {
namespace {

bool Any(const auto& list, auto test) { return std::any_of(list.begin(), list.end(), test); }

bool Passes(const std::vector<std::string>& wanted, auto test) { return wanted.empty() || Any(wanted, test); }

}  // namespace

void Selection::ApplyTo(Report& report) const {
  report.filtered_out = std::erase_if(report.findings, [&](const Finding& finding) {
    const auto has_kernel = [&](const std::string& pattern) {
      return Any(finding.kernels, [&](const std::string& name) { return MatchesPattern(pattern, name); });
    };
    const auto has_module = [&](const std::string& pattern) {
      return Any(finding.sites, [&](const Site& site) {
        return Any(report.stacks[site.stack].frames, [&](const Frame& frame) {
          return MatchesPattern(pattern, frame.module == kPythonModule ? frame.file : frame.module);
        });
      });
    };
    const auto has_object = [&](const std::string& type) { return Lowercase(finding.object) == type; };
    return !Passes(kinds, [&](const std::string& kind) { return kind == Info(finding.kind).name; }) ||
           !Passes(objects, has_object) || !Passes(kernels, has_kernel) || !Passes(modules, has_module);
  });
}

}  // namespace clsan
