#pragma once

// The report of a process that dies of a signal: the signal, the launches in flight and the live objects.
namespace clsan::crashes {

// Installs handlers, for those signals for which the program has none.
void Start();

// Drivers install LLVM's handler when they make a context, build or first launch. It does not pass SIGABRT on, and it
// is one-shot, so that a second thread's fault would end the process at once. These get in front of any handler for
// SIGABRT, and of any that is one-shot. Neither is for under the Lock.
void StayInFront();
void StayInFrontNowAndThen();

// Safe wherever raise is.
void BeforeRaise(int signal);

}  // namespace clsan::crashes
