#pragma once

#include <vector>
#include "checks/kernels/proof/model.h"

namespace clsan::rewriter {

// Removes what neither an access nor one of the first `results` variables depends on. Returns which variables are left.
std::vector<bool> Slice(proof::Function& function, size_t results);

}  // namespace clsan::rewriter
