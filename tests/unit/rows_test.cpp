#include "support/rows.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace clsan {
namespace {

using Bytes = std::bitset<2048>;

Bytes BytesOf(const Rows& rows) {
  Bytes bytes;
  for (size_t i = 0; i < rows.AllRows() * rows.row_bytes; ++i)
    bytes.set(rows.Row(i / rows.row_bytes) + i % rows.row_bytes);
  return bytes;
}

Rows RandomRows(std::mt19937& random) {
  Rows rows{random() % 40, 1 + random() % 4, 1 + random() % 12};
  rows.row_pitch = rows.row_bytes + random() % 9;
  rows.slices = 1 + random() % 2 * (random() % 4);
  rows.slice_pitch = rows.rows * rows.row_pitch + random() % 2 * (random() % 20);
  return rows;
}

TEST(Rows, FirstSharedRunIsThatOfTheirBytes) {
  std::mt19937 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const Rows a = RandomRows(random);
    const Rows b = RandomRows(random);
    ASSERT_EQ(BytesOf(a.Merged()), BytesOf(a));
    size_t steps = 1000;
    const Extent run = FirstSharedRun(a.Merged(), b.Merged(), steps).value_or(Extent{0, 2048});
    const Bytes shared = BytesOf(a) & BytesOf(b);
    ASSERT_EQ(run.Empty(), shared.none()) << i;
    if (run.Empty()) continue;
    ASSERT_EQ(shared & BytesOf(Rows::Of({0, run.end})), BytesOf(Rows::Of(run))) << i;
  }
}

TEST(Rows, EvenAndOddElementsTakeAFewStepsHoweverMany) {
  size_t steps = 4;
  const std::optional<Extent> shared = FirstSharedRun({0, 4, 1 << 30, 8}, {4, 4, 1 << 30, 8}, steps);
  EXPECT_TRUE(shared && shared->Empty());
}

TEST(Rows, GivesNoAnswerWhenTheStepsRunOut) {
  size_t steps = 4;
  EXPECT_FALSE(FirstSharedRun({0, 1, 1000, 1000}, {500, 1, 1000, 1001}, steps));
}

}  // namespace
}  // namespace clsan
