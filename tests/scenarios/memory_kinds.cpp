// Stray writes round memory other than plain buffers, and by other ways of launching.

#include <CL/cl_ext.h>
#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include "scenarios/harness/app.h"
#include "scenarios/harness/command_buffer.h"

namespace clsan::test {
namespace {

constexpr size_t kPage = 4096;

void SubBufferIntoItsNeighbour(bool buggy) {
  App app;
  Owned arena = app.Filled(3 * kPage);
  NextLineIs("created");
  Owned middle = App::SubBuffer(arena, kPage, 100);
  app.Zero(middle, buggy ? -2 : 0, buggy ? 105 : 100);
  const std::vector<unsigned char> bytes = app.Read(arena, 3 * kPage);
  Require(std::count(bytes.begin(), bytes.end(), 0) == 100 && bytes[kPage] == 0);
}
SCENARIO(SubBufferIntoItsNeighbour)
    .Finds("out-of-bounds-write", "2 bytes before the start and 3 bytes past the end of a 100-byte sub-buffer")
    .Prints("starts at byte 4096");

void PastAHostPointer(bool buggy) {
  App app;
  alignas(kPage) static unsigned char memory[2 * kPage];
  std::memset(memory, 1, sizeof memory);
  Owned buffer = app.Buffer(kPage, CL_MEM_USE_HOST_PTR, memory);
  app.Zero(buffer, 1, buggy ? kPage + 4 : kPage - 1);
  unsigned char* mapped = app.Map(buffer, CL_MAP_READ, 0, kPage);
  Require(mapped == memory && memory[0] == 1 && memory[kPage - 1] == 0 && memory[kPage] == 1);
  app.Unmap(buffer, mapped);
}
SCENARIO(PastAHostPointer).Finds("out-of-bounds-write", "5 bytes past the end");

void HostPointerThatCannotBeWritten() {
  App app;
  void* constants = mmap(nullptr, kPage, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Owned in = app.Buffer(kPage, CL_MEM_USE_HOST_PTR, constants);
  Owned out = app.Filled(kPage);
  app.Launch(app.Kernel("copy"), {.global = 8}, in, out);
  Require(app.Read(out, 8)[7] == 0);
}
SCENARIO(HostPointerThatCannotBeWritten);

void OverlappingSubBuffersAreListed() {
  App app;
  Owned arena = app.Filled(2 * kPage);
  Owned same = app.Buffer(1);
  app.Launch(
      app.Kernel("both",
                 "kernel void both(global uchar* a, global uchar* b, global char* same) { *same = a[4096] == *b; }"),
      {}, App::SubBuffer(arena, 0, 2 * kPage), App::SubBuffer(arena, kPage, kPage), same);
  Require(app.Read(same, 1)[0] == 1);
}
SCENARIO(OverlappingSubBuffersAreListed).LeavesUnchecked("overlapping");

void ParentReleasedBeforeItsBusySubBuffers() {
  App app;
  for (int round = 0; round < 20; ++round) {
    Owned parent = app.Filled(2 * kPage);
    app.Zero(parent, 0, 8);
    const Owned<cl_mem> halves[] = {App::SubBuffer(parent, 0, kPage), App::SubBuffer(parent, kPage, kPage)};
    parent.Reset();
    for (const Owned<cl_mem>& half : halves) app.Zero(half, 0, kPage);
  }
  app.Finish();
}
SCENARIO(ParentReleasedBeforeItsBusySubBuffers);

void EventOfALaunchOnASubBuffer() {
  App app;
  Owned timed = app.Queue(CL_QUEUE_PROFILING_ENABLE);
  Owned view = App::SubBuffer(app.Filled(2 * kPage), kPage, kPage);
  Owned done = app.Zero(view, 0, kPage, {.queue = timed});
  Flush(timed);
  unsigned char last = 1;
  Check(clEnqueueReadBuffer(app.queue, view, CL_TRUE, kPage - 1, 1, &last, 1, done.Address(), nullptr));
  Check(clFinish(timed));
  Require(last == 0 && Ask<cl_command_type>(clGetEventInfo, done, CL_EVENT_COMMAND_TYPE) == CL_COMMAND_NDRANGE_KERNEL);
  Require(Ask<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_END) >=
          Ask<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_START));
}
SCENARIO(EventOfALaunchOnASubBuffer);

// The sub-buffer dies on the driver's thread, after its launch.
void DestructorOfAParentThatMustOutliveItsSubBuffer() {
  App app;
  static std::atomic<bool> destroyed = false;
  Owned gate = app.UserEvent();
  {
    const Owned parent = app.Filled(4096);
    Check(clSetMemObjectDestructorCallback(
        parent, [](cl_mem, void*) { destroyed = true; }, nullptr));
    app.Launch(app.Kernel("zero"), {.global = 64, .after = gate}, App::SubBuffer(parent, 0, 64), 0);
  }
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  app.Finish();
  for (int tries = 0; !destroyed && tries < 20'000; ++tries) usleep(1000);
  Require(destroyed);
}
SCENARIO(DestructorOfAParentThatMustOutliveItsSubBuffer).Options("driver_ordered_release=on");

void KernelReadsAnImageOverABuffer() {
  App app;
  const Owned buffer = app.Filled(1024, 7);
  const Owned image = app.ImageOver(buffer);
  const Owned out = app.Buffer(256);
  const char* source = R"(kernel void red(read_only image1d_buffer_t in, global uchar* out) {
    out[get_global_id(0)] = read_imageui(in, (int)get_global_id(0)).x; })";
  app.Zero(buffer, 4, 1);
  app.Launch(app.Kernel("red", source), {.global = 256}, image, out);
  const std::vector<unsigned char> reds = app.Read(out, 256);
  Require(reds[0] == 7 && reds[1] == 0 && reds[255] == 7);
}
SCENARIO(KernelReadsAnImageOverABuffer).NeverPrints("writable images");

