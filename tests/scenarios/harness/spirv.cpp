#include "scenarios/harness/spirv.h"

#include <cstdio>
#include <cstdlib>

#include "scenarios/harness/scenario.h"

namespace clsan::test {

std::string CompileToSpirv(const std::string& source, const std::string& flags) {
  Require(setenv("CLSAN_TEST_SOURCE", source.c_str(), 1) == 0);
  const std::string command =
      "printf %s \"$CLSAN_TEST_SOURCE\" | clang-15 -x cl -target spir64 -w -Xclang -no-opaque-pointers "
      "-DAS_SPIRV -D__OPENCL_VERSION__=300 " +
      flags + " -emit-llvm -c -o - - | llvm-spirv-15 --spirv-max-version=1.2 -o -";
  FILE* compiler = popen(command.c_str(), "r");
  Require(compiler != nullptr);
  std::string module;
  for (int byte = 0; (byte = std::fgetc(compiler)) != EOF;) module += static_cast<char>(byte);
  Require(pclose(compiler) == 0);
  return module;
}

}  // namespace clsan::test
