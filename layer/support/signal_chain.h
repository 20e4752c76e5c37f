#pragma once

#include <csignal>

namespace clsan {

// Returns true if it has dealt with the signal. Otherwise the signal goes on to what was there before, which ends the
// process if `is_fatal`.
using SignalFilter = bool (*)(int signal, siginfo_t* info, void* context, bool is_fatal);

// Does nothing if it is in front already. Drivers' compilers install handlers at any time, so call it again before it
// matters. False if it could not be done. Calls must not overlap.
bool PutInFront(int signal, SignalFilter filter);

bool HasDefaultAction(int signal);

// Safe in a handler.
[[noreturn]] void DieNowOf(int signal);

}  // namespace clsan
