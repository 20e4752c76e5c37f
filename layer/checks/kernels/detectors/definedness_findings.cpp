#include <algorithm>

#include "checks/kernels/coverage.h"
#include "checks/kernels/detectors/definedness.h"
#include "checks/kernels/detectors/events.h"
#include "recorder/recorder.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

// Of a root.
struct IsExcused {};

// As fault_buffer_layout.h describes it.
struct Origin {
  explicit Origin(uint64_t bits)
      : is_computed(bits & 1),
        region((bits >> __clsan_origin_region_bit) % (uint64_t{2} * __clsan_origin_regions)),
        length((bits >> __clsan_origin_length_bit) % __clsan_widest_taint + 1),
        offset(bits >> __clsan_origin_offset_bit) {}

  bool is_computed;
  uint32_t region;
  uint64_t length;
  uint64_t offset;
};

uint32_t RegionOf(const LaunchFacts& launch, const Origin& origin) {
  if (origin.region < __clsan_origin_regions) return origin.region;
  uint32_t found = __clsan_unknown_region;
  for (const std::shared_ptr<const Rewritten>& unit : launch.units) {
    for (uint32_t number = 0; number < unit->variables.size(); ++number) {
      const DeclaredVariable& variable = unit->variables[number];
      if ((unit->first_id + number) % __clsan_origin_regions == origin.region % __clsan_origin_regions &&
          variable.space == "local" && (found == __clsan_unknown_region || variable.function == launch.kernel->name))
        found = unit->first_id + number;
    }
  }
  return found;
}

Finding Describe(const LaunchFacts& launch, const Fault& fault, const AccessSite& source) {
  const Origin origin(fault.Offset());
  const bool is_copy = fault.Event() == __clsan_event_copy;
  const std::string subject =
      Cat("kernel ", Quoted(launch.kernel->name), is_copy ? " passed on to the host " : " used ");
  Finding finding;
  KernelAccess load = AccessAt(launch, source);
  if (source.deed == Deed::kDeclaration) {
    finding = {.object = "variable", .names = {Quoted(source.expression)}, .details = {""}};
    finding.message = Cat(subject, "a value that the private variable ", Quoted(source.expression), " was never given");
    load.role = "declared";
  } else {
    const std::string object = DescribeRegion(launch, RegionOf(launch, origin), finding);
    finding.message = Cat(subject, Counted(origin.length, "byte"), " at offset ", origin.offset, " of ", object,
                          ", whose value is undefined");
    load.role = "loaded";
    load.offset = static_cast<int64_t>(origin.offset);
    load.size = origin.length;
  }
  finding.kind = Kind::kUninitializedRead;
  finding.count = fault.launches;
  DescribeLaunch(launch, fault, source, finding);
  KernelAccess use = AccessAt(launch, *fault.site);
  use.role = fault.site->IsAccess() ? "stored" : "used for a branch or an address";
  use.is_store = fault.site->IsAccess();
  load.work_item = WorkItemOf(launch, fault);
  if (source.deed == Deed::kDeclaration) std::swap(load.work_item, use.work_item);
  load.hits = use.hits = fault.hits;
  finding.accesses = {std::move(load), std::move(use)};
  if (source.IsAccess())
    finding.details.emplace_back("nothing has written these bytes, or they were made from others that nothing had");
  if (source.may_be_local && !source.may_be_global)
    finding.hint = "local memory is not cleared: each work-group must write it before it reads it";
  return finding;
}

}  // namespace

void ExcuseUndefinedValues(Lock& /*lock*/, const LaunchFacts& launch) {
  for (const Target& target : launch.targets) {
    if (target.junk_copies) target.memory->root->attached.Get<IsExcused>();
  }
}

bool ReportUndefinedValues(Lock& lock, const LaunchFacts& launch, std::span<const Fault> faults) {
  // One finding for each load, with the first of its uses in the source.
  std::map<const AccessSite*, const Fault*> first_uses;
  for (const Fault& fault : faults) {
    if (fault.Event() != __clsan_event_use && fault.Event() != __clsan_event_copy) continue;
    const AccessSite* source =
        SiteWithTag(launch, fault, [](const AccessSite& site) { return site.deed != Deed::kOther; });
    if (!source) continue;
    const Fault*& first = first_uses[source];
    if (!first || std::pair(fault.Event(), fault.site) < std::pair(first->Event(), first->site)) first = &fault;
  }
  bool is_used = false;
  for (const auto& [source, fault] : first_uses) {
    const Origin origin(fault->Offset());
    const std::optional<Target> from =
        source->deed == Deed::kDeclaration ? std::nullopt : FindTarget(launch, origin.region);
    const std::optional<Target> to = FindTarget(launch, fault->entry[__clsan_entry_region]);
    // Programs move buffers whole, of which they have filled only a part.
    const bool is_own_junk = origin.is_computed || !from || !from->memory || from->was_never_written;
    if (from && from->memory && from->memory->root->attached.Find<IsExcused>()) {
      NoteUncheckedPart(
          lock, *launch.kernel,
          "undefined values are not reported in what a launch with a data race or a divergent barrier has left");
      ExcuseUndefinedValues(lock, launch);
    } else if (fault->Event() == __clsan_event_use) {
      recorder::Raise(Describe(launch, *fault, *source));
      is_used = true;
    } else if (to && to->junk_copies && is_own_junk) {
      to->junk_copies->NoteCopy(lock, to->memory->origin + fault->entry[__clsan_entry_size],
                                Describe(launch, *fault, *source));
    }
  }
  return is_used;
}

}  // namespace clsan::kernels
