#pragma once

#include "checks/kernels/protocol.h"
#include "spirv/module.h"

namespace clsan::rewriter::spirv {

// Reads the units, fixes their specialization constants, and links them. The last is clsan's own, whose capabilities
// are left to those who call its functions. Throws Refusal.
void ReadAndLink(const std::vector<SpirvUnit>& units, Module& module);

}  // namespace clsan::rewriter::spirv
