// Functions that the program gets by name from the platform.

#include "scenarios/harness/app.h"

#include <functional>
#include "scenarios/harness/command_buffer.h"

namespace clsan::test {
namespace {

void LeakedCommandBufferKeepsWhatItRecorded(bool buggy) {
  App app;
  Owned from = app.Buffer(100);
  Owned to = app.Buffer(200);
  CommandBuffer commands(app);
  Check(commands.Copy(from, to, 100));
  commands.Finalize();
  if (buggy) commands.Leak();
}
SCENARIO(LeakedCommandBufferKeepsWhatItRecorded).Finds("leak", "1 command buffer").With("/bytes", 300);

void ReplayOnAReleasedArgument(bool buggy) {
  App app;
  Owned kernel = app.Kernel("count_up");
  Owned buffer = app.Buffer(400);
  Check(clSetKernelArg(kernel, 0, sizeof(cl_mem), buffer.Address()));
  CommandBuffer commands(app);
  commands.Launch(kernel, 100);
  commands.Finalize();
  kernel.Reset();
  if (buggy) buffer.Reset();
  Require((commands.Replay() == CL_SUCCESS) == !buggy);
  app.Finish();
}
SCENARIO(ReplayOnAReleasedArgument).Finds("use-after-release", "kernel \"count_up\" was launched on");

void LeakedEventOfAReplay(bool buggy) {
  App app;
  char contents[8] = "content";
  Owned from = app.Buffer(8, CL_MEM_COPY_HOST_PTR, contents);
  Owned to = app.Buffer(8);
  CommandBuffer commands(app);
  Check(commands.Copy(from, to, 8));
  commands.Finalize();
  cl_event done = nullptr;
  Check(commands.Replay(&done));
  Require(app.Read(to, 8)[6] == 't');
  if (!buggy) Check(Release(done));
}
SCENARIO(LeakedEventOfAReplay).Finds("leak", "1 event (CommandBufferKHR)");

void SemaphoreAndItsEventsLeaked(bool buggy) {
  AddLayer();
  App app;
  cl_semaphore_khr semaphore = app.Extension<decltype(clCreateSemaphoreWithPropertiesKHR)>(
      "clCreateSemaphoreWithPropertiesKHR")(app.context, nullptr, nullptr);
  SkipUnless(semaphore != nullptr, "semaphores without properties");
  cl_event event = nullptr;
  Check(app.Extension<decltype(clEnqueueSignalSemaphoresKHR)>("clEnqueueSignalSemaphoresKHR")(
      app.queue, 1, &semaphore, nullptr, 0, nullptr, nullptr));
  Check(app.Extension<decltype(clEnqueueWaitSemaphoresKHR)>("clEnqueueWaitSemaphoresKHR")(app.queue, 1, &semaphore,
                                                                                          nullptr, 0, nullptr, &event));
  app.Finish();
  if (buggy) return;
  Check(Release(event));
  Check(app.Extension<decltype(clReleaseSemaphoreKHR)>("clReleaseSemaphoreKHR")(semaphore));
}
SCENARIO(SemaphoreAndItsEventsLeaked).Finds("leak", "1 semaphore").Finds("leak", "1 event (WaitSemaphoresKHR)");

void ObjectsOfAnUnknownFunction() {
  AddLayer();
  App app;
  const auto create = app.Extension<cl_mem(cl_context, size_t)>("clCreateBufferACME");
  for (int i = 0; i < 300; ++i) {
    app.Buffer(64);  // Its address may come back as the vendor's buffer.
    Owned foreign(create(app.context, 64));
    app.Zero(foreign, 0, 64);
    app.Finish();
  }
}
SCENARIO(ObjectsOfAnUnknownFunction).LeavesUnchecked("calls to clCreateBufferACME");

// Argument 0 is a buffer, and then `replace` makes it another, unseen by clSetKernelArg.
void LaunchWithAReplacedArgument(const App& app, cl_mem other, const std::function<void(cl_kernel)>& replace) {
  const Owned kernel = app.Kernel("zero");
  for (const bool released : {false, true}) {
    Owned earlier = app.Filled(64);
    App::SetArguments(kernel, earlier, released ? 1 : 0);
    replace(kernel);
    if (released) earlier.Reset();
    app.Launch(kernel, {});
    Require(app.Read(other, 2)[released ? 1 : 0] == 0 && (released || app.Read(earlier, 1)[0] == 1));
  }
}

void ArgumentReplacedByAnUnknownFunction() {
  AddLayer();
  const App app;
  const auto set = app.Extension<decltype(clSetKernelArg)>("clSetKernelArgACME");
  const Owned other = app.Filled(64);
  LaunchWithAReplacedArgument(app, other,
                              [&](cl_kernel kernel) { Check(set(kernel, 0, sizeof(cl_mem), other.Address())); });
}
SCENARIO(ArgumentReplacedByAnUnknownFunction)
    .Options("kernel_checks=1")
    .Prints("calls to clSetKernelArgACME (2)")
    .Prints("(0 with kernel checks)");

void ArgumentReplacedByADeviceAddress() {
  const App app;
  SkipUnless(app.ExtensionVersion("cl_ext_buffer_device_address") >= CL_MAKE_VERSION(1, 0, 0),
             "device addresses past their draft");
  const auto set = app.Extension<cl_int(cl_kernel, cl_uint, cl_ulong)>("clSetKernelArgDevicePointerEXT");
  const cl_mem_properties with_address[] = {/*CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT*/ 0x5000, CL_TRUE, 0};
  char ones[] = {1, 1};
  const Owned other(clCreateBufferWithProperties(app.context, with_address, CL_MEM_COPY_HOST_PTR, 2, ones, nullptr));
  const auto address = Ask<cl_ulong>(clGetMemObjectInfo, other, /*CL_MEM_DEVICE_ADDRESS_EXT*/ 0x5001);
  LaunchWithAReplacedArgument(app, other, [&](cl_kernel kernel) { Check(set(kernel, 0, address)); });
}
SCENARIO(ArgumentReplacedByADeviceAddress).Options("kernel_checks=1").Prints("(2 with kernel checks)");

void FunctionThatIsOnlyLookedUp() {
  AddLayer();
  const App app;
  app.Extension<void()>("clCreateBufferACME");
}
SCENARIO(FunctionThatIsOnlyLookedUp).NeverPrints("UNCHECKED");

void CoreFunctionGotByNameCountsOnce(bool buggy) {
  AddLayer();
  App app;
  const auto retain = app.Extension<decltype(clRetainMemObject)>("clRetainMemObject");
  Owned buffer = app.Buffer(64);
  Check(retain(buffer));
  if (!buggy) Check(Release(*buffer.Address()));
}
SCENARIO(CoreFunctionGotByNameCountsOnce).Finds("leak", "1 buffer");

}  // namespace
}  // namespace clsan::test
