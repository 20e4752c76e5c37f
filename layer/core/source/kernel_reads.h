#pragma once

#include <set>
#include <string_view>

namespace clsan {

// The parameters that a kernel reads through. Programs pass an unwritten buffer for an optional input, and turn it off
// with another argument or a macro. So a read counts only where neither decides on it, and not in a loop
// that runs up to one of the `zeros`. The names point into `source`.
std::set<std::string_view> FindReadParameters(std::string_view source, std::string_view kernel,
                                              const std::set<std::string_view>& zeros);

}  // namespace clsan
