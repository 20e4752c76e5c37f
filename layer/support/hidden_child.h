#pragma once

#include <cstdint>
#include <string>

namespace clsan {

struct ChildEnding {
  int error = 0;  // An error number, if it could not be started.
  bool timed_out = false;
  int status = 0;  // As waitpid gives it.
};

// Runs a program to its end, without LD_PRELOAD, and with these files as its standard input and output. This process
// gets no SIGCHLD for it, and none of its own waits can reap it.
ChildEnding RunHiddenChild(const std::string& path, int input, int output, uint64_t most_seconds);

}  // namespace clsan
