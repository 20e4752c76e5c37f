#pragma once

#include "checks/kernels/protocol.h"
#include "preprocess.h"

namespace clsan::rewriter {

// Parses the text and adds the checks, and exports the model. Throws Refusal.
Rewritten Rewrite(const RewriteRequest& request, const Preprocessed& input);

}  // namespace clsan::rewriter
