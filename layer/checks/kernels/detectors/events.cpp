#include "checks/kernels/detectors/events.h"

#include <algorithm>

#include "checks/kernels/coverage.h"
#include "recorder/recorder.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

constexpr std::pair<uint32_t, const char*> kDoubts[] = {
    {__clsan_doubt_atomics, "two work-items may race, unless a lock or a counter built from atomics orders them"},
    {__clsan_doubt_sub_groups, "two work-items of a sub-group may race, unless its own functions order them"},
    {__clsan_doubt_epochs, "races are not looked for past 2^32 work-items times barriers"},
    {__clsan_doubt_split, "a group split on a condition round a barrier, where a CPU's driver may not follow it"}};

void ReportDivergence(const LaunchFacts& launch, const Fault& arrival, std::span<const Fault> faults) {
  const AccessSite* condition =
      SiteWithTag(launch, arrival, [](const AccessSite& site) { return site.deed == Deed::kOther; });
  const auto absence = std::find_if(faults.begin(), faults.end(), [&](const Fault& one) {
    return one.Event() == __clsan_event_absence && one.site == arrival.site &&
           one.Mode() >> __clsan_tag_bit == arrival.Mode() >> __clsan_tag_bit;
  });
  const bool compares = condition == arrival.site;
  const bool was_stopped = arrival.Mode() & __clsan_group_was_stopped;
  Finding finding{.kind = Kind::kBarrierDivergence, .count = arrival.launches, .object = "barrier", .details = {""}};
  finding.message =
      Cat("kernel ", Quoted(launch.kernel->name),
          compares ? " passes different arguments, within one work-group, to a function that needs the same from all"
                   : " has a barrier that only a part of a work-group reaches");
  DescribeLaunch(launch, arrival, *arrival.site, finding);
  KernelAccess& barrier = finding.accesses.emplace_back(AccessAt(launch, *arrival.site));
  barrier.role = compares ? "called" : "reached";
  barrier.work_item = WorkItemOf(launch, arrival);
  barrier.hits = arrival.hits;
  if (condition && !compares) {
    KernelAccess& split = finding.accesses.emplace_back(AccessAt(launch, *condition));
    split.role = absence == faults.end() ? "split" : "skipped";
    if (absence != faults.end()) split.work_item = WorkItemOf(launch, *absence);
    finding.details.push_back(Cat("in the groups that were split, ", Counted(arrival.hits, "work-item"), " arrived",
                                  absence == faults.end() ? "" : Cat(" and ", absence->hits, " did not")));
  }
  finding.details.push_back(was_stopped
                                ? Cat("clsan dropped the rest of their work, where a GPU may hang", kMayDiffer)
                                : "clsan had those that returned attend the barriers; without it a device may hang");
  finding.hint = compares ? "each work-item names the whole copy, and the whole list of events"
                          : "all work-items of a group must reach the same barrier; put the condition round the work, "
                            "and the barrier outside it";
  recorder::Raise(std::move(finding));
}

void ReportNan(Lock& lock, const FaultBuffer& fault_buffer, Words log, const Fault& fault) {
  const LaunchFacts& launch = fault_buffer.facts;
  // Both are inverted.
  if (log[__clsan_log_given_nan] >= fault.slot[__clsan_slot_first_launch])
    return NoteUncheckedPart(lock, *launch.kernel,
                             "a NaN was taken for given, since another work-item had loaded one and could pass it on");
  Finding finding;
  const std::string object = DescribeRegion(launch, fault.entry[__clsan_entry_region], finding);
  finding.kind = Kind::kNotANumber;
  finding.count = fault.launches;
  finding.message = Cat("kernel ", Quoted(launch.kernel->name), " stored a NaN that it was not given, ",
                        fault.site->IsAccess() ? Cat("at offset ", fault.Offset(), " of ") : "in ",
                        object.empty() ? "memory" : object);
  DescribeLaunch(launch, fault, *fault.site, finding);
  finding.details.push_back(Counted(fault.hits, "store"));
  KernelAccess& store = finding.accesses.emplace_back(AccessAt(launch, *fault.site));
  store.role = "stored";
  store.work_item = WorkItemOf(launch, fault);
  store.offset = static_cast<int64_t>(fault.Offset());
  store.size = fault.site->size;
  store.hits = fault.hits;
  store.is_store = true;
  finding.hint = "look for 0/0, inf - inf, 0 * inf, or a root, logarithm or power of a negative number";
  recorder::Raise(std::move(finding));
}

}  // namespace

const AccessSite* SiteWithTag(const LaunchFacts& launch, const Fault& fault, bool (*is_candidate)(const AccessSite&)) {
  const uint32_t remainder = (fault.Mode() >> __clsan_tag_bit) - 1;
  const AccessSite* best = nullptr;
  for (const std::shared_ptr<const Rewritten>& unit : launch.units) {
    for (size_t number = (remainder + __clsan_tags - unit->first_id % __clsan_tags) % __clsan_tags;
         number < unit->sites.size(); number += __clsan_tags) {
      const AccessSite& site = unit->sites[number];
      // Only a very long source has more than one.
      if (is_candidate(site) && (!best || site.function == fault.site->function)) best = &site;
    }
  }
  return best;
}

Explained ReportEvents(Lock& lock, const FaultBuffer& fault_buffer, Words log, std::span<const Fault> faults) {
  const LaunchFacts& launch = fault_buffer.facts;
  bool diverges = false;
  for (const Fault& fault : faults) {
    if (fault.Event() != __clsan_event_arrival) continue;
    ReportDivergence(launch, fault, faults);
    diverges = true;
  }
  for (const auto& [bit, reason] : kDoubts) {
    if (!diverges && (log[__clsan_log_doubts] & bit)) NoteUncheckedPart(lock, *launch.kernel, reason);
  }
  // A load that comes too soon gives junk, and junk may be a NaN.
  if (diverges || ReportRaces(lock, launch, log, faults)) {
    const auto moves_junk = [](const Fault& fault) { return fault.Event() >= __clsan_event_use; };
    if (!diverges && std::none_of(faults.begin(), faults.end(), moves_junk)) return Explained::kNone;
    if (!diverges)
      NoteUncheckedPart(lock, *launch.kernel,
                        "undefined values and NaNs are not reported for a launch that has a data race");
    ExcuseUndefinedValues(lock, launch);
    return diverges ? Explained::kAll : Explained::kNone;
  }
  // A store through a pointer that led to no object has left its shadow as it was.
  if (log[__clsan_log_untraced] != 0) {
    ExcuseUndefinedValues(lock, launch);
    return Explained::kNone;
  }
  if (ReportUndefinedValues(lock, launch, faults)) return Explained::kNone;
  for (const Fault& fault : faults) {
    if (fault.Event() == __clsan_event_nan && launch.reports_nan) ReportNan(lock, fault_buffer, log, fault);
  }
  return Explained::kNone;
}

}  // namespace clsan::kernels
