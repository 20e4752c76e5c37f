#include "checks/kernels/detectors/watch_plan.h"

#include <algorithm>
#include <bit>

#include "checks/kernels/detectors/definedness.h"
#include "checks/kernels/fault_buffer_layout.h"
#include "core/kernel_settings.h"
#include "options/settings.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

using Argument = WatchPlan::Argument;

// A driver needs some for itself, and to align arguments.
constexpr uint64_t kSpareLocalBytes = 2048;
constexpr uint64_t kMostLocalBytes = 1 << 23;

Extent Within(const Memory& memory, Extent part) {
  const Extent whole = memory.InRoot();
  return part.Empty() ? Extent{} : Extent{whole.begin + part.begin, whole.begin + std::min(part.end, whole.Size())};
}

Argument Describe(const Kernel& kernel, const BoundedParameter& parameter, const proof::Verdict& verdict) {
  Argument argument{parameter.index, As<Memory>(kernel.arguments[parameter.index].object.get())};
  if (!argument.memory) return argument;
  const Footprint* footprint = verdict.footprints.empty() ? nullptr : &verdict.footprints[parameter.index];
  argument.reads = footprint ? Within(*argument.memory, footprint->reads.may) : argument.memory->InRoot();
  argument.writes = footprint ? Within(*argument.memory, footprint->writes.may) : argument.memory->InRoot();
  return argument;
}

bool Clash(const Argument& one, const Argument& other) {
  return &one != &other && other.memory && one.memory->root == other.memory->root &&
         (one.writes.Overlaps(other.writes) || one.writes.Overlaps(other.reads) || one.reads.Overlaps(other.writes));
}

void PlanGroupShadow(const Kernel& kernel, const KernelDescription& description, const SiteSummary& summary,
                     WatchPlan& plan) {
  plan.local_bytes = PlaceOfLocalArgument(kernel, description, UINT32_MAX);
  const int detectors = summary.compiled_detectors;
  plan.has_shadow_parameters = detectors & __clsan_detects_with_shadows;
  if (description.has_group_shadow && summary.has_group_shadows && plan.local_bytes < kMostLocalBytes) {
    plan.group_shadow_bytes =
        __clsan_ballot_bytes +
        (detectors & __clsan_detects_races ? plan.local_bytes / summary.local_granule * __clsan_cell_bytes : 0) +
        (detectors & __clsan_detects_uninitialized ? plan.local_bytes : 0);
    plan.is_group_shadow_local =
        summary.may_have_local_shadows &&
        plan.local_bytes + plan.group_shadow_bytes + kSpareLocalBytes <= summary.device_local_bytes;
  }
  plan.local_granule_bits = std::countr_zero(summary.local_granule);
  plan.macros =
      Cat("#define __CLSAN_GROUP_SPACE ", plan.is_group_shadow_local ? "__local" : "__global",
          "\n#define __CLSAN_GROUP_FENCE ", plan.is_group_shadow_local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE",
          "\n#define __CLSAN_LOCAL_GRANULE_BITS ", plan.local_granule_bits, "\n#define __CLSAN_HAS_GROUP_SHADOWS ",
          summary.has_group_shadows, "\n");
}

}  // namespace

bool AreRuns(const Touches& writes) {
  return writes.is_exact &&
         std::all_of(writes.must.begin(), writes.must.end(), [](const Rows& rows) { return rows.AllRows() == 1; });
}

int ChosenDetectors() {
  static const int chosen = (CurrentSettings().Detects("races") ? __clsan_detects_races : 0) |
                            (CurrentSettings().Detects("uninitialized") ? __clsan_detects_uninitialized : 0) |
                            (CurrentSettings().Detects("nan") ? __clsan_detects_nan : 0);
  return chosen;
}

SiteSummary::SiteSummary(const CheckedProgram& program, const Units& units, const Rewritten& unit,
                         const KernelDescription& kernel, bool is_whole_copy)
    : compiled_detectors(program.CompiledDetectors()),
      detectors(ChosenDetectors()),
      local_granule(__clsan_largest_granule),
      global_granule(__clsan_largest_granule),
      may_have_local_shadows(!is_whole_copy && !program.IsSpirv()),
      device_local_bytes(Query<cl_ulong>(Driver().clGetDeviceInfo, program.device, CL_DEVICE_LOCAL_MEM_SIZE)) {
  const auto drop = [&](int dropped, const char* reason) {
    if (detectors & dropped) omissions.emplace_back(reason);
    detectors &= ~dropped;
  };
  if (program.IsSpirv()) drop(__clsan_detects_uninitialized, "uninitialized values are not followed through SPIR-V");
  if (program.IsSpirv() && unit.looks_up && (detectors & __clsan_detects_races))
    omissions.emplace_back(
        "SVM and USM that they reach through pointers in memory or structures are not watched for races");
  drop(~compiled_detectors,
       "this driver takes too long to compile the checks for races, barriers and uninitialized values");
  for (const std::shared_ptr<const Rewritten>& one : units) {
    for (uint32_t number = 0; number < one->sites.size(); ++number) {
      const AccessSite& site = one->sites[number];
      if (!is_whole_copy && !kernel.functions.contains(site.function_number)) continue;
      may_store_nan = may_store_nan || site.may_store_nan;
      has_bare_variables = has_bare_variables || site.deed == Deed::kDeclaration;
      if (site.may_be_local) local_sites.push_back(number);
      if (site.may_be_global) global_sites.push_back(number);
      if (site.Writes() && site.may_be_local) local_granule = std::min(local_granule, site.granule);
      if (site.Writes() && site.may_be_global) global_granule = std::min(global_granule, site.granule);
    }
    if (one.get() != &unit && one->has_barriers && (ChosenDetectors() & __clsan_detects_races))
      omissions.emplace_back("barriers in another linked part are not checked for divergence");
    has_group_shadows = has_group_shadows && !one->calls_kernels;
    if (one->calls_kernels)
      drop(__clsan_detects_with_shadows | __clsan_detects_nan,
           "their program has kernels that call kernels, which the detectors cannot follow");
    if (one.get() != &unit && !one->gaps.empty())
      drop(__clsan_detects_uninitialized,
           "uninitialized values are not followed through what a linked part leaves unchecked");
  }
  if (kernel.has_unseen_accesses)
    drop(__clsan_detects_uninitialized,
         "uninitialized values are not followed through inline assembly or a vendor's functions");
  if (kernel.has_unseen_barriers)
    drop(__clsan_detects_races,
         "inline assembly or a vendor's barrier may order their work-items, so data races are not looked for");
  if (QueryText(Driver().clGetDeviceInfo, program.device, CL_DEVICE_EXTENSIONS).find("cl_khr_int64_base_atomics") ==
      std::string::npos)
    drop(__clsan_detects_races, "looking for data races takes cl_khr_int64_base_atomics, which the device lacks");
  if (!kernel.unvoted.empty())
    omissions.push_back(Cat("their barriers are not checked for divergence: ", kernel.unvoted));
}

