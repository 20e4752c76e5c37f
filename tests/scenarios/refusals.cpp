// Calls that the driver refuses. Each correct twin is refused too, and puts it right.

#include <array>
#include <csignal>

#include "scenarios/harness/command_buffer.h"

namespace clsan::test {
namespace {

constexpr const char* kInvalid = "invalid-call";
constexpr const char* kScale =
    "kernel void scale(global float* data, float by, int n) { data[get_global_id(0) % n] *= by; }";
constexpr const char* kNeedsWidth = "kernel void k(global int* out) {\n  *out = WIDTH;\n}";

cl_int TryLaunch(const App& app, cl_kernel kernel, size_t global, size_t local) {
  return clEnqueueNDRangeKernel(app.queue, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr);
}

struct Scaling : App {
  Scaling() { SetArguments(kernel, data, 2.0F, 1); }

  const Owned<cl_mem> data = Filled(64, 0);
  const Owned<cl_kernel> kernel = Kernel("scale", kScale);
};

void LocalSizeThatDoesNotDivide(bool buggy) {
  const Scaling app;
  NextLineIs("launched");
  SkipUnless(TryLaunch(app, app.kernel, 1000, 64) != CL_SUCCESS, "a refusal of uneven groups");
  Check(TryLaunch(app, app.kernel, buggy ? 2048 : 1024, 64));
  app.Finish();
}
SCENARIO(LocalSizeThatDoesNotDivide)
    .Finds(kInvalid, "_SIZE: local size 64 does not divide global size 1000")
    .Prints(R"(argument 1 "by": 2)");

void LaunchThatACommandBufferRefuses(bool buggy) {
  const Scaling app;
  const CommandBuffer commands(app);
  SkipUnless(app.ExtensionVersion("cl_khr_command_buffer") > CL_MAKE_VERSION(0, 9, 0), "a driver that survives this");
  SkipUnless(commands.TryLaunch(app.kernel, 1 << 20, 1 << 20) != CL_SUCCESS, "a test of recorded group sizes");
  if (!buggy) Check(commands.TryLaunch(app.kernel, 1 << 20, 64));
}
SCENARIO(LaunchThatACommandBufferRefuses).Finds(kInvalid, "local size 1048576 makes groups of");

void ReplayThatWasNotFinalized(bool buggy) {
  const Scaling app;
  const CommandBuffer commands(app);
  commands.Launch(app.kernel, 1);
  Require(commands.Replay() != CL_SUCCESS);
  commands.Finalize();
  if (!buggy) Check(commands.Replay());
  app.Finish();
}
SCENARIO(ReplayThatWasNotFinalized).Finds(kInvalid, "the command buffer has not been finalized");

void RefusalAmongRepeats(bool buggy) {
  const Scaling app;
  for (size_t i = 1; i <= 20; ++i) TryLaunch(app, app.kernel, 128 * i + (buggy && i % 8 == 0 ? 1 : 0), 64);
  app.Finish();
}
SCENARIO(RefusalAmongRepeats).Finds(kInvalid, "does not divide global size 1025").With("/count", 2);

void TunerWhoseLastTryIsRefused(bool buggy) {
  const Scaling app;
  for (const size_t local : {size_t{1}, size_t{1} << 20}) {
    if (!buggy || local > 1) TryLaunch(app, app.kernel, 1 << 20, local);
  }
  app.Finish();
}
SCENARIO(TunerWhoseLastTryIsRefused).Finds(kInvalid, "makes groups of 1048576 work-items");

void LastChunkOfALoopIsRefused(bool buggy) {
  const Scaling app;
  const size_t local = 8;
  for (const size_t offset : {0, 64, 0}) {
    const size_t global = buggy && offset != 0 ? 61 : 64;
    clEnqueueNDRangeKernel(app.queue, app.kernel, 1, &offset, &global, &local, 0, nullptr, nullptr);
  }
  app.Finish();
}
SCENARIO(LastChunkOfALoopIsRefused).Finds(kInvalid, "does not divide global size 61");

void AnotherKernelAfterARefusal(bool buggy) {
  const Scaling app;
  Require(TryLaunch(app, app.kernel, 1 << 20, 1 << 20) != CL_SUCCESS);
  app.Launch(app.Kernel(buggy ? "add_one" : "count_up"), {.global = 16}, app.data);
  app.Finish();
}
SCENARIO(AnotherKernelAfterARefusal).Finds(kInvalid, "makes groups of");

void ResultOfARefusedLaunchIsDownloaded(bool buggy) {
  const Scaling app;
  Require(TryLaunch(app, app.kernel, 1 << 20, 1 << 20) != CL_SUCCESS);
  if (buggy) app.Read(app.data, 64);
  Check(TryLaunch(app, app.kernel, 1, 1));
  app.Read(app.data, 64);
}
SCENARIO(ResultOfARefusedLaunchIsDownloaded).Finds(kInvalid, "makes groups of");

void TwoArgumentsRefusedAtOneSite(bool buggy) {
  const Scaling app;
  const cl_long wide = 1;
  for (const cl_uint index : {1, 2}) clSetKernelArg(app.kernel, index, buggy ? 8 : 4, &wide);
  Check(TryLaunch(app, app.kernel, 1, 1));
  app.Finish();
}
SCENARIO(TwoArgumentsRefusedAtOneSite).Finds(kInvalid, R"(argument 1 "by")").Finds(kInvalid, R"(argument 2 "n")");

void RefusedArgumentOfAKernelThatIsNeverLaunched() {
  const Scaling app;
  const double wide = 3;
  Require(clSetKernelArg(app.kernel, 1, sizeof wide, &wide) == CL_INVALID_ARG_SIZE);
}
SCENARIO(RefusedArgumentOfAKernelThatIsNeverLaunched);

void BarrierWithANullEvent(bool buggy) {
  const App app;
  cl_event never_set = nullptr;
  clEnqueueBarrierWithWaitList(app.queue, buggy ? 1 : 0, buggy ? &never_set : nullptr, nullptr);
  app.Finish();
}
SCENARIO(BarrierWithANullEvent).Finds(kInvalid, "clEnqueueBarrierWithWaitList was refused");

void LaunchWithAnArgumentNotSet(bool buggy) {
  const Scaling app;
  const Owned kernel = app.Kernel("scale", kScale);
  App::SetArguments(kernel, app.data, 2.0F);
  Require(TryLaunch(app, kernel, 1, 1) == CL_INVALID_KERNEL_ARGS);
  if (!buggy) app.Launch(kernel, {}, app.data, 2.0F, 1);
  app.Finish();
}
SCENARIO(LaunchWithAnArgumentNotSet).Finds(kInvalid, R"(argument 2 "n" was never set)");

void DoubleGivenForAFloat(bool buggy) {
  const Scaling app;
  const double wide = 3;
  NextLineIs("set");
  Require(clSetKernelArg(app.kernel, 1, sizeof wide, &wide) == CL_INVALID_ARG_SIZE);
  if (!buggy) App::SetArguments(app.kernel, app.data, 3.0F);
  Check(TryLaunch(app, app.kernel, 1, 1));
  App::SetArguments(app.kernel, app.data, 4.0F);
  app.Finish();
}
SCENARIO(DoubleGivenForAFloat)
    .Finds(kInvalid, "8 bytes given for a `float`, which has 4")
    .Prints("the value that had been set before");

void TooMuchLocalMemory(bool buggy) {
  SkipUnless(!PlatformIs("Portable") && !PlatformIs("rusticl"), "a driver that refuses it, and does not abort");
  const App app;
  const Owned kernel = app.Kernel("k", "kernel void k(global int* out, local int* room) { *room = 1; *out = *room; }");
  const Owned out = app.Buffer(4);
  App::SetArguments(kernel, out);
  const auto room = Ask<cl_ulong>(clGetDeviceInfo, app.device, CL_DEVICE_LOCAL_MEM_SIZE);
  for (const size_t bytes : {4 * room, room / 2}) {
    SkipUnless(clSetKernelArg(kernel, 1, bytes, nullptr) == CL_SUCCESS, "a refusal at the launch");
    if (!buggy || bytes > room)
      SkipUnless((TryLaunch(app, kernel, 1, 1) == CL_SUCCESS) == (bytes < room), "a refusal at the launch");
  }
  app.Finish();
}
SCENARIO(TooMuchLocalMemory).Finds(kInvalid, "bytes of local memory and the device has");

void BufferOfAnotherContext(bool buggy) {
  const App app;
  const App other;
  NextLineIs("created");
  const Owned buffer = other.Filled(64);
  const std::array<char, 64> data{};
  Require(clEnqueueWriteBuffer(app.queue, buffer, CL_TRUE, 0, 64, data.data(), 0, nullptr, nullptr) != CL_SUCCESS);
  if (!buggy) other.Write(buffer, data.data(), 64);
  other.Read(buffer, 64);
}
SCENARIO(BufferOfAnotherContext).Finds(kInvalid, "the buffer belongs to another context");

void MapThatTheFlagsForbid(bool buggy) {
  const App app;
  const Owned hidden = app.Filled(64, 1, CL_MEM_HOST_NO_ACCESS);
  Require(!clEnqueueMapBuffer(app.queue, hidden, CL_TRUE, CL_MAP_READ, 0, 64, 0, nullptr, nullptr, nullptr));
  if (!buggy) Check(clEnqueueCopyBuffer(app.queue, hidden, app.Buffer(64), 0, 0, 64, 0, nullptr, nullptr));
  app.Finish();
}
SCENARIO(MapThatTheFlagsForbid).Finds(kInvalid, "the buffer was made with CL_MEM_HOST_NO_ACCESS");

void FillThatComesRightOnlyAfterALaunch(bool buggy) {
  const Scaling app;
  Require(clEnqueueFillBuffer(app.queue, app.data, "abc", 3, 0, 60, 0, nullptr, nullptr) != CL_SUCCESS);
  if (buggy) Check(TryLaunch(app, app.kernel, 1, 1));
  Check(clEnqueueFillBuffer(app.queue, app.data, "abc", 4, 0, 60, 0, nullptr, nullptr));
  app.Finish();
}
SCENARIO(FillThatComesRightOnlyAfterALaunch).Finds(kInvalid, "a pattern has 1, 2, 4, ... or 128 bytes, not 3");

void RectangleWithNoOrigin(bool buggy) {
  const Scaling app;
  const size_t origin[] = {0, 0, 0};
  const size_t region[] = {8, 2, 1};
  std::array<char, 16> host{};
  const auto read = [&](const size_t* from) {
    return clEnqueueReadBufferRect(app.queue, app.data, CL_TRUE, from, origin, region, 0, 0, 0, 0, host.data(), 0,
                                   nullptr, nullptr);
  };
  Require(read(nullptr) != CL_SUCCESS);
  if (!buggy) Check(read(origin));
}
SCENARIO(RectangleWithNoOrigin).Finds(kInvalid, "an origin or the region is null");

void KernelFromAFailedBuild(bool buggy) {
  const App app;
  const char* source = kNeedsWidth;
  const Owned program(clCreateProgramWithSource(app.context, 1, &source, nullptr, nullptr));
  NextLineIs("called");
  Require(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) != CL_SUCCESS);
  Require(!clCreateKernel(program, "k", nullptr));
  app.Program();
  if (!buggy)
    Check(clBuildProgram(Owned(clCreateProgramWithSource(app.context, 1, &source, nullptr, nullptr)), 0, nullptr,
                         "-DWIDTH=4", nullptr, nullptr));
}
SCENARIO(KernelFromAFailedBuild).Finds(kInvalid, "use of undeclared identifier 'WIDTH'");

void BuildThatTestsTheCompiler(bool buggy) {
  const App app;
  const char* source = kNeedsWidth;
  Require(clBuildProgram(Owned(clCreateProgramWithSource(app.context, 1, &source, nullptr, nullptr)), 0, nullptr, "",
                         nullptr, nullptr) != CL_SUCCESS);
  if (!buggy) app.Program();
}
SCENARIO(BuildThatTestsTheCompiler).Finds(kInvalid, "CL_BUILD_PROGRAM_FAILURE");

void RefusalBeforeACrash(bool buggy) {
  const Scaling app;
  TryLaunch(app, app.kernel, 1 << 20, 1 << 20);
  if (buggy) std::abort();
  Check(TryLaunch(app, app.kernel, 64, 1));
  app.Finish();
}
SCENARIO(RefusalBeforeACrash).DiesOf(SIGABRT).Finds(kInvalid, "makes groups of");

// Only a GPU survives the fault. Elsewhere a layer plays one.
void KernelThatFailsOnTheDevice(bool buggy) {
  const char* wanted = std::getenv("CLSAN_TEST_PLATFORM");
  const bool is_real = wanted && std::string(wanted) == "NVIDIA";
  const App app(is_real ? TestDevice() : FakeDevice("", buggy ? "fails-on-the-device" : ""));
  const Owned buffer = app.Filled(64);
  const Owned kernel = app.Kernel("stray", "kernel void stray(global int* a, long at) { a[at] = 1; }");
  App::SetArguments(kernel, buffer, cl_long{buggy && is_real ? 1L << 40 : 3});
  NextLineIs("launched");
  Check(TryLaunch(app, kernel, 1, 1));
  std::array<char, 64> result{};
  for (int i = 0; i < 2; ++i)
    Require((clEnqueueReadBuffer(app.queue, buffer, CL_TRUE, 0, 64, result.data(), 0, nullptr, nullptr) !=
             CL_SUCCESS) == buggy);
  Require((clFinish(app.queue) != CL_SUCCESS) == buggy);
}
SCENARIO(KernelThatFailsOnTheDevice)
    .Finds(kInvalid, "a command failed on the device: clEnqueueReadBuffer returned")
    .With("/count", 1)
    .Prints(R"(in flight: kernel "stray", global size 1)")
    .Prints("--kernel-checks");

void EventOfAKernelThatFailed(bool buggy) {
  const App app(FakeDevice("", buggy ? "fails-on-the-device" : ""));
  const Owned done = app.Launch(app.Kernel("count_up"), {}, app.Buffer(64));
  Require((clWaitForEvents(1, done.Address()) != CL_SUCCESS) == buggy);
}
SCENARIO(EventOfAKernelThatFailed)
    .Finds(kInvalid, R"(kernel "count_up" failed on the device: its event has the status CL_OUT_OF_RESOURCES)");

}  // namespace
}  // namespace clsan::test
