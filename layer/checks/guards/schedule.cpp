#include "checks/guards/schedule.h"

#include <set>

#include "checks/guards/command_chain.h"
#include "checks/guards/verdict.h"
#include "core/ledger/ledger.h"
#include "core/readbacks.h"
#include "recorder/unchecked.h"
#include "support/budget.h"
#include "support/immortal.h"

namespace clsan::guards {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostScannedPerWait = 64;
constexpr size_t kMostPooled = 256;
constexpr uint64_t kMostPooledBytes = 64 << 20;
constexpr uint32_t kChecksBetweenCollections = 64;

struct Schedule {
  Budget batches{2ms, 0.005};  // Apart from that of single launches, which could starve it.
  std::atomic<uint32_t> checks_made = 0;
};

Schedule& State() { return Immortal<Schedule>(); }

// A batch of checks at the end of a queue.
class Sweep {
 public:
  Sweep(Lock& lock, Queue& queue)
      : queue_(&queue),
        borrow_(BorrowObject(lock, queue)),
        position_(queue.timeline->Next(lock, {.follows_all = true})),
        follows_(queue.timeline->Everything(lock)),
        chain_(queue, CommandChain::Start::kAfterEverything) {}

  // Only on the queue that launched on it last, where there still is one: that device has the data, and work on other
  // queues is not held up.
  bool Suits(const Guard& guard) const {
    if (guard.memory->moves_when_read && !guard.memory->Dead()) return false;
    return !position_.gated && (guard.last_queue == queue_ || !guard.last_queue->Owned());
  }

  bool TryAdd(Lock& lock, const Ref<Guard>& guard) {
    if (!Suits(*guard) || !claims_.TryClaim(lock, *guard->memory, position_, 0)) return false;
    chain_.Inspect(lock, guard);
    return true;
  }

  void AddAll(Lock& lock, const Backlog& backlog) {
    for (const GuardList* guards : {&backlog.overdue, &backlog.dirty}) {
      for (const Ref<Guard>& guard : *guards) TryAdd(lock, guard);
    }
  }

  static void RunAfterUnlock(std::shared_ptr<Sweep> sweep) {
    if (!sweep->chain_.Empty()) AfterUnlock([sweep = std::move(sweep)] { sweep->chain_.Run({}, sweep->follows_); });
  }

 private:
  Ref<Queue> queue_;
  std::shared_ptr<Borrow> borrow_;
  Position position_;
  Ticket follows_;
  Claims claims_;
  CommandChain chain_;
};

void Evict(Lock& lock, const Ref<Guard>& guard) {
  if (guard->suspects.Empty() || ledger::Inherited(lock, *guard->memory->context)) return Discard(lock, guard);
  guard->discard_when_checked = true;
  Relist(lock, guard, &guard->Home().BacklogOf(*guard->last_queue).overdue);
  if (!guard->last_queue->Owned()) return;
  auto sweep = std::make_shared<Sweep>(lock, *guard->last_queue);
  sweep->TryAdd(lock, guard);
  Sweep::RunAfterUnlock(std::move(sweep));
}

// The host can overrun fine-grained memory that no kernel has had.
void JudgeIfIdle(Lock& lock, const Ref<Guard>& guard) {
  if ((guard->suspects.Empty() || guard->memory->moves_when_read) && guard->inspections_under_way == 0 &&
      guard->memory->usage->pending.Idle(lock) && !ledger::Inherited(lock, *guard->memory))
    JudgeInPlace(lock, guard);
}

bool BatchIsDue(Backlog& backlog) {
  return !backlog.dirty.empty() && !ReadbacksBackedUp() &&
         State().batches.SpendOrBook(InspectionCost(backlog.dirty.front()->layout), {&backlog.turn});
}

// The first check has been paid for.
void AddBatch(Lock& lock, GuardList& dirty, Sweep& sweep) {
  for (size_t left = std::min(dirty.size(), kMostScannedPerWait); left > 0; --left) {
    const Ref<Guard> guard = dirty.front();
    Relist(lock, guard, &dirty);
    if (!sweep.Suits(*guard)) continue;
    sweep.TryAdd(lock, guard);
    if (left > 1 && !State().batches.Spend(InspectionCost(guard->layout))) break;
  }
}

// Any number may be held up by other queues, so each wait tries only some of those.
void AddOverdue(Lock& lock, GuardList& overdue, Sweep& sweep) {
  size_t held_up = 0;
  for (size_t left = overdue.size(); left > 0 && held_up < kMostScannedPerWait; --left) {
    const Ref<Guard> guard = overdue.front();
    Relist(lock, guard, &overdue);
    if (!sweep.TryAdd(lock, guard)) ++held_up;
  }
}

void MoveAll(Lock& lock, GuardList& from, GuardList& to) {
  while (!from.empty()) Relist(lock, Ref<Guard>(from.front()), &to);
}

void TrimPool(Lock& lock, ContextGuards& guards, size_t most) {
  while (guards.pool.size() > most || guards.pool_bytes > kMostPooledBytes) {
    const Ref<Guard> oldest = std::move(guards.pool.front());
    guards.pool.pop_front();
    guards.pool_bytes -= oldest->layout.PaddedSize();
    Evict(lock, oldest);
  }
}

}  // namespace

