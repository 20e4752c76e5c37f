// Which launch it was, and stopping inside it.

#include <csignal>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr int kLaunches = 400;
constexpr int kFaultyLaunch = 237;

volatile sig_atomic_t launch_under_way = 0;
volatile sig_atomic_t trapped_launch = 0;

// The faulty one has the same range and the same scalars as the others: only its data differs.
void LaunchMany(bool buggy, bool catches_trap = false, bool in_sub_buffer = false) {
  App app;
  const Owned kernel = app.Kernel("advance", R"(
    kernel void advance(global int* clock, global float* out, int n, float scale) {
      out[++*clock == 237 ? n : 0] = scale;
    })");
  const Owned other = app.Buffer(4);
  const Owned clock = app.Filled(4, 0);
  const Owned parent = app.Filled(4096);
  const Owned out = in_sub_buffer ? App::SubBuffer(parent, 0, 400) : app.Buffer(400);
  app.Zero(other, 0, 1);
  for (int launch = 1; launch <= kLaunches; ++launch) {
    // A driver's compiler may install its own at any time.
    if (catches_trap) std::signal(SIGTRAP, [](int) { trapped_launch = launch_under_way; });
    launch_under_way = launch;
    app.Launch(kernel, {}, clock, out, buggy ? 100 : 99, 2.5F);
    launch_under_way = 0;
  }
  app.Finish();
}

void NamesTheLaunch(Scenario& scenario) {
  scenario.Finds("out-of-bounds-write", "kernel \"advance\" wrote 4 bytes")
      .With("/launches/0/kernel_number", kFaultyLaunch)
      .With("/launches/0/number", kFaultyLaunch + 1)
      .With("/launches/0/scalars/1", "scale = 2.5")
      .Prints("first in launch 237 of this kernel (238 of the process), with n = ");
}

void OneBadLaunchOfMany(bool buggy) { LaunchMany(buggy); }
SCENARIO(OneBadLaunchOfMany).Options("check=every-launch").Also(NamesTheLaunch);

void OneBadLaunchOfManyWithKernelChecks(bool buggy) { LaunchMany(buggy); }
SCENARIO(OneBadLaunchOfManyWithKernelChecks).Options("kernel_checks=1").Also(NamesTheLaunch);

void ExpectTrap(bool buggy, bool in_sub_buffer) {
  LaunchMany(buggy, /*catches_trap=*/true, in_sub_buffer);
  Require(trapped_launch == (buggy ? kFaultyLaunch : 0));
}

void TrapInTheBadLaunch(bool buggy) { ExpectTrap(buggy, /*in_sub_buffer=*/false); }
SCENARIO(TrapInTheBadLaunch).Options("synchronous=1:trap_on_error=1").Also(NamesTheLaunch);

void TrapInTheBadLaunchOnASubBuffer(bool buggy) { ExpectTrap(buggy, /*in_sub_buffer=*/true); }
SCENARIO(TrapInTheBadLaunchOnASubBuffer).Options("synchronous=1:trap_on_error=1").Also(NamesTheLaunch);

void TrapInTheBadLaunchWithKernelChecks(bool buggy) { ExpectTrap(buggy, /*in_sub_buffer=*/false); }
SCENARIO(TrapInTheBadLaunchWithKernelChecks)
    .Options("synchronous=1:trap_on_error=1:kernel_checks=1")
    .Also(NamesTheLaunch);

void SynchronousLaunchBehindAUserEvent(bool buggy) {
  App app;
  const Owned buffer = app.Buffer(100);
  const Owned gate = app.UserEvent();
  app.Zero(buffer, 0, buggy ? 101 : 100, {.after = gate});
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  app.Finish();
}
SCENARIO(SynchronousLaunchBehindAUserEvent)
    .Options("synchronous=1")
    .Finds("out-of-bounds-write", "1 byte past the end")
    .LeavesUnchecked("held up by a user event");

// clsan's own wait must not pass for the program's.
void SynchronousLaunchesStillRace(bool buggy) {
  App app;
  const Owned second = app.Queue();
  const Owned buffer = app.Buffer(100);
  const Owned first_done = app.Zero(buffer, 0, 100);
  Flush(app.queue);
  app.Zero(buffer, 0, 100, {.queue = second, .after = buggy ? nullptr : static_cast<cl_event>(first_done)});
  Check(clFinish(second));
  app.Finish();
}
SCENARIO(SynchronousLaunchesStillRace)
    .Options("synchronous=1")
    .Finds("command-race", "nothing orders the two")
    .With("/launches/0/scalars/0", "first = 0");

}  // namespace
}  // namespace clsan::test
