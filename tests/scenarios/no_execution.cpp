// Those named NoExecution... need nothing to run on the device, so they also suit Intel's GPU driver without a GPU.

#include <CL/cl_ext.h>
#include <unistd.h>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

unsigned char* MapPixels(const App& app, cl_mem image, cl_map_flags flags) {
  SkipUnless(app.Has(CL_DEVICE_HOST_UNIFIED_MEMORY) && !PlatformIs("rusticl"), "maps of images that need no copy");
  const size_t origin[3] = {};
  const size_t region[3] = {256, 1, 1};
  size_t pitch = 0;
  void* pixels = clEnqueueMapImage(app.queue, image, CL_TRUE, flags, origin, region, &pitch, nullptr, 0, nullptr,
                                   nullptr, nullptr);
  Require(pixels != nullptr);
  return static_cast<unsigned char*>(pixels);
}

void NoExecutionMapOfAnImageIsItsBuffer() {
  const App app;
  const Owned buffer = app.Filled(1024, 7);
  const Owned image = app.ImageOver(buffer);
  unsigned char* pixels = MapPixels(app, image, CL_MAP_READ | CL_MAP_WRITE);
  Require(pixels[0] == 7 && pixels[1023] == 7);
  pixels[20] = 8;
  app.Unmap(image, pixels);
  unsigned char* bytes = app.Map(buffer, CL_MAP_READ, 0, 1024);
  Require(bytes[20] == 8);
  app.Unmap(buffer, bytes);
}
SCENARIO(NoExecutionMapOfAnImageIsItsBuffer);

void MapOfAnImageOverACopyIsItsBuffer() { NoExecutionMapOfAnImageIsItsBuffer(); }
SCENARIO(MapOfAnImageOverACopyIsItsBuffer).Options("driver_images_over_sub_buffers=copy");

// The image shows where the driver has put the buffer. A kernel would get the same address.
void NoExecutionBufferOverSvmStartsAtThePointer() {
  const App app;
  auto* block = static_cast<unsigned char*>(app.SvmAlloc(4096));
  Check(clEnqueueSVMMap(app.queue, CL_TRUE, CL_MAP_WRITE, block, 4096, 0, nullptr, nullptr));
  block[9] = 42;
  Check(clEnqueueSVMUnmap(app.queue, block, 0, nullptr, nullptr));
  app.Finish();
  {
    const Owned buffer = app.Buffer(4096, CL_MEM_USE_HOST_PTR, block);
    const Owned image = app.ImageOver(buffer);
    unsigned char* pixels = MapPixels(app, image, CL_MAP_READ);
    Require(pixels[9] == 42);
    app.Unmap(image, pixels);
  }
  clSVMFree(app.context, block);
}
SCENARIO(NoExecutionBufferOverSvmStartsAtThePointer).Prints("0 of 2 buffers");

// A mistake to which the driver has an answer, whether or not the source tells that it is one.
void NoExecutionBufferForAnImage() {
  const App app;
  SkipUnless(app.Has(CL_DEVICE_IMAGE_SUPPORT), "images");
  const Owned buffer = app.Buffer(1024);
  const Owned kernel = app.Kernel("width", R"(
    #define PICTURE read_only image2d_t
    kernel void width(read_only image2d_t a, PICTURE b, global int* out) { *out = get_image_width(a) + get_image_width(b); })");
  for (const cl_uint index : {0, 1})
    std::printf("%d ", clSetKernelArg(kernel, index, sizeof(cl_mem), buffer.Address()));
}
SCENARIO(NoExecutionBufferForAnImage);

void NoExecutionUsmQueryOnSvm() {
  const App app;
  const auto ask = app.Extension<decltype(clGetMemAllocInfoINTEL)>("clGetMemAllocInfoINTEL");
  void* block = app.SvmAlloc(4000);
  void* base = nullptr;
  size_t size = 0;
  Check(ask(app.context, block, CL_MEM_ALLOC_BASE_PTR_INTEL, sizeof base, &base, nullptr));
  Check(ask(app.context, block, CL_MEM_ALLOC_SIZE_INTEL, sizeof size, &size, nullptr));
  std::printf("%d %zu", base == block, size);
  clSVMFree(app.context, block);
}
SCENARIO(NoExecutionUsmQueryOnSvm);

// A system call cannot fault shared memory back from a discrete GPU, so it fails if anything has moved it there.
void NoExecutionSharedUsmStaysWithTheHost() {
  const App app;
  const auto allocate = app.Extension<decltype(clSharedMemAllocINTEL)>("clSharedMemAllocINTEL");
  auto* block = static_cast<float*>(allocate(app.context, app.device, nullptr, 1024, 0, nullptr));
  SkipUnless(block != nullptr, "shared USM");
  const Owned kernel = app.Kernel("count_up");
  Check(app.Extension<decltype(clSetKernelArgMemPointerINTEL)>("clSetKernelArgMemPointerINTEL")(kernel, 0, block));
  int ends[2];
  Require(pipe(ends) == 0);
  for (int round = 0; round < 1000; ++round) {
    Check(clWaitForEvents(1, app.Launch(kernel, {.global = 256}).Address()));
    *static_cast<volatile float*>(block) = 1;
    app.Finish();
    Require(write(ends[1], block, 1) == 1);
  }
  Check(app.Extension<decltype(clMemBlockingFreeINTEL)>("clMemBlockingFreeINTEL")(app.context, block));
}
SCENARIO(NoExecutionSharedUsmStaysWithTheHost).NeverPrints("were not checked");

void NoExecutionLeakAndStaleArgument(bool buggy) {
  const App app;
  const Owned kernel = app.Kernel("count_up");
  Owned buffer = app.Buffer(400);
  App::SetArguments(kernel, buffer);
  if (buggy) buffer.Reset();
  Require((clEnqueueTask(app.queue, kernel, 0, nullptr, nullptr) == CL_SUCCESS) == !buggy);
  app.Finish();
  if (buggy) app.Buffer(100).Leak();
}
SCENARIO(NoExecutionLeakAndStaleArgument).Finds("use-after-release", "was launched on").Finds("leak", "1 buffer");

}  // namespace
}  // namespace clsan::test
