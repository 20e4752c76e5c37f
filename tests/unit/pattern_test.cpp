#include "core/padding/pattern.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>
#include <set>

namespace clsan::test {
namespace {

std::vector<uint8_t> Band(const Layout& layout, Side side) {
  const std::span<const uint8_t> pattern = layout.Pattern(side);
  return {pattern.begin(), pattern.end()};
}

TEST(Pattern, HoldsNoByteThatProgramsOftenWrite) {
  const Layout layout{.size = 3, .band = kWidestBand, .seed = 511};
  for (const uint8_t byte : layout.Pattern(Side::kBack)) {
    ASSERT_TRUE(byte > 0x7F && byte != 0xFF) << int{byte};
  }
}

TEST(Pattern, IsChangedByFloatArithmetic) {
  const std::vector<uint8_t> band = Band({.size = 4000, .band = 4096}, Side::kBack);
  for (size_t at = 0; at < band.size(); at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &band[at], sizeof value);
    ASSERT_TRUE(std::isnormal(value)) << at;
    for (const float result : {value + 1e-6F, value * 2, std::abs(value)}) ASSERT_NE(result, value) << at;
  }
}

TEST(Pattern, DiffersByBufferAndSide) {
  std::set<std::vector<uint8_t>> bands;
  for (uint32_t seed = 0; seed < 100; ++seed) {
    for (const Side side : kSides) bands.insert(Band({.size = 64, .band = 4, .seed = seed}, side));
  }
  EXPECT_EQ(bands.size(), 200U);
}

TEST(Pattern, LocatesAnyDamageExactly) {
  std::mt19937 random(1);
  for (uint32_t round = 0; round < 500; ++round) {
    const Layout layout{.size = 1 + random() % 5000, .band = 256, .seed = round};
    const Side side = kSides[random() % 2];
    std::vector<uint8_t> band = Band(layout, side);
    ASSERT_FALSE(layout.FindDamage(side, band, {}));
    const size_t first = random() % band.size();
    const size_t last = first + random() % (band.size() - first);
    band[first] = band[last] = 0;
    const int64_t origin = side == Side::kFront ? -256 : static_cast<int64_t>(layout.size);
    const Damage damage = layout.FindDamage(side, band, {}).value();
    ASSERT_EQ(damage.first - origin, static_cast<int64_t>(first));
    ASSERT_EQ(damage.last - origin, static_cast<int64_t>(last));
    ASSERT_EQ(damage.changed, first == last ? 1U : 2U);
  }
}

TEST(Pattern, OnlyTheFarEndOfABandIsItsEdge) {
  const Layout layout{.size = 10, .band = 256};
  for (const Side side : kSides) {
    std::vector<uint8_t> band = Band(layout, side);
    (side == Side::kFront ? band.back() : band.front()) = 0;
    EXPECT_FALSE(layout.FindDamage(side, band, {}).value().reaches_edge);
    band.back() = band.front() = 0;
    EXPECT_TRUE(layout.FindDamage(side, band, {}).value().reaches_edge);
  }
}

TEST(Pattern, DamageSeenEarlierIsNotFoundAgain) {
  const Layout layout{.size = 10, .band = 256};
  std::vector<uint8_t> earlier = Band(layout, Side::kBack);
  earlier[0] = 0;
  EXPECT_FALSE(layout.FindDamage(Side::kBack, earlier, earlier));
  std::vector<uint8_t> later = earlier;
  later[5] = 0;
  EXPECT_EQ(layout.FindDamage(Side::kBack, later, earlier).value().first, 15);
}

}  // namespace
}  // namespace clsan::test
