#pragma once

#include <span>

#include "checks/kernels/fault_buffer.h"

// What the numbers in a fault buffer stand for.
namespace clsan::kernels {

using Words = std::span<const uint32_t>;

inline uint64_t Wide(Words words, size_t at) { return words[at] | uint64_t{words[at + 1]} << 32; }

// One slot that has news.
struct Fault {
  uint32_t Mode() const { return entry[__clsan_entry_mode]; }
  uint32_t Event() const { return Mode() >> __clsan_event_bit & __clsan_event_mask; }
  uint64_t Offset() const { return Wide(entry, __clsan_entry_offset); }

  Words slot;
  Words entry;  // That of the lowest work-item.
  const AccessSite* site;
  uint64_t hits;
  uint64_t launches;
  const LaunchRecord* first_launch;  // Or null.
};

template <class Item>
const Item* FindById(const LaunchFacts& launch, std::vector<Item> Rewritten::*list, uint32_t id) {
  for (const std::shared_ptr<const Rewritten>& unit : launch.units) {
    const std::vector<Item>& items = (*unit).*list;
    if (id - unit->first_id < items.size()) return &items[id - unit->first_id];
  }
  return nullptr;
}

std::optional<Target> FindTarget(const LaunchFacts& launch, uint32_t region);

// Starts a finding about the region, and returns what the headline calls that.
std::string DescribeRegion(const LaunchFacts& launch, uint32_t region, Finding& finding);
// Completes one that DescribeRegion has started.
void DescribeLaunch(const LaunchFacts& launch, const Fault& fault, const AccessSite& site, Finding& finding);

KernelAccess AccessAt(const LaunchFacts& launch, const AccessSite& site);
std::vector<uint64_t> WorkItemOf(const LaunchFacts& launch, const Fault& fault);

}  // namespace clsan::kernels
