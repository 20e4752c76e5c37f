#include "checks/guards/early_arming.h"

#include "core/readbacks.h"

namespace clsan::guards {
namespace {

constexpr std::chrono::milliseconds kLongestWait(20);

bool HasNothingAhead(const Ticket& follows) {
  Lock lock;
  return IsWaited(lock, follows);
}

struct AwaitedArming : Readback {
  void Conclude(bool /*succeeded*/) override {
    const Lock lock;
    for (const Ref<Guard>& guard : guards) guard->early_arming_under_way = false;
  }

  std::vector<Ref<Guard>> guards;
};

}  // namespace

void EarlyArming::Batch::Add(Lock& lock, const Ref<Guard>& guard) {
  chain.Arm(lock, guard);
  guards.push_back(guard);
}

SharedEvent EarlyArming::Batch::Run(const Ticket& follows) {
  SharedEvent done = chain.Run({}, follows);
  if (!done) return nullptr;
  // Even a write that has only just ended can crash PoCL when a command that waits for it is cancelled.
  if (!CallbackScope::Active() && HasNothingAhead(follows) && WaitAtMost(kLongestWait, *done)) return nullptr;
  Lock lock;
  for (const Ref<Guard>& guard : guards) guard->early_arming_under_way = true;
  auto awaited = std::make_unique<AwaitedArming>();
  awaited->subject = guards.front().get();
  awaited->done = done;
  awaited->follows = follows;
  awaited->weight = 1;
  awaited->guards = std::move(guards);
  AwaitReadback(lock, std::move(awaited));
  return done;
}

EarlyArming::EarlyArming(Lock& lock, Command& command) : command_(command) {
  side_queue_.device = command.queue->device;
  side_queue_.timeline = MakeRef<Timeline>(lock, /*in_order=*/true);
}

void EarlyArming::Plan(Lock& lock, Claims& claims, Memory& root) {
  Timeline& timeline = *command_.queue->timeline;
  const Position end = timeline.Next(lock, {.follows_all = true});
  // A callback may not create a queue.
  if (root.usage->pending.Idle(lock) && !CallbackScope::Active() && !(timeline.InOrder() && !end.gated)) {
    if (claims.TryClaim(lock, root, end, 1)) aside_.Add(lock, GuardOf(lock, root));
  } else if (!end.gated && claims.TryClaim(lock, root, end, 1)) {
    ahead_.Add(lock, GuardOf(lock, root));
    follows_ = timeline.Everything(lock);
  }
}

void EarlyArming::Run() {
  SharedEvent done = ahead_.Run(follows_);
  if (done && !command_.queue->timeline->InOrder()) command_.AlsoWaitFor(done);
  if (aside_.guards.empty() || !command_.queue->context) return;
  side_queue_.handle = Driver().clCreateCommandQueue(command_.queue->context->Get(), side_queue_.device, 0, nullptr);
  if (!side_queue_.handle) return;
  done = aside_.Run({});
  if (done) command_.AlsoWaitFor(done);
  Driver().clReleaseCommandQueue(side_queue_.Get());
}

}  // namespace clsan::guards
