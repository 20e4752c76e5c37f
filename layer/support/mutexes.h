#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "support/spin_mutex.h"

namespace clsan {

// Primes, because threads' stacks and heaps lie at regular distances.
inline constexpr size_t kShards = 61;
inline constexpr size_t kSlabs = 13;

// Every mutex of the library, in the order in which they may be nested. fork() takes them all, so that the child
// inherits none that is locked.
enum class MutexRank : size_t {
  kState,
  kShard,
  kRecorder = kShard + kShards,
  kStacks,
  kHostRanges,
  kDownloads,
  kSlab,
  kCount = kSlab + kSlabs
};

inline constinit std::array<SpinMutex, static_cast<size_t>(MutexRank::kCount)> all_mutexes{};

inline SpinMutex& Mutex(MutexRank rank, size_t index = 0) { return all_mutexes[static_cast<size_t>(rank) + index]; }

// An interposed C function must then do nothing of its own: clsan has called it, or a signal handler that interrupted
// it.
inline bool HoldsAnyMutex() {
  return std::any_of(all_mutexes.begin(), all_mutexes.end(),
                     [](const SpinMutex& mutex) { return mutex.HeldByThisThread(); });
}

// Differs between threads that are alive together.
inline uint32_t ThreadNumber() {
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(__builtin_thread_pointer()) >> 12);
}

}  // namespace clsan
