#include <algorithm>
#include <bit>

#include "checks/kernels/coverage.h"
#include "checks/kernels/detectors/events.h"
#include "recorder/recorder.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

// That of the widest sub-groups that GPUs run in lockstep.
constexpr uint64_t kWidestSubGroup = 64;

struct WorkItem {
  std::vector<uint64_t> global_id;
  std::vector<uint64_t> group_id;
};

// From its number in a cell.
WorkItem Decode(const Range& range, Words local_size, uint64_t number) {
  const int local_bits = std::bit_width(local_size[0] * local_size[1] * local_size[2] - 1);
  uint64_t group = number >> local_bits;
  uint64_t local = number - (group << local_bits);
  WorkItem item;
  for (cl_uint axis = 0; axis < range.dimensions; ++axis) {
    const uint64_t full = std::max<uint64_t>(local_size[axis], 1);
    const uint64_t groups = (range.global[axis] + full - 1) / full;
    const uint64_t size = std::min(full, range.global[axis] - group % groups * full);
    item.group_id.push_back(group % groups);
    item.global_id.push_back(range.offset[axis] + group % groups * full + local % size);
    group /= groups;
    local /= size;
  }
  return item;
}

uint64_t LocalNumber(const Range& range, Words local_size, const std::vector<uint64_t>& global_id) {
  uint64_t number = 0;
  for (size_t axis = global_id.size(); axis-- > 0;)
    number =
        number * local_size[axis] + (global_id[axis] - range.offset[axis]) % std::max<uint64_t>(local_size[axis], 1);
  return number;
}

const char* RoleOf(Deed deed) {
  switch (deed) {
    case Deed::kLoad:
      return "read";
    case Deed::kStore:
      return "written";
    case Deed::kUpdate:
      return "read and written";
    case Deed::kAtomic:
      return "used atomically";
    default:
      return deed == Deed::kCopyTo ? "written by the group's copy" : "read by the group's copy";
  }
}

// Stores come first, and then the source's order.
auto Rank(const KernelAccess& access) {
  return std::tuple(!access.is_store, access.file, access.line, access.column, access.expression);
}

bool IsCopy(const AccessSite& site) { return site.deed == Deed::kCopyFrom || site.deed == Deed::kCopyTo; }

std::string Remedy(uint32_t mode, bool is_local, bool has_copy) {
  const char* flag = is_local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
  if (mode & __clsan_race_spans_groups)
    return "they are in different work-groups, which no barrier orders; use atomics for both, other elements, or a "
           "second launch";
  if (mode & __clsan_race_spans_barrier) return Cat("the barrier between them lacks ", flag);
  return Cat("they need a barrier with ", flag, " between them",
             has_copy ? " before the copy, or wait_group_events after it" : "");
}

