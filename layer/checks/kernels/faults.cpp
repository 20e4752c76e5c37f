#include "checks/kernels/faults.h"

#include <algorithm>

#include "checks/kernels/detectors/events.h"
#include "recorder/recorder.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

// That of the lowest work-item.
Words FirstEntry(Words slot) {
  const auto entry = [&](size_t index) {
    return slot.subspan(__clsan_slot_entries + index * __clsan_entry_words, __clsan_entry_words);
  };
  const auto order = [](Words one) {
    return std::tuple(one[__clsan_entry_work_item + 2], one[__clsan_entry_work_item + 1], one[__clsan_entry_work_item]);
  };
  Words first = entry(0);
  for (size_t i = 1; i < std::min<size_t>(slot[__clsan_slot_entry_count], __clsan_most_entries); ++i) {
    if (order(entry(i)) < order(first)) first = entry(i);
  }
  return first;
}

// Notes it in the access too.
std::string DescribePixel(const Memory& image, Words entry, bool writes, KernelAccess& access) {
  const std::array<uint32_t, 3> coordinates = {entry[__clsan_entry_offset], entry[__clsan_entry_offset + 1],
                                               entry[__clsan_entry_size]};
  std::vector<std::string> place;
  std::vector<std::string> extent;
  for (size_t i = 0; i < coordinates.size() && image.storage->geometry->extent[i] != 0; ++i) {
    place.push_back(Cat(access.pixel.emplace_back(static_cast<int32_t>(coordinates[i]))));
    extent.push_back(Cat(access.image_extent.emplace_back(image.storage->geometry->extent[i])));
  }
  return Cat(writes ? "wrote" : "read", " pixel (", Join(place, ", "), "), outside an image of ", Join(extent, " x "));
}

Finding DescribeFault(const LaunchFacts& launch, const Fault& fault) {
  const Words entry = fault.entry;
  const std::optional<Target> target = FindTarget(launch, entry[__clsan_entry_region]);
  const Memory* memory = target ? target->memory.get() : nullptr;
  Finding finding;
  const std::string object = DescribeRegion(launch, entry[__clsan_entry_region], finding);

  KernelAccess access = AccessAt(launch, *fault.site);
  access.work_item = WorkItemOf(launch, fault);
  access.offset = static_cast<int64_t>(fault.Offset());
  access.size = entry[__clsan_entry_size];
  access.hits = fault.hits;
  access.is_store = entry[__clsan_entry_mode] & __clsan_writes;
  const bool is_image = memory && memory->storage->geometry;
  const bool is_misaligned = entry[__clsan_entry_mode] & __clsan_misaligned;
  const bool is_inside = !is_misaligned && memory && !is_image && access.offset >= 0 &&
                         static_cast<uint64_t>(access.offset) + access.size <= memory->size;
  const bool writes =
      is_inside ? (memory->flags & CL_MEM_READ_ONLY) != 0 : (entry[__clsan_entry_mode] & __clsan_writes) != 0;
  std::string deed = Cat(writes ? "wrote " : "read ", Counted(access.size, "byte"), " at offset ", access.offset);
  if (is_image) {
    deed = DescribePixel(*memory, entry, writes, access);
    access.offset = 0;
    access.size = 0;
  } else if (is_misaligned) {
    deed +=
        Cat(object.empty() ? " from address zero" : Cat(" of ", object), ", through a pointer that is not aligned to ",
            entry[__clsan_entry_mode] >> __clsan_alignment_bit, " bytes");
  } else if (is_inside) {
    deed += Cat(" of ", object, " that is ", writes ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY");
  } else {
    deed += object.empty() ? " from a null pointer"
                           : Cat(access.offset < 0 ? ", before the start of " : ", past the end of ", object);
  }
  finding.kind = is_misaligned ? Kind::kMisalignedAccess
                 : is_inside   ? (writes ? Kind::kWriteToReadOnly : Kind::kReadFromWriteOnly)
                 : writes      ? Kind::kOutOfBoundsWrite
                               : Kind::kOutOfBoundsRead;
  finding.message = Cat("kernel ", Quoted(launch.kernel->name), " ", deed);
  finding.count = fault.launches;
  DescribeLaunch(launch, fault, *fault.site, finding);
  if (memory && memory->type == ObjectType::kSubBuffer)
    finding.details.push_back(Cat("it starts at byte ", memory->origin, " of ", Mention(*memory->root)));
  if (access.size != 0 && access.offset >= 0) access.reach = fault.slot[__clsan_slot_reach];
  finding.accesses = {std::move(access)};
  return finding;
}

bool WasProved(const Claim& claim, Words entry) {
  const uint32_t site = claim.verdict ? entry[__clsan_entry_site] - claim.unit->first_id : 0;
  if (!claim.verdict || site >= claim.unit->sites.size()) return false;
  const auto needed = claim.verdict->needed.find(site);
  const int check = entry[__clsan_entry_mode] & __clsan_misaligned ? __clsan_checks_alignment : __clsan_checks_bounds;
  return needed == claim.verdict->needed.end() || !(needed->second & check);
}

}  // namespace

void ReportFaults(Lock& lock, const FaultBuffer& fault_buffer, std::span<const uint32_t> words) {
  const LaunchFacts& launch = fault_buffer.facts;
  std::vector<Fault> faults;
  for (size_t index = 0; index < __clsan_most_slots; ++index) {
    const Words slot = words.subspan(__clsan_log_slots + index * __clsan_slot_words, __clsan_slot_words);
    const Words entry = FirstEntry(slot);
    const AccessSite* site = FindById(launch, &Rewritten::sites, entry[__clsan_entry_site]);
    const uint64_t hits = Wide(slot, __clsan_slot_hits);
    const uint64_t reported = fault_buffer.reported ? (*fault_buffer.reported)[index] : 0;
    if (hits <= reported || !site) continue;
    if (fault_buffer.reported) (*fault_buffer.reported)[index] = hits;
    const size_t first = ~slot[__clsan_slot_first_launch] - 1;
    faults.push_back({slot, entry, site, hits - reported,
                      fault_buffer.reported ? std::min<uint64_t>(fault_buffer.launches, hits - reported)
                                            : slot[__clsan_slot_launches],
                      first < fault_buffer.records.size() ? fault_buffer.records[first].get() : nullptr});
  }
  if (ReportEvents(lock, fault_buffer, words, faults) == Explained::kAll) return;
  for (const Fault& fault : faults) {
    if (fault.Event() != 0) continue;
    Finding finding = DescribeFault(launch, fault);
    if (WasProved(launch.claim, fault.entry)) {
      Finding wrong = finding;
      wrong.kind = Kind::kWrongProof;
      wrong.message = Cat("clsan had proved that this cannot happen: ", finding.message);
      recorder::Raise(std::move(wrong));
    }
    recorder::Raise(std::move(finding));
  }
}

}  // namespace clsan::kernels