void KernelWritesAnImageOverABuffer() {
  SkipUnless(!PlatformIs("Portable"), "kernels that write such an image without crashing");
  App app;
  const Owned buffer = app.Filled(2048, 7);
  const Owned image = app.ImageOver(buffer);
  const Owned other_queue = app.Queue();
  const Owned done = app.Launch(
      app.Kernel("paint", "kernel void paint(write_only image1d_buffer_t out) { write_imageui(out, 1, (uint4)9); }"),
      {}, image);
  Flush(app.queue);
  unsigned char bytes[2048] = {};
  Check(clEnqueueReadBuffer(other_queue, buffer, CL_TRUE, 0, sizeof bytes, bytes, 1, done.Address(), nullptr));
  app.Finish();
  std::printf("%d %d %d %u", bytes[3], bytes[4], bytes[2047],
              Ask<cl_command_type>(clGetEventInfo, done, CL_EVENT_COMMAND_TYPE));
}
SCENARIO(KernelWritesAnImageOverABuffer);

void PastABufferUnderAnImage(bool buggy) {
  App app;
  SkipUnless(app.Has(CL_DEVICE_IMAGE_SUPPORT) && !PlatformIs("rusticl"), "images over buffers that work");
  Owned buffer = app.Filled(1024, 7);
  Owned image = app.ImageOver(buffer);
  app.Zero(buffer, 1020, buggy ? 6 : 4);
  const size_t origin[3] = {254, 0, 0};
  const size_t region[3] = {2, 1, 1};
  cl_uint pixels[2] = {};
  Check(clEnqueueReadImage(app.queue, image, CL_TRUE, origin, region, 0, 0, pixels, 0, nullptr, nullptr));
  Require(pixels[0] == 0x07070707 && pixels[1] == 0);
  std::printf("%x %x flags %lx %d %d %d\n", pixels[0], pixels[1],
              Ask<cl_mem_flags>(clGetMemObjectInfo, image, CL_MEM_FLAGS),
              Ask<cl_mem>(clGetMemObjectInfo, image, CL_MEM_ASSOCIATED_MEMOBJECT) == buffer,
              Ask<cl_mem>(clGetImageInfo, image, CL_IMAGE_BUFFER) == buffer,
              Ask<void*>(clGetMemObjectInfo, image, CL_MEM_HOST_PTR) == nullptr);
}
SCENARIO(PastABufferUnderAnImage).Finds("out-of-bounds-write", "2 bytes past the end");

