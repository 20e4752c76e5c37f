#include "host/lent_ranges.h"

#include <atomic>
#include <map>
#include <mutex>
#include "support/immortal.h"

namespace clsan::host {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kMostPagesTested = 64;

struct Ranges {
  std::mutex mutex;
  std::multimap<uintptr_t, Ref<Loan>> by_start;
};

constinit std::array<std::atomic<uint32_t>, 1 << 14> starts_by_page{};

std::atomic<uint32_t>& StartsOn(uintptr_t page) { return starts_by_page[page % starts_by_page.size()]; }

bool MayHoldAStart(Extent block) {
  const uintptr_t last = (block.end - 1) / kPage;
  if (last - block.begin / kPage >= kMostPagesTested) return true;
  for (uintptr_t page = block.begin / kPage; page <= last; ++page) {
    if (StartsOn(page).load(std::memory_order_relaxed) != 0) return true;
  }
  return false;
}

}  // namespace

void EnterRange(uintptr_t start, const Ref<Loan>& loan) {
  Ranges& ranges = Immortal<Ranges>();
  const std::lock_guard lock(ranges.mutex);
  ranges.by_start.emplace(start, loan);
  ++StartsOn(start / kPage);
  ++lent_ranges;
}

void RemoveRange(uintptr_t start, const Loan* loan) {
  Ranges& ranges = Immortal<Ranges>();
  decltype(ranges.by_start)::node_type freed_last;
  const std::lock_guard lock(ranges.mutex);
  for (auto [entry, end] = ranges.by_start.equal_range(start); entry != end; ++entry) {
    if (entry->second.get() != loan) continue;
    freed_last = ranges.by_start.extract(entry);
    --StartsOn(start / kPage);
    --lent_ranges;
    return;
  }
}

std::vector<Ref<Loan>> LoansStartingIn(Extent block) {
  std::vector<Ref<Loan>> loans;
  if (!MayHoldAStart(block)) return loans;
  Ranges& ranges = Immortal<Ranges>();
  const std::lock_guard lock(ranges.mutex);
  const auto first = ranges.by_start.lower_bound(block.begin);
  const auto last = ranges.by_start.lower_bound(block.end);
  loans.reserve(static_cast<size_t>(std::distance(first, last)));  // Growing would free.
  for (auto entry = first; entry != last; ++entry) loans.push_back(entry->second);
  return loans;
}

void ForgetRanges() {
  lent_ranges = 0;
  for (std::atomic<uint32_t>& count : starts_by_page) {
    if (count.load(std::memory_order_relaxed) != 0) count = 0;
  }
  new (&Immortal<Ranges>()) Ranges();
}

}  // namespace clsan::host
