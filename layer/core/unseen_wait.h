#pragma once

#include <optional>

#include "core/ledger/records.h"

namespace clsan {

// Waits for all of the queue's commands, for a user who has asked for that. The ordering model is not told, so a race
// or an early free is found all the same. Returns CL_COMPLETE or the driver's error; or nothing, if a command may be
// waiting for the program.
std::optional<cl_int> WaitUnseen(Queue& queue);

}  // namespace clsan