void CollectNowAndThen() {
  if (++State().checks_made % kChecksBetweenCollections == 0) CollectReadbacks(Patience::kNone);
}

void CheckBatch(Queue& queue) {
  Lock lock;
  ContextGuards* guards = FindGuards(queue.context);
  if (!guards || !queue.Owned() || ledger::Inherited(lock, *queue.context)) return;
  std::shared_ptr<Sweep> sweep;
  const auto started = [&]() -> Sweep& { return *(sweep ? sweep : sweep = std::make_shared<Sweep>(lock, queue)); };
  for (const Queue* owner : {&queue, static_cast<Queue*>(nullptr)}) {
    const auto found = guards->backlogs.find(owner);
    if (found == guards->backlogs.end()) continue;
    Backlog& backlog = found->second;
    if (!backlog.overdue.empty()) AddOverdue(lock, backlog.overdue, started());
    if (BatchIsDue(backlog)) AddBatch(lock, backlog.dirty, started());
  }
  if (sweep) Sweep::RunAfterUnlock(std::move(sweep));
}

void SweepAll(Lock& lock, Queue& queue) {
  ContextGuards* guards = FindGuards(queue.context);
  if (!guards || queue.on_device || ledger::Inherited(lock, *queue.context)) return;
  auto sweep = std::make_shared<Sweep>(lock, queue);
  Backlog& orphans = guards->backlogs[nullptr];
  if (const auto own = guards->backlogs.find(&queue); own != guards->backlogs.end()) {
    if (queue.Owned()) {
      sweep->AddAll(lock, own->second);
    } else {
      MoveAll(lock, own->second.overdue, orphans.overdue);
      MoveAll(lock, own->second.dirty, orphans.dirty);
      State().batches.Cancel(own->second.turn);
      guards->backlogs.erase(own);
    }
  }
  sweep->AddAll(lock, orphans);
  Sweep::RunAfterUnlock(std::move(sweep));
}

void Retire(Lock& lock, Memory& root) {
  if (!root.padding) return root.usage ? root.usage->fence.reset() : void();
  // The host can overrun fine-grained memory unseen, but nothing has reached other bands without a guard.
  if (!FindGuard(root) && !root.IsFineGrained())
    return Uncount(*FindGuards(root.context), *std::exchange(root.padding, nullptr));
  const Ref<Guard> guard = TakeGuard(lock, root);
  if (root.IsFineGrained()) JudgeIfIdle(lock, guard);
  const uint64_t bytes = guard->layout.PaddedSize();
  const bool reusable = guard->Armed() && !(guard->padding->flags & CL_MEM_COPY_HOST_PTR);
  if (root.IsPointer() || root.storage->siblings || root.end_is_observable || !root.context->Owned() ||
      bytes > kMostPooledBytes || (!reusable && guard->suspects.Empty())) {
    Evict(lock, guard);
  } else {
    guard->Home().pool.push_back(guard);
    guard->Home().pool_bytes += bytes;
    TrimPool(lock, guard->Home(), kMostPooled);
  }
  if (guard->discard_when_checked) AfterUnlock(CollectNowAndThen);
}

void Settle(Context& context) {
  ContextGuards* guards = FindGuards(&context);
  if (!guards) return;
  {
    Lock lock;
    TrimPool(lock, *guards, 0);
    // It takes long to build.
    if (!context.Owned()) guards->scan_kernel.reset();
  }
  {
    Lock lock;
    for (const auto& [queue, backlog] : guards->backlogs) {
      for (const Ref<Guard>& guard : GuardList(backlog.overdue)) {
        if (guard->memory->usage->claimed_by == std::thread::id()) Discard(lock, guard);
      }
    }
  }
  CollectReadbacks(Patience::kSettle);
}

void SweepEverything() {
  Lock lock;
  for (const Ref<Object>& object : ledger::OwnedObjects(lock)) {
    Memory* memory = As<Memory>(object.get());
    if (memory && memory->padding && memory->IsFineGrained() && memory->context->Owned())
      JudgeIfIdle(lock, GuardOf(lock, *memory));
    if (Queue* queue = As<Queue>(object.get())) SweepAll(lock, *queue);
  }
}

void NoteUnfinished(Lock& lock) {
  std::set<const ContextGuards*> contexts;
  for (const Ref<Object>& object : ledger::OwnedObjects(lock)) {
    if (const ContextGuards* guards = FindGuards(object->context)) contexts.insert(guards);
  }

  for (const ContextGuards* guards : contexts) {
    for (const auto& [queue, backlog] : guards->backlogs) {
      for (const Ref<Guard>& guard : backlog.overdue) guard->NoteNeverInspected();
      for (const Ref<Guard>& guard : backlog.dirty) guard->NoteNeverInspected();
    }
  }
}

}  // namespace clsan::guards
