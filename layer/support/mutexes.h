#pragma once

#include <algorithm>
#include <array>
#include <mutex>
#include "support/spin_mutex.h"

namespace clsan {

// Every mutex of the library, in the order in which they may be nested. fork() takes them all, so that the child
// inherits none that is locked.
enum class MutexRank { kState, kJournal, kStacks, kLentRanges, kCount };

inline constinit std::array<SpinMutex, static_cast<size_t>(MutexRank::kCount)> all_mutexes{};

inline SpinMutex& Mutex(MutexRank rank) { return all_mutexes[static_cast<size_t>(rank)]; }

// An interposed C function must then do nothing of its own: clsan has called it, or a signal handler that interrupted
// it.
inline bool HoldsAnyMutex() {
  return std::any_of(all_mutexes.begin(), all_mutexes.end(),
                     [](const SpinMutex& mutex) { return mutex.HeldByThisThread(); });
}

}  // namespace clsan
