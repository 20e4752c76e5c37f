// Findings on stacks that are far too small for reading debug information.

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr size_t kStackBytes = 64 << 10;

struct Download {
  static void Run() {
    char bytes[128];
    clEnqueueReadBuffer(current->app.queue, current->source, CL_TRUE, 0, current->size, bytes, 0, nullptr, nullptr);
  }

  static inline const Download* current = nullptr;
  size_t size;
  App app{};
  Owned<cl_mem> source = app.Filled(64);
};

void FindingOnASmallStack(bool buggy) {
  const Download download{buggy ? 128U : 64U};
  Download::current = &download;
  pthread_attr_t attributes;
  pthread_t thread = 0;
  const auto run = [](void* nothing) { return Download::Run(), nothing; };
  const size_t bytes = std::max<size_t>(kStackBytes, sysconf(_SC_THREAD_STACK_MIN));
  Require(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, bytes) == 0);
  Require(pthread_create(&thread, &attributes, run, nullptr) == 0 && pthread_join(thread, nullptr) == 0);
}
SCENARIO(FindingOnASmallStack).Finds("out-of-bounds-transfer", "64 bytes past the end").Prints("small_stacks.cpp:");

// As Boehm's collector does, which stops threads with a signal and reads their stacks.
void SignalsFindTheThreadOnItsStack(bool buggy) {
  static const char* base = nullptr;
  static std::atomic<bool> strayed = false;
  base = static_cast<const char*>(__builtin_frame_address(0));
  const Download download{buggy ? 128U : 64U};
  Download::current = &download;
  signal(SIGUSR2, [](int) {
    if (static_cast<size_t>(base - static_cast<const char*>(__builtin_frame_address(0))) > 8 << 20) strayed = true;
  });
  std::atomic<bool> done = false;
  std::thread collector([&, target = pthread_self()] {
    for (; !done; usleep(200)) pthread_kill(target, SIGUSR2);
  });
  Download::Run();
  done = true;
  collector.join();
  Require(!strayed);
}
SCENARIO(SignalsFindTheThreadOnItsStack).Finds("out-of-bounds-transfer", "64 bytes past the end");

void FindingOnAFiber(bool buggy) {
  const Download download{buggy ? 128U : 64U};
  Download::current = &download;
  constexpr size_t kGuardBytes = 1 << 20;
  char* pages =
      static_cast<char*>(mmap(nullptr, kGuardBytes + kStackBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ucontext_t caller;
  ucontext_t fiber;
  Require(mprotect(pages + kGuardBytes, kStackBytes, PROT_READ | PROT_WRITE) == 0 && getcontext(&fiber) == 0);
  fiber.uc_stack = {.ss_sp = pages + kGuardBytes, .ss_flags = 0, .ss_size = kStackBytes};
  fiber.uc_link = &caller;
  makecontext(&fiber, Download::Run, 0);
  Require(swapcontext(&caller, &fiber) == 0);
}
SCENARIO(FindingOnAFiber).Finds("out-of-bounds-transfer", "64 bytes past the end").Prints("small_stacks.cpp:");

}  // namespace
}  // namespace clsan::test
