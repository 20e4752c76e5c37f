#pragma once

// The report of a process that dies of a signal: the signal, the launches in flight and the live objects.
namespace clsan::crashes {

// Installs handlers, for those signals for which the program has none.
void Start();

// Gets in front of whatever has taken SIGABRT since. LLVM's handler passes on every signal but that one, and drivers
// install it when they make a context, build or first launch. Neither is for under the Lock.
void StayInFront();
void StayInFrontNowAndThen();

// Safe wherever raise is.
void BeforeRaise(int signal);

}  // namespace clsan::crashes
