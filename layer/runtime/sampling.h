#pragma once

#include "runtime/lock.h"
#include "support/budget.h"

namespace clsan {

// The time that checks of contents share: stand-ins, read-only memory, maps and uploads.

// Of copying `bytes` there and back, or of copying and comparing them.
inline Budget::Duration CostOfCopying(size_t bytes) { return Budget::Duration(2 + bytes / 2500); }

// Whether check=every-launch is set, or there is time for this much.
bool Sample(Lock& lock, Budget::Duration cost);

// True the first time for each key. A fault that is in the code shows the first time that its line runs.
bool FirstTime(Lock& lock, uint64_t key);

}  // namespace clsan
