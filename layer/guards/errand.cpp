#include "guards/errand.h"

#include "guards/inspections.h"
#include "runtime/unchecked.h"

namespace clsan {

Claims::~Claims() {
  if (claimed_.empty()) return;
  AfterUnlock([claimed = std::move(claimed_)] {
    const Lock lock;
    for (const Ref<Memory>& root : claimed) root->usage.claimed_by = {};
  });
}

bool Claims::TryClaim(Lock& lock, Memory& root, const Position& position, uint32_t own_calls) {
  Usage& usage = root.usage;
  if (usage.claimed_by != std::thread::id() || usage.calls_in_progress > own_calls || usage.open_maps > 0 ||
      !usage.pending.AllPrecede(lock, position)) {
    return false;
  }
  claimed_.push_back(root.Share<Memory>());
  usage.claimed_by = std::this_thread::get_id();
  return true;
}

void Errand::Inspect(Lock& /*lock*/, const Ref<Guard>& guard) {
  tasks_.push_back({.guard = guard, .parent = guard->parent, .arms = false});
}

void Errand::Arm(Lock& /*lock*/, const Ref<Guard>& guard) {
  tasks_.push_back({.guard = guard, .parent = guard->parent, .arms = true});
}

template <class Enqueue>
bool Errand::Append(Enqueue enqueue) {
  cl_event event = nullptr;
  if (enqueue(wait_list_.count, wait_list_.events, &event) != CL_SUCCESS) return false;
  last_ = std::make_shared<OwnedEvent>(event);
  wait_list_ = queue_.timeline->InOrder() ? WaitList{} : WaitList{1, &last_->Get()};
  return true;
}

Ref<OwnedEvent> Errand::Run(WaitList wait_list, const Ticket& follows) {
  if (tasks_.empty()) return nullptr;
  const cl_icd_dispatch& cl = Driver();
  cl_command_queue queue = queue_.Get();
  wait_list_ = wait_list;
  bool going = start_ == Start::kAfterWaitList || queue_.timeline->InOrder() ||
               Append([&](auto... events) { return cl.clEnqueueMarkerWithWaitList(queue, events...); });
  for (Task& task : tasks_) {
    const Layout& layout = task.guard->layout;
    if (!task.arms) task.bands.reserve(2 * layout.band);  // The driver holds pointers into it.
    for (const Side side : kSides) {
      const std::span<const uint8_t> pattern = layout.Pattern(side);
      // Filled with the pattern, so that a read which fails later shows no damage.
      uint8_t* seen = task.arms ? nullptr : &*task.bands.insert(task.bands.end(), pattern.begin(), pattern.end());
      going = going && Append([&](auto... events) {
                cl_mem parent = task.parent->Get();
                return task.arms ? cl.clEnqueueWriteBuffer(queue, parent, CL_FALSE, layout.Start(side), layout.band,
                                                           pattern.data(), events...)
                                 : cl.clEnqueueReadBuffer(queue, parent, CL_FALSE, layout.Start(side), layout.band,
                                                          seen, events...);
              });
    }
    task.enqueued = going;
  }
  cl.clFlush(queue);  // Another queue may have to wait for the chain.

  Lock lock;
  for (Task& task : tasks_) Publish(lock, task, follows);
  tasks_.clear();
  return last_;
}

void Errand::Publish(Lock& lock, Task& task, const Ticket& follows) {
  Guard& guard = *task.guard;
  // Nothing is made to wait for a gated command: the program might open the gate only after that other work.
  if (last_ && !gated_ && guard.parent)
    guard.memory->usage.fence = std::make_shared<Fence>(Fence{last_, queue_.timeline});
  if (task.arms) {
    guard.armed = task.enqueued;
    guard.needs_repair = false;
    ++guard.arming;
    guard.gated_arming = gated_ ? last_ : nullptr;
    return;
  }
  Suspects suspects = std::exchange(guard.suspects, {});
  Relist(lock, task.guard, nullptr);
  if (!task.enqueued) NoteSkip(Skip::kInspectionFailed);
  // Even half a pair of reads needs its destination kept until it ends.
  if (last_) {
    AwaitInspection(lock, {task.guard, guard.memory, std::move(suspects), std::move(task.bands), guard.arming,
                           guard.gated_arming, last_, follows});
  }
  if (guard.discard_when_checked) Discard(lock, task.guard);
}

}  // namespace clsan