// A GPU's driver moves the bytes round, and may leave the bands behind.
void PastABufferThatHasMoved(bool buggy) {
  App app;
  Owned buffer = app.Filled(1000);
  app.Zero(buffer, 0, 1000);
  app.Unmap(buffer, app.Map(buffer, CL_MAP_WRITE, 0, 1000));
  app.Zero(buffer, 0, buggy ? 1001 : 1000);
  app.Finish();
  app.Unmap(buffer, app.Map(buffer, CL_MAP_WRITE_INVALIDATE_REGION, 0, 1000));
  app.Zero(buffer, 0, buggy ? 1002 : 1000);
  app.Finish();
  app.Unmap(buffer, app.Map(buffer, CL_MAP_READ, 0, 1000));
  app.Zero(buffer, 0, buggy ? 1003 : 1000);
  app.Finish();
  clEnqueueMigrateMemObjects(app.queue, 1, buffer.Address(), CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr, nullptr);
  app.Zero(buffer, 0, buggy ? 1004 : 1000);
  app.Finish();
}
SCENARIO(PastABufferThatHasMoved)
    .Finds("out-of-bounds-write", "1 byte past")
    .Finds("out-of-bounds-write", "2 bytes past")
    .Finds("out-of-bounds-write", "3 bytes past")
    .Finds("out-of-bounds-write", "4 bytes past");

void PastABufferOnASecondDevice(bool buggy) {
  const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  cl_device_id devices[256];
  cl_uint count = 0;
  SkipUnless(!PlatformIs("rusticl") && clCreateSubDevices(TestDevice(), equally, 256, devices, &count) == CL_SUCCESS &&
                 count > 1,
             "two sub-devices");
  const std::vector<Owned<cl_device_id>> owned(devices, devices + count);
  Owned context(clCreateContext(nullptr, 2, devices, nullptr, nullptr, nullptr));
  const char* source = "kernel void poke(global char* a, int at) { a[at] = 0; }";
  Owned program(clCreateProgramWithSource(context, 1, &source, nullptr, nullptr));
  Check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  Owned kernel(clCreateKernel(program, "poke", nullptr));
  Owned buffer(clCreateBuffer(context, 0, 100, nullptr, nullptr));
  for (const int device : {0, 1}) {
    Owned queue(clCreateCommandQueue(context, devices[device], 0, nullptr));
    const int at = 99 + (buggy ? device : 0);
    Check(clSetKernelArg(kernel, 0, sizeof(cl_mem), buffer.Address()));
    Check(clSetKernelArg(kernel, 1, sizeof at, &at));
    Check(clEnqueueTask(queue, kernel, 0, nullptr, nullptr));
    Check(clFinish(queue));
  }
}
SCENARIO(PastABufferOnASecondDevice).Finds("out-of-bounds-write", "1 byte past the end");

void PastABufferInAReplay(bool buggy) {
  App app;
  Owned kernel = app.Kernel("count_up");
  Owned buffer = app.Buffer(400);
  Check(clSetKernelArg(kernel, 0, sizeof(cl_mem), buffer.Address()));
  CommandBuffer commands(app);
  commands.Launch(kernel, buggy ? 101 : 100);
  commands.Finalize();
  Check(commands.Replay());
  app.Finish();
}
SCENARIO(PastABufferInAReplay).Finds("out-of-bounds-write", "kernel \"count_up\" wrote 4 bytes past the end");

void PastSvmThroughAnInnerPointer(bool buggy) {
  App app;
  char* pointer = static_cast<char*>(app.SvmAlloc(1000));
  app.Launch(app.Kernel("zero"), {.global = buggy ? 490U : 488U}, static_cast<void*>(pointer + 512), 0);
  app.Finish();
  clSVMFree(app.context, pointer);
}
SCENARIO(PastSvmThroughAnInnerPointer)
    .Finds("out-of-bounds-write", "2 bytes past the end of a 1000-byte SVM allocation");

void PastSvmReachedIndirectly(bool buggy) {
  App app;
  void* target = app.SvmAlloc(100);
  Owned kernel = app.Kernel("follow", "kernel void follow(ulong to) { ((global char*)to)[get_global_id(0)] = 0; }");
  Check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof target, &target));
  app.Launch(kernel, {.global = buggy ? 101U : 100U}, reinterpret_cast<cl_ulong>(target));
  Check(clEnqueueSVMFree(app.queue, 1, &target, nullptr, nullptr, 0, nullptr, nullptr));
  app.Finish();
}
SCENARIO(PastSvmReachedIndirectly)
    .Finds("out-of-bounds-write", "1 byte past the end")
    .Prints("reached through a pointer");

void HostPastFineGrainedSvm(bool buggy) {
  App app;
  void* pointer = app.SvmAlloc(100, /*fine_grained=*/true);
  std::memset(pointer, 0, buggy ? 103 : 100);
  clSVMFree(app.context, pointer);
}
SCENARIO(HostPastFineGrainedSvm).Finds("out-of-bounds-write", "the host wrote 3 bytes past the end");

