#pragma once

// The start and the end of a checked process, and its forks.
namespace clsan {

// Before each call. A process that never gets here stays silent and writes nothing.
void EnsureStarted();
bool HasStarted();

// Before each launch: sees to it that the bands get a last check while the driver still works.
void ScheduleLastCheck();

}  // namespace clsan
