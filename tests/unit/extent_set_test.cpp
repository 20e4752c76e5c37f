#include "support/extent_set.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace clsan {
namespace {

TEST(ExtentSet, AgreesWithABitForEachByte) {
  constexpr size_t kBytes = 200;
  std::minstd_rand random(1);
  const auto any_extent = [&] {
    const size_t begin = random() % (kBytes - 10);
    return Extent{begin, begin + random() % 10};
  };
  ExtentSet set;
  std::bitset<kBytes> bits;
  for (int turn = 0; turn < 2000; ++turn) {
    if (turn % 20 == 0) {
      const Extent added = any_extent();
      set.Add(added);
      for (size_t i = added.begin; i < added.end; ++i) bits.set(i);
    }
    const Extent asked = any_extent();
    bool has_all = true;
    for (size_t i = asked.begin; i < asked.end; ++i) has_all = has_all && bits[i];
    ASSERT_EQ(set.Contains(asked), has_all) << turn;
  }
}

TEST(ExtentSet, FillsItsGapsWhenItHasTooMany) {
  ExtentSet set;
  for (size_t i = 0; i <= ExtentSet::kMostRuns; ++i) set.Add({2 * i, 2 * i + 1});
  EXPECT_TRUE(set.Contains({0, 2 * ExtentSet::kMostRuns + 1}));
}

}  // namespace
}  // namespace clsan
