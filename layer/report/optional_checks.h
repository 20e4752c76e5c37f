#pragma once

#include "options/options.h"
#include "report/finding.h"

namespace clsan {

// A check that a run may have been made without. Its silence then proves nothing.
struct OptionalCheck {
  std::string_view name;    // In recordings and in JSON.
  std::string_view what;    // That it looks at.
  std::string_view option;  // That turns it on.
  bool needs_launches;      // Without any, it has nothing to look at.
  bool (*is_on)(const Options& options);
  bool (*is_needed_for)(const Finding& finding);
};

inline constexpr OptionalCheck kOptionalChecks[] = {
    {"guards", "writes next to buffers", "--check batched", false,
     [](const Options& options) { return options.check != "off"; },
     [](const Finding& finding) { return !finding.damage.empty(); }},
    {"kernels", "kernels' reads and local memory", "--kernel-checks", true,
     [](const Options& options) { return options.ChecksKernels(); },
     [](const Finding& finding) { return !finding.accesses.empty(); }},
    {"races", "order between work-items", "--detect races", true,
     [](const Options& options) { return options.Detects("races"); },
     [](const Finding& finding) {
       return finding.kind == Kind::kDataRace || finding.kind == Kind::kBarrierDivergence;
     }},
    {"uninitialized", "undefined values", "--detect uninitialized", true,
     [](const Options& options) { return options.Detects("uninitialized"); },
     [](const Finding& finding) { return finding.kind == Kind::kUninitializedRead && !finding.accesses.empty(); }},
    {"nan", "NaNs", "--detect nan", true, [](const Options& options) { return options.Detects("nan"); },
     [](const Finding& finding) { return finding.kind == Kind::kNotANumber; }},
    {"host", "downloads used too soon", "--detect host", false,
     [](const Options& options) { return options.Detects("host"); },
     [](const Finding& finding) { return finding.kind == Kind::kHostRace; }},
};

}  // namespace clsan
