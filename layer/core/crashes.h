#pragma once

// The report of a process that dies of a signal: the signal, the launches in flight and the live objects.
namespace clsan::crashes {

// Installs handlers, for those signals for which the program has none.
void Start();

// Call it now and then, outside the Lock. It gets in front of whatever has taken SIGABRT since: LLVM's handler, which
// many drivers install, passes on every signal but that one.
void StayInFront();

// Safe wherever raise is.
void BeforeRaise(int signal);

}  // namespace clsan::crashes
