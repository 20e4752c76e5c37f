#pragma once

#include "objects/call.h"

namespace clsan {

// Counts a creation, and says whether it is the one that fail_allocation names.
bool ShouldFail(Call& call);

}  // namespace clsan
