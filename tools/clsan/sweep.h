#pragma once

#include "command_line.h"

namespace clsan {

// Runs the program as it is, and then once for each of its creation sites with the first creation there made to fail.
// Prints each finding at the run that first has it. Returns the exit status.
int SweepFailures(const LaunchRequest& request);

}  // namespace clsan
