#pragma once

#include "command_line.h"
#include "report/recording.h"

namespace clsan {

struct RunResult {
  int wait_status;
  std::vector<Recording> recordings;
  bool intercepted_nothing = false;
};

inline constexpr const char* kNothingIntercepted =
    R"(==clsan== NOTE: clsan: nothing was checked, because no OpenCL call was intercepted. Likely causes:
  - the program did not use OpenCL in this run: it ended early, or chose another backend
  - it is setuid, 32-bit or statically linked, so libclsan.so cannot be loaded into it
  - it, or a script that starts it, resets LD_PRELOAD and OPENCL_LAYERS
  - the OpenCL work runs elsewhere: on another host, in a container, or in a server that was already up
)";

// Runs the program once under the library, and reads what its processes have recorded. Throws InputError and
// StartError, before the program starts.
RunResult RunChecked(const LaunchRequest& request);

// To standard error. A closed pipe does not change the exit status.
void Tell(std::string_view text);
void TellNote(std::string_view note);

}  // namespace clsan
