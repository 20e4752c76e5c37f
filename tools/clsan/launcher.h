#pragma once

#include "child_process.h"
#include "command_line.h"

namespace clsan {

// Runs the program under the library and prints one report for all of its processes. Returns the exit status, or dies
// as the program did. Throws InputError and StartError, before the program starts.
int Launch(const LaunchRequest& request);

}  // namespace clsan
