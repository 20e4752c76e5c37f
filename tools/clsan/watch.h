#pragma once

#include "command_line.h"

namespace clsan {

// `clsan watch`. Returns the exit status; throws InputError.
int Watch(const WatchRequest& request);

}  // namespace clsan
