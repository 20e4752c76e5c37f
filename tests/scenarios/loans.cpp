// Host memory that OpenCL is still using, each way of waiting for it, and memory that was never written.

#include <sys/mman.h>
#include <unistd.h>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <functional>
#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

Owned<cl_event> Upload(const App& app, cl_mem buffer, const void* source, size_t size, cl_event after = nullptr) {
  cl_event done = nullptr;
  Check(clEnqueueWriteBuffer(app.queue, buffer, CL_FALSE, 0, size, source, after ? 1 : 0, after ? &after : nullptr,
                             &done));
  Flush(app.queue);
  return Owned(done);
}

void SourceChangedTooEarly(bool buggy) {
  App app;
  std::vector<char> source(1000);
  NextLineIs("enqueued");
  Upload(app, app.Buffer(1000), source.data(), 1000);
  usleep(20'000);  // The driver has copied it by now, which proves nothing.
  if (!buggy) app.Finish();
  source[700] = 1;
  app.Finish();
}
SCENARIO(SourceChangedTooEarly).Finds("host-memory-changed", "clEnqueueWriteBuffer changed").Prints("bytes 700..700");

void EveryWayOfWaitingEndsALoan() {
  App app;
  Owned other = app.Queue();
  Owned buffer = app.Buffer(64);
  static std::atomic<bool> called;
  const std::function<void(cl_event)> ways[] = {
      [&](cl_event done) { Check(clWaitForEvents(1, &done)); },
      [&](cl_event) { app.Read(buffer, 1); },
      [&](cl_event done) {
        while (Ask<cl_int>(clGetEventInfo, done, CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_COMPLETE) usleep(100);
      },
      [&](cl_event done) {
        Check(clSetEventCallback(
            done, CL_COMPLETE, [](cl_event, cl_int, void*) { called = true; }, nullptr));
        while (!called) usleep(100);
      },
      [&](cl_event done) {
        Check(clEnqueueMarkerWithWaitList(other, 1, &done, nullptr));
        Check(clFinish(other));
      },
  };
  for (const auto& wait : ways) {
    std::vector<char> source(64);
    wait(Upload(app, buffer, source.data(), 64));
    source[0] = 1;
  }
}
SCENARIO(EveryWayOfWaitingEndsALoan).Options("check=every-launch");

void SourceFilledByEarlierWork() {
  App app;
  Owned buffer = app.Buffer(64);
  std::vector<char> source(64);
  Owned gate = app.UserEvent();
  Upload(app, buffer, source.data(), 64, gate);
  source[0] = 1;
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  app.Finish();
  Check(clEnqueueReadBuffer(app.queue, app.Filled(64, 5), CL_FALSE, 0, 64, source.data(), 0, nullptr, nullptr));
  Upload(app, buffer, source.data(), 64);
  app.Finish();
}
SCENARIO(SourceFilledByEarlierWork).LeavesUnchecked("OpenCL may write them");

void RowsOfARectangleOnLoan(bool buggy) {
  App app;
  std::vector<char> source(100);
  const size_t origin[3] = {};
  const size_t region[3] = {5, 10, 1};
  Check(clEnqueueWriteBufferRect(app.queue, app.Buffer(50), CL_FALSE, origin, origin, region, 0, 0, 10, 0,
                                 source.data(), 0, nullptr, nullptr));
  source[buggy ? 34 : 35] = 1;
  app.Finish();
}
SCENARIO(RowsOfARectangleOnLoan).Finds("host-memory-changed", "clEnqueueWriteBufferRect").Prints("bytes 34..34");

void DestinationFreedTooEarly(bool buggy) {
  App app;
  auto* block = new std::vector<char>(1 << 20);
  Check(
      clEnqueueReadBuffer(app.queue, app.Filled(100), CL_FALSE, 0, 100, block->data() + 500'000, 0, nullptr, nullptr));
  if (!buggy) app.Finish();
  NextLineIs("freed");
  delete block;
  app.Finish();
}
SCENARIO(DestinationFreedTooEarly)
    .NeedsPreload()
    .Finds("freed-while-in-use", "the 100-byte destination of a transfer was freed");

// Freeing it before the release is harmless if nothing uses it after that.
void HostPointerFreedAndThenUsed(bool buggy) {
  App app;
  void* storage = std::calloc(4096, 1);
  Owned buffer = app.Buffer(4096, CL_MEM_USE_HOST_PTR, storage);
  app.Zero(buffer, 0, 8);
  app.Finish();
  NextLineIs("freed");
  std::free(storage);
  if (buggy) app.Read(buffer, 8);
}
SCENARIO(HostPointerFreedAndThenUsed)
    .NeedsPreload()
    .Finds("freed-while-in-use", "was freed, and then used by clEnqueueReadBuffer");

void HostPointerFreedWithALaunchPending(bool buggy) {
  App app;
  void* storage = std::calloc(4096, 1);
  app.Zero(app.Buffer(4096, CL_MEM_USE_HOST_PTR, storage), 0, 8);
  if (!buggy) app.Finish();
  std::free(storage);
  app.Finish();
}
SCENARIO(HostPointerFreedWithALaunchPending)
    .NeedsPreload()
    .Finds("freed-while-in-use", "before the program had waited for kernel \"zero\"");

void SvmFreedWithALaunchPending(bool buggy) {
  App app;
  void* pointer = app.SvmAlloc(400);
  app.Launch(app.Kernel("count_up"), {.global = 100}, pointer);
  if (!buggy) app.Finish();
  clSVMFree(app.context, pointer);
  app.Finish();
}
SCENARIO(SvmFreedWithALaunchPending).Finds("freed-while-in-use", "a 400-byte SVM allocation was freed before");

void DestinationReallocatedTooEarly(bool buggy) {
  App app;
  auto* block = static_cast<char*>(std::calloc(200, 1));
  block[150] = 9;
  Check(clEnqueueReadBuffer(app.queue, app.Filled(100), CL_FALSE, 0, 100, block, 0, nullptr, nullptr));
  if (!buggy) app.Finish();
  NextLineIs("freed");
  auto* grown = static_cast<char*>(std::realloc(block, 1 << 20));
  app.Finish();
  Require(grown[150] == 9);
  std::free(grown);
}
SCENARIO(DestinationReallocatedTooEarly)
    .NeedsPreload()
    .Finds("freed-while-in-use", "the 100-byte destination of a transfer was freed");

// clsan's own next allocations are likely to get the blocks that realloc would give back.
void HostPointersReallocatedAndThenUsed(bool buggy) {
  App app;
  std::vector<void*> blocks;
  std::vector<Owned<cl_mem>> buffers;
  for (size_t size = 16; size <= 1024; size += 16)
    buffers.push_back(app.Buffer(size, CL_MEM_USE_HOST_PTR, blocks.emplace_back(std::calloc(size, 1))));
  for (void*& block : blocks) block = std::realloc(block, 16384);
  app.Zero(app.Buffer(64), 0, 64);
  for (size_t i = 0; buggy && i < buffers.size(); ++i) app.Read(buffers[i], 1);
  app.Finish();
  for (void* block : blocks) std::free(block);
}
SCENARIO(HostPointersReallocatedAndThenUsed)
    .NeedsPreload()
    .Finds("freed-while-in-use", "was freed, and then used")
    .With("/count", 64);

char* MapPages(size_t size) {
  return static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void EndOfADestinationUnmappedTooEarly(bool buggy) {
  App app;
  char* pages = MapPages(8192);
  const Owned gate = app.UserEvent();
  Check(clEnqueueReadBuffer(app.queue, app.Filled(8192), CL_FALSE, 0, buggy ? 4097 : 4096, pages, 1, gate.Address(),
                            nullptr));
  NextLineIs("freed");
  Require(munmap(pages + 4096, 4096) == 0);
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  app.Finish();
  Require(pages[0] == 1);
}
SCENARIO(EndOfADestinationUnmappedTooEarly).NeedsPreload().Finds("freed-while-in-use", "the 4097-byte destination");

void HostPointerUnmappedAndThenUsed(bool buggy) {
  App app;
  char* pages = MapPages(4096);
  const Owned buffer = app.Buffer(4096, CL_MEM_USE_HOST_PTR, pages);
  Require(munmap(pages, 4096) == 0 && msync(pages, 4096, MS_ASYNC) != 0);
  if (buggy) app.Read(buffer, 8);
}
SCENARIO(HostPointerUnmappedAndThenUsed).NeedsPreload().Finds("freed-while-in-use", "was freed, and then used");

void PageBetweenRowsUnmapped(bool buggy) {
  App app;
  char* pages = MapPages(12288);
  const size_t origin[3] = {};
  const size_t region[3] = {8, 2, 1};
  Check(clEnqueueReadBufferRect(app.queue, app.Filled(16), CL_FALSE, origin, origin, region, 0, 0, 8192, 0, pages, 0,
                                nullptr, nullptr));
  Require(munmap(pages + (buggy ? 8192 : 4096), 4096) == 0);
  app.Finish();
}
SCENARIO(PageBetweenRowsUnmapped).NeedsPreload().Finds("freed-while-in-use", "destination of a transfer");

// Intel's GPU driver gives a padded size for it.
void NoExecutionPagesBehindAnImageUnmapped() {
  App app;
  SkipUnless(app.Has(CL_DEVICE_IMAGE_SUPPORT), "images");
  char* pages = MapPages(65536);
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc description{};
  description.image_type = CL_MEM_OBJECT_IMAGE2D;
  description.image_width = 100;
  description.image_height = 10;
  const Owned image(clCreateImage(app.context, CL_MEM_USE_HOST_PTR, &format, &description, pages, nullptr));
  Require(munmap(pages + 4096, 65536 - 4096) == 0);
  const size_t origin[3] = {};
  const size_t region[3] = {1, 1, 1};
  Check(clEnqueueWriteImage(app.queue, image, CL_TRUE, origin, region, 0, 0, "rgb", 0, nullptr, nullptr));
}
SCENARIO(NoExecutionPagesBehindAnImageUnmapped);

void MappedImageGivenBackWithoutAWait() {
  App app;
  const Owned target = app.Buffer(1024);
  Owned image = app.Image(256, 256);
  const size_t origin[3] = {};
  const size_t region[3] = {256, 256, 1};
  size_t pitch = 0;
  auto* pixels = static_cast<char*>(clEnqueueMapImage(app.queue, image, CL_TRUE, CL_MAP_WRITE, origin, region, &pitch,
                                                      nullptr, 0, nullptr, nullptr, nullptr));
  Require(pixels != nullptr);
  Upload(app, target, pixels + 255 * pitch, 1024);
  Check(clEnqueueUnmapMemObject(app.queue, image, pixels, 0, nullptr, nullptr));
  clSetMemObjectDestructorCallback(
      image, [](cl_mem, void*) {}, nullptr);  // Keeps it out of quarantine.
  image.Reset();
  app.Finish();
}
SCENARIO(MappedImageGivenBackWithoutAWait);

// The driver frees it, once its commands have ended.
void PinnedSourceGivenBackWithoutAWait() {
  App app;
  constexpr size_t kSize = 40 << 20;
  const Owned target = app.Buffer(kSize);
  Owned pinned = app.Buffer(kSize, CL_MEM_ALLOC_HOST_PTR);
  unsigned char* bytes = app.Map(pinned, CL_MAP_WRITE, 0, kSize);
  bytes[0] = 3;
  Upload(app, target, bytes, kSize);
  Check(clEnqueueUnmapMemObject(app.queue, pinned, bytes, 0, nullptr, nullptr));
  pinned.Reset();
  Require(app.Read(target, 1)[0] == 3);
}
SCENARIO(PinnedSourceGivenBackWithoutAWait);

void FreeAfterUnmap(bool fine_grained, bool buggy) {
  App app;
  void* pointer = app.SvmAlloc(400, fine_grained);
  Check(clEnqueueSVMMap(app.queue, CL_TRUE, CL_MAP_WRITE, pointer, 400, 0, nullptr, nullptr));
  Check(clEnqueueSVMUnmap(app.queue, pointer, 0, nullptr, nullptr));
  if (!buggy) app.Finish();
  clSVMFree(app.context, pointer);
  app.Finish();
}

void SvmFreedWithAnUnmapPending(bool buggy) { FreeAfterUnmap(/*fine_grained=*/false, buggy); }
SCENARIO(SvmFreedWithAnUnmapPending).Finds("freed-while-in-use", "had waited for clEnqueueSVMUnmap");

void FineSvmFreedWithAnUnmapPending(bool buggy) { FreeAfterUnmap(/*fine_grained=*/true, buggy); }
SCENARIO(FineSvmFreedWithAnUnmapPending).Finds("freed-while-in-use", "had waited for clEnqueueSVMUnmap");

void SvmCopyPastItsEnd(bool buggy) {
  App app;
  char* pointer = static_cast<char*>(app.SvmAlloc(400));
  const char source[400] = {};
  Require(clEnqueueSVMMemcpy(app.queue, CL_TRUE, pointer + 1, source, buggy ? 400 : 399, 0, nullptr, nullptr) ==
          (buggy ? CL_INVALID_VALUE : CL_SUCCESS));
  clSVMFree(app.context, pointer);
}
SCENARIO(SvmCopyPastItsEnd).Finds("out-of-bounds-transfer", "1 byte past the end").Prints("offset 1 + size 400 = 401");

void InputNeverWritten(bool buggy) {
  App app;
  Owned in = buggy ? app.Buffer(100) : app.Filled(100);
  Owned unused = app.Buffer(100, CL_MEM_READ_ONLY);
  app.Launch(
      app.Kernel(
          "first",
          "kernel void first(global const char* in, global const char* unused, global char* out) { *out = *in; }"),
      {}, in, unused, app.Buffer(100));
  app.Finish();
}
SCENARIO(InputNeverWritten)
    .Finds("uninitialized-read", "kernel \"first\" takes as input a 100-byte buffer")
    .Prints("argument 0");

void InputOfALoopWithNoTurns(bool buggy) {
  App app;
  const char* source = R"(
    kernel void add_terms(global const float* terms, int count, global float* out) {
      for (int i = 0; i < count; ++i) *out += terms[i];
    })";
  app.Launch(app.Kernel("add_terms", source), {}, app.Buffer(100), buggy ? 25 : 0, app.Filled(4));
  app.Finish();
}
SCENARIO(InputOfALoopWithNoTurns).Finds("uninitialized-read", "takes as input").Prints("with count = 25");

void MapThatOnlyPins(bool buggy) {
  App app;
  const Owned buffer = app.Buffer(100, buggy ? CL_MEM_READ_WRITE : CL_MEM_ALLOC_HOST_PTR);
  app.Unmap(buffer, app.Map(buffer, CL_MAP_READ, 0, 100));
  app.Finish();
}
SCENARIO(MapThatOnlyPins).Finds("uninitialized-read", "clEnqueueMapBuffer reads");

void InputThatAFlagTurnsOff() {
  App app;
  const char* source = R"(
    float corrected(global const float* dark, char use_dark) { return use_dark ? dark[0] : 0; }
    kernel void correct(global const float* dark, char use_dark, global float* out) { *out = corrected(dark, use_dark); })";
  app.Launch(app.Kernel("correct", source), {}, app.Buffer(100), cl_char{0}, app.Buffer(4));
  app.Finish();
}
SCENARIO(InputThatAFlagTurnsOff);

void DownloadOfAPartNeverWritten(bool buggy) {
  App app;
  Owned buffer = app.Buffer(100);
  char bytes[50] = {};
  app.Write(buffer, bytes, 50);
  Check(clEnqueueReadBuffer(app.queue, buffer, CL_TRUE, buggy ? 50 : 49, 50, bytes, 0, nullptr, nullptr));
}
SCENARIO(DownloadOfAPartNeverWritten).Finds("uninitialized-read", "clEnqueueReadBuffer reads a part of");

}  // namespace
}  // namespace clsan::test
