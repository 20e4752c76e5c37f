// Each correct twin reaches the object's very last byte or pixel.

#include <cstdint>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr size_t kZero[] = {0, 0, 0};
char host[4096];

void RequireRefusedIf(bool buggy, cl_int error) { Require(error == (buggy ? CL_INVALID_VALUE : CL_SUCCESS)); }

void ReadPastTheEnd(bool buggy) {
  App app;
  NextLineIs("created");
  Owned buffer = app.Filled(100);
  const size_t size = buggy ? 91 : 90;
  NextLineIs("called");
  RequireRefusedIf(buggy, clEnqueueReadBuffer(app.queue, buffer, CL_TRUE, 10, size, host, 0, nullptr, nullptr));
}
SCENARIO(ReadPastTheEnd)
    .Finds("out-of-bounds-transfer", "clEnqueueReadBuffer reaches 1 byte past the end of a 100-byte buffer")
    .Prints("offset 10 + size 91 = 101");

void WriteWhoseRangeWrapsAround(bool buggy) {
  App app;
  const size_t offset = buggy ? SIZE_MAX - 3 : 92;
  Owned buffer = app.Filled(100);
  RequireRefusedIf(buggy, clEnqueueWriteBuffer(app.queue, buffer, CL_TRUE, offset, 8, host, 0, nullptr, nullptr));
}
SCENARIO(WriteWhoseRangeWrapsAround).Finds("out-of-bounds-transfer", "clEnqueueWriteBuffer");

void CopyIntoASmallerBuffer(bool buggy) {
  App app;
  Owned from = app.Filled(200);
  Owned to = app.Filled(100);
  RequireRefusedIf(buggy, clEnqueueCopyBuffer(app.queue, from, to, 0, 0, buggy ? 200 : 100, 0, nullptr, nullptr));
  app.Finish();
}
SCENARIO(CopyIntoASmallerBuffer).Finds("out-of-bounds-transfer", "100 bytes past the end of a 100-byte buffer");

void FillPastTheEnd(bool buggy) {
  App app;
  Owned buffer = app.Filled(100);
  RequireRefusedIf(buggy, clEnqueueFillBuffer(app.queue, buffer, host, 4, buggy ? 4 : 0, 100, 0, nullptr, nullptr));
  app.Finish();
}
SCENARIO(FillPastTheEnd).Finds("out-of-bounds-transfer", "clEnqueueFillBuffer reaches 4 bytes");

void MapPastTheEnd(bool buggy) {
  App app;
  Owned buffer = app.Filled(100);
  cl_int error = CL_SUCCESS;
  void* mapped =
      clEnqueueMapBuffer(app.queue, buffer, CL_TRUE, CL_MAP_READ, 0, buggy ? 101 : 100, 0, nullptr, nullptr, &error);
  RequireRefusedIf(buggy, error);
  if (mapped) app.Unmap(buffer, mapped);
}
SCENARIO(MapPastTheEnd).Finds("out-of-bounds-transfer", "clEnqueueMapBuffer reaches 1 byte");

void ReadPastASubBuffer(bool buggy) {
  App app;
  Owned parent = app.Filled(4096);
  Owned part = App::SubBuffer(parent, 0, 100);
  RequireRefusedIf(buggy, clEnqueueReadBuffer(app.queue, part, CL_TRUE, buggy, 100, host, 0, nullptr, nullptr));
}
SCENARIO(ReadPastASubBuffer).Finds("out-of-bounds-transfer", "100-byte sub-buffer");

void RectangleOneRowTooTall(bool buggy) {
  App app;
  Owned buffer = app.Filled(160);
  const size_t origin[] = {8, 0, 0};
  const size_t region[] = {8, buggy ? 11U : 10U, 1};
  RequireRefusedIf(buggy, clEnqueueReadBufferRect(app.queue, buffer, CL_TRUE, origin, kZero, region, 16, 0, 0, 0, host,
                                                  0, nullptr, nullptr));
}
SCENARIO(RectangleOneRowTooTall).Finds("out-of-bounds-transfer", "clEnqueueReadBufferRect reaches 16 bytes");

void BoxCopiedOneSliceTooDeep(bool buggy) {
  App app;
  Owned from = app.Filled(1024);
  Owned to = app.Filled(128);
  const size_t region[] = {8, 4, buggy ? 5U : 4U};
  RequireRefusedIf(buggy,
                   clEnqueueCopyBufferRect(app.queue, from, to, kZero, kZero, region, 0, 0, 0, 0, 0, nullptr, nullptr));
  app.Finish();
}
SCENARIO(BoxCopiedOneSliceTooDeep).Finds("out-of-bounds-transfer", "32 bytes past the end of a 128-byte buffer");

void ImageWriteOneRowTooTall(bool buggy) {
  App app;
  Owned image = app.Image(16, 8);
  const size_t region[] = {16, buggy ? 9U : 8U, 1};
  RequireRefusedIf(buggy,
                   clEnqueueWriteImage(app.queue, image, CL_TRUE, kZero, region, 0, 0, host, 0, nullptr, nullptr));
}
SCENARIO(ImageWriteOneRowTooTall).Finds("out-of-bounds-transfer", "clEnqueueWriteImage reaches 1 row");

void ImageCopiedIntoASmallerBuffer(bool buggy) {
  App app;
  Owned image = app.Image(16, 8);
  Owned buffer = app.Buffer(buggy ? 508 : 512);
  const size_t region[] = {16, 8, 1};
  RequireRefusedIf(buggy, clEnqueueCopyImageToBuffer(app.queue, image, buffer, kZero, region, 0, 0, nullptr, nullptr));
  app.Finish();
}
SCENARIO(ImageCopiedIntoASmallerBuffer).Finds("out-of-bounds-transfer", "4 bytes past the end of a 508-byte buffer");

void ClearingAReadOnlyBufferIsNoRead(bool buggy) {
  App app;
  const Owned buffer = app.Buffer(100, buggy ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE);
  app.Launch(app.Kernel("count_up"), {.global = 25}, buffer);
  app.Read(buffer, 100);
}
SCENARIO(ClearingAReadOnlyBufferIsNoRead).Finds("write-to-read-only", "count_up");

void UnwrittenArgumentOfAKernelThatMacrosDeclare() {
  App app;
  const Owned kernel =
      app.Kernel("k", "#define ARGUMENTS global int* unused, global int* out\nkernel void k(ARGUMENTS) { *out = 1; }");
  app.Launch(kernel, {}, app.Buffer(100, CL_MEM_READ_ONLY), app.Buffer(4));
  app.Finish();
}
SCENARIO(UnwrittenArgumentOfAKernelThatMacrosDeclare);

}  // namespace
}  // namespace clsan::test
