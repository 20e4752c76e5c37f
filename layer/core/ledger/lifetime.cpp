#include "core/ledger/lifetime.h"

#include "core/check.h"
#include "core/ledger/ledger.h"
#include "core/ledger/young_events.h"

namespace clsan {
namespace {

void Count(Memory& memory, bool alive) {
  const auto change = [&](auto& count, uint64_t by) {
    count = static_cast<std::remove_reference_t<decltype(count)>>(alive ? count + by : count - by);
  };
  if (memory.type == ObjectType::kSubBuffer) change(memory.root->storage.Edit().sub_buffers, 1);
  if (memory.over_alias) change(memory.root->storage.Edit().aliased_images, 1);
  if (memory.IsView() || !memory.context) return;
  change(memory.context->allocated_bytes, memory.size);
  if (!memory.IsPointer()) return;
  const auto address = reinterpret_cast<uintptr_t>(memory.handle);
  alive ? void(memory.context->live_pointers[address] = &memory) : void(memory.context->live_pointers.erase(address));
}

}  // namespace

void OnBirth(Lock& lock, Object& object) {
  if (Memory* memory = As<Memory>(&object)) Count(*memory, /*alive=*/true);
  if (Queue* queue = As<Queue>(&object); queue && queue->context) queue->context->queues.insert(queue);
  TellChecks<&Check::Created>(lock, object);
}

void OnDeath(Lock& lock, Object& object) {
  Context* context = object.context;
  Memory* memory = As<Memory>(&object);
  if (memory) Count(*memory, /*alive=*/false);
  TellChecks<&Check::Died>(lock, object);
  if (!context) return;
  if (Queue* queue = As<Queue>(&object)) context->queues.erase(queue);
  // Whatever lingers might keep it: a kernel its program, an event or a view its memory.
  if (object.end_is_observable || (memory && memory->size > Quarantine::kMostBytes / 2))
    DrainQuarantine(lock, *context);
  if (memory && memory->awaits_destructor) ++context->awaited_destructors;
}

bool CanLinger(Lock& lock, Object& object, uint64_t pinned_bytes) {
  const Context* context = object.context;
  if (!object.Dead() || !context || !HasRoomForDead(*context) || ledger::Inherited(lock, object)) return false;
  if (pinned_bytes > Quarantine::kMostBytes / 2) return false;
  // It would keep its owner too.
  for (const Object* kept = &object; kept != context; kept = kept->owner.get()) {
    if (kept->end_is_observable) return false;
  }
  // Releasing a queue flushes it, and some drivers then wait for it.
  Queue* queue = As<Queue>(&object);
  return !queue || (!queue->on_device && IsWaited(lock, queue->timeline->Everything(lock)));
}

void DrainQuarantine(Lock& lock, Context& context) {
  young_events::Drain(lock, context);
  context.quarantine.Drain(lock);
}

void GiveBackEverything(Context& context) {
  {
    Lock lock;
    DrainQuarantine(lock, context);
  }
  TellChecks<&Check::GiveBack>(context);
}

void MakeRoom(Context* context, uint64_t size) {
  const auto is_short = [&] {
    const ShardLock lock(ShardLock::OfThisThread());
    return context->MemoryIsShort(size);
  };
  if (context && is_short()) GiveBackEverything(*context);
}

}  // namespace clsan
