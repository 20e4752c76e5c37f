// What is proved at a launch, and that a verdict is never used for another. tests/unit/prover_test.cpp has the prover.

#include <atomic>
#include <cstdio>
#include <thread>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr const char* kOn = "kernel_checks=1";
constexpr const char* kShifted =
    "kernel void k(global const char* in, global char* out, int shift) {\n"
    "  out[get_global_id(0)] = in[get_global_id(0) + shift];\n}";
constexpr const char* kGather = "kernel void gather(global int* data, global const int* at) { *data = data[*at]; }";

Owned<cl_mem> Holding(const App& app, int value) { return app.Buffer(sizeof value, CL_MEM_COPY_HOST_PTR, &value); }

// Launches 60 times from one line. `change` makes the launch a bad one, or a right one again.
void RepeatWithOneChange(bool buggy, const auto& change) {
  App app;
  const Owned kernel = app.Kernel("k", kShifted);
  const Owned in = app.Filled(16);
  const Owned out = app.Buffer(64);
  App::SetArguments(kernel, in, out, 0);
  app.Launch(kernel, {.global = 1});
  app.Finish();
  for (int turn = 1; turn < 60; ++turn) {
    size_t global = 16;
    size_t offset = 0;
    const size_t local = 1;
    change(app, kernel, buggy && turn % 20 == 10, global, offset);
    Check(clEnqueueNDRangeKernel(app.queue, kernel, 1, &offset, &global, &local, 0, nullptr, nullptr));
    app.Finish();
  }
}

void ExpectThreeBadLaunches(Scenario& scenario) {
  scenario.Options(kOn)
      .Finds("out-of-bounds-read", "read 1 byte at offset")
      .With("/count", 3)
      .Records("/summary/checked_launches", 60)
      .Records("/summary/proved_launches", 57);
}

void SomeRepeatsHaveAWiderRange(bool buggy) {
  RepeatWithOneChange(buggy, [](App&, cl_kernel, bool bad, size_t& global, size_t&) { global += bad; });
}
SCENARIO(SomeRepeatsHaveAWiderRange).Also(ExpectThreeBadLaunches);

void SomeRepeatsHaveAnOffset(bool buggy) {
  RepeatWithOneChange(buggy, [](App&, cl_kernel, bool bad, size_t&, size_t& offset) { offset = bad; });
}
SCENARIO(SomeRepeatsHaveAnOffset).Also(ExpectThreeBadLaunches);

void SomeRepeatsHaveAnotherScalar(bool buggy) {
  RepeatWithOneChange(buggy, [](App&, cl_kernel kernel, bool bad, size_t&, size_t&) {
    const int shift = bad;
    Check(clSetKernelArg(kernel, 2, sizeof shift, &shift));
  });
}
SCENARIO(SomeRepeatsHaveAnotherScalar).Also(ExpectThreeBadLaunches);

void SomeRepeatsHaveASmallerBuffer(bool buggy) {
  std::vector<Owned<cl_mem>> inputs;
  RepeatWithOneChange(buggy, [&](App& app, cl_kernel kernel, bool bad, size_t&, size_t&) {
    while (inputs.size() < 2) inputs.push_back(app.Filled(16 - inputs.size()));
    Check(clSetKernelArg(kernel, 0, sizeof(cl_mem), inputs[bad].Address()));
  });
}
SCENARIO(SomeRepeatsHaveASmallerBuffer).Also(ExpectThreeBadLaunches);

void RangesThatLookAlike(bool buggy) {
  App app;
  const Owned kernel = app.Kernel("k", kShifted);
  const Owned in = app.Filled(buggy ? 10 : 11);
  const Owned out = app.Buffer(64);
  App::SetArguments(kernel, in, out, 0);
  for (int turn = 0; turn < 6; ++turn) {
    const bool is_last = turn == 5;
    const size_t offset = 4;
    const size_t global[] = {is_last ? 7U : 4U, 4};
    Check(clEnqueueNDRangeKernel(app.queue, kernel, is_last ? 1 : 2, is_last ? &offset : nullptr, global, nullptr, 0,
                                 nullptr, nullptr));
    app.Finish();
  }
}
SCENARIO(RangesThatLookAlike).Options(kOn).Finds("out-of-bounds-read", "offset 10");

