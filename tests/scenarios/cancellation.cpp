// Commands that never run, because a user event is set to an error.

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

// Cancelling races with the writing of the new buffer's bands. Each size is new, so that no pooled buffer fits.
void CancelLaunches(App& app) {
  for (size_t round = 0; round < 100; ++round) {
    Owned queue = app.Queue();
    Owned gate = app.UserEvent();
    Owned buffer = app.Buffer(100 + 4096 * round);
    Owned cancelled = app.Zero(buffer, 0, 100, {.queue = queue, .after = gate});
    Check(clSetUserEventStatus(gate, CL_OUT_OF_RESOURCES));
    clWaitForEvents(1, cancelled.Address());
    clFinish(queue);
  }
}

void LaunchCancelledByAUserEvent() {
  App app;
  CancelLaunches(app);
}
SCENARIO(LaunchCancelledByAUserEvent);

void OverrunAfterCancelledLaunches(bool buggy) {
  App app;
  CancelLaunches(app);
  Owned gate = app.UserEvent();
  Owned buffer = app.Buffer(50);
  app.Zero(buffer, 0, buggy ? 53 : 50, {.after = gate});
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  app.Finish();
}
SCENARIO(OverrunAfterCancelledLaunches).Finds("out-of-bounds-write", "3 bytes past");

// The wait for the failed marker must not be taken to prove that its other user event has been set.
void UserEventOutlivesACommandThatFailed() {
  SkipUnless(PlatformIs("Portable"), "a driver that fails a command before all of its events are set");
  App app;
  const Owned buffer = app.Filled(64);
  const Owned<cl_event> gates[] = {app.UserEvent(), app.UserEvent()};
  const Owned<cl_command_queue> queues[] = {app.Queue(), app.Queue()};
  const cl_event both[] = {gates[0], gates[1]};
  cl_event failed = nullptr;
  Check(clEnqueueMarkerWithWaitList(queues[0], 2, both, &failed));
  const Owned kept(failed);  // PoCL touches it when the other event is set, though it has freed it by then.
  Flush(queues[0]);
  Check(clSetUserEventStatus(gates[0], CL_OUT_OF_RESOURCES));
  clWaitForEvents(1, &failed);
  void* mapped = app.Map(buffer, CL_MAP_WRITE, 0, 64);
  app.Zero(buffer, 0, 64, {.queue = queues[1], .after = gates[1]});
  app.Unmap(buffer, mapped);
  app.Finish();
  Check(clSetUserEventStatus(gates[1], CL_COMPLETE));
  Check(clFinish(queues[1]));
}
SCENARIO(UserEventOutlivesACommandThatFailed);

// Drivers refuse such a launch, cancel it, or never start it. So nothing waits for it.
void LaunchBehindAnEventThatHasFailed() {
  App app;
  Owned doomed = app.Queue();
  Owned gate = app.UserEvent();
  Owned buffer = app.Buffer(100);
  Owned kernel = app.Kernel("zero");
  Check(clSetUserEventStatus(gate, CL_OUT_OF_RESOURCES));
  App::SetArguments(kernel, buffer, 0);
  const size_t size = 100;
  clEnqueueNDRangeKernel(doomed, kernel, 1, nullptr, &size, nullptr, 1, gate.Address(), nullptr);
  clFlush(doomed);
  app.Zero(buffer, 0, size);
  Require(app.Read(buffer, size) == std::vector<unsigned char>(size));
}
SCENARIO(LaunchBehindAnEventThatHasFailed);

}  // namespace
}  // namespace clsan::test
