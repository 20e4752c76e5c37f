#pragma once

#include "spirv/module.h"

namespace clsan::rewriter::spirv {

// The instructions of one unit, with new ids from the module, and with places instead of debug information. Throws
// Refusal.
std::vector<Instruction> Parse(const std::string& bytes, Module& module);

}  // namespace clsan::rewriter::spirv
