#pragma once

#include "spirv/module.h"

namespace clsan::rewriter::spirv {

// The functions, types, constants and variables that the kernel leads to.
std::set<Id> UsedBy(const Module& module, const EntryPoint& kernel);

// The module's kernels and what they use. Throws Refusal unless that is valid.
std::string WriteAndValidate(Module& module);

}  // namespace clsan::rewriter::spirv
