#pragma once

#include <sys/types.h>

#include <atomic>

// The start and the end of a checked process, and its forks.
namespace clsan {

// Before each call. A process that never gets here stays silent and writes nothing.
void EnsureStarted();

inline constinit std::atomic<pid_t> checked_process = 0;
inline bool HasStarted() { return checked_process.load(std::memory_order_acquire) != 0; }

// Before each launch: sees to it that the bands get a last check while the driver still works.
void ScheduleLastCheck();

}  // namespace clsan
