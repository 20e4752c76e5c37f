#pragma once

#include "spirv/survey.h"

namespace clsan::rewriter::spirv {

// The kernel as the prover takes it.
proof::Function ModelOf(const Survey& survey);

}  // namespace clsan::rewriter::spirv
