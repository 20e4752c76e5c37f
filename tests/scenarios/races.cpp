// Commands with no order between them.

#include <array>
#include <csignal>
#include <cstring>
#include <random>
#include <thread>

#include "scenarios/harness/command_buffer.h"

namespace clsan::test {
namespace {

constexpr const char* kRace = "command-race";
constexpr const char* kSource = R"(
kernel void comb(global int* a, int first, int stride) { a[first + stride * get_global_id(0)] = 1; }
kernel void gather(global int* table, global int* at, global int* out) { out[get_global_id(0)] = table[at[get_global_id(0)] & 15]; }
kernel void scatter(global const int* at, global int* out) { out[at[get_global_id(0)] & 15] = 1; }
kernel void tally(global int* bins) { atomic_inc(bins + get_global_id(0) % 4); }
kernel void lead(global int* out, int first) { if (get_local_id(0) == 0) out[first + get_group_id(0)] = 1; }
kernel void wide(global int* a, int4 at) { a[at.x] = 1; }
kernel void hand_over(global int* data, volatile global int* flag, int turn) { if (*flag == 77) *flag = turn; *data = turn; }
)";

// With a second queue.
struct TwoQueues : App {
  ~TwoQueues() { FinishBoth(); }

  void FinishBoth() const {
    Flush(other);
    Finish();
    Check(clFinish(other));
  }

  static Owned<cl_event> Clear(cl_command_queue on, cl_mem buffer, size_t offset, size_t size,
                               cl_event after = nullptr) {
    cl_event done = nullptr;
    Check(clEnqueueFillBuffer(on, buffer, "", 1, offset, size, after ? 1 : 0, after ? &after : nullptr, &done));
    return Owned(done);
  }

