// A kernel that tells the host, through a flag in SVM, that the commands before it have ended. No call shows that wait.

#include <algorithm>
#include <atomic>
#include <thread>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr size_t kBytes = 100'000;

struct Signalling : App {
  Signalling() {
    SkipUnless(Has(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_ATOMICS), "SVM atomics");
    flag = static_cast<int*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, sizeof(int), 0));
    Require(flag != nullptr);
  }
  ~Signalling() {
    Finish();
    clSVMFree(context, flag);
  }

  void AwaitSignal() const {
    *flag = 0;
    Launch(signal, {}, static_cast<void*>(flag));
    Flush(queue);
    while (std::atomic_ref(*flag).load() == 0) std::this_thread::yield();
  }

  int* flag = nullptr;
  const Owned<cl_kernel> signal = Kernel("signal", "kernel void signal(global int* flag) { atomic_xchg(flag, 1); }");
  const Owned<cl_mem> data = Filled(kBytes, 5);
  std::vector<unsigned char> host = std::vector<unsigned char>(kBytes);
};

void OtherQueueReadsAfterASignal() {
  Signalling app;
  const Owned other = app.Queue();
  for (unsigned char round = 0; round < 10; ++round) {
    Check(clEnqueueFillBuffer(app.queue, app.data, &round, 1, 0, kBytes, 0, nullptr, nullptr));
    app.AwaitSignal();
    Check(clEnqueueReadBuffer(other, app.data, CL_TRUE, 0, kBytes, app.host.data(), 0, nullptr, nullptr));
    Require(app.host.back() == round);
    app.Finish();
  }
}
SCENARIO(OtherQueueReadsAfterASignal).LeavesUnchecked("atomics, another API");

void RaceOnceTheSignallerHasBeenWaitedFor(bool buggy) {
  Signalling app;
  const Owned other = app.Queue();
  app.AwaitSignal();
  app.Finish();
  Check(clEnqueueFillBuffer(app.queue, app.data, "", 1, 0, kBytes, 0, nullptr, nullptr));
  buggy ? Flush(app.queue) : app.Finish();
  Check(clEnqueueReadBuffer(other, app.data, CL_TRUE, 0, kBytes, app.host.data(), 0, nullptr, nullptr));
}
SCENARIO(RaceOnceTheSignallerHasBeenWaitedFor).Finds("command-race", "clEnqueueReadBuffer reads");

void DownloadUsedAfterASignal() {
  Signalling app;
  for (int round = 0; round < 50; ++round) {
    std::fill(app.host.begin(), app.host.end(), 0);
    Check(clEnqueueReadBuffer(app.queue, app.data, CL_FALSE, 0, kBytes, app.host.data(), 0, nullptr, nullptr));
    app.AwaitSignal();
    Require(std::count(app.host.begin(), app.host.end(), 5) == kBytes);
    app.Finish();
  }
}
SCENARIO(DownloadUsedAfterASignal).Options("detect=host");

void UploadChangedAndFreedAfterASignal() {
  Signalling app;
  std::vector<unsigned char> brief(kBytes);
  for (const unsigned char* source : {app.host.data(), brief.data()})
    Check(clEnqueueWriteBuffer(app.queue, app.data, CL_FALSE, 0, kBytes, source, 0, nullptr, nullptr));
  app.AwaitSignal();
  std::fill(app.host.begin(), app.host.end(), 1);
  brief = std::vector<unsigned char>();
  app.Finish();
}
SCENARIO(UploadChangedAndFreedAfterASignal);

}  // namespace
}  // namespace clsan::test
