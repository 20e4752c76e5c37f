#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "core/ledger/object.h"

namespace clsan {

// One finding for each site and label, with what its objects keep alive.
std::vector<Finding> DescribeLeaks(Lock& lock, const std::vector<Ref<Object>>& leaked);

// By stack: whether the program has given up an object that was made there.
inline constinit std::array<std::atomic<bool>, 1 << 20> site_has_released{};

inline std::atomic<bool>& SiteHasReleased(const Object& object) {
  return site_has_released[object.created % site_has_released.size()];
}

// Needs no lock. It looks first, so that threads do not fight over the cache line.
inline void NoteLastRelease(const Object& object) {
  std::atomic<bool>& has_released = SiteHasReleased(object);
  if (!has_released.load(std::memory_order_relaxed)) has_released.store(true, std::memory_order_relaxed);
}

}  // namespace clsan
