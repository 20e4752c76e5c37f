#pragma once

#include "support/function_ref.h"

namespace clsan {

// libdw and drivers' compilers need far more stack than a fiber or a thread of a large pool has. Nothing tells how much
// there is, since a fiber's stack may be an array on its thread's.
void OnOwnStack(FunctionRef<void()> action);

}  // namespace clsan
