// Launches with equal digests share a plan, a proof and a footprint.

#include <gtest/gtest.h>

#include <unordered_set>

#include "intercept/argument_handlers.h"

namespace clsan {
namespace {

TEST(Digests, TellScalarsAndLocalSizesApart) {
  Kernel kernel;
  kernel.arguments.resize(4);
  std::unordered_set<uint64_t> seen;
  for (int all = 0; all < 1 << 16; ++all) {
    for (int i = 0; i < 4; ++i) {
      const int value = all >> 4 * i & 15;
      kernel.SetDigest(
          i, i < 2 ? DigestOfArgument(nullptr, sizeof value, &value) : DigestOfArgument(nullptr, value, nullptr));
    }
    ASSERT_TRUE(seen.insert(kernel.values_digest).second) << all;
  }
}

}  // namespace
}  // namespace clsan
