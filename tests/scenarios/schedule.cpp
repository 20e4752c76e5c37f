// When the guard bands are checked: no order of launches, waits and releases may lose an overrun or invent one.

#include <cstdlib>

#include "clsan/clsan.h"
#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr int kSize = 64;

// Its launches all have one shape, so only the first is checked at once.
struct Scatter {
  explicit Scatter(App& app) : app(app) {}

  void Run(cl_mem target, bool stray) {
    const int where = stray ? kSize : 0;
    Check(clEnqueueFillBuffer(app.queue, index, &where, sizeof where, 0, sizeof where, 0, nullptr, nullptr));
    app.Launch(kernel, {}, index, target);
  }

  App& app;
  Owned<cl_kernel> kernel = app.Kernel("zero_at");
  Owned<cl_mem> index = app.Buffer(sizeof(int));
};

void StrayLaunchAmongInnocentOnes(bool buggy) {
  App app;
  Scatter scatter(app);
  Owned buffer = app.Buffer(kSize);
  for (int i = 0; i < 10; ++i) {
    NextLineIs("launched");
    scatter.Run(buffer, buggy && i == 5);
    app.Zero(buffer, 0, kSize);
  }
  app.Finish();
}

void LateHitNamesItsSuspects(bool buggy) { StrayLaunchAmongInnocentOnes(buggy); }
SCENARIO(LateHitNamesItsSuspects)
    .Finds("out-of-bounds-write", "one of the kernels \"zero_at\", \"zero\" wrote 1 byte past the end")
    .Prints("18 launches since the last clean check");

void EveryLaunchNamesTheCulprit(bool buggy) { StrayLaunchAmongInnocentOnes(buggy); }
SCENARIO(EveryLaunchNamesTheCulprit)
    .Options("check=every-launch")
    .Finds("out-of-bounds-write", "kernel \"zero_at\" wrote 1 byte past the end")
    .With("/count", 1)
    .NeverPrints("since the last clean check");

void NewShapeIsCheckedAtOnce(bool buggy) {
  App app;
  Scatter innocent(app);
  Owned buffer = app.Buffer(kSize);
  for (int i = 0; i < 6; ++i) {
    innocent.Run(buffer, false);
    app.Zero(buffer, 0, buggy && i == 3 ? kSize + 2 : kSize);
  }
  app.Finish();
}
SCENARIO(NewShapeIsCheckedAtOnce).Finds("out-of-bounds-write", "kernel \"zero\" wrote 2 bytes").NeverPrints("zero_at");

void RepeatedOverrunIsOneFinding(bool buggy) {
  App app;
  Owned buffer = app.Buffer(kSize);
  for (int i = 0; i < 5; ++i) {
    app.Zero(buffer, 0, buggy ? kSize + 1 : kSize);
    clsan_check_guards();  // Damage counts again only once the band has been repaired.
  }
  app.Finish();
}
SCENARIO(RepeatedOverrunIsOneFinding).Finds("out-of-bounds-write", "1 byte past the end").With("/count", 5);

// The culprit is neither the first suspect nor the last, and no launch has a new shape.
void EveryLaunchPicksOneOfManyRepeatedLaunches(bool buggy) {
  App app;
  Owned buffer = app.Buffer(1001);
  Owned index = app.Filled(sizeof(int), 0);
  Owned poke = app.Kernel("zero_at");
  static constexpr int kPast = 1003;
  static constexpr int kInside = 1000;
  for (int round = 0; round < 30; ++round) {
    app.Zero(buffer, 0, 8);
    Check(clEnqueueWriteBuffer(app.queue, index, CL_FALSE, 0, sizeof(int), buggy && round == 25 ? &kPast : &kInside, 0,
                               nullptr, nullptr));
    app.Launch(poke, {}, index, buffer);
    app.Zero(buffer, 8, 8);
  }
  app.Finish();
}
SCENARIO(EveryLaunchPicksOneOfManyRepeatedLaunches)
    .Options("check=every-launch")
    .Finds("out-of-bounds-write", "kernel \"zero_at\" wrote 1 byte as far as 3 past the end of")
    .Prints("the first launch to do damage");

