#pragma once

#include <string_view>
#include "kernel_checks/protocol.h"

namespace clsan::kernel_checks {

// Sorts the options of a build into the request's definitions, include folders and flags.
void ReadBuildOptions(std::string_view options, RewriteRequest& request);

}  // namespace clsan::kernel_checks
