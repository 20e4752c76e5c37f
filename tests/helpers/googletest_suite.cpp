// A user's suite. The tests whose names start with Faulty, or whose size is in FAULTY_SIZE, must fail under clsan.

#include <clsan/gtest.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <thread>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

bool IsFaulty(int size) {
  const char* chosen = std::getenv("FAULTY_SIZE");
  return size == (chosen ? std::atoi(chosen) : 200);
}

// Made by whichever test comes first, and kept.
App& Shared() {
  static const auto app = std::make_unique<App>();
  return *app;
}

cl_kernel CachedKernel(const std::string& name) {
  App& app = Shared();
  static std::map<std::string, Owned<cl_kernel>> cache;
  if (!cache.contains(name)) cache.emplace(name, app.Kernel(name.c_str()));
  return cache.at(name);
}

void Clear(cl_mem buffer, size_t size) { Shared().Launch(CachedKernel("zero"), {.global = size}, buffer, 0); }

TEST(Plain, UsesNoOpenCl) { EXPECT_EQ(clsan_span_memory_left(), 0U); }

TEST(Plain, FillsTheCaches) { Clear(Shared().Buffer(100), 100); }

TEST(Plain, FaultyKernelLeak) { EXPECT_NE(clCreateKernel(Shared().Program(), "copy", nullptr), nullptr); }

TEST(Plain, FaultyEventLeak) { Shared().UserEvent().Leak(); }

TEST(Plain, KeepsABufferOnPurpose) {
  App& app = Shared();
  clsan_begin_span("the table", 0);
  static const Owned table = app.Buffer(100);
  clsan_end_span();
}

class Sizes : public testing::TestWithParam<int> {
 protected:
  static void SetUpTestSuite() { scratch.emplace(Shared().Buffer(200)); }
  static void TearDownTestSuite() { scratch.reset(); }

  static inline std::optional<Owned<cl_mem>> scratch;
  Owned<cl_mem> buffer_ = Shared().Buffer(GetParam());
};

TEST_P(Sizes, Leak) {
  Clear(buffer_, GetParam());
  if (IsFaulty(GetParam())) buffer_.Leak();
}

// It never waits, and the buffer outlives it.
TEST_P(Sizes, Overrun) { Clear(*scratch, IsFaulty(GetParam()) ? 201 : 200); }

TEST_P(Sizes, LeakOnAnotherThread) {
  std::thread([] {
    Owned buffer = Shared().Buffer(GetParam());
    if (IsFaulty(GetParam())) buffer.Leak();
  }).join();
}

TEST_P(Sizes, LeakThroughAHelper) {
  Owned queue = Shared().Queue();
  if (IsFaulty(GetParam())) queue.Leak();
}

INSTANTIATE_TEST_SUITE_P(All, Sizes, testing::Values(150, 200, 250));

class Names : public testing::TestWithParam<const char*> {};

TEST_P(Names, Build) { EXPECT_NE(CachedKernel(GetParam()), nullptr); }

INSTANTIATE_TEST_SUITE_P(All, Names, testing::Values("copy", "add_one"));

TEST(DISABLED_Death, LeavesAllAlive) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const App app;
  EXPECT_EXIT(std::exit(0), testing::ExitedWithCode(0), "");
  EXPECT_DEATH(std::abort(), "");
}

TEST(Ending, DISABLED_Crash) {
  Shared();
  std::abort();
}

}  // namespace
}  // namespace clsan::test
