#include "stacks/stack_cache.h"

#include <alloca.h>
#include <gtest/gtest.h>

namespace clsan {
namespace {

[[gnu::noinline]] StackId LookUp(StackId truth) {
  const StackCache cache(__builtin_frame_address(0), "clFinish", 0);
  const StackId known = cache.Find();
  if (known == kNoStack) cache.Learn(truth, 3);
  return known;
}

[[gnu::noinline]] StackId Helper(StackId truth, size_t room) {
  *static_cast<volatile char*>(alloca(room)) = 0;
  return LookUp(truth);
}

template <StackId Truth>
[[gnu::noinline]] StackId Caller(size_t room) {
  return Helper(Truth, room);
}

// The two stacks end at one place, and differ only in their outer frames.
TEST(StackCache, LearnsEachStackAndTakesNoneForAnother) {
  for (const size_t room : {16, 256}) {
    StackId first = kNoStack;
    StackId second = kNoStack;
    for (int turn = 0; turn < 200; ++turn) {
      first = Caller<1>(room);
      second = Caller<2>(room);
      ASSERT_NE(first, 2U);
      ASSERT_NE(second, 1U);
    }
    EXPECT_EQ(first, 1U);
    EXPECT_EQ(second, 2U);
  }
}

}  // namespace
}  // namespace clsan
