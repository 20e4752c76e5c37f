#include "guards/early_arming.h"

namespace clsan::guards {

EarlyArming::EarlyArming(Submission& submission) : submission_(submission) {
  side_queue_.device = submission.queue->device;
  side_queue_.timeline = std::make_shared<Timeline>(/*in_order=*/true);
}

void EarlyArming::Plan(Lock& lock, Claims& claims, Memory& root) {
  Timeline& timeline = *submission_.queue->timeline;
  const Position end = timeline.Next(lock, {.follows_all = true});
  // A callback may not create a queue.
  if (root.usage.pending.Idle(lock) && !CallbackScope::Active() && !(timeline.InOrder() && !end.gated)) {
    if (claims.TryClaim(lock, root, end, 1)) aside_.Arm(lock, root.guard);
  } else if (!end.gated && claims.TryClaim(lock, root, end, 1)) {
    ahead_.Arm(lock, root.guard);
    follows_ = timeline.Everything(lock);
  }
}

void EarlyArming::Run() {
  Ref<OwnedEvent> done = ahead_.Run({}, follows_);
  if (done && !submission_.queue->timeline->InOrder()) submission_.AlsoWaitFor(done);
  if (aside_.Empty() || !submission_.queue->context) return;
  side_queue_.handle = Driver().clCreateCommandQueue(submission_.queue->context->Get(), side_queue_.device, 0, nullptr);
  if (!side_queue_.handle) return;
  done = aside_.Run({}, {});
  if (done) submission_.AlsoWaitFor(done);
  Driver().clReleaseCommandQueue(side_queue_.Get());
}

}  // namespace clsan::guards
