#include "guards/schedule.h"

#include <unordered_set>

#include "guards/inspections.h"
#include "guards/verdict.h"
#include "objects/ledger.h"
#include "runtime/settings.h"
#include "runtime/unchecked.h"
#include "support/budget.h"
#include "support/hash.h"
#include "support/immortal.h"

namespace clsan::guards {
namespace {

using namespace std::chrono_literals;

// Two small reads on a discrete GPU.
constexpr Budget::Duration kInspectionCost = 35us;
constexpr size_t kMostScannedPerWait = 64;
constexpr size_t kMostPooled = 256;
constexpr uint64_t kMostPooledBytes = 64 << 20;
constexpr uint32_t kChecksBetweenCollections = 64;

struct Schedule {
  bool every_launch = CurrentSettings().check == "every-launch";
  // Apart, so that launches that never repeat cannot starve the batches.
  Budget at_once{20ms, 0.015};
  Budget batches{5ms, 0.005};
  std::unordered_set<uint64_t> kernels_seen;
  std::array<uint64_t, 1 << 12> shapes_seen{};
  std::atomic<uint32_t> checks_made = 0;
};

Schedule& State() { return Immortal<Schedule>(); }

uint64_t Shape(const Launch& launch) {
  uint64_t hash = Mix(launch.kernel->identity, launch.arguments_digest);
  for (cl_uint i = 0; i < launch.range.dimensions; ++i) {
    hash = Mix(Mix(Mix(hash, launch.range.global[i]), launch.range.local[i]), launch.range.offset[i]);
  }
  return hash;
}

// An overrun that comes from a wrong size shows the first time that its shape is launched.
bool DueAtOnce(Lock& lock, const Launch& launch, size_t buffers) {
  Schedule& state = State();
  if (state.every_launch || IsWatched(lock, *launch.kernel)) return !InspectionsBackedUp();
  const uint64_t shape = Shape(launch);
  uint64_t& seen = state.shapes_seen[shape % state.shapes_seen.size()];
  if (seen == shape || InspectionsBackedUp()) return false;
  // A kernel's first launch is free: next to compiling it, the check costs nothing.
  if (!state.kernels_seen.insert(launch.kernel->identity).second && !state.at_once.Spend(buffers * kInspectionCost))
    return false;
  seen = shape;
  return true;
}

// A batch of checks at the end of a queue.
class Sweep {
 public:
  Sweep(Lock& lock, Queue& queue)
      : queue_(queue.Share<Queue>()),
        borrow_(BorrowObject(lock, queue)),
        position_(queue.timeline->Next(lock, {.follows_all = true})),
        follows_(queue.timeline->Everything(lock)),
        errand_(queue, Errand::Start::kAfterEverything, /*gated=*/false) {}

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

void TrimPool(Lock& lock, ContextGuards& guards, size_t most) {
  while (guards.pool.size() > most || guards.pool_bytes > kMostPooledBytes) {
    const Ref<Guard> oldest = std::move(guards.pool.front());
    guards.pool.pop_front();
    guards.pool_bytes -= oldest->layout.PaddedSize();
    Evict(lock, oldest);
  }
}

void CollectNowAndThen() {
  // For programs that never wait.
  if (++State().checks_made % kChecksBetweenCollections == 0) CollectInspections(Patience::kNone);
}

}  // namespace

void CommandChecks::Plan(Lock& lock) {
  const auto launches = [](const Access& access) { return access.launch && access.memory->root->guard; };
  const auto& accesses = submission_.accesses;
  const auto first = std::find_if(accesses.begin(), accesses.end(), launches);
  if (first == accesses.end() || !submission_.queue) return;
  const bool at_once = !submission_.position.gated && DueAtOnce(lock, *first->launch, submission_.roots.size());
  for (Memory* root : submission_.roots) {
    if (root->guard) PlanLaunch(lock, *root, at_once);
  }
}

void CommandChecks::PlanLaunch(Lock& lock, Memory& root, bool at_once) {
  const Ref<Guard>& guard = root.guard;
  const bool gated = submission_.position.gated;
  const bool arm = !guard->armed || (guard->needs_repair && !gated);
  if (!(arm || at_once) || !claims_.TryClaim(lock, root, submission_.position, 1)) return;
  const auto errand = [&](std::optional<Errand>& slot) -> Errand& {
    return slot ? *slot : slot.emplace(*submission_.queue, Errand::Start::kAfterWaitList, gated);
  };
  // Clears earlier launches first, so that a hit names this one alone.
  if (guard->armed && !guard->suspects.Empty()) errand(before_).Inspect(lock, guard);
  if (arm) {
    errand(before_).Arm(lock, guard);
    armed_here_.push_back(guard);
  }
  if (at_once) errand(after_).Inspect(lock, guard);
}

void CommandChecks::BeforeEnqueue() {
  if (!before_) return;
  Ticket follows;
  {
    Lock lock;
    follows = submission_.queue->timeline->Everything(lock);
  }
  Ref<OwnedEvent> done = before_->Run(submission_.wait_list, follows);
  if (done && !submission_.queue->timeline->InOrder()) submission_.AlsoWaitFor(std::move(done));
}

void CommandChecks::Accepted(Lock& lock) {
  for (const Access& access : submission_.accesses) {
    if (!access.launch) continue;
    const Memory& memory = *access.memory;
    if (memory.type == ObjectType::kSubBuffer) NoteSkip(Skip::kSubBufferArgument);
    const bool is_buffer = memory.type != ObjectType::kImage && memory.type != ObjectType::kPipe;
    if (!is_buffer && !(memory.flags & CL_MEM_READ_ONLY)) NoteSkip(Skip::kImageArgument);
    const Ref<Guard>& guard = memory.root->guard;
    if (!guard) continue;
    if (!guard->armed || !submission_.queue) {
      NoteSkip(Skip::kNotArmed);
      continue;
    }
    guard->suspects.Add(*access.launch, submission_.call.Site(), access.argument);
    if (guard->last_queue.get() != submission_.queue) guard->last_queue = submission_.queue->Share<Queue>();
    if (!guard->list) Relist(lock, guard, &guard->Home().dirty);
  }
}

void CommandChecks::Refused(Lock& /*lock*/) {
  // No command of the program's follows the writes, so nothing would order a check after them.
  for (const Ref<Guard>& guard : armed_here_) guard->armed = false;
}

void CommandChecks::AfterEnqueue(cl_event event, const Ticket& ticket) {
  if (!after_) return;
  after_->Run(NeedsEvent() ? WaitList{1, &event} : WaitList{}, ticket);
  CollectNowAndThen();
}

void BeforeWait(Queue& queue) {
  Lock lock;
  ContextGuards* guards = queue.context ? queue.context->guards.get() : nullptr;
  if (!guards || !queue.Owned() || ledger::Inherited(lock, *queue.context)) return;
  Budget& budget = State().batches;
  const bool batch_due = !guards->dirty.empty() && !InspectionsBackedUp() && budget.Spend(kInspectionCost);
  if (!batch_due && guards->overdue.empty()) return;
  auto sweep = std::make_shared<Sweep>(lock, queue);
  sweep->AddAll(lock, guards->overdue);
  for (size_t left = batch_due ? std::min(guards->dirty.size(), kMostScannedPerWait) : 0; left > 0; --left) {
    const Ref<Guard> guard = guards->dirty.front();
    Relist(lock, guard, &guards->dirty);
    if (!sweep->Suits(*guard)) continue;
    sweep->TryAdd(lock, guard);
    if (left > 1 && !budget.Spend(kInspectionCost)) break;
  }
  Sweep::RunAfterUnlock(std::move(sweep));
}

void AfterWait() { CollectInspections(Patience::kBrief); }

void FinishChecks(Queue& queue) {
  {
    Lock lock;
    SweepAll(lock, queue);
  }
  CollectInspections(Patience::kSettle);
}

void Retire(Lock& lock, Memory& root) {
  const Ref<Guard> guard = std::exchange(root.guard, nullptr);
  if (!guard) return;
  const uint64_t bytes = guard->layout.PaddedSize();
  const bool reusable = guard->armed && !(guard->parent_flags & CL_MEM_COPY_HOST_PTR);
  if (root.end_is_observable || !root.context->Owned() || bytes > kMostPooledBytes ||
      (!reusable && guard->suspects.Empty())) {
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
    if (!context.guards) return;
    TrimPool(lock, *context.guards, 0);
  }
  {
    Lock lock;
    GuardList& overdue = context.guards->overdue;
    for (const Ref<Guard>& guard : GuardList(overdue)) {
      if (guard->memory->usage.claimed_by == std::thread::id()) Discard(lock, guard);
    }
  }
  CollectInspections(Patience::kSettle);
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
      if (Queue* queue = As<Queue>(object.get())) SweepAll(lock, *queue);
    }
  }
  CollectInspections(Patience::kLast);
}

void NoteUnfinished(Lock& lock) {
  std::set<const ContextGuards*> contexts;
  for (const Ref<Object>& object : ledger::OwnedObjects(lock)) {
    if (object->context && object->context->guards) contexts.insert(object->context->guards.get());
  }
  size_t unfinished = CountInspections(lock);
  for (const ContextGuards* guards : contexts) unfinished += guards->dirty.size() + guards->overdue.size();
  NoteSkip(Skip::kNeverInspected, unfinished);
}

}  // namespace clsan::guards
