#pragma once

#include <array>
#include <mutex>
#include "support/spin_mutex.h"

namespace clsan {

// Every mutex of the library, in the order in which they may be nested. fork() takes them all, so that the child
// inherits none that is locked.
enum class MutexRank { kState, kJournal, kStacks, kCount };

inline constinit std::array<SpinMutex, static_cast<size_t>(MutexRank::kCount)> all_mutexes{};

inline SpinMutex& Mutex(MutexRank rank) { return all_mutexes[static_cast<size_t>(rank)]; }

}  // namespace clsan
