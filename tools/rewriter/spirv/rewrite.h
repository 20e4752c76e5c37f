#pragma once

#include "checks/kernels/protocol.h"

namespace clsan::rewriter::spirv {

// Describes a kernel from SPIR-V, or makes a checked copy of it. Throws Refusal.
Rewritten Rewrite(const RewriteRequest& request);

}  // namespace clsan::rewriter::spirv