void PastUsm(bool buggy) {
  AddLayer();
  App app;
  void* pointer = app.Extension<decltype(clDeviceMemAllocINTEL)>("clDeviceMemAllocINTEL")(app.context, app.device,
                                                                                          nullptr, 400, 0, nullptr);
  Owned kernel = app.Kernel("count_up");
  Check(app.Extension<decltype(clSetKernelArgMemPointerINTEL)>("clSetKernelArgMemPointerINTEL")(kernel, 0, pointer));
  app.Launch(kernel, {.global = buggy ? 102U : 100U});
  if (!PlatformIs("Intel")) app.Finish();  // The vendor layer's free does not block.
  Check(app.Extension<decltype(clMemBlockingFreeINTEL)>("clMemBlockingFreeINTEL")(app.context, pointer));
}
SCENARIO(PastUsm).Finds("out-of-bounds-write", "8 bytes past the end of a 400-byte USM allocation");

void UsmQueries() {
  App app;
  const auto ask = app.Extension<decltype(clGetMemAllocInfoINTEL)>("clGetMemAllocInfoINTEL");
  char* pointer = static_cast<char*>(
      app.Extension<decltype(clHostMemAllocINTEL)>("clHostMemAllocINTEL")(app.context, nullptr, 400, 64, nullptr));
  void* base = nullptr;
  size_t size = 0;
  Check(ask(app.context, pointer + 9, CL_MEM_ALLOC_BASE_PTR_INTEL, sizeof base, &base, nullptr));
  Check(ask(app.context, pointer + 9, CL_MEM_ALLOC_SIZE_INTEL, sizeof size, &size, nullptr));
  Require(base == pointer && size == 400);
  Check(app.Extension<decltype(clMemFreeINTEL)>("clMemFreeINTEL")(app.context, pointer));
}
SCENARIO(UsmQueries);

void BufferOverSvm() {
  App app;
  void* pointer = app.SvmAlloc(kPage);
  {
    Owned buffer = app.Buffer(kPage, CL_MEM_USE_HOST_PTR, pointer);
    app.Zero(buffer, 0, kPage);
    std::printf("%d %d\n", app.Read(buffer, kPage).back(),
                Ask<cl_bool>(clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER));
  }
  clSVMFree(app.context, pointer);
}
SCENARIO(BufferOverSvm).LeavesUnchecked("SVM under a buffer");

void KernelWritesAReadOnlyBuffer(bool buggy) {
  App app;
  Owned buffer = app.Filled(100, 1, buggy ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE);
  NextLineIs("launched");
  app.Zero(buffer, 10, 5);
  app.Finish();
}
SCENARIO(KernelWritesAReadOnlyBuffer)
    .Finds("write-to-read-only", "kernel \"zero\" wrote to a 100-byte buffer")
    .Prints("bytes 10..14");

void HostRewritesAReadOnlyBuffer() {
  App app;
  Owned other = app.Queue();
  Owned in = app.Filled(100, 1, CL_MEM_READ_ONLY);
  Owned out = app.Buffer(100);
  Owned kernel = app.Kernel("copy");
  for (unsigned char round = 2; round < 20; ++round) {
    Owned done = app.Launch(kernel, {.global = round}, in, out);
    Flush(app.queue);
    Check(clEnqueueWriteBuffer(other, in, CL_TRUE, 0, 1, &round, 1, done.Address(), nullptr));
  }
}
SCENARIO(HostRewritesAReadOnlyBuffer).Options("check=every-launch");

void OverrunsBehindOneUserEvent(bool buggy) {
  App app;
  Owned gate = app.UserEvent();
  Owned first = app.Buffer(100);
  Owned second = app.Buffer(200);
  static constexpr char kSource[200] = {};
  app.Zero(first, 0, buggy ? 101 : 100, {.after = gate});
  Check(clEnqueueWriteBuffer(app.queue, second, CL_FALSE, 0, 200, kSource, 0, nullptr, nullptr));
  app.Zero(second, 0, buggy ? 202 : 200);
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  app.Finish();
}
SCENARIO(OverrunsBehindOneUserEvent)
    .Finds("out-of-bounds-write", "1 byte past")
    .Finds("out-of-bounds-write", "2 bytes past");

}  // namespace
}  // namespace clsan::test
