// Handles that outlive their objects in wait lists and kernel arguments, and user events that never complete.

#include <unistd.h>
#include <csignal>
#include <thread>
#include "scenarios/harness/app.h"
#include "scenarios/harness/clock.h"

namespace clsan::test {
namespace {

void ReleasedEventInAWaitList(bool buggy) {
  App app;
  Owned buffer = app.Buffer(16);
  Owned event = app.Zero(buffer, 0, 16);
  app.Finish();
  cl_event handle = buggy ? event.Reset() : event;
  Owned later = app.Zero(buffer, 0, 16);
  NextLineIs("used");
  Require(clEnqueueMarkerWithWaitList(app.queue, 1, &handle, nullptr) ==
          (buggy ? CL_INVALID_EVENT_WAIT_LIST : CL_SUCCESS));
}
SCENARIO(ReleasedEventInAWaitList).Finds("use-after-release", "clEnqueueMarkerWithWaitList was given an event");

cl_int LaunchOne(const App& app, cl_kernel kernel) {
  const size_t one = 1;
  return clEnqueueNDRangeKernel(app.queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr);
}

void ReleasedArgumentAtLaunch(bool buggy) {
  App app;
  Owned kernel = app.Kernel("count_up");
  Owned first = app.Buffer(16);
  app.Launch(kernel, {}, first);
  app.Finish();
  NextLineIs("released");
  first.Reset();
  Owned second = app.Buffer(16);
  if (!buggy) Check(clSetKernelArg(kernel, 0, sizeof(cl_mem), second.Address()));
  NextLineIs("launched");
  Require(LaunchOne(app, kernel) == (buggy ? CL_INVALID_KERNEL_ARGS : CL_SUCCESS));
  app.Finish();
}
SCENARIO(ReleasedArgumentAtLaunch)
    .Finds("use-after-release", "kernel \"count_up\" was launched on a 16-byte buffer")
    .Prints("argument 0 \"out\"");

void ReleasedArgumentOfAClone(bool buggy) {
  App app;
  Owned kernel = app.Kernel("count_up");
  Owned buffer = app.Buffer(16);
  Check(clSetKernelArg(kernel, 0, sizeof(cl_mem), buffer.Address()));
  cl_kernel handle = clCloneKernel(kernel, nullptr);
  SkipUnless(handle != nullptr, "clCloneKernel");
  Owned clone(handle);
  if (buggy) buffer.Reset();
  Require((LaunchOne(app, clone) == CL_SUCCESS) == !buggy);
  app.Finish();
}
SCENARIO(ReleasedArgumentOfAClone).Finds("use-after-release", "was launched on a 16-byte buffer");

void ReleasedImageSetAsAnArgument(bool buggy) {
  App app;
  Owned image = app.Image(4, 4);
  Owned kernel = app.Kernel("look", "kernel void look(read_only image2d_t in, ulong scalar) {}");
  cl_mem handle = buggy ? image.Reset() : image;
  Require((clSetKernelArg(kernel, 0, sizeof(cl_mem), &handle) == CL_SUCCESS) == !buggy);
  image.Reset();
  Check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &handle));
}
SCENARIO(ReleasedImageSetAsAnArgument).Finds("use-after-release", "clSetKernelArg was given").With("/count", 1);

void ShareFor(cl_mem buffer, bool gives_back) {
  Check(clRetainMemObject(buffer));
  if (gives_back) Check(clReleaseMemObject(buffer));
}

void RetainThatLacksItsRelease(bool buggy) {
  App app;
  Owned buffer = app.Buffer(16);
  ShareFor(buffer, true);
  ShareFor(buffer, !buggy);
  ShareFor(buffer, true);
}
SCENARIO(RetainThatLacksItsRelease)
    .Finds("leak", "1 buffer")
    .With("/history/2/role", "retained")
    .With("/history/2/note", "most likely lacks its release");

void UserEventNeverCompleted(bool buggy) {
  auto* app = new App();  // Releasing a queue that is held up would hang.
  NextLineIs("created");
  Owned gate = app->UserEvent();
  NextLineIs("first awaited");
  Check(clEnqueueMarkerWithWaitList(app->queue, 1, gate.Address(), nullptr));
  if (buggy) return;
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  app->Finish();
  delete app;
}
SCENARIO(UserEventNeverCompleted).Options("min_leak_count=2").Finds("stranded-user-event", "never completed");

void KilledWhileWaitingBehindAUserEvent(bool buggy) {
  App app;
  Owned gate = app.UserEvent();
  Check(clEnqueueMarkerWithWaitList(app.queue, 1, gate.Address(), nullptr));
  const std::jthread opener([&] {
    usleep(500'000);
    buggy ? kill(getpid(), SIGKILL) : clSetUserEventStatus(gate, CL_COMPLETE);
  });
  NextLineIs("blocked");
  app.Finish();
}
SCENARIO(KilledWhileWaitingBehindAUserEvent)
    .NeedsLauncher()
    .DiesOf(SIGKILL)
    .Finds("stranded-user-event", "ended in a wait");

void UserEventThatNothingAwaits() {
  SkipUnless(!PlatformIs("NVIDIA"), "a way to release a context whose user event was never set");
  App().UserEvent();
}
SCENARIO(UserEventThatNothingAwaits);

// A pool that stops growing is the correct twin.
void HoardEvents(bool buggy, bool stalls) {
  App app;
  std::vector<Owned<cl_event>> kept;
  for (int request = 0; request < 150; ++request) {
    for (int i = 0; i < 10 && (buggy || request < 30); ++i)
      Check(clSetUserEventStatus(kept.emplace_back(app.UserEvent()), CL_COMPLETE));
    app.Finish();
    AdvanceClock(stalls && request % 60 == 59 ? 1000 : 10);
  }
}

void EventsHoardedUntilExit(bool buggy) { HoardEvents(buggy, /*stalls=*/false); }
SCENARIO(EventsHoardedUntilExit).Finds("growth", "live events from one site keep rising");

void EventsHoardedBetweenStalls(bool buggy) { HoardEvents(buggy, /*stalls=*/true); }
SCENARIO(EventsHoardedBetweenStalls).NeedsLauncher().Finds("growth", "live events from one site keep rising");

}  // namespace
}  // namespace clsan::test
