#include "core/padding/siblings.h"

#include <cstdlib>
#include <future>
#include <mutex>

#include "support/immortal.h"

namespace clsan {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestWait = 200ms;

// The driver must not be called once it has begun to shut down.
struct ExitGate {
  ExitGate() {
    std::atexit([] {
      ExitGate& gate = Immortal<ExitGate>();
      gate.closed = true;
      for (int tries = 0; gate.inside > 0 && tries < 1000; ++tries) std::this_thread::sleep_for(1ms);
    });
  }

  std::atomic<bool> closed = false;
  std::atomic<int> inside = 0;
};

// The thread on which the driver runs the callback of a marker. None if that fails.
std::thread::id CallbackThread(cl_command_queue queue) {
  using Promise = std::promise<std::thread::id>;
  const auto on_end = [](cl_event, cl_int, void* promise) {
    std::unique_ptr<Promise>(static_cast<Promise*>(promise))->set_value(std::this_thread::get_id());
  };
  cl_event marker = nullptr;
  if (Driver().clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker) != CL_SUCCESS) return {};
  const OwnedEvent owned(marker);
  auto promise = std::make_unique<Promise>();
  std::future<std::thread::id> answer = promise->get_future();
  if (Driver().clSetEventCallback(marker, CL_COMPLETE, on_end, promise.get()) != CL_SUCCESS) return {};
  std::ignore = promise.release();
  Driver().clFlush(queue);
  return answer.wait_for(kLongestWait) == std::future_status::ready ? answer.get() : std::thread::id();
}

// A destructor callback comes just before the destruction, and no query shows the end of that. But once the same thread
// has run another callback, it has finished. The limit is for a thread that runs none.
void AwaitThread(cl_context context, std::thread::id destroyer) {
  const auto devices = QueryList<cl_device_id>(Driver().clGetContextInfo, context, CL_CONTEXT_DEVICES);
  const Owned<cl_command_queue, &cl_icd_dispatch::clReleaseCommandQueue> queue(
      devices.empty() ? nullptr : Driver().clCreateCommandQueue(context, devices[0], 0, nullptr));
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (!(queue.Get() && CallbackThread(queue.Get()) == destroyer) && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

}  // namespace

void Siblings::Add(cl_mem sibling) {
  const auto on_destroyed = [](cl_mem, void* share) {
    const std::unique_ptr<std::shared_ptr<Siblings>> siblings(static_cast<std::shared_ptr<Siblings>*>(share));
    (*siblings)->last_destroyer_ = std::this_thread::get_id();
    if (--(*siblings)->alive_ == 0) (*siblings)->alive_.notify_all();
  };
  auto share = std::make_unique<std::shared_ptr<Siblings>>(shared_from_this());
  ++alive_;
  if (Driver().clSetMemObjectDestructorCallback(sibling, on_destroyed, share.get()) == CL_SUCCESS) {
    std::ignore = share.release();
  } else {
    --alive_;
  }
}

void Siblings::Then(std::function<void()> release) {
  if (alive_ == 0 && last_destroyer_ == std::this_thread::get_id()) return release();
  std::thread([self = shared_from_this(), release = std::move(release), &gate = Immortal<ExitGate>()] {
    while (const uint32_t alive = self->alive_) self->alive_.wait(alive);
    ++gate.inside;
    if (!gate.closed) AwaitThread(self->context_, self->last_destroyer_);
    if (!gate.closed) release();
    --gate.inside;
  }).detach();
}

}  // namespace clsan
