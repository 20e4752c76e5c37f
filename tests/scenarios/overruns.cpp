// What the guard bands see, and how a finding describes it.

#include <numeric>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

void GridRoundedUp(bool buggy) {
  App app;
  NextLineIs("created");
  Owned buffer = app.Buffer((buggy ? 1000 : 1024) * sizeof(float));
  NextLineIs("launched");
  app.Launch(app.Kernel("count_up"), {.global = 1024, .local = 64}, buffer);
  app.Finish();
}
SCENARIO(GridRoundedUp)
    .Finds("out-of-bounds-write", "kernel \"count_up\" wrote 96 bytes past the end of a 4000-byte buffer")
    .With("/damage/0/first", 4000)
    .With("/damage/0/last", 4095)
    .Prints("argument 0 \"out\"")
    .Prints("global size 1024, local size 64")
    .Prints("holds 1000 floats");

void ZeroRange(size_t size, cl_mem_flags flags, int first, size_t count) {
  App app;
  std::vector<unsigned char> contents(size, 1);
  Owned buffer = app.Buffer(size, flags, flags & CL_MEM_COPY_HOST_PTR ? contents.data() : nullptr);
  app.Zero(buffer, first, count);
  app.Finish();
}

void OneBytePastAnOddSize(bool buggy) { ZeroRange(1001, 0, 0, buggy ? 1002 : 1001); }
SCENARIO(OneBytePastAnOddSize)
    .Finds("out-of-bounds-write", "1 byte past the end")
    .With("/damage/0/first", 1001)
    .With("/damage/0/last", 1001);

void OneByteBeforeTheStart(bool buggy) { ZeroRange(1001, 0, buggy ? -1 : 0, 8); }
SCENARIO(OneByteBeforeTheStart)
    .Finds("out-of-bounds-write", "1 byte before the start")
    .With("/damage/0/first", -1)
    .With("/damage/0/last", -1);

void BothSidesOfASingleByte(bool buggy) { ZeroRange(1, 0, buggy ? -3 : 0, buggy ? 9 : 1); }
SCENARIO(BothSidesOfASingleByte).Finds("out-of-bounds-write", "3 bytes before the start and 5 bytes past the end");

void OverrunOfACopiedHostPointer(bool buggy) { ZeroRange(77, CL_MEM_COPY_HOST_PTR, buggy ? -1 : 0, buggy ? 80 : 77); }
SCENARIO(OverrunOfACopiedHostPointer).Finds("out-of-bounds-write", "1 byte before the start and 2 bytes past the end");

void OverrunOfHostAllocatedMemory(bool buggy) { ZeroRange(77, CL_MEM_ALLOC_HOST_PTR, buggy ? -2 : 0, buggy ? 80 : 77); }
SCENARIO(OverrunOfHostAllocatedMemory).Finds("out-of-bounds-write", "2 bytes before the start and 1 byte past the end");

void OverrunWithoutHostAccess(bool buggy) { ZeroRange(64, CL_MEM_HOST_NO_ACCESS, 0, buggy ? 68 : 64); }
SCENARIO(OverrunWithoutHostAccess).Finds("out-of-bounds-write", "4 bytes past the end");

void StrayByteInsideTheBand(bool buggy) { ZeroRange(64, 0, buggy ? 263 : 63, 1); }
SCENARIO(StrayByteInsideTheBand).Finds("out-of-bounds-write", "1 byte as far as 200 past the end");

void FarWriteWithAWiderBand(bool buggy) { ZeroRange(64, 0, buggy ? 100000 : 0, 1); }
SCENARIO(FarWriteWithAWiderBand)
    .Options("band_size=131072")
    .Finds("out-of-bounds-write", "past the end")
    .With("/damage/0/first", 100000);

void OverrunByArithmetic(bool buggy) {
  App app;
  std::vector<float> values(10);
  Owned buffer = app.Buffer(40, CL_MEM_COPY_HOST_PTR, values.data());
  app.Launch(app.Kernel("add_one"), {.global = buggy ? 12U : 10U}, buffer);
  app.Finish();
}
SCENARIO(OverrunByArithmetic).Finds("out-of-bounds-write", "kernel \"add_one\"").With("/damage/0/last", 47);

void OverrunCopiesOneBandIntoAnother(bool buggy) {
  App app;
  std::vector<unsigned char> bytes(100);
  std::iota(bytes.begin(), bytes.end(), 0);
  Owned in = app.Buffer(100, CL_MEM_COPY_HOST_PTR, bytes.data());
  Owned out = app.Buffer(100);
  app.Launch(app.Kernel("copy"), {.global = buggy ? 128U : 100U}, in, out);
  Require(app.Read(out, 100) == bytes);
}
SCENARIO(OverrunCopiesOneBandIntoAnother)
    .Finds("out-of-bounds-write", "28 bytes past the end")
    .Prints("argument 1 \"out\"");

void OverrunOfTheLastSubBuffer(bool buggy) {
  App app;
  Owned parent = app.Buffer(app.SubBufferAlignment() + 64);
  app.Zero(App::SubBuffer(parent, app.SubBufferAlignment(), 64), 0, buggy ? 70 : 64);
  app.Finish();
}
SCENARIO(OverrunOfTheLastSubBuffer).Finds("out-of-bounds-write", "6 bytes past the end");

void OverrunRanksAboveALargerLeak(bool buggy) {
  App app;
  Owned large = app.Buffer(1 << 20);
  if (buggy) large.Leak();
  app.Zero(app.Buffer(8), 0, buggy ? 9 : 8);
  app.Finish();
}
SCENARIO(OverrunRanksAboveALargerLeak).Finds("out-of-bounds-write", "8-byte buffer").Finds("leak", "1048576 bytes");

void GuardsTurnedOff() { ZeroRange(64, 0, 0, 64); }
SCENARIO(GuardsTurnedOff).Options("check=off").LeavesUnchecked("check=off").Prints("0 of 1 buffer guarded");

void LeakWithGuardsTurnedOff(bool buggy) {
  App app;
  Owned buffer = app.Buffer(64);
  if (buggy) buffer.Leak();
}
SCENARIO(LeakWithGuardsTurnedOff).Options("check=off").Finds("leak", "1 buffer");

void CleanLaunch() { ZeroRange(64, 0, 0, 64); }
SCENARIO(CleanLaunch)
    .Prints("6 objects tracked, 1 of 1 buffer guarded, 1 launch; not checked: kernels")
    .NeverPrints("UNCHECKED");

}  // namespace
}  // namespace clsan::test
