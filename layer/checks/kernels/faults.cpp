#include "checks/kernels/faults.h"

#include <algorithm>

#include "checks/kernels/fault_buffer_layout.h"
#include "recorder/recorder.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

using Words = std::span<const uint32_t>;

uint64_t Wide(Words words, size_t at) { return words[at] | uint64_t{words[at + 1]} << 32; }

template <class Item>
const Item* FindById(const LaunchFacts& launch, std::vector<Item> Rewritten::*list, uint32_t id) {
  for (const std::shared_ptr<const Rewritten>& unit : launch.units) {
    const std::vector<Item>& items = (*unit).*list;
    if (id - unit->first_id < items.size()) return &items[id - unit->first_id];
  }
  return nullptr;
}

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

// Starts a finding about the region, and returns what the headline calls that.
std::string DescribeRegion(const LaunchFacts& launch, const Target* target, uint32_t region, Finding& finding) {
  if (target) {
    finding = target->memory
                  ? FindingAbout(finding.kind, *target->memory)
                  : Finding{.object = "local argument", .size = target->size, .names = {Quoted(target->name)}};
    finding.details = {Cat(region >= __clsan_first_allocation
                               ? "reached through a pointer"
                               : Cat("argument ", region - __clsan_first_argument, " ", Quoted(target->name)),
                           "; ")};
    if (!target->memory) return Cat("the ", target->size, "-byte local argument ", Quoted(target->name));
    finding.sites = {{kCreated, target->memory->created}};
    return Mention(*target->memory);
  }
  if (const DeclaredVariable* variable = FindById(launch, &Rewritten::variables, region)) {
    finding = {.object = "variable", .size = variable->size, .names = {Quoted(variable->name)}};
    finding.details = {Cat("declared at ", variable->place.file, ":", variable->place.line, "; ")};
    return Cat("the ", variable->size, "-byte ", variable->space, " variable ", Quoted(variable->name));
  }
  finding = {.object = "pointer", .details = {""}};
  return "";
}

std::string DescribePixel(const Memory& image, Words entry, bool writes) {
  const std::array<uint32_t, 3> coordinates = {entry[__clsan_entry_offset], entry[__clsan_entry_offset + 1],
                                               entry[__clsan_entry_size]};
  std::vector<std::string> place;
  std::vector<std::string> extent;
  for (size_t i = 0; i < coordinates.size() && image.storage->geometry->extent[i] != 0; ++i) {
    place.push_back(Cat(static_cast<int32_t>(coordinates[i])));
    extent.push_back(Cat(image.storage->geometry->extent[i]));
  }
  return Cat(writes ? "wrote" : "read", " pixel (", Join(place, ", "), "), outside an image of ", Join(extent, " x "));
}

Finding DescribeFault(const LaunchFacts& launch, const AccessSite& site, Words entry) {
  const uint32_t region = entry[__clsan_entry_region];
  const auto listed =
      std::find_if(launch.targets.begin(), launch.targets.end(), [&](const Target& one) { return one.id == region; });
  std::optional<Target> found = listed == launch.targets.end() ? std::nullopt : std::optional(*listed);
  if (const size_t place = region - __clsan_first_allocation;
      launch.allocations && place < launch.allocations->memories.size())
    found = {region, "", launch.allocations->memories[place], launch.allocations->memories[place]->size};
  const Target* target = found ? &*found : nullptr;
  const Memory* memory = target ? target->memory.get() : nullptr;
  Finding finding;
  const std::string object = DescribeRegion(launch, target, region, finding);

  const auto work_item = entry.subspan(__clsan_entry_work_item, launch.range.dimensions);
  KernelAccess access{site.place.file,
                      site.place.line,
                      site.place.column,
                      site.function,
                      site.place.text,
                      site.expression,
                      {work_item.begin(), work_item.end()},
                      static_cast<int64_t>(Wide(entry, __clsan_entry_offset)),
                      entry[__clsan_entry_size]};
  access.is_store = entry[__clsan_entry_mode] & __clsan_writes;
  const bool is_image = memory && memory->storage->geometry;
  const bool is_misaligned = entry[__clsan_entry_mode] & __clsan_misaligned;
  const bool is_inside = !is_misaligned && memory && !is_image && access.offset >= 0 &&
                         static_cast<uint64_t>(access.offset) + access.size <= memory->size;
  const bool writes =
      is_inside ? (memory->flags & CL_MEM_READ_ONLY) != 0 : (entry[__clsan_entry_mode] & __clsan_writes) != 0;
  std::string deed = Cat(writes ? "wrote " : "read ", Counted(access.size, "byte"), " at offset ", access.offset);
  if (is_image) {
    deed = DescribePixel(*memory, entry, writes);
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
  finding.kernels = {launch.kernel->name};
  finding.details[0] += launch.range.Describe();
  if (memory && memory->type == ObjectType::kSubBuffer)
    finding.details.push_back(Cat("it starts at byte ", memory->origin, " of ", Mention(*memory->root)));
  finding.sites.insert(finding.sites.begin(), {"launched", launch.site});
  if (!site.place.file.starts_with('/')) finding.sites.push_back({"source given", launch.program_created});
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

void ReportFaults(Lock& /*lock*/, const FaultBuffer& fault_buffer, std::span<const uint32_t> words) {
  const LaunchFacts& launch = fault_buffer.facts;
  for (size_t index = 0; index < __clsan_most_slots; ++index) {
    const Words slot = words.subspan(__clsan_log_slots + index * __clsan_slot_words, __clsan_slot_words);
    const Words entry = FirstEntry(slot);
    const AccessSite* site = FindById(launch, &Rewritten::sites, entry[__clsan_entry_site]);
    const uint64_t hits = Wide(slot, __clsan_slot_hits);
    const uint64_t reported = fault_buffer.reported ? (*fault_buffer.reported)[index] : 0;
    if (hits <= reported || !site) continue;
    if (fault_buffer.reported) (*fault_buffer.reported)[index] = hits;
    Finding finding = DescribeFault(launch, *site, entry);
    finding.count = fault_buffer.reported ? std::min<uint64_t>(fault_buffer.launches, hits - reported)
                                          : slot[__clsan_slot_launches];
    KernelAccess& access = finding.accesses[0];
    access.hits = hits - reported;
    if (access.size != 0 && access.offset >= 0) access.reach = slot[__clsan_slot_reach];
    if (WasProved(launch.claim, entry)) {
      Finding wrong = finding;
      wrong.kind = Kind::kWrongProof;
      wrong.message = Cat("clsan had proved that this cannot happen: ", finding.message);
      recorder::Raise(std::move(wrong));
    }
    recorder::Raise(std::move(finding));
  }
}

}  // namespace clsan::kernels
