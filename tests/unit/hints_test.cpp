// A hint is given only where the facts support it.

#include "report/hints.h"
#include <gtest/gtest.h>
#include "support/contains.h"

namespace clsan::test {
namespace {

std::string ForOverrun(int64_t first, int64_t last, bool reaches_edge = false) {
  return Hint({.kind = Kind::kOutOfBoundsWrite, .size = 100, .damage = {{first, last, 1, 4096, reaches_edge}}});
}

TEST(Hint, FollowsTheExtentOfAnOverrun) {
  EXPECT_TRUE(Contains(ForOverrun(100, 103), "one element too many"));
  EXPECT_TRUE(Contains(ForOverrun(100, 399), "in elements and not in bytes"));
  EXPECT_EQ(ForOverrun(100, 250), "");
  EXPECT_EQ(ForOverrun(396, 399), "");
  EXPECT_EQ(ForOverrun(-4, -1), "");
  EXPECT_EQ(ForOverrun(100, 399, /*reaches_edge=*/true), "");
}

TEST(Hint, BlamesABorrowedHandleOnlyIfNothingRetainedIt) {
  EXPECT_TRUE(Contains(Hint({.kind = Kind::kOverRelease, .object = "context"}), "never retained"));
  EXPECT_EQ(Hint({.kind = Kind::kOverRelease, .object = "context", .history = {{kRetained}}}), "");
}

}  // namespace
}  // namespace clsan::test
