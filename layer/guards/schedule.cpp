#include "guards/schedule.h"

#include <unordered_set>

#include "guards/verdict.h"
#include "objects/ledger.h"
#include "objects/readbacks.h"

#include "guards/errand.h"
#include "runtime/unchecked.h"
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
      : queue_(queue.Share<Queue>()),
        borrow_(BorrowObject(lock, queue)),
        position_(queue.timeline->Next(lock, {.follows_all = true})),
        follows_(queue.timeline->Everything(lock)),
        errand_(queue, Errand::Start::kAfterEverything) {}

  // Only on the queue that launched on it last, where there still is one: that device has the data, and work on other
  // queues is not held up.
  bool Suits(const Guard& guard) const {
    return !position_.gated && (guard.last_queue == queue_ || !guard.last_queue->Owned());
  }

  void TryAdd(Lock& lock, const Ref<Guard>& guard) {
    if (Suits(*guard) && claims_.TryClaim(lock, *guard->memory, position_, 0)) errand_.Inspect(lock, guard);
  }

  void AddAll(Lock& lock, const GuardList& guards) {
    for (const Ref<Guard>& guard : guards) TryAdd(lock, guard);
  }

  static void RunAfterUnlock(Ref<Sweep> sweep) {
    if (!sweep->errand_.Empty()) AfterUnlock([sweep = std::move(sweep)] { sweep->errand_.Run({}, sweep->follows_); });
  }

 private:
  Ref<Queue> queue_;
  Ref<Borrow> borrow_;
  Position position_;
  Ticket follows_;
  Claims claims_;
  Errand errand_;
};

void SweepAll(Lock& lock, Queue& queue) {
  if (!queue.context || !queue.context->guards || queue.on_device || ledger::Inherited(lock, *queue.context)) return;
  auto sweep = std::make_shared<Sweep>(lock, queue);
  sweep->AddAll(lock, queue.context->guards->overdue);
  sweep->AddAll(lock, queue.context->guards->dirty);
  Sweep::RunAfterUnlock(std::move(sweep));
}

void Evict(Lock& lock, const Ref<Guard>& guard) {
  if (guard->suspects.Empty() || ledger::Inherited(lock, *guard->memory->context)) return Discard(lock, guard);
  guard->discard_when_checked = true;
  Relist(lock, guard, &guard->Home().overdue);
  if (!guard->last_queue->Owned()) return;
  auto sweep = std::make_shared<Sweep>(lock, *guard->last_queue);
  sweep->TryAdd(lock, guard);
  Sweep::RunAfterUnlock(std::move(sweep));
}

// The host can overrun fine-grained memory that no kernel has had.
void JudgeIfIdle(Lock& lock, const Ref<Guard>& guard) {
  if (guard->suspects.Empty() && guard->inspections_under_way == 0 && guard->memory->usage.pending.Idle(lock) &&
      !ledger::Inherited(lock, *guard->memory))
    JudgeInPlace(lock, guard);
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

void BeforeWait(Queue& queue) {
  Lock lock;
  ContextGuards* guards = queue.context ? queue.context->guards.get() : nullptr;
  if (!guards || !queue.Owned() || ledger::Inherited(lock, *queue.context)) return;
  Budget& budget = State().batches;
  const bool batch_due =
      !guards->dirty.empty() && !ReadbacksBackedUp() && budget.Spend(InspectionCost(guards->dirty.front()->layout));
  if (!batch_due && guards->overdue.empty()) return;
  auto sweep = std::make_shared<Sweep>(lock, queue);
  sweep->AddAll(lock, guards->overdue);
  for (size_t left = batch_due ? std::min(guards->dirty.size(), kMostScannedPerWait) : 0; left > 0; --left) {
    const Ref<Guard> guard = guards->dirty.front();
    Relist(lock, guard, &guards->dirty);
    if (!sweep->Suits(*guard)) continue;
    sweep->TryAdd(lock, guard);
    if (left > 1 && !budget.Spend(InspectionCost(guard->layout))) break;
  }
  Sweep::RunAfterUnlock(std::move(sweep));
}

void AfterWait() { CollectReadbacks(Patience::kBrief); }

void FinishChecks(Queue& queue) {
  {
    Lock lock;
    SweepAll(lock, queue);
  }
  CollectReadbacks(Patience::kSettle);
}

void Retire(Lock& lock, Memory& root) {
  const Ref<Guard> guard = std::exchange(root.guard, nullptr);
  if (!guard) return root.usage.fence.reset();
  if (root.IsFineGrained()) JudgeIfIdle(lock, guard);
  const uint64_t bytes = guard->layout.PaddedSize();
  const bool reusable = guard->armed && !(guard->parent_flags & CL_MEM_COPY_HOST_PTR);
  if (root.IsPointer() || root.more->siblings || root.end_is_observable || !root.context->Owned() ||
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
  {
    Lock lock;
    if (!context.guards) return AfterUnlock([] { CollectReadbacks(Patience::kSettle); });
    TrimPool(lock, *context.guards, 0);
    if (!context.Owned()) context.guards->screener.reset();
  }
  {
    Lock lock;
    GuardList& overdue = context.guards->overdue;
    for (const Ref<Guard>& guard : GuardList(overdue)) {
      if (guard->memory->usage.claimed_by == std::thread::id()) Discard(lock, guard);
    }
  }
  CollectReadbacks(Patience::kSettle);
}

void DropScreener(Context& context) {
  const Lock lock;
  if (context.guards) context.guards->screener.reset();
}

void CheckNow() {
  std::vector<std::tuple<Ref<Queue>, Ref<Borrow>, Ticket>> queues;
  {
    Lock lock;
    for (const Ref<Object>& object : ledger::OwnedObjects(lock)) {
      Queue* queue = As<Queue>(object.get());
      if (!queue || queue->on_device || queue->timeline->Next(lock).gated) continue;
      queues.emplace_back(queue->Share<Queue>(), BorrowObject(lock, *queue), queue->timeline->Everything(lock));
    }
  }
  for (const auto& [queue, borrow, everything] : queues) Driver().clFlush(queue->Get());
  for (const auto& [queue, borrow, everything] : queues) {
    queue->AwaitFlushedCommands();
    if (Driver().clFinish(queue->Get()) != CL_SUCCESS) continue;
    Lock lock;
    MarkWaited(lock, everything);
  }
  CheckBeforeExit();
}

void CheckBeforeExit() {
  {
    Lock lock;
    for (const Ref<Object>& object : ledger::OwnedObjects(lock)) {
      const Memory* memory = As<Memory>(object.get());
      if (memory && memory->guard && memory->IsFineGrained() && memory->context->Owned())
        JudgeIfIdle(lock, memory->guard);
      if (Queue* queue = As<Queue>(object.get())) SweepAll(lock, *queue);
    }
  }
  CollectReadbacks(Patience::kLast);
}

void NoteUnfinished(Lock& lock) {
  std::set<const ContextGuards*> contexts;
  for (const Ref<Object>& object : ledger::OwnedObjects(lock)) {
    if (object->context && object->context->guards) contexts.insert(object->context->guards.get());
  }
  size_t unfinished = CountReadbacks(lock);
  for (const ContextGuards* guards : contexts) unfinished += guards->dirty.size() + guards->overdue.size();
  NoteSkip(Skip::kNeverInspected, unfinished);
}

}  // namespace clsan::guards
