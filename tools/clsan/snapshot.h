#pragma once

#include "command_line.h"

namespace clsan {

// `clsan snapshot`. Returns the exit status; throws InputError.
int TakeSnapshots(const SnapshotRequest& request);

}  // namespace clsan
