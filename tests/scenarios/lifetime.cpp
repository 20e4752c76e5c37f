// Releases too many, dead handles, and releases made in unusual places.

#include <atomic>
#include <csignal>
#include <cstdio>
#include <thread>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

void BufferReleasedTwice(bool buggy) {
  App app;
  NextLineIs("created");
  Owned buffer = app.Buffer(64);
  NextLineIs("released");
  cl_mem dead = buffer.Reset();
  NextLineIs("released again");
  if (buggy) Require(Release(dead) == CL_INVALID_MEM_OBJECT);
}
SCENARIO(BufferReleasedTwice).Finds("over-release", "clReleaseMemObject on a 64-byte buffer");

// The driver's count is still above zero here, so it would take the release.
void ContextReleasedTwiceWhileItsQueueLives(bool buggy) {
  App app;
  cl_context released = app.context.Reset();
  if (buggy) Require(Release(released) == CL_INVALID_CONTEXT);
  app.Finish();
}
SCENARIO(ContextReleasedTwiceWhileItsQueueLives).Finds("over-release", "clReleaseContext");

void EventsReleasedTwiceInALoop(bool buggy) {
  App app;
  for (int i = 0; i < 7; ++i) {
    Owned event = app.UserEvent();
    Check(clSetUserEventStatus(event, CL_COMPLETE));
    cl_event dead = event.Reset();
    if (buggy) Release(dead);
  }
}
SCENARIO(EventsReleasedTwiceInALoop).Finds("over-release", "clReleaseEvent").With("/count", 7).Prints("seen 7 times");

void StaleReleaseSparesTheNextBuffer(bool buggy) {
  App app;
  cl_mem dead = app.Filled(64).Reset();
  Owned next = app.Filled(64);
  if (buggy) Release(dead);
  app.Read(next, 64);
}
SCENARIO(StaleReleaseSparesTheNextBuffer).Finds("over-release", "a 64-byte buffer");

void ReadOfAReleasedBuffer(bool buggy) {
  App app;
  Owned buffer = app.Filled(64);
  cl_mem handle = buggy ? buffer.Reset() : buffer;
  char bytes[64];
  NextLineIs("used");
  const cl_int error = clEnqueueReadBuffer(app.queue, handle, CL_TRUE, 0, 64, bytes, 0, nullptr, nullptr);
  Require(error == (buggy ? CL_INVALID_MEM_OBJECT : CL_SUCCESS));
}
SCENARIO(ReadOfAReleasedBuffer).Finds("use-after-release", "clEnqueueReadBuffer was given a 64-byte buffer");

void HandleOfTheWrongType(bool buggy) {
  App app;
  Owned buffer = app.Buffer(64);
  cl_command_queue queue = buggy ? reinterpret_cast<cl_command_queue>(*buffer.Address()) : app.queue;
  Require(clFlush(queue) == (buggy ? CL_INVALID_COMMAND_QUEUE : CL_SUCCESS));
}
SCENARIO(HandleOfTheWrongType).Finds("invalid-handle", "where it takes a cl_command_queue");

void RootDeviceIsNotCounted() {
  Check(clRetainDevice(TestDevice()));
  for (int i = 0; i < 3; ++i) Check(clReleaseDevice(TestDevice()));
  App().Finish();
}
SCENARIO(RootDeviceIsNotCounted);

void ContextRegainedFromItsQueue() {
  SkipUnless(!PlatformIs("Intel"), "retains of a released context");
  App app;
  app.context.Reset();
  auto context = Ask<cl_context>(clGetCommandQueueInfo, app.queue, CL_QUEUE_CONTEXT);
  Check(clRetainContext(context));
  Check(Release(context));
}
SCENARIO(ContextRegainedFromItsQueue);

// Made before main, so destroyed after any exit handler that clsan registers at the first OpenCL call.
std::optional<Owned<cl_mem>> global_buffer;

void ReleaseInAStaticDestructor(bool buggy) {
  global_buffer.emplace(App().Buffer(64));
  if (buggy) Check(clRetainMemObject(*global_buffer));
}
SCENARIO(ReleaseInAStaticDestructor).Finds("leak", "1 buffer").With("/history/1/role", "released");

struct Handover {
  cl_mem buffer;
  std::atomic<bool> done = false;

  static void Finish(void* data) {
    auto& handover = *static_cast<Handover*>(data);
    if (handover.buffer) Check(Release(handover.buffer));
    handover.done = true;
  }
  void Await() const {
    while (!done) std::this_thread::yield();
  }
};

void ReleaseInAnEventCallback(bool buggy) {
  App app;
  cl_mem buffer = app.Buffer(64).Leak();
  Handover handover{buggy ? nullptr : buffer};
  Owned gate = app.UserEvent();
  Owned event = app.Zero(buffer, 0, 64, {.after = gate});
  const auto callback = [](cl_event, cl_int, void* data) { Handover::Finish(data); };
  Check(clSetEventCallback(event, CL_COMPLETE, callback, &handover));
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  app.Finish();
  handover.Await();
}
SCENARIO(ReleaseInAnEventCallback).Finds("leak", "1 buffer");

// It hangs if clsan holds on to the released buffer.
void ReleaseInADestructorCallback(bool buggy) {
  App app;
  cl_mem companion = app.Buffer(128).Leak();
  Handover handover{buggy ? nullptr : companion};
  Owned buffer = app.Buffer(64);
  const auto callback = [](cl_mem, void* data) { Handover::Finish(data); };
  Check(clSetMemObjectDestructorCallback(buffer, callback, &handover));
  buffer.Reset();
  handover.Await();
}
SCENARIO(ReleaseInADestructorCallback).Finds("leak", "of 128 bytes");

void ThreadsShareAContext(bool buggy) {
  App app;
  Owned shared = app.Buffer(8);
  Owned program = app.Program();
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      Owned queue = app.Queue();
      Owned kernel(clCreateKernel(program, "zero", nullptr));
      for (int i = 0; i < 100; ++i) {
        Check(clRetainMemObject(shared));
        Owned buffer = app.Buffer(64);
        app.Launch(kernel, {.global = 64, .queue = queue}, buffer, 0);
        if (i % 10 == 0) Check(clFinish(queue));
        if (buggy && i == 50) buffer.Leak();
        Check(Release(shared));
      }
      Check(clFinish(queue));
    });
  }
}
SCENARIO(ThreadsShareAContext).Finds("leak", "4 buffers").With("/bytes", 256).Prints("400 launches");

void FindingOutlivesAKill(bool buggy) {
  App app;
  cl_mem dead = app.Buffer(64).Reset();
  if (!buggy) return;
  Release(dead);
  std::raise(SIGKILL);
}
SCENARIO(FindingOutlivesAKill).Finds("over-release", "clReleaseMemObject").DiesOf(SIGKILL);

void OutputLeftInTheStdioBuffer(bool buggy) {
  App app;
  if (buggy) app.queue.Leak();
  std::printf("not flushed");
}
SCENARIO(OutputLeftInTheStdioBuffer).Finds("leak", "1 queue");

}  // namespace
}  // namespace clsan::test
