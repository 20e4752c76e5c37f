#pragma once

#include "checks/kernels/protocol.h"
#include "preprocess.h"

namespace clsan::rewriter {

// Parses the text and adds the checks. `digest` is a hash of it. Throws Refusal.
Rewritten Rewrite(const RewriteRequest& request, const Preprocessed& input, uint32_t digest);

}  // namespace clsan::rewriter
