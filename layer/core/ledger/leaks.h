#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "core/ledger/object.h"

namespace clsan {

// One finding for each site and label, with what its objects keep alive.
std::vector<Finding> DescribeLeaks(Lock& lock, const std::vector<Ref<Object>>& leaked);

struct Memory;

// The object whose bytes a view or a mapping keeps alive. Null for anything else.
Memory* StorageBehind(Object& object);

// Once the program has released it, its bytes count for the site of one of those.
bool CountsForItsHolders(Lock& lock, const Memory& root);

// What the program has done with the objects of each site, by stack.
enum SiteHabit : uint8_t { kReleasesObjects = 1, kReleasesWithinSpan = 2 };
inline constinit std::array<uint8_t, 1 << 20> site_habits{};

// While the innermost span is one that must release what it makes.
inline constinit std::atomic<uint64_t> last_serial_before_test = UINT64_MAX;

inline std::atomic_ref<uint8_t> SiteHabits(const Object& object) {
  return std::atomic_ref(site_habits[object.created % site_habits.size()]);
}

// Needs no lock. It looks first, so that threads do not fight over the cache line.
inline void NoteLastRelease(const Object& object) {
  const bool is_within_span = object.serial > last_serial_before_test.load(std::memory_order_relaxed);
  const uint8_t shown = kReleasesObjects | (is_within_span ? kReleasesWithinSpan : 0);
  if (shown & ~SiteHabits(object).load(std::memory_order_relaxed)) SiteHabits(object) |= shown;
}

}  // namespace clsan
