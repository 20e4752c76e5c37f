#pragma once

#include <absl/functional/function_ref.h>

#include "core/command.h"

namespace clsan {

// Takes a command to the driver, through the ordering model and the checks, and tracks its event. `enqueue` gets the
// wait list and the event to use. Returns the driver's error code.
cl_int Submit(Command& command, absl::FunctionRef<cl_int(WaitList, cl_event*)> enqueue);

// What will have ended when the command calls a function of the program's.
VectorClock Predecessors(const Command& command);

}  // namespace clsan
