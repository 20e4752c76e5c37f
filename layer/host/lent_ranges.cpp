#include "host/lent_ranges.h"

#include <array>
#include <map>
#include <mutex>

#include "support/immortal.h"
#include "support/mutexes.h"

namespace clsan::host {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kMostPagesTested = 64;

struct Lent {
  uintptr_t end;
  Ref<Loan> loan;
};

using ByStart = std::multimap<uintptr_t, Lent>;

struct Ranges {
  ByStart by_start;
  size_t longest = 0;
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

std::vector<Ref<Loan>> FindLoans(Extent block, bool may_start_before) {
  Ranges& ranges = Immortal<Ranges>();
  std::vector<Ref<Loan>> loans;
  for (size_t needed = 0;; loans.reserve(needed)) {
    const std::lock_guard lock(Mutex(MutexRank::kLentRanges));
    const auto first =
        ranges.by_start.lower_bound(block.begin - std::min(block.begin, may_start_before ? ranges.longest : 0));
    const auto last = ranges.by_start.lower_bound(block.end);
    const auto reaches = [&](const ByStart::value_type& entry) { return entry.second.end > block.begin; };
    needed = static_cast<size_t>(std::count_if(first, last, reaches));
    if (needed > loans.capacity()) continue;
    for (auto entry = first; entry != last; ++entry) {
      if (reaches(*entry)) loans.push_back(entry->second.loan);
    }
    return loans;
  }
}

}  // namespace

void EnterRange(Extent range, const Ref<Loan>& loan) {
  Ranges& ranges = Immortal<Ranges>();
  ByStart allocated_first{{range.begin, {range.end, loan}}};
  const std::lock_guard lock(Mutex(MutexRank::kLentRanges));
  ranges.by_start.merge(allocated_first);
  ranges.longest = std::max(ranges.longest, range.Size());
  ++StartsOn(range.begin / kPage);
  ++lent_ranges;
}

void RemoveRange(uintptr_t start, const Loan* loan) {
  Ranges& ranges = Immortal<Ranges>();
  ByStart::node_type freed_last;
  const std::lock_guard lock(Mutex(MutexRank::kLentRanges));
  for (auto [entry, end] = ranges.by_start.equal_range(start); entry != end; ++entry) {
    if (entry->second.loan.get() != loan) continue;
    freed_last = ranges.by_start.extract(entry);
    --StartsOn(start / kPage);
    if (--lent_ranges == 0) ranges.longest = 0;
    return;
  }
}

std::vector<Ref<Loan>> LoansStartingIn(Extent block) {
  return MayHoldAStart(block) ? FindLoans(block, /*may_start_before=*/false) : std::vector<Ref<Loan>>();
}

std::vector<Ref<Loan>> LoansOverlapping(Extent pages) { return FindLoans(pages, /*may_start_before=*/true); }

void ForgetRanges() {
  lent_ranges = 0;
  for (std::atomic<uint32_t>& count : starts_by_page) {
    if (count.load(std::memory_order_relaxed) != 0) count = 0;
  }
  new (&Immortal<Ranges>()) Ranges();
}

}  // namespace clsan::host
