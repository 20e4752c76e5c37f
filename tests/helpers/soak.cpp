// soak SECONDS [leave]: sixteen threads create, launch, map and release, with callbacks that call OpenCL too. Prints
// the resident memory ten times, and fails if a thread stalls, a result is wrong or memory keeps rising. With "leave",
// main returns while the threads are still at it.

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <fstream>
#include <random>
#include <thread>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

using namespace std::chrono_literals;

constexpr size_t kThreads = 16;
constexpr size_t kItems = 256;

struct Shared {
  App app;
  Owned<cl_program> program = app.Program();
  Owned<cl_mem> input = app.Filled(kItems, 7, CL_MEM_READ_ONLY);
  std::array<std::atomic<uint64_t>, kThreads> rounds{};
  std::atomic<long> callbacks_due = 0;
  std::atomic<bool> stop = false;
};

struct Notice {
  Shared& shared;
  cl_mem buffer;
  cl_event answer;
};

void CL_CALLBACK OnComplete(cl_event event, cl_int /*status*/, void* data) {
  const std::unique_ptr<Notice> notice(static_cast<Notice*>(data));
  Check(clReleaseMemObject(notice->buffer));
  Check(clSetUserEventStatus(notice->answer, CL_COMPLETE));
  Check(clReleaseEvent(notice->answer));
  Check(clReleaseEvent(event));
  --notice->shared.callbacks_due;
}

void Round(Shared& shared, cl_command_queue queue, cl_kernel copy, std::minstd_rand& random) {
  const App& app = shared.app;
  const size_t offset = app.SubBufferAlignment();
  const Owned whole = app.Buffer(offset + kItems + random() % 8 * 64);
  if (random() % 16 == 0) {
    ++shared.callbacks_due;
    Check(clSetMemObjectDestructorCallback(
        whole, [](cl_mem, void* due) { --*static_cast<std::atomic<long>*>(due); }, &shared.callbacks_due));
  }
  const Owned target = random() % 4 == 0 ? App::SubBuffer(whole, offset, kItems) : app.Buffer(kItems);
  const Owned gate = app.UserEvent();
  Owned done =
      app.Launch(copy, {.global = kItems, .queue = queue, .after = random() % 4 == 0 ? *gate.Address() : nullptr},
                 shared.input, target);
  Check(clSetUserEventStatus(gate, CL_COMPLETE));

  const Owned answer = app.UserEvent();
  Check(clRetainMemObject(target));
  Check(clRetainEvent(answer));
  ++shared.callbacks_due;
  Check(clSetEventCallback(done.Leak(), CL_COMPLETE, OnComplete, new Notice{shared, target, answer}));
  Check(clFlush(queue));
  if (random() % 2 == 0) Check(clWaitForEvents(1, answer.Address()));

  auto* mapped = static_cast<unsigned char*>(
      clEnqueueMapBuffer(queue, target, CL_TRUE, CL_MAP_READ, 0, kItems, 0, nullptr, nullptr, nullptr));
  Require(mapped && mapped[random() % kItems] == 7);
  Check(clEnqueueUnmapMemObject(queue, target, mapped, 0, nullptr, nullptr));
}

void Work(Shared& shared, size_t index) {
  std::minstd_rand random(index + 1);
  while (!shared.stop) {
    const Owned queue = shared.app.Queue();
    const Owned copy(clCreateKernel(shared.program, "copy", nullptr));
    for (int i = 0; i < 200 && !shared.stop; ++i, ++shared.rounds[index]) Round(shared, queue, copy, random);
    Check(clFinish(queue));
  }
}

// Until each thread has got further.
void AwaitProgress(const Shared& shared) {
  for (const std::atomic<uint64_t>& rounds : shared.rounds) {
    const auto deadline = std::chrono::steady_clock::now() + 60s;
    for (const uint64_t before = rounds; rounds == before; std::this_thread::sleep_for(1ms))
      Require(std::chrono::steady_clock::now() < deadline);
  }
}

}  // namespace
}  // namespace clsan::test

int main(int argc, char** argv) {
  using namespace clsan::test;
  Require(argc >= 2);
  const std::chrono::milliseconds tenth(100 * std::atoi(argv[1]));
  auto shared = std::make_unique<Shared>();
  std::vector<std::thread> threads;
  for (size_t i = 0; i < kThreads; ++i) threads.emplace_back(Work, std::ref(*shared), i);
  std::array<long, 10> megabytes{};
  for (long& resident : megabytes) {
    std::this_thread::sleep_for(tenth);
    AwaitProgress(*shared);
    std::ifstream("/proc/self/statm") >> resident >> resident;
    resident = resident * sysconf(_SC_PAGESIZE) >> 20;
    std::printf("%ld MB after %lu rounds of the first thread\n", resident, shared->rounds[0].load());
  }
  if (argc > 2) {
    for (std::thread& thread : threads) thread.detach();
    ExpectFailures();
    return shared.release() ? 0 : 1;
  }
  shared->stop = true;
  for (std::thread& thread : threads) thread.join();
  // Pools and caches take a while to fill.
  if (tenth >= 6s) Require(megabytes.back() <= megabytes[2] + megabytes[2] / 10);
  for (int tries = 0; shared->callbacks_due != 0; std::this_thread::sleep_for(1ms)) Require(++tries < 60'000);
}
