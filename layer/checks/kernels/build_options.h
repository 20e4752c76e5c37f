#pragma once

#include <string_view>

#include "checks/kernels/protocol.h"

namespace clsan::kernels {

// Sorts the options of a build into the request's definitions, include folders and flags.
void ReadBuildOptions(std::string_view options, RewriteRequest& request);

}  // namespace clsan::kernels
