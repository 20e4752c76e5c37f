// A launch that repeats takes a short way, as does an event that is soon released. Nothing may be missed for that.

#include <clsan/clsan.h>

#include <cstdlib>
#include <deque>
#include <functional>
#include <thread>

#include "scenarios/harness/app.h"
#include "scenarios/harness/clock.h"

namespace clsan::test {
namespace {

constexpr int kRepeats = 20;

struct Repeater {
  // All from one site. `before_last` comes when the launch has long been routine. Returns the error of the last.
  cl_int Run(cl_mem target, const std::function<void()>& before_last, bool with_events = false) {
    AdvanceClock(0);
    App::SetArguments(kernel, target, 0);
    cl_int error = CL_SUCCESS;
    for (int i = 0; i < kRepeats && error == CL_SUCCESS; ++i) {
      if (i == kRepeats - 1) before_last();
      cl_event done = nullptr;
      const size_t one = 1;
      error = clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &one, after ? 1 : 0, after ? &after : nullptr,
                                     with_events ? &done : nullptr);
      if (done) last_event = Owned(done).Reset();
    }
    return error;
  }

  void UseUpTimeForNewShapes(cl_mem buffer) {
    AdvanceClock(0);
    for (size_t size = 1; size < 200; ++size) app.Zero(buffer, 0, size);
    clsan_check_guards();
  }

