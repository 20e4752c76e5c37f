#pragma once

#include <string>

namespace clsan::test {

// Compiles OpenCL C with clang-15 and llvm-spirv-15. `flags` go through the shell.
std::string CompileToSpirv(const std::string& source, const std::string& flags);

}  // namespace clsan::test
