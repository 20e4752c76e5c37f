#pragma once

#include <unordered_map>

#include "checks/kernels/detectors/watch_plan.h"
#include "checks/kernels/variant.h"
#include "support/budget.h"

namespace clsan::kernels {

// What all launches of one function of one build share: its verdicts, and its checked copies. Only Recall may be called
// under a lock.
class CheckedKernel {
 public:
  // Null if there is a refusal.
  static std::shared_ptr<CheckedKernel> Of(CheckedProgram& program, const KernelInfo& info, Refusal& refusal);

  // `name` is the unit's own string.
  CheckedKernel(const CheckedProgram& program, Units units, const Rewritten& unit, const std::string& name);

  // For the kernel's arguments as they now are. Once proofs have taken too much of the time, it asks for every check.
  std::shared_ptr<const proof::Verdict> Judge(const Kernel& kernel, const Range& range);
  // The same, if Judge has been asked before; or else null.
  const std::shared_ptr<const proof::Verdict>* Recall(const Kernel& kernel, const Range& range) const;

  // One that makes at least the checks that the verdict and the plan need. Null if it would have to be built inside a
  // callback.
  std::shared_ptr<const Variant> CopyFor(CheckedProgram& program, const proof::Verdict& verdict, const WatchPlan& plan,
                                         const RequiredSizes& sizes);

  // Linked units are built together, and kernels must share their program's variables.
  bool NeedsWholeCopy() const { return has_state || units.size() > 1 || unit.is_unit; }

  const Units units;
  const Rewritten& unit;  // That has the kernel.
  const KernelDescription& description;
  const bool has_state;
  const bool uses_sub_groups;
  std::optional<SiteSummary> summary;  // Only with detectors.

  // Under the Lock. The sizes that a copy has been found to need, by local size.
  std::map<std::array<size_t, 3>, RequiredSizes> needed_sizes;

 private:
  struct Input {
    uint32_t index;
    const BoundedParameter* parameter;
  };

  uint64_t KeyOf(const Kernel& kernel, const Range& range) const;

  const std::string_view name_;
  std::vector<Input> inputs_;  // The arguments that matter to a verdict.
  // Under the Lock.
  std::unordered_map<uint64_t, std::shared_ptr<const proof::Verdict>> verdicts_;
  std::vector<std::shared_ptr<const Variant>> variants_;
  // For a kernel whose launches all differ. The reserve is about the time that a copy takes to build.
  Budget budget_{std::chrono::seconds(1), 0.1};
  Budget::Duration last_proof_{};
};

}  // namespace clsan::kernels
