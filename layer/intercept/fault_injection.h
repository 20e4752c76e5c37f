#pragma once

#include "core/call.h"

namespace clsan {

bool InjectsFaults();

// Counts a creation, and says whether it is the one that fail_allocation names.
bool ShouldFail(Call& call);

}  // namespace clsan
