#include "core/host_ranges.h"

#include <array>
#include <mutex>

#include "support/mutexes.h"

namespace clsan {
namespace {

constexpr size_t kPage = 4096;  // Only the grain of the table: the processor's pages may be larger.
constexpr size_t kMostPagesTested = 64;

constinit IntervalMap<HostRange> watched;
constinit std::array<std::atomic<uint32_t>, 1 << 14> starts_by_page{};

std::atomic<uint32_t>& StartsOn(uintptr_t page) { return starts_by_page[page % starts_by_page.size()]; }

std::vector<Ref<HostRange>> FindRanges(Extent block, size_t least_start) {
  std::vector<Ref<HostRange>> found;

  for (size_t needed = 0;; found.reserve(needed)) {
    const std::lock_guard lock(Mutex(MutexRank::kHostRanges));
    needed = 0;
    watched.ForEach(block, [&](const HostRange& one) { needed += one.range.begin >= least_start ? 1 : 0; });
    if (needed > found.capacity()) continue;
    watched.ForEach(block, [&](HostRange& one) {
      if (one.range.begin >= least_start) found.emplace_back(&one);
    });
    return found;
  }
}

}  // namespace

bool MayHoldAStart(Extent block) {
  const uintptr_t last = (block.end - 1) / kPage;
  if (last - block.begin / kPage >= kMostPagesTested) return true;
  for (uintptr_t page = block.begin / kPage; page <= last; ++page) {
    if (StartsOn(page).load(std::memory_order_relaxed) != 0) return true;
  }
  return false;
}

void HostRange::Watch() {
  const std::lock_guard lock(Mutex(MutexRank::kHostRanges));
  self_ = this;
  watched.Insert(entry_, range, *this);
  ++StartsOn(range.begin / kPage);
  ++watched_host_ranges;
}

void HostRange::Unwatch() {
  Ref<HostRange> freed_last;
  const std::lock_guard lock(Mutex(MutexRank::kHostRanges));
  if (!watched.Erase(entry_)) return;
  freed_last = std::move(self_);
  --StartsOn(range.begin / kPage);
  --watched_host_ranges;
}

std::vector<Ref<HostRange>> HostRangesStartingIn(Extent block) {
  return MayHoldAStart(block) && !HoldsAnyMutex() ? FindRanges(block, block.begin) : std::vector<Ref<HostRange>>();
}

std::vector<Ref<HostRange>> HostRangesOverlapping(Extent pages) {
  return HoldsAnyMutex() ? std::vector<Ref<HostRange>>() : FindRanges(pages, 0);
}

void UnwatchHostRangesStartingIn(Extent block) {
  if (watched_host_ranges == 0 || block.Empty() || !MayHoldAStart(block)) return;
  for (const Ref<HostRange>& range : FindRanges(block, block.begin)) range->Unwatch();
}

void ForgetHostRanges() {
  watched_host_ranges = 0;
  for (std::atomic<uint32_t>& count : starts_by_page) {
    if (count.load(std::memory_order_relaxed) != 0) count = 0;
  }
  watched = {};
}

}  // namespace clsan
