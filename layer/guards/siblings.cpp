#include "guards/siblings.h"

#include <cstdlib>
#include <mutex>
#include "support/immortal.h"

namespace clsan {
namespace {

using namespace std::chrono_literals;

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

}  // namespace

void Siblings::Add(cl_mem sibling) {
  const auto on_destroyed = [](cl_mem, void* share) {
    const std::unique_ptr<Ref<Siblings>> siblings(static_cast<Ref<Siblings>*>(share));
    (*siblings)->last_destroyer_ = std::this_thread::get_id();
    if (--(*siblings)->alive_ == 0) (*siblings)->alive_.notify_all();
  };
  auto share = std::make_unique<Ref<Siblings>>(shared_from_this());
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
    std::this_thread::sleep_for(2ms);  // The callback comes just before the destruction.
    ++gate.inside;
    if (!gate.closed) release();
    --gate.inside;
  }).detach();
}

}  // namespace clsan