  const Owned<cl_command_queue> other = Queue();
  const Owned<cl_mem> data = Filled(4096, 0);
};

void ConsumerOfAProducerThatWasOnlyFlushed(bool buggy) {
  TwoQueues app;
  const Owned out = app.Buffer(400);
  NextLineIs("launched");
  const Owned produced = app.Launch(app.Kernel("count_up"), {.global = 100}, app.data);
  Flush(app.queue);
  NextLineIs("launched");
  app.Launch(app.Kernel("copy"), {.global = 40, .queue = app.other, .after = buggy ? nullptr : *produced.Address()},
             app.data, out);
}
SCENARIO(ConsumerOfAProducerThatWasOnlyFlushed)
    .Finds(kRace, R"(kernel "copy" reads a 4096-byte buffer while kernel "count_up" writes it)")
    .With("/shared_bytes/0", 0)
    .With("/shared_bytes/1", 39)
    .Prints("call clFinish on its queue");

void BlockingReadOvertakesAKernel(bool buggy) {
  const App app;
  const Owned loose = app.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Owned buffer = app.Filled(400);
  std::array<float, 100> result{};
  app.Launch(app.Kernel("count_up"), {.global = 100, .queue = loose}, buffer);
  if (!buggy) Check(clEnqueueBarrierWithWaitList(loose, 0, nullptr, nullptr));
  NextLineIs("enqueued");
  Check(clEnqueueReadBuffer(loose, buffer, CL_TRUE, 0, 400, result.data(), 0, nullptr, nullptr));
  Check(clFinish(loose));
}
SCENARIO(BlockingReadOvertakesAKernel)
    .Options("kernel_checks=1")
    .Finds(kRace, "clEnqueueReadBuffer reads")
    .Prints("a barrier between them");

void EvenAndOddElements(bool buggy) {
  TwoQueues app;
  const Owned comb = app.Kernel("comb", kSource);
  app.Launch(comb, {.global = 200}, app.data, 0, 2);
  app.Finish();
  app.Launch(comb, {.global = 200}, app.data, 0, 2);
  app.Launch(comb, {.global = 200, .queue = app.other}, app.data, 1, buggy ? 3 : 2);
}
SCENARIO(EvenAndOddElements).Finds(kRace, "writes it").With("/shared_bytes/0", 16).With("/shared_bytes/1", 19);

void OneOfManyRepeatsRaces(bool buggy) {
  TwoQueues app;
  const Owned comb = app.Kernel("comb", kSource);
  for (int i = 0; i < 100; ++i) app.Launch(comb, {}, app.data, 2 * i, 1);
  TwoQueues::Clear(app.other, app.data, buggy ? 400 : 404, 4);
}
SCENARIO(OneOfManyRepeatsRaces).Finds(kRace, "clEnqueueFillBuffer writes").With("/shared_bytes/0", 400);

void RaceInALoopIsOneFinding(bool buggy) {
  TwoQueues app;
  for (int i = 0; i < 3; ++i) {
    TwoQueues::Clear(app.queue, app.data, 0, 8);
    TwoQueues::Clear(app.other, app.data, buggy ? 4 : 8, 8);
  }
}
SCENARIO(RaceInALoopIsOneFinding).Finds(kRace, "writes it").With("/count", 5);

void UploadUnderAGather(bool buggy) {
  TwoQueues app;
  const Owned out = app.Filled(64);
  TwoQueues::Clear(app.other, app.data, buggy ? 0 : 64, 1024);
  app.Launch(app.Kernel("gather", kSource), {.global = 16}, app.data, app.Filled(64), out);
}
SCENARIO(UploadUnderAGather).Finds(kRace, R"(kernel "gather" reads)");

void HistogramClearedBesideItsAtomics(bool buggy) {
  TwoQueues app;
  TwoQueues::Clear(app.other, app.data, 0, 4096);
  if (!buggy) Check(clFinish(app.other));
  app.Launch(app.Kernel("tally", kSource), {.global = 16}, app.data);
}
SCENARIO(HistogramClearedBesideItsAtomics).Finds(kRace, R"(kernel "tally" writes)").Prints("some of bytes 0..15");

void LeadersOfGroupsWriteTheSamePlace(bool buggy) {
  TwoQueues app;
  TwoQueues::Clear(app.other, app.data, 0, 4);
  app.Launch(app.Kernel("lead", kSource), {.global = 8, .local = 4}, app.data, buggy ? 0 : 1);
}
SCENARIO(LeadersOfGroupsWriteTheSamePlace).Finds(kRace, R"(kernel "lead" writes)").With("/shared_bytes/1", 3);

void ScatterBesideAFill() {
  TwoQueues app;
  TwoQueues::Clear(app.other, app.data, 4, 4);
  app.Launch(app.Kernel("scatter", kSource), {.global = 16}, app.Filled(64, 0), app.data);
}
SCENARIO(ScatterBesideAFill).LeavesUnchecked("which bytes a kernel touches could not be proved");

void IndexInAWideArgument(bool buggy) {
  TwoQueues app;
  TwoQueues::Clear(app.other, app.data, 4, 4);
  app.Launch(app.Kernel("wide", kSource), {}, app.data, cl_int4{{buggy ? 1 : 2}});
}
SCENARIO(IndexInAWideArgument).Options("kernel_checks=1").Finds(kRace, R"(kernel "wide" writes)");

void IndexInAWideArgumentWithoutKernelChecks() { IndexInAWideArgument(false); }
SCENARIO(IndexInAWideArgumentWithoutKernelChecks).LeavesUnchecked("an argument of more than 8 bytes");

void RaceWithoutARewriter() {
  TwoQueues app;
  TwoQueues::Clear(app.other, app.data, 400, 4);
  app.Launch(app.Kernel("count_up"), {.global = 100}, app.data);
}
SCENARIO(RaceWithoutARewriter)
    .Options("rewriter=/nonexistent")
    .LeavesUnchecked("the rewriter is missing")
    .NeverPrints("NOTE");

void KernelsThatMaySignalToEachOther() {
  TwoQueues app;
  const Owned kernel = app.Kernel("hand_over", kSource);
  const Owned flag = app.Filled(4, 0);
  app.Launch(kernel, {}, app.data, flag, 1);
  app.Finish();
  app.Launch(kernel, {}, app.data, flag, 1);
  app.Launch(kernel, {.queue = app.other}, app.data, flag, 2);
}
SCENARIO(KernelsThatMaySignalToEachOther).LeavesUnchecked("may order them");

void SourceThatTestsTheDriversMacros(bool buggy) {
  TwoQueues app;
  TwoQueues::Clear(app.other, app.data, buggy ? 0 : 4, 4);
  app.Launch(
      app.Kernel("k",
                 "kernel void k(global int* a) {\n#ifdef __OPENCL_VERSION__\na[0] = 1;\n#else\na[1] = 1;\n#endif\n}"),
      {}, app.data);
}
SCENARIO(SourceThatTestsTheDriversMacros).Finds(kRace, R"(kernel "k" writes)");

void ParentBesideItsSubBuffer(bool buggy) {
  TwoQueues app;
  const Owned low = App::SubBuffer(app.data, 0, 2048);
  const Owned high = App::SubBuffer(app.data, 2048, 2048);
  app.Launch(app.Kernel("count_up"), {.global = 8}, low);
  TwoQueues::Clear(app.other, buggy ? app.data : high, buggy ? 2048 : 0, 2048);
}
SCENARIO(ParentBesideItsSubBuffer).Finds(kRace, "writes a 2048-byte sub-buffer").Prints("whichever bytes are used");

void TilesOfAnImage(bool buggy) {
  TwoQueues app;
  const Owned image = app.Image(16, 16);
  const cl_uint4 color{};
  const size_t origins[][3] = {{0, 0, 0}, {buggy ? 7U : 8U, 3, 0}};
  const size_t region[] = {8, 8, 1};
  Check(clEnqueueFillImage(app.queue, image, &color, origins[0], region, 0, nullptr, nullptr));
  Check(clEnqueueFillImage(app.other, image, &color, origins[1], region, 0, nullptr, nullptr));
}
SCENARIO(TilesOfAnImage).Finds(kRace, "image").Prints("pixels (7, 3) to (7, 3)");

void ImageReadWhileAKernelPaintsIt(bool buggy) {
  TwoQueues app;
  const Owned image = app.Image(4, 4);
  app.Launch(app.Kernel("paint",
                        "kernel void paint(write_only image2d_t to) { write_imageui(to, (int2)(1, 1), (uint4)(1)); }"),
             {}, image);
  if (!buggy) app.Finish();
  const size_t origin[3] = {};
  const size_t region[] = {4, 4, 1};
  Check(clEnqueueCopyImageToBuffer(app.other, image, app.data, origin, region, 0, 0, nullptr, nullptr));
}
SCENARIO(ImageReadWhileAKernelPaintsIt).Finds(kRace, R"(while kernel "paint" writes it)");

void LaunchAheadOfAnUnmap(bool buggy) {
  TwoQueues app;
  Check(clEnqueueUnmapMemObject(app.queue, app.data, app.Map(app.data, CL_MAP_WRITE, 0, 400), 0, nullptr, nullptr));
  if (!buggy) app.Finish();
  app.Launch(app.Kernel("add_one"), {.global = 100, .queue = app.other}, app.data);
}
SCENARIO(LaunchAheadOfAnUnmap).Finds(kRace, "while clEnqueueUnmapMemObject writes it");

void HalvesOfAnSvmAllocation(bool buggy) {
  TwoQueues app;
  char* svm = static_cast<char*>(app.SvmAlloc(1024));
  Check(clEnqueueSVMMemFill(app.other, svm, "", 1, 512, 0, nullptr, nullptr));
  app.Launch(app.Kernel("count_up"), {.global = 64}, static_cast<void*>(svm + (buggy ? 384 : 512)));
  app.FinishBoth();
  clSVMFree(app.context, svm);
}
SCENARIO(HalvesOfAnSvmAllocation)
    .Finds(kRace, "SVM allocation")
    .With("/shared_bytes/0", 384)
    .With("/shared_bytes/1", 511);

void UploadFromWhereAnotherQueueDownloads(bool buggy) {
  TwoQueues app;
  std::array<char, 64> relay{};
  Check(clEnqueueReadBuffer(app.other, app.data, CL_FALSE, 0, 64, relay.data(), 0, nullptr, nullptr));
  Check(clEnqueueWriteBuffer(buggy ? app.queue : app.other, app.Buffer(64), CL_TRUE, 0, 64, relay.data(), 0, nullptr,
                             nullptr));
  app.FinishBoth();
}
SCENARIO(UploadFromWhereAnotherQueueDownloads).Finds(kRace, "clEnqueueWriteBuffer reads host memory");

void OrderedByAUserEvent(bool buggy) {
  TwoQueues app;
  const Owned gate = app.UserEvent();
  TwoQueues::Clear(app.queue, app.data, 0, 8, gate);
  TwoQueues::Clear(app.other, app.data, 0, 8);
  if (!buggy) Check(clFinish(app.other));
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
}
SCENARIO(OrderedByAUserEvent).Finds(kRace, "writes it");

void OrderedByAnotherThreadsWait(bool buggy) {
  TwoQueues app;
  std::thread([&] {
    TwoQueues::Clear(app.other, app.data, 0, 8);
    if (!buggy) Check(clFinish(app.other));
  }).join();
  app.Read(app.data, 8);
}
SCENARIO(OrderedByAnotherThreadsWait).Finds(kRace, "clEnqueueReadBuffer reads");

void OrderedBySeeingALaterCommandRun(bool buggy) {
  TwoQueues app;
  static std::atomic<bool> has_started = false;
  const Owned scratch = app.Buffer(8);
  TwoQueues::Clear(app.other, app.data, 0, 8);
  const auto note = [](cl_event, cl_int, void*) { has_started = true; };
  Check(clSetEventCallback(TwoQueues::Clear(buggy ? app.queue : app.other, scratch, 0, 8), CL_RUNNING, note, nullptr));
  Flush(app.queue);
  Flush(app.other);
  while (!has_started) std::this_thread::yield();
  app.Read(app.data, 8);
}
SCENARIO(OrderedBySeeingALaterCommandRun).Finds(kRace, "clEnqueueReadBuffer reads");

void ImagePassedFromKernelToKernel(bool buggy) {
  constexpr const char* kFilters = R"(
    kernel void paint(write_only image2d_t to) { write_imageui(to, (int2)(get_global_id(0), get_global_id(1)), (uint4)(1)); }
    kernel void sample(read_only image2d_t from, global uint* out) {
      const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
      *out = read_imageui(from, nearest, (float2)(1.5f, 9)).x;
    })";
  TwoQueues app;
  const Owned image = app.Image(4, 3);
  const Owned paint = app.Kernel("paint", kFilters);
  const size_t pixels[] = {4, 3};
  App::SetArguments(paint, image);
  Check(clEnqueueNDRangeKernel(app.queue, paint, 2, nullptr, pixels, nullptr, 0, nullptr, nullptr));
  if (!buggy) app.Finish();
  app.Launch(app.Kernel("sample", kFilters), {.queue = app.other}, image, app.data);
  app.FinishBoth();
}
SCENARIO(ImagePassedFromKernelToKernel)
    .Finds(kRace, R"(kernel "sample" reads)")
    .Prints("some of pixels (0, 0) to (3, 2)");

