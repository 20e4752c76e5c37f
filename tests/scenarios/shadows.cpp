// What the detectors must know from the host: which bytes commands have written, and which arguments are one memory.

#include <cstdlib>
#include <vector>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr const char* kSource = R"(
  kernel void spread(global int* to, int stride) { to[stride * get_global_id(0)] = 1; }
  kernel void add_one(global const int* from, global int* to) { to[get_global_id(0)] = from[get_global_id(0)] + 1; }
)";
constexpr size_t kCount = 64;
constexpr size_t kBytes = kCount * sizeof(int);

void NeedShadows() { SkipUnless(!PlatformIs("rusticl"), "a compiler that is quick enough for shadows"); }

void AddOne(const App& app, const Owned<cl_mem>& from, const LaunchOptions& options = {.global = kCount}) {
  app.Launch(app.Kernel("add_one", kSource), options, from, app.Buffer(kBytes));
}

void UndefinedBytesFollowEachCommand(bool buggy) {
  NeedShadows();
  const App app;
  NextLineIs("created");
  const Owned second = app.Buffer(kBytes);
  const Owned first = app.Buffer(kBytes);
  app.Launch(app.Kernel("spread", kSource), {.global = kCount / 2}, first, 2);
  Check(clEnqueueCopyBuffer(app.queue, first, second, 0, 0, kBytes, 0, nullptr, nullptr));

  const std::vector<int> odd(kCount / 2);
  const size_t origin[] = {sizeof(int), 0, 0};
  const size_t none[] = {0, 0, 0};
  const size_t region[] = {sizeof(int), kCount / 2 - 1, 1};
  Check(clEnqueueWriteBufferRect(app.queue, second, CL_TRUE, origin, none, region, 2 * sizeof(int), 0, 0, 0, odd.data(),
                                 0, nullptr, nullptr));
  app.Unmap(second, app.Map(second, CL_MAP_WRITE_INVALIDATE_REGION, kBytes - 4, buggy ? 1 : 4));
  AddOne(app, second);
  app.Finish();
}
SCENARIO(UndefinedBytesFollowEachCommand)
    .Options("detect=uninitialized")
    .Finds("uninitialized-read", "used 3 bytes at offset 253 of a 256-byte buffer");

// The write is enqueued later, and runs first.
void HeldUpLaunchTakesMemoryForWritten() {
  NeedShadows();
  const App app;
  const Owned other = app.Queue();
  const Owned buffer = app.Buffer(kBytes);
  const Owned gate = app.UserEvent();
  AddOne(app, buffer, {.global = kCount, .queue = other, .after = gate});
  app.Write(buffer, std::vector<int>(kCount).data(), kBytes);
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  Check(clFinish(other));
}
SCENARIO(HeldUpLaunchTakesMemoryForWritten)
    .Options("detect=uninitialized")
    .LeavesUnchecked("a buffer was taken for written");

void ArgumentsThatOverlapRace(bool buggy) {
  NeedShadows();
  const App app;
  const size_t step = app.SubBufferAlignment();
  const Owned parent = app.Filled(4 * step);
  const Owned to = App::SubBuffer(parent, (buggy ? 1 : 2) * step, 2 * step);
  const Owned kernel = app.Kernel("add_one", kSource);
  const Owned queue = app.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  app.Finish();
  app.Launch(kernel, {.global = 2 * step / sizeof(int), .queue = queue}, App::SubBuffer(parent, 0, 2 * step), to);
  Check(clFinish(queue));
}
SCENARIO(ArgumentsThatOverlapRace).Options("detect=races").Finds("data-race", "work-items of kernel \"add_one\" race");

// Bytes take eight times their size in cells.
void ShadowsThatDoNotFitWatchAPart(bool buggy) {
  setenv("POCL_MEMORY_LIMIT", "1", 1);
  NeedShadows();
  const App app;
  const auto memory = Ask<cl_ulong>(clGetDeviceInfo, app.device, CL_DEVICE_GLOBAL_MEM_SIZE);
  SkipUnless(memory <= cl_ulong{1} << 30, "a device with little memory");
  const Owned kernel = app.Kernel("scatter", R"(
    kernel void scatter(global char* to, global const int* places, int step) {
      to[places[0] + step * get_global_id(0)] = get_global_id(0);
    })");
  app.Launch(kernel, {.global = 2}, app.Buffer(memory / 24), app.Filled(sizeof(int), 0), buggy ? 0 : 1);
  app.Finish();
}
SCENARIO(ShadowsThatDoNotFitWatchAPart)
    .Options("detect=races")
    .Finds("data-race", "element 0 (1 byte")
    .LeavesUnchecked("their shadows did not fit");

void LocalMemoryTooLargeForAShadowBesideIt(bool buggy) {
  NeedShadows();
  const App app;
  const Owned kernel = app.Kernel("mirror", R"(
    kernel void mirror(global int* out, int waits, local int* tile) {
      tile[get_local_id(0)] = get_global_id(0);
      barrier(waits ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
      out[get_global_id(0)] = 1 + tile[3 - get_local_id(0)];
    })");
  Check(clSetKernelArg(kernel, 2, Ask<cl_ulong>(clGetDeviceInfo, app.device, CL_DEVICE_LOCAL_MEM_SIZE) / 2, nullptr));
  const Owned out = app.Buffer(kBytes);
  app.Launch(kernel, {.global = kCount, .local = 4}, out, buggy ? 0 : 1);
  Require(buggy || app.Read(out, kBytes)[kBytes - sizeof(int)] == kCount - 3);
}
SCENARIO(LocalMemoryTooLargeForAShadowBesideIt).Options("detect=all").Finds("data-race", "local argument \"tile\"");

}  // namespace
}  // namespace clsan::test
