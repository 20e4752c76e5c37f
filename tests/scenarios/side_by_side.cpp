// Correct programs whose commands run beside each other, which clsan's own commands must not disturb.

#include <unistd.h>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <thread>
#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr size_t kPage = 4096;

void TwoKernelsWriteHalvesOfOneSubBuffer() {
  App app;
  Owned loose = app.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  Owned view = App::SubBuffer(app.Filled(2 * kPage), kPage, kPage);
  Owned slow = app.Kernel(
      "slow", "kernel void slow(global uchar* a) { for (int i = 0; i < 5000000; ++i) a[i % 3] = a[i % 2] * 7 + i; }");
  app.Zero(app.Filled(1), 0, 1);
  app.Finish();
  app.Launch(slow, {.queue = loose}, view);
  app.Zero(view, kPage / 2, 8, {.queue = loose});
  Check(clFinish(loose));
  Require(app.Read(view, kPage)[kPage / 2] == 0);
}
SCENARIO(TwoKernelsWriteHalvesOfOneSubBuffer);

void ThreadsMapAndLaunchOnTheirOwnSubBuffers() {
  App app;
  Owned arena = app.Filled(3 * kPage);
  Owned program = app.Program("kernel void bump(global uchar* a) { ++a[get_global_id(0)]; }");
  std::vector<std::jthread> threads;
  for (size_t i = 0; i < 3; ++i) {
    threads.emplace_back([&, i] {
      Owned queue = app.Queue();
      Owned kernel(clCreateKernel(program, "bump", nullptr));
      Owned view = App::SubBuffer(arena, i * kPage, kPage);
      for (int round = 0; round < 200; ++round) {
        app.Launch(kernel, {.global = kPage, .local = 64, .queue = queue}, view);
        void* mapped = clEnqueueMapBuffer(queue, view, CL_TRUE, CL_MAP_WRITE, 0, kPage, 0, nullptr, nullptr, nullptr);
        std::memset(mapped, round, kPage);
        Check(clEnqueueUnmapMemObject(queue, view, mapped, 0, nullptr, nullptr));
      }
      Check(clFinish(queue));
    });
  }
}
SCENARIO(ThreadsMapAndLaunchOnTheirOwnSubBuffers);

void KernelThatWaitsForTheHost() {
  SkipUnless(PlatformIs("Portable") && std::thread::hardware_concurrency() > 1, "queues that run beside each other");
  App app;
  Owned other = app.Queue();
  Owned table = app.Filled(kPage, 1, CL_MEM_READ_ONLY);
  Owned view = App::SubBuffer(app.Filled(2 * kPage), kPage, kPage);
  void* flag = std::memset(app.SvmAlloc(4, /*fine_grained=*/true), 0, 4);
  Owned running = app.Launch(app.Kernel("spin",
                                        "kernel void spin(global char* table, global char* out, volatile global int* "
                                        "go) { while (!*go) {} *out = *table; }"),
                             {}, table, view, flag);
  Flush(app.queue);
  while (Ask<cl_int>(clGetEventInfo, running, CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_RUNNING) usleep(100);
  char first = 0;
  Check(clEnqueueReadBuffer(other, table, CL_TRUE, 0, 1, &first, 0, nullptr, nullptr));
  *static_cast<volatile int*>(flag) = first;
  app.Finish();
  clSVMFree(app.context, flag);
}
SCENARIO(KernelThatWaitsForTheHost);

void LaunchAheadOfAFreeThatIsHeldUp() {
  App app;
  Owned other = app.Queue();
  Owned gate = app.UserEvent();
  Owned kernel = app.Kernel("count_up");
  void* pointer = app.SvmAlloc(400);
  Check(clEnqueueSVMFree(other, 1, &pointer, nullptr, nullptr, 1, gate.Address(), nullptr));
  app.Launch(kernel, {.global = 100}, pointer);
  app.Finish();
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  Check(clFinish(other));
}
SCENARIO(LaunchAheadOfAFreeThatIsHeldUp);

void SourceFreedByANativeKernel() {
  App app;
  SkipUnless(app.Has(CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_NATIVE_KERNEL), "native kernels");
  void* source = std::calloc(64, 1);
  Check(clEnqueueWriteBuffer(app.queue, app.Buffer(64), CL_FALSE, 0, 64, source, 0, nullptr, nullptr));
  Check(clEnqueueNativeKernel(
      app.queue, [](void* block) { std::free(*static_cast<void**>(block)); }, &source, sizeof source, 0, nullptr,
      nullptr, 0, nullptr, nullptr));
  app.Finish();
}
SCENARIO(SourceFreedByANativeKernel);

void FirstLaunchBesideAnUpload(bool buggy) {
  App app;
  Owned other = app.Queue();
  Owned buffer = app.Buffer(100);
  static constexpr char kSource[50] = {};
  Check(clEnqueueWriteBuffer(other, buffer, CL_FALSE, 0, 50, kSource, 0, nullptr, nullptr));
  Flush(other);
  app.Zero(buffer, 50, buggy ? 51 : 50);
  app.Finish();
  Check(clFinish(other));
}
SCENARIO(FirstLaunchBesideAnUpload).Finds("out-of-bounds-write", "1 byte past the end");

void HostPastOneOfTwoOpenMaps(bool buggy) {
  App app;
  Owned buffer = app.Filled(2 * kPage);
  app.Zero(buffer, 0, 1);
  unsigned char* low = app.Map(buffer, CL_MAP_WRITE, 0, kPage);
  unsigned char* high = app.Map(buffer, CL_MAP_WRITE, kPage, kPage);
  std::memset(high, 0, buggy ? kPage + 4 : kPage);
  app.Unmap(buffer, low);
  app.Unmap(buffer, high);
}
SCENARIO(HostPastOneOfTwoOpenMaps).Finds("out-of-bounds-write", "the host wrote 4 bytes past the end");

}  // namespace
}  // namespace clsan::test
