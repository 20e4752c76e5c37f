// Checks that take turns must get round to large objects too.

#include <clsan/clsan.h>

#include "scenarios/harness/app.h"
#include "scenarios/harness/clock.h"

namespace clsan::test {
namespace {

// Launches of one shape, which store where `index` says.
struct Poker {
  void Poke(cl_mem target, int where) const {
    app.Write(index, &where, sizeof where);
    app.Launch(kernel, {}, index, target);
    app.Finish();
  }

  App app;
  Owned<cl_kernel> kernel = app.Kernel("zero_at");
  Owned<cl_mem> index = app.Buffer(sizeof(int));
};

// Meanwhile a small one would take all the time there is.
void LargeSubBufferGetsItsTurn(bool buggy) {
  constexpr int kSize = 16 << 20;
  const Poker poker;
  const Owned arena = poker.app.Filled(kSize + 4096);
  const Owned large = App::SubBuffer(arena, 0, kSize);
  const Owned small = App::SubBuffer(poker.app.Filled(4096), 0, 64);
  const auto step = [&](uint64_t ms, int where) {
    AdvanceClock(ms);
    poker.Poke(small, 0);
    poker.Poke(large, where);
    return clsan_check_guards() != 0;
  };
  for (int i = 0; i < 100; ++i) step(0, 0);
  // Its copy costs 7 ms, which is half a percent of 1.4 s.
  for (int i = 0; i < 10; ++i) Require(!step(0, buggy ? kSize : 0));
  for (int i = 0; i < 30 && !step(100, buggy ? kSize : 0);) ++i;
}
SCENARIO(LargeSubBufferGetsItsTurn)
    .Finds("out-of-bounds-write", "1 byte past the end of a 16777216-byte sub-buffer")
    .Prints("so clsan dropped these stores");

void NoSubBufferIsTooLargeForAStandIn(bool buggy) {
  constexpr int kSize = 65 << 20;
  const Poker poker;
  poker.Poke(App::SubBuffer(poker.app.Buffer(kSize + 4096), 0, kSize), buggy ? kSize : 0);
}
SCENARIO(NoSubBufferIsTooLargeForAStandIn)
    .Options("check=every-launch")
    .Finds("out-of-bounds-write", "1 byte past the end");

void FarPartOfAReadOnlyBufferGetsItsTurn(bool buggy) {
  const Poker poker;
  const Owned table = poker.app.Filled(33 << 20, 1, buggy ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE);
  for (int step = 0; step < 3; ++step) poker.Poke(table, (32 << 20) + step);
}
SCENARIO(FarPartOfAReadOnlyBufferGetsItsTurn)
    .Options("check=every-launch")
    .Finds("write-to-read-only", "kernel \"zero_at\"")
    .Prints("bytes 33554434..33554434");

void FarPartOfAnUploadGetsItsTurn(bool buggy) {
  const App app;
  std::vector<char> source(17 << 20);
  const Owned buffer = app.Buffer(source.size());
  for (int step = 0; step < 3; ++step) {
    Check(clEnqueueWriteBuffer(app.queue, buffer, CL_FALSE, 0, source.size(), source.data(), 0, nullptr, nullptr));
    if (!buggy) app.Finish();
    ++source[(16 << 20) + 1000];
    app.Finish();
    // This one must not use up the turns of the other.
    Check(clEnqueueWriteBuffer(app.queue, buffer, CL_FALSE, 0, 4, "abc", 0, nullptr, nullptr));
  }
}
SCENARIO(FarPartOfAnUploadGetsItsTurn)
    .Options("check=every-launch")
    .Finds("host-memory-changed", "clEnqueueWriteBuffer")
    .Prints("bytes 16778216..16778216");

void EachLaunchCountsOnceAmongTheUnchecked() {
  const App app;
  const Owned kernel = app.Kernel("paint", R"(kernel void paint(write_only image2d_t a, write_only image2d_t b) {
    write_imageui(a, (int2)0, (uint4)1); write_imageui(b, (int2)0, (uint4)2); })");
  const Owned<cl_mem> images[] = {app.Image(4, 4), app.Image(4, 4)};
  for (int i = 0; i < 3; ++i) app.Launch(kernel, {}, images[0], images[1]);
  app.Finish();
}
SCENARIO(EachLaunchCountsOnceAmongTheUnchecked)
    .Prints("images or pipes (3)")
    .Prints("Remedy: for images, use --kernel-checks");

}  // namespace
}  // namespace clsan::test