Finding DescribeRace(const LaunchFacts& launch, Words local_size, const Fault& fault, const AccessSite& other_site) {
  const uint32_t region = fault.entry[__clsan_entry_region];
  const std::optional<Target> target = FindTarget(launch, region);
  const bool is_local = !target || !target->memory;
  Finding finding;
  const std::string object = DescribeRegion(launch, region, finding);
  finding.kind = Kind::kDataRace;
  finding.count = fault.launches;
  const uint64_t size = std::max<uint64_t>(std::min(fault.site->size, other_site.size), 1);
  finding.message =
      Cat("work-items of kernel ", Quoted(launch.kernel->name), " race for element ", fault.Offset() / size, " (",
          Counted(size, "byte"), " at offset ", fault.Offset(), ") of ", object);
  DescribeLaunch(launch, fault, *fault.site, finding);

  const std::vector<uint64_t> own = WorkItemOf(launch, fault);
  const WorkItem other = Decode(launch.range, local_size, fault.entry[__clsan_entry_size]);
  const bool is_named = !(fault.Mode() & __clsan_race_lacks_work_item) && !IsCopy(other_site);
  bool is_own_group = true;
  for (size_t axis = 0; axis < own.size(); ++axis)
    is_own_group = is_own_group &&
                   (own[axis] - launch.range.offset[axis]) / std::max(local_size[axis], 1U) == other.group_id[axis];
  for (const bool is_own : {false, true}) {
    const AccessSite& site = is_own ? *fault.site : other_site;
    KernelAccess& access = finding.accesses.emplace_back(AccessAt(launch, site));
    access.role = RoleOf(site.deed);
    access.offset = static_cast<int64_t>(fault.Offset());
    access.size = site.size;
    access.hits = fault.hits;
    access.is_store = site.Writes();
    if (IsCopy(site)) continue;
    if (is_own || is_named) {
      access.work_item = is_own ? own : other.global_id;
    } else {
      access.role += !(fault.Mode() & __clsan_race_spans_groups) ? " by another work-item"
                     : is_own_group                              ? " in another work-group"
                                    : Cat(" in work-group ", DescribeWorkItem(other.group_id));
    }
  }
  // Which came first differs from run to run.
  if (Rank(finding.accesses[1]) < Rank(finding.accesses[0])) std::swap(finding.accesses[0], finding.accesses[1]);

  for (const Target& alias : launch.targets) {
    if (!is_local && alias.id != region && alias.memory && alias.memory->root == target->memory->root &&
        alias.memory->InRoot().Overlaps(target->memory->InRoot()))
      finding.details.push_back(
          Cat("argument ", alias.id - __clsan_first_argument, " ", Quoted(alias.name), " overlaps it"));
  }
  if (fault.site == &other_site && !IsCopy(other_site)) {
    finding.hint = "several work-items store there by this one line; use an atomic, or give each an element of its own";
    if (!(fault.Mode() & __clsan_race_spans_barrier)) return finding;
  }
  const bool has_copy = IsCopy(*fault.site) || IsCopy(other_site);
  if (!(fault.Mode() & (__clsan_race_spans_groups | __clsan_race_spans_barrier)) && !has_copy &&
      (!is_named || LocalNumber(launch.range, local_size, own) / kWidestSubGroup ==
                        LocalNumber(launch.range, local_size, other.global_id) / kWidestSubGroup))
    finding.details.emplace_back(
        "the two may share a sub-group; clsan assumed that they do not run in lockstep, which OpenCL does not promise");
  finding.hint = Remedy(fault.Mode(), is_local, has_copy);
  return finding;
}

}  // namespace

bool ReportRaces(Lock& lock, const LaunchFacts& launch, Words log, std::span<const Fault> faults) {
  // By the object, whichever argument has led there, and the store.
  std::map<std::tuple<const Memory*, uint32_t, decltype(Rank({}))>, Finding> findings;
  for (const bool is_named : {true, false}) {
    for (const Fault& fault : faults) {
      if (fault.Event() != __clsan_event_race || is_named == ((fault.Mode() & __clsan_race_lacks_work_item) != 0))
        continue;
      const AccessSite* other = SiteWithTag(launch, fault, [](const AccessSite& site) { return site.IsAccess(); });
      if (!other) continue;
      const auto only_stores = [](const AccessSite& site) {
        return site.deed == Deed::kStore || site.deed == Deed::kCopyTo;
      };
      if (only_stores(*fault.site) && only_stores(*other) &&
          (fault.site->deed == other->deed &&
           (other->deed == Deed::kCopyTo || fault.site->granule != other->granule))) {
        NoteUncheckedPart(lock, *launch.kernel,
                          "two stores race unless their values are the same, which cannot be compared");
        continue;
      }
      Finding finding = DescribeRace(launch, log.subspan(__clsan_log_local_size, 3), fault, *other);
      const std::optional<Target> target = FindTarget(launch, fault.entry[__clsan_entry_region]);
      const Memory* root = target && target->memory ? target->memory->root : nullptr;
      const auto [known, is_new] = findings.try_emplace(
          {root, root ? 0 : fault.entry[__clsan_entry_region], Rank(finding.accesses[0])}, finding);
      if (!is_new && is_named && Rank(finding.accesses[1]) < Rank(known->second.accesses[1]))
        known->second = std::move(finding);
    }
  }
  for (auto& [store, finding] : findings) recorder::Raise(std::move(finding));
  return !findings.empty();
}

}  // namespace clsan::kernels
