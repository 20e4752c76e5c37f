// The destination of a non-blocking read, with detect=host.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <memory>
#include <thread>

#include "scenarios/harness/command_buffer.h"

namespace clsan::test {
namespace {

constexpr size_t kBytes = 100'000;

void DetectsHost(Scenario& scenario) { scenario.Options("detect=host"); }

struct Downloading : App {
  Owned<cl_event> Download(unsigned char* to, cl_event after = nullptr) const {
    cl_event done = nullptr;
    Check(clEnqueueReadBuffer(queue, fives, CL_FALSE, 0, kBytes, to, after ? 1 : 0, after ? &after : nullptr, &done));
    return Owned(done);
  }

  static bool AllFives(const unsigned char* bytes) { return std::count(bytes, bytes + kBytes, 5) == kBytes; }

  const Owned<cl_mem> fives = Filled(kBytes, 5);
  std::vector<unsigned char> room = std::vector<unsigned char>(kBytes + 2);
  unsigned char* const host = room.data() + 1;
};

void DownloadReadBeforeTheWait(bool buggy) {
  Downloading app;
  NextLineIs("enqueued");
  app.Download(app.host);
  app.host[-1] = app.host[kBytes] = 9;
  if (!buggy) app.Finish();
  NextLineIs("read");
  [[maybe_unused]] const volatile unsigned char early = app.host[50'000];
  app.Finish();
  Require(Downloading::AllFives(app.host) && app.host[-1] == 9 && app.host[kBytes] == 9);
}
SCENARIO(DownloadReadBeforeTheWait)
    .Also(DetectsHost)
    .Finds("host-race", "the program read the 100000-byte destination")
    .Prints("first at byte 50000");

void FirstElementOfALargeBlock(bool buggy) {
  const Downloading app;
  const std::unique_ptr<unsigned char[]> block(new unsigned char[64 << 20]);
  app.Download(block.get());
  if (!buggy) app.Finish();
  [[maybe_unused]] const volatile unsigned char early = block[0];
  app.Finish();
  Require(Downloading::AllFives(block.get()));
}
SCENARIO(FirstElementOfALargeBlock)
    .Also(DetectsHost)
    .Finds("host-race", "the program read")
    .Prints("first at byte 0")
    .LeavesUnchecked("share a page with other data");

void DownloadWrittenByThreads(bool buggy) {
  Downloading app;
  const Owned done = app.Download(app.host);
  if (!buggy) Check(clWaitForEvents(1, done.Address()));
  {
    std::array<std::jthread, 4> threads;
    for (size_t i = 1; i <= threads.size(); ++i) threads[i - 1] = std::jthread([&, i] { app.host[10'000 * i] = 1; });
  }
  app.Finish();
}
SCENARIO(DownloadWrittenByThreads).Also(DetectsHost).Finds("host-race", "the program wrote to").With("/count", 1);

void DownloadPolledByItsContents(bool buggy) {
  Downloading app;
  const Owned done = app.Download(app.host);
  Flush(app.queue);
  while (buggy ? *static_cast<volatile unsigned char*>(app.host + 50'000) != 5
               : Ask<cl_int>(clGetEventInfo, done, CL_EVENT_COMMAND_EXECUTION_STATUS) != CL_COMPLETE)
    usleep(100);
  Require(buggy || Downloading::AllFives(app.host));
  app.Finish();
}
SCENARIO(DownloadPolledByItsContents).Also(DetectsHost).Finds("host-race", "the program read");

void DownloadUsedInItsCallback() {
  Downloading app;
  static std::atomic<int> verdict = 0;
  const auto look = [](cl_event, cl_int, void* host) {
    verdict = Downloading::AllFives(static_cast<unsigned char*>(host)) ? 1 : -1;
  };
  Check(clSetEventCallback(app.Download(app.host), CL_COMPLETE, look, app.host));
  Flush(app.queue);
  while (verdict == 0) usleep(100);
  Require(verdict == 1);
}
SCENARIO(DownloadUsedInItsCallback).Also(DetectsHost);

void FeedLaterCommands(const Downloading& app, bool has_ended) {
  const Owned part = app.Buffer(kBytes - 10);
  const Owned scratch = app.Filled(4);
  const int turns = has_ended ? 1 : app.Has(CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU) ? 300'000 : 30'000'000;
  app.Launch(app.Kernel("slow", "kernel void slow(volatile global uint* a, int n) { while (n--) *a = *a * 3 + 1; }"),
             {}, scratch, turns);
  app.Download(app.host);
  Flush(app.queue);
  if (has_ended) usleep(100'000);
  Check(clEnqueueWriteBuffer(app.queue, part, CL_FALSE, 0, kBytes - 10, app.host + 10, 0, nullptr, nullptr));
  Check(clEnqueueReadBuffer(app.queue, app.Filled(10, 7), CL_FALSE, 0, 10, app.host + 20'000, 0, nullptr, nullptr));
  Require(app.Read(part, kBytes - 10) == std::vector<unsigned char>(kBytes - 10, 5));
  Require(app.host[20'000] == 7 && app.host[20'010] == 5);
}

void DownloadFeedsLaterCommands() {
  for (const bool has_ended : {true, false}) FeedLaterCommands(Downloading(), has_ended);
}
SCENARIO(DownloadFeedsLaterCommands).Also(DetectsHost).LeavesUnchecked("OpenCL may use them in other ways");

void DownloadOverTheSourceOfAPendingUpload() {
  Downloading app;
  const Owned zeros = app.Filled(kBytes);
  Check(clEnqueueWriteBuffer(app.queue, zeros, CL_FALSE, 0, kBytes, app.host, 0, nullptr, nullptr));
  app.Download(app.host);
  Require(app.Read(zeros, kBytes) == std::vector<unsigned char>(kBytes, 0) && Downloading::AllFives(app.host));
}
SCENARIO(DownloadOverTheSourceOfAPendingUpload).Also(DetectsHost).LeavesUnchecked("OpenCL may use them in other ways");

void DownloadReadByANativeKernel() {
  Downloading app;
  SkipUnless(app.Has(CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_NATIVE_KERNEL), "native kernels");
  app.Download(app.host);
  unsigned char* block = app.host;
  const auto look = [](void* host) { Require(Downloading::AllFives(*static_cast<unsigned char**>(host))); };
  Check(clEnqueueNativeKernel(app.queue, look, &block, sizeof block, 0, nullptr, nullptr, 0, nullptr, nullptr));
  app.Finish();
}
SCENARIO(DownloadReadByANativeKernel).Also(DetectsHost);

void DestinationUsedWhileItsReadIsHeldUp() {
  Downloading app;
  const Owned gate = app.UserEvent();
  app.Download(app.host, gate);
  std::fill_n(app.host, kBytes, 1);
  Check(clSetUserEventStatus(gate, CL_COMPLETE));
  app.Finish();
  Require(Downloading::AllFives(app.host));
}
SCENARIO(DestinationUsedWhileItsReadIsHeldUp).Also(DetectsHost).LeavesUnchecked("held up by a user event");

void DownloadAfterAHandlerIsPutBackWithSignal(bool buggy) {
  const Downloading app;
  app.Download(app.host);
  app.Finish();
  std::signal(SIGSEGV, std::signal(SIGSEGV, SIG_IGN));
  app.Download(app.host);
  if (!buggy) app.Finish();
  [[maybe_unused]] const volatile unsigned char early = app.host[50'000];
  app.Finish();
}
SCENARIO(DownloadAfterAHandlerIsPutBackWithSignal).Also(DetectsHost).Finds("host-race", "the program read");

void DownloadReadByAReplay() {
  const Downloading app;
  auto* copy = static_cast<unsigned char*>(app.SvmAlloc(kBytes, /*fine_grained=*/true));
  const CommandBuffer commands(app);
  commands.CopyPointer(copy, app.host, kBytes);
  commands.Finalize();
  for (int round = 0; round < 50; ++round) {
    std::fill_n(app.host, kBytes, 0);
    app.Download(app.host);
    Check(commands.Replay());
    app.Finish();
    Require(Downloading::AllFives(copy));
  }
  clSVMFree(app.context, copy);
}
SCENARIO(DownloadReadByAReplay).Also(DetectsHost).LeavesUnchecked("OpenCL may use them in other ways");

void DownloadReadThroughAStoredPointer() {
  const Downloading app;
  SkipUnless(app.Has(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM), "system SVM");
  const Owned kernel =
      app.Kernel("peek", "kernel void peek(global ulong* at, global uchar* out) { *out = *(global uchar*)*at; }");
  unsigned char* middle = app.host + kBytes / 2;
  const Owned pointer = app.Buffer(sizeof middle, CL_MEM_COPY_HOST_PTR, static_cast<void*>(&middle));
  const Owned out = app.Buffer(1);
  for (int round = 0; round < 50; ++round) {
    *middle = 0;
    app.Download(app.host);
    app.Launch(kernel, {}, pointer, out);
    Require(app.Read(out, 1)[0] == 5);
  }
}
SCENARIO(DownloadReadThroughAStoredPointer).Also(DetectsHost).LeavesUnchecked("OpenCL may use them in other ways");

void DownloadIntoFineGrainedSvm() {
  const Downloading app;
  void* shared = app.SvmAlloc(kBytes, /*fine_grained=*/true);
  app.Download(static_cast<unsigned char*>(shared));
  app.Finish();
  clSVMFree(app.context, shared);
}
SCENARIO(DownloadIntoFineGrainedSvm).Also(DetectsHost).LeavesUnchecked("or in shared memory");

void DownloadOntoTheStack() {
  const Downloading app;
  std::array<unsigned char, kBytes> local{};
  app.Download(local.data());
  app.Finish();
  Require(Downloading::AllFives(local.data()));
}
SCENARIO(DownloadOntoTheStack).Also(DetectsHost).LeavesUnchecked("they lie on the stack");

// As the JVM does.
void DownloadInAProgramThatHandlesItsOwnFaults(bool buggy) {
  static sigjmp_buf recovery;
  Downloading app;
  auto* guard_page = static_cast<volatile char*>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (int round = 0; round < 2; ++round) {
    std::signal(SIGSEGV, [](int) { siglongjmp(recovery, 1); });
    app.Download(app.host);
    if (sigsetjmp(recovery, 1) == 0) Require(*guard_page == 1);
    if (buggy) app.host[50'000] = 1;
    app.Finish();
  }
}
SCENARIO(DownloadInAProgramThatHandlesItsOwnFaults).Also(DetectsHost).Finds("host-race", "wrote to").With("/count", 2);

}  // namespace
}  // namespace clsan::test
