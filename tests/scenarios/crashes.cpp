// Processes that die of a signal.

#include <sys/mman.h>

#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr const char* kStray =
    "kernel void stray(global int* a, long at, float value, local int* room) { a[at] = value; }";

void KernelThatKillsTheProcess(bool buggy) {
  const App app;
  SkipUnless(app.Has(CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU) && !PlatformIs("rusticl"),
             "a device whose faults are the process's");
  const Owned buffer = app.Filled(64);
  const Owned kernel = app.Kernel("stray", kStray);
  Check(clSetKernelArg(kernel, 3, 128, nullptr));
  for (int i = 0; i < 10; ++i) {
    app.Launch(kernel, {.global = 32}, buffer, cl_long{buggy && i == 9 ? -(1L << 46) : i}, 1.5F);
    app.Finish();
  }
}
SCENARIO(KernelThatKillsTheProcess)
    .DiesOf(SIGSEGV)
    .Prints("(it died of SIGSEGV")
    .Prints(R"(in flight: kernel "stray", global size 32, local size 1)")
    .Prints(R"(argument 0 "a": a 64-byte buffer)")
    .Prints(R"(argument 1 "at": -70368744177664)")
    .Prints(R"(argument 2 "value": 1.5)")
    .Prints(R"(argument 3 "room": 128 bytes of local memory)")
    .Prints("crashes.cpp:")
    .Prints("run again with --kernel-checks")
    .Records("/processes/0/in_flight/0/count", 1);

// Too few and too quick for any sample to show.
void LiveObjectsAtAnAbort(bool buggy) {
  const App app;
  app.Launch(app.Kernel("count_up"), {}, app.Buffer(64));
  app.Finish();
  std::vector<Owned<cl_mem>> buffers;
  for (int i = 0; i < 1000; ++i) buffers.push_back(app.Buffer(1000));
  for (int i = 0; i < 3; ++i) buffers.pop_back();
  if (buggy) std::abort();
}
SCENARIO(LiveObjectsAtAnAbort)
    .DiesOf(SIGABRT)
    .Prints("(it died of SIGABRT)")
    .Prints("no kernel was running")
    .Records("/processes/0/live/0/count", 997);

// With several threads, the C library aborts while it holds the heap's lock.
void AbortInsideTheAllocator(bool buggy) {
  const App app;
  const Owned buffer = app.Buffer(123456);
  std::thread([] {}).join();
  void* volatile block = std::malloc(5000);
  void* volatile neighbour = std::malloc(5000);
  std::free(block);
  if (buggy) std::free(block);  // NOLINT(clang-analyzer-unix.Malloc): the fault under test
  std::free(neighbour);
}
SCENARIO(AbortInsideTheAllocator)
    .DiesOf(SIGABRT)
    .Prints("(it died of SIGABRT)")
    .Records("/processes/0/live/0/bytes", 123456);

// As Python's faulthandler does.
void HandlerThatRaisesTheSignalAgain(bool buggy) {
  std::signal(SIGBUS, [](int signal) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  });
  const App app;
  const Owned buffer = app.Buffer(123456);
  while (buggy) std::raise(SIGBUS);
}
SCENARIO(HandlerThatRaisesTheSignalAgain).NeedsPreload().DiesOf(SIGBUS).Prints("alive at that moment");

void ProgramThatSurvivesItsOwnSigabrt() {
  static volatile sig_atomic_t count = 0;
  App app;
  app.Zero(app.Buffer(16), 0, 16);
  app.Finish();
  std::signal(SIGABRT, [](int) { count = count + 1; });
  for (int i = 0; i < 3; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    app.Finish();
    std::raise(SIGABRT);
  }
  Require(count == 3);
}
SCENARIO(ProgramThatSurvivesItsOwnSigabrt).NeverPrints("died");

void OneShotHandlerGetsOneSignal(bool buggy) {
  static volatile sig_atomic_t count = 0;
  const App app;
  struct sigaction action {};
  action.sa_handler = [](int) { count = count + 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (int round = 1; round <= 2; ++round) {
    sigaction(SIGBUS, &action, nullptr);
    const App other;
    std::raise(SIGBUS);
    Require(count == round);
  }
  if (buggy) std::raise(SIGBUS);
}
SCENARIO(OneShotHandlerGetsOneSignal).DiesOf(SIGBUS).Prints("alive at that moment");

// As test frameworks do.
void ProgramThatJumpsOutOfAnAbort() {
  static sigjmp_buf recovery;
  const App app;
  std::signal(SIGABRT, [](int) { siglongjmp(recovery, 1); });
  app.Program();
  if (sigsetjmp(recovery, 1) == 0) std::abort();
}
SCENARIO(ProgramThatJumpsOutOfAnAbort).NeverPrints("died");

// It calls the handler that was there before, if that is a function. The buggy twin counts on that one to end it.
void HandlerThatCallsTheEarlierOne(bool buggy) {
  static sigjmp_buf recovery;
  static struct sigaction earlier;
  static const bool recovers = !buggy;
  // The first call of all, since a driver that has loaded its compiler has handlers of its own.
  clReleaseEvent(nullptr);
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int signal, siginfo_t* info, void* context) {
    if (earlier.sa_handler != SIG_DFL) earlier.sa_sigaction(signal, info, context);
    if (recovers) siglongjmp(recovery, 1);
  };
  sigaction(SIGBUS, &action, &earlier);
  void* beyond_file = mmap(nullptr, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
  for (static int round = 0; round < 3; ++round) {
    if (sigsetjmp(recovery, 1) == 0) Require(*static_cast<volatile char*>(beyond_file) == 0);
  }
}
SCENARIO(HandlerThatCallsTheEarlierOne).DiesOf(SIGBUS).Prints("no kernel was running").NeedsPreload();

void CrashWithoutHandlers(bool buggy) {
  const App app;
  if (buggy) std::abort();
}
SCENARIO(CrashWithoutHandlers)
    .Options("report_crashes=0")
    .NeedsLauncher()
    .DiesOf(SIGABRT)
    .Prints("(it died of SIGABRT)")
    .NeverPrints("alive at that moment");

}  // namespace
}  // namespace clsan::test