uint64_t PlaceOfLocalArgument(const Kernel& kernel, const KernelDescription& description, uint32_t index) {
  uint64_t place = description.local_bytes;
  for (const BoundedParameter& parameter : description.parameters) {
    if (!parameter.is_local || parameter.index >= index) continue;
    const uint64_t size = std::min<uint64_t>(kernel.settings->arguments[parameter.index].size, kMostLocalBytes);
    place += (size + __clsan_largest_granule - 1) / __clsan_largest_granule * __clsan_largest_granule;
  }
  return std::min(place, kMostLocalBytes);
}

WatchPlan WatchPlan::Of(const Kernel& kernel, const Rewritten& unit, const KernelDescription& description,
                        const SiteSummary& summary, const proof::Verdict& verdict) {
  WatchPlan plan{.detectors = summary.detectors};
  PlanGroupShadow(kernel, description, summary, plan);
  const bool races = plan.detectors & __clsan_detects_races;
  const bool follows_values = plan.detectors & __clsan_detects_uninitialized;
  const bool is_known = !verdict.sharing.empty();
  std::vector<bool> is_input;
  for (const BoundedParameter& parameter : description.parameters) {
    if (!parameter.is_pointer || parameter.is_local) continue;
    plan.arguments.push_back(Describe(kernel, parameter, verdict));
    is_input.push_back(!is_known && parameter.points_to_const);
  }

  const auto watch = [&](const auto& sites, int checks) {
    for (const uint32_t site : sites) plan.checks[site] |= checks;
  };
  const auto watch_argument = [&](const Argument& argument, int checks) {
    is_known ? watch(verdict.sharing[argument.index].sites, checks) : watch(summary.global_sites, checks);
  };
  for (size_t i = 0; races && i < plan.arguments.size(); ++i) {
    Argument& argument = plan.arguments[i];
    if (!argument.memory) continue;
    const bool races_alone = !argument.writes.Empty() && !is_input[i] &&
                             (!is_known || verdict.sharing[argument.index].may_race || CurrentSettings().verify_proofs);
    if (!races_alone && std::none_of(plan.arguments.begin(), plan.arguments.end(),
                                     [&](const Argument& other) { return Clash(argument, other); }))
      continue;
    argument.granule = is_known ? uint64_t{__clsan_largest_granule} : summary.global_granule;
    for (const uint32_t site : is_known ? verdict.sharing[argument.index].sites : std::set<uint32_t>()) {
      if (unit.sites[site].Writes()) argument.granule = std::min(argument.granule, unit.sites[site].granule);
    }
    watch_argument(argument, __clsan_checks_races);
  }

  if (follows_values) {
    Lock lock;
    const auto is_open = [&](const Argument& one, Extent extent) {
      return one.memory && !IsDefined(lock, *one.memory->root, extent);
    };
    const bool reads_junk = summary.has_bare_variables || !summary.local_sites.empty() ||
                            std::any_of(plan.arguments.begin(), plan.arguments.end(),
                                        [&](const Argument& one) { return is_open(one, one.reads); });
    for (Argument& argument : plan.arguments) {
      argument.needs_definedness = is_open(argument, argument.reads) ||
                                   (is_open(argument, argument.writes) &&
                                    (reads_junk || !is_known || !AreRuns(verdict.footprints[argument.index].writes)));
      if (argument.needs_definedness) watch_argument(argument, __clsan_checks_definedness);
    }
  }
  if (plan.group_shadow_bytes != 0 && (races || follows_values))
    watch(summary.local_sites, (races ? __clsan_checks_races : 0) | (follows_values ? __clsan_checks_definedness : 0));
  plan.needs_copy = !plan.checks.empty() || description.has_votes || (follows_values && summary.has_bare_variables) ||
                    ((plan.detectors & __clsan_detects_nan) && summary.may_store_nan);
  return plan;
}

}  // namespace clsan::kernels
