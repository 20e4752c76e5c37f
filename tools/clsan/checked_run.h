#pragma once

#include "command_line.h"
#include "report/recording.h"

namespace clsan {

struct RunResult {
  int wait_status;
  std::vector<Recording> recordings;
};

enum class Attach { kBothWays, kByPreload, kAsLayer };

// Runs the program once under the library, and reads what its processes have recorded. Throws InputError and
// StartError, before the program starts.
RunResult RunChecked(const LaunchRequest& request, Attach attach = Attach::kBothWays);

// To standard error. A closed pipe does not change the exit status.
void Tell(std::string_view text);

}  // namespace clsan
