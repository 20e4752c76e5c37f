#pragma once

#include "checks/kernels/protocol.h"

namespace clsan::kernels {

// A source is rewritten long after its build, when its headers may have changed or gone. So this reads all that it may
// include into the request. Returns false if only a preprocessor can tell which those are.
bool KeepIncludes(RewriteRequest& request, const std::string& working_folder);

}  // namespace clsan::kernels