void ProgramCannotSeeTheRewriter() {
  static volatile sig_atomic_t children = 0;
  TwoQueues app;
  // Its source is new each time, so that no cache has it.
  const std::string source = "kernel void k(global int* a) { *a = 1; } // " + std::to_string(std::random_device()());
  const Owned kernel = app.Kernel("k", source.c_str());
  app.Launch(kernel, {}, app.data);
  app.Finish();
  std::signal(SIGCHLD, [](int) { children = children + 1; });
  TwoQueues::Clear(app.other, app.data, 4, 4);
  app.Launch(kernel, {}, app.data);
  app.FinishBoth();
  Require(children == 0);
}
SCENARIO(ProgramCannotSeeTheRewriter).NeverPrints("may race");

void RaceThatIsHeldAtACrash(bool buggy) {
  TwoQueues app;
  const Owned gate = app.UserEvent();
  TwoQueues::Clear(app.queue, app.data, 0, 8, gate);
  TwoQueues::Clear(app.other, app.data, buggy ? 0 : 8, 8);
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  if (buggy) std::abort();
}
SCENARIO(RaceThatIsHeldAtACrash).DiesOf(SIGABRT).Finds(kRace, "writes it");

void MoreCommandsPendingThanAreRemembered() {
  TwoQueues app;
  for (size_t i = 0; i < 2000; ++i) TwoQueues::Clear(app.queue, app.data, 2 * i, 1);
  TwoQueues::Clear(app.other, app.data, 1, 1);
}
SCENARIO(MoreCommandsPendingThanAreRemembered).LeavesUnchecked("too many were pending at once");