void SomeRepeatsHaveLessLocalMemory(bool buggy) {
  App app;
  const Owned kernel = app.Kernel("k",
                                  "kernel void k(global int* out, local int* tile) {\n"
                                  "  tile[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = tile[0];\n}");
  const Owned out = app.Buffer(4);
  App::SetArguments(kernel, out);
  for (int turn = 0; turn < 20; ++turn) {
    Check(clSetKernelArg(kernel, 1, buggy && turn == 15 ? 16 : 16 * sizeof(int), nullptr));
    app.Launch(kernel, {.global = 16, .local = 16});
  }
  app.Finish();
}
SCENARIO(SomeRepeatsHaveLessLocalMemory)
    .Options(kOn)
    .Finds("out-of-bounds-write", "the 16-byte local argument \"tile\"")
    .With("/count", 1)
    .Prints("needs 64 bytes: that is the least size for clSetKernelArg")
    .NeverPrints("if (i < n)");

void SomeRepeatsPointFurtherIntoSvm(bool buggy) {
  App app;
  auto* block = static_cast<char*>(app.SvmAlloc(256));
  const Owned kernel = app.Kernel("k", "kernel void k(global char* p) { p[0] = p[127]; }");
  for (int turn = 0; turn < 20; ++turn)
    app.Launch(kernel, {}, static_cast<void*>(block + (buggy && turn == 15 ? 129 : 128)));
  app.Finish();
  clSVMFree(app.context, block);
}
SCENARIO(SomeRepeatsPointFurtherIntoSvm).Options(kOn).Finds("out-of-bounds-read", "offset 256").With("/count", 1);

void IndexFromMemoryIsNeverProved(bool buggy) {
  App app;
  const Owned kernel = app.Kernel("gather", kGather);
  const Owned data = app.Filled(40);
  const Owned at = Holding(app, 0);
  App::SetArguments(kernel, data, at);
  for (int turn = 0; turn < 20; ++turn) {
    const int index = buggy && turn == 15 ? 10 : 9;
    app.Write(at, &index, sizeof index);
    app.Launch(kernel, {});
  }
  app.Finish();
}
SCENARIO(IndexFromMemoryIsNeverProved)
    .Options(kOn)
    .Finds("out-of-bounds-read", "offset 40")
    .With("/count", 1)
    .Records("/summary/proved_launches", 0);

// Each launch needs a check that none of the earlier copies makes.
void EachLaunchFailsAnotherProof(bool buggy) {
  App app;
  const Owned kernel = app.Kernel("k",
                                  "#define STEP(n) if (which == n) out[n] = at[*at];\n"
                                  "kernel void k(global int* out, global const int* at, int which) {\n"
                                  "  STEP(0)\n STEP(1)\n STEP(2)\n STEP(3)\n STEP(4)\n}");
  const Owned out = app.Buffer(20);
  for (int which = 0; which < 5; ++which) app.Launch(kernel, {}, out, Holding(app, buggy && which == 4), which);
  app.Finish();
}
SCENARIO(EachLaunchFailsAnotherProof).Options(kOn).Finds("out-of-bounds-read", "offset 4").With("/accesses/0/line", 7);

void FaultsAreStillFoundWhileVerifying(bool buggy) {
  App app;
  const Owned kernel = app.Kernel("k", kShifted);
  for (const int shift : {0, int{buggy}}) app.Launch(kernel, {.global = 16}, app.Filled(16), app.Buffer(16), shift);
  app.Finish();
}
SCENARIO(FaultsAreStillFoundWhileVerifying)
    .Options("verify_proofs=1")
    .Finds("out-of-bounds-read", "offset 16")
    .Records("/summary/proved_launches", 1);

