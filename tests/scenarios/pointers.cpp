// The lifetime of SVM and USM.

#include <CL/cl_ext.h>
#include <cstdio>
#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

void LeakedSvm(bool buggy) {
  App app;
  NextLineIs("created");
  void* pointer = app.SvmAlloc(400);
  if (!buggy) clSVMFree(app.context, pointer);
}
SCENARIO(LeakedSvm).Finds("leak", "1 SVM allocation").With("/bytes", 400);

void SvmFreedTwiceSparesTheNext(bool buggy) {
  App app;
  void* first = app.SvmAlloc(400);
  clSVMFree(app.context, first);
  void* second = app.SvmAlloc(400);
  NextLineIs("released again");
  if (buggy) clSVMFree(app.context, first);
  clSVMFree(app.context, second);
}
SCENARIO(SvmFreedTwiceSparesTheNext).Finds("over-release", "clSVMFree on a 400-byte SVM allocation");

void SvmFreedByAnInnerPointer(bool buggy) {
  App app;
  char* pointer = static_cast<char*>(app.SvmAlloc(400));
  if (buggy) clSVMFree(app.context, pointer + 128);
  clSVMFree(app.context, pointer);
}
SCENARIO(SvmFreedByAnInnerPointer).Finds("invalid-handle", "128 bytes into");

void FreedSvmCopied(bool buggy) {
  App app;
  void* pointer = app.SvmAlloc(400);
  const int value = 1;
  if (buggy) clSVMFree(app.context, pointer);
  Require((clEnqueueSVMMemcpy(app.queue, CL_TRUE, pointer, &value, sizeof value, 0, nullptr, nullptr) == CL_SUCCESS) ==
          !buggy);
  if (!buggy) clSVMFree(app.context, pointer);
}
SCENARIO(FreedSvmCopied).Finds("use-after-release", "clEnqueueSVMMemcpy was given");

void FreedSvmStillBound(bool buggy) {
  App app;
  Owned kernel = app.Kernel("count_up");
  void* pointer = app.SvmAlloc(400);
  Check(clSetKernelArgSVMPointer(kernel, 0, static_cast<char*>(pointer) + 128));
  if (buggy) clSVMFree(app.context, pointer);
  Require((clEnqueueTask(app.queue, kernel, 0, nullptr, nullptr) == CL_SUCCESS) == !buggy);
  app.Finish();
  if (!buggy) clSVMFree(app.context, pointer);
}
SCENARIO(FreedSvmStillBound).Finds("use-after-release", "was launched on");

void SvmFreedByACommandAndAgain(bool buggy) {
  App app;
  void* pointer = app.SvmAlloc(400);
  app.Launch(app.Kernel("count_up"), {.global = 100}, pointer);
  Check(clEnqueueSVMFree(app.queue, 1, &pointer, nullptr, nullptr, 0, nullptr, nullptr));
  app.Finish();
  if (buggy) clSVMFree(app.context, pointer);
}
SCENARIO(SvmFreedByACommandAndAgain).Finds("over-release", "clSVMFree");

void SvmFreedByTheCommandsCallback(bool buggy) {
  App app;
  void* pointer = app.SvmAlloc(400);
  app.Launch(app.Kernel("count_up"), {.global = 100}, pointer);
  const auto free_first = [](cl_command_queue, cl_uint, void** pointers, void* context) {
    if (context) clSVMFree(static_cast<cl_context>(context), pointers[0]);
  };
  Check(clEnqueueSVMFree(app.queue, 1, &pointer, free_first, buggy ? nullptr : *app.context.Address(), 0, nullptr,
                         nullptr));
  app.Finish();
}
SCENARIO(SvmFreedByTheCommandsCallback).Finds("leak", "1 SVM allocation");

void UsmLeakedAndFreedTwice(bool buggy) {
  AddLayer();
  App app;
  const auto allocate = app.Extension<decltype(clSharedMemAllocINTEL)>("clSharedMemAllocINTEL");
  const auto release = app.Extension<decltype(clMemBlockingFreeINTEL)>("clMemBlockingFreeINTEL");
  void* first = allocate(app.context, app.device, nullptr, 100, 0, nullptr);
  NextLineIs("created");
  void* second = allocate(app.context, app.device, nullptr, 200, 0, nullptr);
  Check(release(app.context, first));
  Require((release(app.context, buggy ? first : second) == CL_SUCCESS) == !buggy);
}
SCENARIO(UsmLeakedAndFreedTwice)
    .Finds("over-release", "100-byte USM allocation")
    .Finds("leak", "1 USM allocation of 200 bytes");

void SubBufferOfABufferOverSvm() {
  App app;
  const size_t origin = app.SubBufferAlignment();
  void* block = app.SvmAlloc(2 * origin);
  {
    const Owned buffer = app.Buffer(2 * origin, CL_MEM_USE_HOST_PTR, block);
    const Owned half = App::SubBuffer(buffer, origin, origin);
    const std::vector<unsigned char> ones(2 * origin, 1);
    app.Write(buffer, ones.data(), ones.size());
    app.Zero(half, 0, origin);
    const std::vector<unsigned char> bytes = app.Read(buffer, 2 * origin);
    std::printf("%d %d", bytes[origin - 1], bytes[origin]);
    for (cl_mem memory : {*buffer.Address(), *half.Address()})
      std::printf(" %zu", Ask<size_t>(clGetMemObjectInfo, memory, CL_MEM_OFFSET));
  }
  clSVMFree(app.context, block);
}
SCENARIO(SubBufferOfABufferOverSvm);

void BufferOverAnotherContextsSvm() {
  App owner;
  App app;
  void* block = owner.SvmAlloc(4096, /*fine_grained=*/true);
  std::printf("%u",
              Ask<cl_bool>(clGetMemObjectInfo, app.Buffer(4096, CL_MEM_USE_HOST_PTR, block), CL_MEM_USES_SVM_POINTER));
  clSVMFree(owner.context, block);
}
SCENARIO(BufferOverAnotherContextsSvm);

}  // namespace
}  // namespace clsan::test