// The upload comes first on the replay's own queue, so its source may change.
void ReplayThatWritesHostMemory(bool buggy) {
  const TwoQueues app;
  std::vector<char> host(4096, 1);
  void* twos = std::memset(app.SvmAlloc(4096, /*fine_grained=*/true), 2, 4096);
  const CommandBuffer commands(app);
  commands.CopyPointer(host.data(), twos, host.size());
  commands.Finalize();
  Check(clEnqueueWriteBuffer(buggy ? app.other : app.queue, app.data, CL_FALSE, 0, host.size(), host.data(), 0, nullptr,
                             nullptr));
  Check(commands.Replay());
  app.FinishBoth();
  clSVMFree(app.context, twos);
}
SCENARIO(ReplayThatWritesHostMemory).Finds(kRace, "clEnqueueCommandBufferKHR writes host memory");

void CommandBufferForAnOutOfOrderQueue() {
  const TwoQueues app;
  const Owned unordered = app.Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Owned first = app.Buffer(64);
  const Owned second = app.Buffer(64);
  const CommandBuffer commands(app, unordered);
  Check(commands.Copy(app.data, first, 64));
  Check(commands.Copy(app.data, second, 64));
  commands.Finalize();
  Check(commands.Replay());
  Check(clFinish(unordered));
}
SCENARIO(CommandBufferForAnOutOfOrderQueue).LeavesUnchecked("the commands of one command buffer");

void KernelWithAHostPointerBesideADownload() {
  const TwoQueues app;
  SkipUnless(app.Has(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM), "system SVM");
  std::vector<int> host(200);
  app.Launch(app.Kernel("count_up"), {.global = 100}, static_cast<void*>(host.data()));
  Check(clEnqueueReadBuffer(app.other, app.data, CL_TRUE, 0, 400, &host[100], 0, nullptr, nullptr));
  app.FinishBoth();
}
SCENARIO(KernelWithAHostPointerBesideADownload).LeavesUnchecked("a stored or host pointer");

}  // namespace
}  // namespace clsan::test
