#pragma once

#include "spirv/module.h"

namespace clsan::rewriter::spirv {

// A kernel as one function, in which a pointer's way from its object to an access can be seen, and each access knows
// the user's line that it was called from.
struct Inlined {
  // Throws Refusal.
  Inlined(Module& module, Id kernel);

  Function function;
  std::set<size_t> units;  // That its code comes from.
};

}  // namespace clsan::rewriter::spirv
