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
    if (guard.memory->moves_when_read && !guard.memory->Dead()) return false;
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
  std::map<const Queue*, Backlog>& backlogs = queue.context->guards->backlogs;
  if (auto own = backlogs.find(&queue); own != backlogs.end() && !queue.Owned()) {
    while (!own->second.dirty.empty()) Relist(lock, Ref<Guard>(own->second.dirty.front()), &backlogs[nullptr].dirty);
    State().batches.Cancel(own->second.turn);
    backlogs.erase(own);
  }
  for (const auto& [owner, backlog] : backlogs) {
    if (!owner || owner == &queue) sweep->AddAll(lock, backlog.dirty);
  }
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
  if ((guard->suspects.Empty() || guard->memory->moves_when_read) && guard->inspections_under_way == 0 &&
      guard->memory->usage.pending.Idle(lock) && !ledger::Inherited(lock, *guard->memory))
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
  Ref<Sweep> sweep;
  const auto started = [&]() -> Sweep& { return *(sweep ? sweep : sweep = std::make_shared<Sweep>(lock, queue)); };
  if (!guards->overdue.empty()) started().AddAll(lock, guards->overdue);
  for (const Queue* owner : {&queue, static_cast<Queue*>(nullptr)}) {
    const auto backlog = guards->backlogs.find(owner);
    if (backlog != guards->backlogs.end() && BatchIsDue(backlog->second))
      AddBatch(lock, backlog->second.dirty, started());
  }
  if (sweep) Sweep::RunAfterUnlock(std::move(sweep));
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
  AbandonReadbacks(lock);
  for (const ContextGuards* guards : contexts) {
    for (const Ref<Guard>& guard : guards->overdue) guard->NoteNeverInspected();
    for (const auto& [queue, backlog] : guards->backlogs) {
      for (const Ref<Guard>& guard : backlog.dirty) guard->NoteNeverInspected();
    }
  }
}

}  // namespace clsan::guards
