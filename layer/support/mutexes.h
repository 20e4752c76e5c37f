#pragma once

#include <array>
#include <mutex>

namespace clsan {

// Every mutex of the library, in the order in which they may be nested. fork() takes them all, so that the child
// inherits none that is locked.
enum class MutexRank { kState, kJournal, kStacks, kCount };

inline constinit std::array<std::mutex, static_cast<size_t>(MutexRank::kCount)> all_mutexes{};

inline std::mutex& Mutex(MutexRank rank) { return all_mutexes[static_cast<size_t>(rank)]; }

}  // namespace clsan