void BufferReleasedBeforeItsCheck(bool buggy) {
  App app;
  Scatter scatter(app);
  NextLineIs("created");
  Owned buffer = app.Buffer(kSize);
  for (const bool stray : {false, buggy}) scatter.Run(buffer, stray);
  buffer.Reset();
  app.Finish();
}
SCENARIO(BufferReleasedBeforeItsCheck).Finds("out-of-bounds-write", "kernel \"zero_at\"");

void OneOfManyShortLivedBuffers(bool buggy) {
  App app;
  Scatter scatter(app);
  for (int i = 0; i < 600; ++i) {
    NextLineIs("created");
    Owned buffer = app.Buffer(kSize);
    scatter.Run(buffer, buggy && i == 300);
    if (i % 50 == 0) app.Finish();
  }
  app.Finish();
}
SCENARIO(OneOfManyShortLivedBuffers).Finds("out-of-bounds-write", "1 byte past the end").With("/count", 1);

void ReusedPaddingDoesNotBlameItsNextUser(bool buggy) {
  App app;
  Scatter scatter(app);
  for (const bool stray : {false, buggy}) scatter.Run(app.Buffer(kSize), stray);
  app.Finish();
  for (int i = 0; i < 5; ++i) {
    app.Zero(app.Buffer(kSize), 0, kSize);
    app.Finish();
  }
}
SCENARIO(ReusedPaddingDoesNotBlameItsNextUser)
    .Finds("out-of-bounds-write", "kernel \"zero_at\"")
    .With("/count", 1)
    .NeverPrints("\"zero\"");

void ExitWithoutWaiting(bool buggy) {
  static App app;
  static Scatter scatter(app);
  static Owned buffer = app.Buffer(kSize);
  scatter.Run(buffer, false);
  app.Finish();  // PoCL crashes, with or without clsan, if exit finds it compiling a kernel.
  scatter.Run(buffer, buggy);
  std::exit(0);
}
SCENARIO(ExitWithoutWaiting).Finds("out-of-bounds-write", "1 byte past the end");

// It hangs if clsan waits for the held-up launch.
void LaunchBehindAUserEvent(bool buggy) {
  App app;
  Owned gate = app.UserEvent();
  Owned buffer = app.Buffer(kSize);
  app.Zero(buffer, 0, buggy ? kSize + 3 : kSize, {.after = gate});
  Owned other_queue = app.Queue();
  app.Zero(app.Buffer(kSize), 0, kSize, {.queue = other_queue});
  Check(clFinish(other_queue));
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  app.Finish();
}
SCENARIO(LaunchBehindAUserEvent).Finds("out-of-bounds-write", "3 bytes past the end");

void OutOfOrderQueue(bool buggy) {
  App app;
  Owned queue = app.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  // PoCL 3 aborts if a kernel gets a wider range than ever before while it is running.
  app.Zero(app.Buffer(kSize + 5), 0, kSize + 5);
  app.Finish();
  std::vector<Owned<cl_mem>> buffers;
  for (int i = 0; i < 8; ++i) {
    buffers.push_back(app.Buffer(kSize));
    Owned first = app.Zero(buffers.back(), 0, kSize, {.queue = queue});
    app.Zero(buffers.back(), 0, buggy && i == 4 ? kSize + 5 : kSize, {.queue = queue, .after = first});
  }
  Check(clFinish(queue));
}
SCENARIO(OutOfOrderQueue).Finds("out-of-bounds-write", "5 bytes past the end").With("/count", 1);

void BufferPassedBetweenQueues(bool buggy) {
  App app;
  Owned second_queue = app.Queue();
  Owned buffer = app.Buffer(kSize);
  Owned first = app.Zero(buffer, 0, kSize);
  Flush(app.queue);
  NextLineIs("launched");
  Owned second = app.Zero(buffer, 0, buggy ? kSize + 7 : kSize, {.queue = second_queue, .after = first});
  Check(clWaitForEvents(1, second.Address()));
}
SCENARIO(BufferPassedBetweenQueues).Finds("out-of-bounds-write", "7 bytes past the end");

}  // namespace
}  // namespace clsan::test
