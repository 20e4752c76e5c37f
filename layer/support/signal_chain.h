#pragma once

#include <csignal>

namespace clsan {

// Where a filter stands to what was installed before it. It is called twice round a handler that returns.
enum class SignalStage { kBeforeDefault, kBeforeHandler, kAfterHandler };

// Returns true if it has dealt with the signal. Otherwise the signal goes on.
using SignalFilter = bool (*)(int signal, siginfo_t* info, void* context, SignalStage stage);

// Does nothing if it is in front already. Drivers' compilers install handlers at any time, so call it again before it
// matters. False if it could not be done. Calls must not overlap.
bool PutInFront(int signal, SignalFilter filter);

bool HasDefaultAction(int signal);
bool HasOneShotHandler(int signal);

// Safe in a handler.
[[noreturn]] void DieNowOf(int signal);

}  // namespace clsan