  App app;
  Owned<cl_kernel> kernel = app.Kernel("zero");
  cl_command_queue queue = app.queue;
  size_t offset = 0;
  size_t global = 1;
  cl_event after = nullptr;
  cl_event last_event = nullptr;
};

void RepeatOnAReleasedBuffer(bool buggy) {
  Repeater repeater;
  Owned buffer = repeater.app.Buffer(64);
  const cl_int error = repeater.Run(buffer, [&] { buggy ? buffer.Reset() : nullptr; });
  Require(error == (buggy ? CL_INVALID_KERNEL_ARGS : CL_SUCCESS));
  repeater.app.Finish();
}
SCENARIO(RepeatOnAReleasedBuffer).Finds("use-after-release", "was launched on a 64-byte buffer");

void RepeatOnAReleasedQueue(bool buggy) {
  Repeater repeater;
  Owned queue = repeater.app.Queue();
  repeater.queue = queue;
  const cl_int error = repeater.Run(repeater.app.Buffer(64), [&] {
    Check(clFinish(queue));
    if (buggy) queue.Reset();
  });
  Require(error == (buggy ? CL_INVALID_COMMAND_QUEUE : CL_SUCCESS));
}
SCENARIO(RepeatOnAReleasedQueue).Finds("use-after-release", "was given a queue");

void RepeatWhileMapped(bool buggy) {
  Repeater repeater;
  const Owned buffer = repeater.app.Filled(64);
  void* mapped = nullptr;
  Check(repeater.Run(buffer, [&] {
    mapped = repeater.app.Map(buffer, CL_MAP_WRITE, 0, 64);
    if (!buggy) repeater.app.Unmap(buffer, mapped);
  }));
  if (buggy) repeater.app.Unmap(buffer, mapped);
  repeater.app.Finish();
}
SCENARIO(RepeatWhileMapped).Finds("use-while-mapped", "kernel \"zero\"");

void RepeatWithAWiderRange(bool buggy) {
  Repeater repeater;
  Check(repeater.Run(repeater.app.Buffer(64), [&] { repeater.global = buggy ? 65 : 64; }));
  repeater.app.Finish();
}
SCENARIO(RepeatWithAWiderRange).Finds("out-of-bounds-write", "1 byte past the end").NeverPrints("in one or more");

// The batch that finds it must know of every launch, and of the widest.
void RepeatWhenNewShapesHaveNoTimeLeft(bool buggy) {
  Repeater repeater;
  const Owned buffer = repeater.app.Buffer(200);
  Check(repeater.Run(buffer, [&] { repeater.UseUpTimeForNewShapes(buffer); }));
  clsan_check_guards();
  Check(repeater.Run(buffer, [&] { repeater.global = buggy ? 203 : 200; }));
}
SCENARIO(RepeatWhenNewShapesHaveNoTimeLeft)
    .Finds("out-of-bounds-write", "3 bytes past the end")
    .Prints("at most global size 203")
    .Prints("one or more of the 20 launches")
    .Records("/summary/launches", 2 * kRepeats + 199);

void RepeatWithAnOffsetWhenNewShapesHaveNoTimeLeft(bool buggy) {
  Repeater repeater;
  const Owned buffer = repeater.app.Buffer(200);
  repeater.UseUpTimeForNewShapes(buffer);
  repeater.global = 100;
  Check(repeater.Run(buffer, [&] { repeater.offset = 190, repeater.global = buggy ? 11 : 10; }));
}
SCENARIO(RepeatWithAnOffsetWhenNewShapesHaveNoTimeLeft)
    .Finds("out-of-bounds-write", "1 byte past the end")
    .Prints("at most global size 11");

void RepeatBehindAReleasedEvent(bool buggy) {
  Repeater repeater;
  const Owned buffer = repeater.app.Buffer(64);
  Owned earlier = repeater.app.Zero(buffer, 0, 1);
  repeater.after = earlier;
  const cl_int error = repeater.Run(buffer, [&] { buggy ? earlier.Reset() : nullptr; });
  Require(error == (buggy ? CL_INVALID_EVENT_WAIT_LIST : CL_SUCCESS));
  repeater.app.Finish();
}
SCENARIO(RepeatBehindAReleasedEvent).Finds("use-after-release", "was given an event");

// Only the last repeat's wait list puts the other queue's upload before the program's wait.
void RepeatBehindAnotherQueue(bool buggy) {
  Repeater repeater;
  const Owned buffer = repeater.app.Buffer(64);
  const Owned uploaded = repeater.app.Buffer(4096);
  const Owned other = repeater.app.Queue();
  void* source = std::calloc(1, 4096);
  cl_event upload = nullptr;
  Check(clEnqueueWriteBuffer(other, uploaded, CL_FALSE, 0, 4096, source, 0, nullptr, &upload));
  const Owned owned_upload(upload);
  Flush(other);
  const Owned earlier = repeater.app.Zero(buffer, 0, 1);
  repeater.after = earlier;
  Check(repeater.Run(buffer, [&] { repeater.after = buggy ? earlier : owned_upload; }));
  repeater.app.Finish();
  std::free(source);
  Check(clFinish(other));
}
SCENARIO(RepeatBehindAnotherQueue).NeedsPreload().Finds("freed-while-in-use", "clEnqueueWriteBuffer");

// Its plan stands only until the time for another padded copy has come.
void RepeatOnASubBufferGetsItsTurn(bool buggy) {
  Repeater repeater;
  const Owned arena = repeater.app.Filled(4096);
  const Owned slice = App::SubBuffer(arena, 0, 64);
  repeater.UseUpTimeForNewShapes(repeater.app.Buffer(200));
  for (int round = 0; round < 10; ++round) {
    Check(repeater.Run(slice, [&] {
      if (round == 8) repeater.global = buggy ? 65 : 64;
    }));
    if (round == 8) Require(clsan_check_guards() == 0), AdvanceClock(100);
  }
  repeater.app.Finish();
}
SCENARIO(RepeatOnASubBufferGetsItsTurn).Finds("out-of-bounds-write", "1 byte past the end of a 64-byte sub-buffer");

void RepeatOnFreedHostMemory(bool buggy) {
  Repeater repeater;
  void* storage = std::aligned_alloc(4096, 4096);
  {
    const Owned buffer = repeater.app.Buffer(4096, CL_MEM_USE_HOST_PTR, storage);
    // The early rounds use up the time for padded copies. No wait covers the last launch.
    for (int round = 0; round < 10; ++round) Check(repeater.Run(buffer, [&] { repeater.app.Finish(); }));
    if (buggy) std::free(storage);
    repeater.app.Finish();
  }
  if (!buggy) std::free(storage);
}
SCENARIO(RepeatOnFreedHostMemory)
    .NeedsPreload()
    .Finds("freed-while-in-use", "before the program had waited for kernel \"zero\"");

void RepeatsOfTwoKernelsOnFreedSvm(bool buggy) {
  const App app;
  const Owned<cl_kernel> kernels[] = {app.Kernel("first", "kernel void first(global int* n) { ++*n; }"),
                                      app.Kernel("second", "kernel void second(global int* n) { --*n; }")};
  void* svm = app.SvmAlloc(64);
  for (cl_kernel kernel : kernels) App::SetArguments(kernel, svm);
  for (int i = 0; i < 27; ++i) {
    app.Launch(kernels[i % 2], {});
    if (i == 11) app.Finish();
  }
  if (!buggy) app.Finish();
  clSVMFree(app.context, svm);
  app.Finish();
}
SCENARIO(RepeatsOfTwoKernelsOnFreedSvm).Finds("freed-while-in-use", "waited for kernel \"first\"");

void RefusedArgumentLeavesTheOldOneBound(bool buggy) {
  Repeater repeater;
  Owned buffer = repeater.app.Buffer(64);
  const cl_int error = repeater.Run(buffer, [&] {
    SkipUnless(clSetKernelArg(repeater.kernel, 0, 3, nullptr) != CL_SUCCESS, "a check of a null argument's size");
    if (buggy) buffer.Reset();
  });
  Require(error == (buggy ? CL_INVALID_KERNEL_ARGS : CL_SUCCESS));
  repeater.app.Finish();
}
SCENARIO(RefusedArgumentLeavesTheOldOneBound)
    .IsRefused()
    .Finds("use-after-release", "was launched on a 64-byte buffer");

void EventOfARepeatReleasedTwice(bool buggy) {
  Repeater repeater;
  const Owned buffer = repeater.app.Buffer(64);
  Check(repeater.Run(
      buffer, [] {}, /*with_events=*/true));
  if (buggy) Require(clReleaseEvent(repeater.last_event) == CL_INVALID_EVENT);
  repeater.app.Finish();
}
SCENARIO(EventOfARepeatReleasedTwice)
    .Finds("over-release", "clReleaseEvent on an event")
    .Records("/summary/objects", 5 + kRepeats);

void OlderEventReleasedTwice(bool buggy) {
  App app;
  const Owned buffer = app.Buffer(64);
  Owned event = app.Zero(buffer, 0, 1);
  app.Finish();
  NextLineIs("released");
  cl_event released = event.Reset();
  if (buggy) Require(clReleaseEvent(released) == CL_INVALID_EVENT);
}
SCENARIO(OlderEventReleasedTwice).Finds("over-release", "clReleaseEvent on an event");

void RingOfEventsLosesOne(bool buggy) {
  App app;
  const Owned buffer = app.Buffer(64);
  std::deque<Owned<cl_event>> ring;
  for (int i = 0; i < 500; ++i) {
    ring.push_back(app.Zero(buffer, 0, 1, {.after = ring.empty() ? nullptr : cl_event{ring.back()}}));
    if (buggy && i == 300) ring.front().Leak();
    if (ring.size() > 64) ring.pop_front();
  }
  app.Finish();
}
SCENARIO(RingOfEventsLosesOne).Finds("leak", "1 event").Records("/summary/launches", 500);

void ThreadsLeakAFewOfManyEvents(bool buggy) {
  const App app;
  std::jthread threads[4];
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 1000; ++i) {
        Owned event = app.UserEvent();
        Check(clSetUserEventStatus(event, CL_COMPLETE));
        if (buggy && i % 10 == 9) event.Leak();
      }
    });
  }
}
SCENARIO(ThreadsLeakAFewOfManyEvents).Finds("leak", "400 events").Records("/summary/objects", 4002);

void ThreadsRepeatOnOneQueue(bool buggy) {
  const App app;
  const Owned program = app.Program();
  std::jthread threads[4];
  for (std::jthread& thread : threads) {
    thread = std::jthread([&, overruns = buggy && &thread == threads] {
      const Owned kernel(clCreateKernel(program, "zero", nullptr));
      const Owned buffer = app.Buffer(64);
      for (int i = 0; i < 500; ++i) app.Launch(kernel, {}, buffer, overruns && i == 400 ? 64 : i % 64);
      app.Finish();
    });
  }
}
SCENARIO(ThreadsRepeatOnOneQueue)
    .Finds("out-of-bounds-write", "1 byte past the end")
    .Records("/summary/launches", 2000);

}  // namespace
}  // namespace clsan::test
