#pragma once

#include <absl/functional/function_ref.h>

namespace clsan {

// libdw and drivers' compilers need far more stack than a fiber or a thread of a large pool has. This runs the action
// where it has at least a megabyte.
void OnOwnStack(absl::FunctionRef<void()> action);

}  // namespace clsan
