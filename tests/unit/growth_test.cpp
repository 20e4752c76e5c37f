// Which curves of live objects count as growth.

#include "report/growth.h"
#include <gtest/gtest.h>

namespace clsan::test {
namespace {

// Samples every 50 ms, with ten waits between samples. The floor of each stretch is `floor(ms)`.
template <class Curve>
std::optional<GrowthDetector::Growth> Judge(uint64_t run_ms, Curve floor, uint64_t waits_per_sample = 10,
                                            uint64_t last_waits = 0) {
  GrowthDetector detector;
  for (uint64_t ms = 0; ms <= run_ms; ms += 50)
    detector.Observe({ms, ms, ms / 50 * waits_per_sample}, floor(ms), floor(ms) + ms, 100 * (floor(ms) + ms));
  return detector.Verdict(run_ms, run_ms / 50 * waits_per_sample + last_waits);
}

TEST(Growth, SteadyRiseHasItsRate) {
  const auto growth = Judge(5000, [](uint64_t ms) { return ms * 2; });
  ASSERT_TRUE(growth);
  EXPECT_NEAR(static_cast<double>(growth->objects) / static_cast<double>(growth->ms), 2, 0.05);
}

TEST(Growth, ShortRiseIsNone) {
  EXPECT_FALSE(Judge(900, [](uint64_t ms) { return ms; }));
}

TEST(Growth, TableBuiltWithoutWaitsIsNone) {
  EXPECT_FALSE(Judge(
      5000, [](uint64_t ms) { return ms; }, 0));
}

TEST(Growth, TableThatIsThenUsedBrieflyIsNone) {
  EXPECT_FALSE(Judge(
      2000, [](uint64_t ms) { return ms; }, 4, 50));
}

TEST(Growth, PoolThatLevelsOffIsNone) {
  EXPECT_FALSE(Judge(5000, [](uint64_t ms) { return std::min<uint64_t>(ms, 3000); }));
}

TEST(Growth, RisingPeaksOnAFlatFloorAreNone) {
  EXPECT_FALSE(Judge(5000, [](uint64_t) { return 3; }));
}

}  // namespace
}  // namespace clsan::test
