#include "checks/guards/command_chain.h"

#include "checks/guards/inspections.h"
#include "recorder/unchecked.h"

namespace clsan::guards {

void Claims::End() {
  if (claimed_.empty()) return;
  AfterUnlock([claimed = std::exchange(claimed_, {})] {
    const Lock lock;
    for (const Ref<Memory>& root : claimed) {
      root->usage->claimed_by = {};
      root->usage->claimed_for = nullptr;
    }
  });
}

bool Claims::TryClaim(Lock& lock, Memory& root, const Position& position, uint32_t own_calls) {
  const auto& usage = root.usage;
  const Guard* guard = FindGuard(root);
  // A cancelled command ends without waiting for those before it, so it proves nothing about them.
  if (guard && guard->early_arming_under_way && root.context->has_cancelled) return false;
  if (own_calls > 0 && usage->claimed_for == this) return true;
  if (usage->claimed_by != std::thread::id() || usage->calls_in_progress > own_calls || usage->open_maps > 0 ||
      !usage->pending.AllPrecede(lock, position)) {
    return false;
  }
  claimed_.push_back(&root);
  usage->claimed_by = std::this_thread::get_id();
  usage->claimed_for = this;
  return true;
}

void CommandChain::Inspect(Lock& /*lock*/, const Ref<Guard>& guard, std::shared_ptr<Contents> contents) {
  tasks_.push_back({Task::Kind::kInspect, guard, guard->padding, std::move(contents)});
}

void CommandChain::Arm(Lock& /*lock*/, const Ref<Guard>& guard) {
  tasks_.push_back({.kind = Task::Kind::kArm,
                    .guard = guard,
                    .padding = guard->padding,
                    .fetch_first = guard->HasCopiesPerDevice()});
}

void CommandChain::Capture(Lock& /*lock*/, const Ref<Guard>& guard, std::shared_ptr<Contents> contents) {
  tasks_.push_back({Task::Kind::kCapture, guard, guard->padding, std::move(contents)});
}

void CommandChain::Scan(std::shared_ptr<ScanKernel> scan_kernel, ScanKernel::Item item) {
  scan_kernel_ = std::move(scan_kernel);
  scanned_.push_back(std::move(item));
}

bool CommandChain::Scans(const Guard& guard) const {
  return std::any_of(scanned_.begin(), scanned_.end(),
                     [&](const ScanKernel::Item& item) { return item.guard.get() == &guard; });
}

void CommandChain::Copy(cl_mem from, cl_mem to, size_t size, bool& done) {
  tasks_.push_back({.kind = Task::Kind::kCopy, .from = from, .to = to, .size = size, .done = &done});
}

template <class Command>
bool CommandChain::Append(Command enqueue) {
  cl_event event = nullptr;
  if (enqueue(wait_list_.count, wait_list_.events, &event) != CL_SUCCESS) return false;
  last_ = std::make_shared<OwnedEvent>(event);

  wait_list_ = queue_.timeline->InOrder() ? WaitList{} : WaitList{1, &last_->Get()};
  return true;
}

bool CommandChain::Enqueue(Task& task) {
  cl_command_queue queue = queue_.Get();
  const auto read = [&](size_t offset, std::span<uint8_t> to) {
    return to.empty() || Append([&](auto... events) { return task.padding->Read(queue, offset, to, events...); });
  };
  switch (task.kind) {
    case Task::Kind::kCopy:
      return *task.done = Append([&](auto... events) {
        return Driver().clEnqueueCopyBuffer(queue, task.from, task.to, 0, 0, task.size, events...);
      });
    case Task::Kind::kCapture:
      return read(task.contents->offset, task.contents->before);
    case Task::Kind::kArm:
      // In Rusticl any write makes this device's copy the valid one, without fetching the rest. A read fetches it.
      if (static uint8_t unused = 0; task.fetch_first && !read(0, {&unused, 1})) return false;
      return std::all_of(std::begin(kSides), std::end(kSides), [&, &layout = task.guard->layout](Side side) {
        return layout.Width(side) == 0 || Append([&](auto... events) {
                 return task.padding->Write(queue, layout.Start(side), layout.Pattern(side), events...);
               });
      });
    case Task::Kind::kInspect:
      break;
  }
  const Layout& layout = task.guard->layout;
  const std::span<uint8_t> bands = task.bands;
  return read(layout.Start(Side::kFront), bands.first(layout.Origin())) &&
         read(layout.Start(Side::kBack), bands.last(layout.band)) &&
         (!task.contents || read(task.contents->offset, task.contents->after));
}

SharedEvent CommandChain::Run(WaitList wait_list, const Ticket& follows) {
  if (Empty()) return nullptr;
  const cl_icd_dispatch& cl = Driver();
  cl_command_queue queue = queue_.Get();
  wait_list_ = wait_list;
  bool going = start_ == Start::kAfterWaitList || queue_.timeline->InOrder() ||
               Append([&](auto... events) { return cl.clEnqueueMarkerWithWaitList(queue, events...); });
  for (Task& task : tasks_) {
    // Filled with the pattern, so that a read which fails shows no damage.
    if (task.kind == Task::Kind::kInspect) task.bands = RoomForBands(task.guard->layout);
    task.enqueued = going = going && Enqueue(task);
    if (task.contents && !going) task.contents->whole = false;
  }
  for (std::span<const ScanKernel::Item> left = scanned_; going && !left.empty();) {
    const auto some = left.first(std::min(left.size(), ScanKernel::kMostBands));
    going = Append([&](auto... events) { return scan_kernel_->Enqueue(queue, some, events...); });
    left = left.subspan(some.size());
  }
  cl.clFlush(queue);  // Another queue may have to wait for the chain.

  Lock lock;
  for (Task& task : tasks_) Publish(lock, task, follows);
  for (const ScanKernel::Item& item : std::exchange(scanned_, {})) {
    if (last_ && item.guard->padding) item.guard->memory->usage->fence = std::make_shared<Fence>(Fence{last_, follows});
    if (!going) item.guard->suspects.all_scanned = false;
  }
  tasks_.clear();
  return last_;
}

void CommandChain::Publish(Lock& lock, Task& task, const Ticket& follows) {
  if (task.kind == Task::Kind::kCopy) return;
  Guard& guard = *task.guard;
  if (last_ && guard.padding) guard.memory->usage->fence = std::make_shared<Fence>(Fence{last_, follows});
  if (task.kind == Task::Kind::kCapture) {
    // The launch may yet be refused, and the driver writes into it all the same.
    if (last_)
      AwaitInspection(lock, {task.guard, guard.memory, {}, {}, 0, task.contents, task.padding->Block()}, last_,
                      follows);
    return;
  }
  if (task.kind == Task::Kind::kArm) {
    guard.SetArmed(task.enqueued);
    guard.armed_on = queue_.device;
    guard.needs_repair = false;
    ++guard.arming;

    return;
  }
  Suspects suspects = std::exchange(guard.suspects, {});
  Relist(lock, task.guard, nullptr);
  if (!task.enqueued) NoteSkip(Skip::kInspectionFailed);
  // Even half a pair of reads needs its destination kept until it ends.
  if (last_) {
    AwaitInspection(
        lock,
        {task.guard, guard.stands_for ? guard.stands_for : guard.memory, std::move(suspects), std::move(task.bands),
         guard.arming, task.contents, task.padding->Block(), task.padding->host_reach},
        last_, follows);
  }
  if (guard.discard_when_checked) Discard(lock, task.guard);
}

}  // namespace clsan::guards