void FilterChoosesKernels(bool buggy) {
  App app;
  const Owned in = app.Filled(8);
  const Owned out = app.Buffer(16);
  app.Launch(app.Kernel("gather", kGather), {}, in, Holding(app, 1 + buggy));
  app.Launch(app.Kernel("copy"), {.global = 8}, in, out);
  app.Zero(out, buggy, 16);
  app.Finish();
}
SCENARIO(FilterChoosesKernels)
    .Options("kernel_filter=^gath|opy$")
    .Finds("out-of-bounds-write", "kernel \"zero\" wrote 1 byte past the end")
    .Finds("out-of-bounds-read", "kernel \"gather\"")
    .Records("/summary/checked_launches", 2)
    .LeavesUnchecked("kernel_filter does not match");

// The rewriter and the driver's compiler are called in the launch, and must not wait for the device.
void FirstLaunchWhileOthersAreHeldUp(bool buggy) {
  App app;
  const Owned kernel = app.Kernel("gather", kGather);
  const Owned gate = app.UserEvent();
  const Owned data = app.Filled(40);
  const Owned at = Holding(app, 9 + buggy);
  Check(clEnqueueCopyBuffer(app.queue, at, data, 0, 0, 4, 1, gate.Address(), nullptr));
  Flush(app.queue);
  app.Launch(kernel, {}, data, at);
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  app.Finish();
}
SCENARIO(FirstLaunchWhileOthersAreHeldUp).Options(kOn).Finds("out-of-bounds-read", "offset 40");

void LaunchInCallback(const App& app, cl_kernel kernel) {
  struct Job {
    const App& app;
    cl_kernel kernel;
    std::atomic<bool> is_done = false;
  } job{app, kernel};
  const Owned gate = app.UserEvent();
  const auto launch = [](cl_event, cl_int, void* data) {
    Job& given = *static_cast<Job*>(data);
    given.app.Launch(given.kernel, {});
    given.is_done = true;
  };
  Check(clSetEventCallback(gate, CL_COMPLETE, launch, &job));
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  while (!job.is_done) std::this_thread::yield();
  app.Finish();
}

void LaunchInCallbackIsCheckedOnceItHasACopy(bool buggy) {
  App app;
  const Owned kernel = app.Kernel("gather", kGather);
  const Owned data = app.Filled(40);
  const Owned inside = Holding(app, 9);
  const Owned last = Holding(app, 9 + buggy);
  App::SetArguments(kernel, data, inside);
  LaunchInCallback(app, kernel);
  app.Launch(kernel, {});
  App::SetArguments(kernel, data, last);
  LaunchInCallback(app, kernel);
}
SCENARIO(LaunchInCallbackIsCheckedOnceItHasACopy)
    .Options(kOn)
    .Finds("out-of-bounds-read", "offset 40")
    .Records("/summary/checked_launches", 2)
    .LeavesUnchecked("inside a callback");

// The checks of this kernel take many registers, and the sums depend on the groups.
void CheckedCopyKeepsItsGroups() {
  App app;
  const Owned kernel = app.Kernel("k", R"(
    kernel void k(global const int* at, global uint* out) {
      uint kept[24], sum = 0;
      #pragma unroll
      for (int i = 0; i < 24; ++i) kept[i] = at[at[i] + i];
      #pragma unroll
      for (int i = 0; i < 24; ++i) sum = sum * kept[23 - i] + at[kept[i]];
      if (get_global_id(0) == 0) out[*at] = sum + get_local_size(0);
    })");
  const Owned at = app.Filled(24 * sizeof(int), 0);
  const Owned out = app.Buffer(4);
  App::SetArguments(kernel, at, out);
  size_t largest = 0;
  Check(clGetKernelWorkGroupInfo(kernel, app.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest, nullptr));
  const size_t global = 4 * largest;
  for (const size_t* local : std::initializer_list<const size_t*>{&largest, nullptr}) {
    Check(clEnqueueNDRangeKernel(app.queue, kernel, 1, nullptr, &global, local, 0, nullptr, nullptr));
    const std::vector<unsigned char> size = app.Read(out, 2);
    std::printf("%d\n", size[0] + 256 * size[1]);
  }
}
SCENARIO(CheckedCopyKeepsItsGroups).Options(kOn).Prints("(2 with kernel checks");

}  // namespace
}  // namespace clsan::test
