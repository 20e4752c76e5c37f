#include "objects/ledger.h"

#include <algorithm>
#include <deque>

#include <atomic>
#include <thread>
#include "objects/census.h"
#include "objects/handle_table.h"
#include "support/hash.h"
#include "support/immortal.h"

namespace clsan::ledger {
namespace {

constexpr size_t kMostTombstones = 4096;

struct Ledger {
  HandleTable by_handle;
  std::deque<Ref<Object>> tombstones;
  uint64_t last_serial = 0;
  uint64_t last_inherited = 0;
  Totals totals;
};

Ledger& State(Lock& /*lock*/) { return Immortal<Ledger>(); }

// An object leaves its slot before it can be freed. A reader marks the slot while it takes its reference, and a writer
// waits for that mark to go.
constexpr uintptr_t kBeingRead = 1;
constinit std::array<std::atomic<uintptr_t>, 2048> recent{};

std::atomic<uintptr_t>& RecentSlot(const void* handle) {
  return recent[Mix(0, reinterpret_cast<uintptr_t>(handle)) % recent.size()];
}

void SetRecent(const void* handle, Object* object) {
  std::atomic<uintptr_t>& slot = RecentSlot(handle);
  const auto wanted = reinterpret_cast<uintptr_t>(object);
  for (uintptr_t seen = slot.load(std::memory_order_acquire); (seen & ~kBeingRead) != wanted;
       seen = slot.load(std::memory_order_acquire)) {
    if (!(seen & kBeingRead) && slot.compare_exchange_strong(seen, wanted)) return;
    std::this_thread::yield();
  }
}

void UpdateDead(Object& object) {
  object.dead.store(object.references == 0 && object.holders == 0, std::memory_order_release);
}

void BuryIfDead(Lock& lock, Object& object, DeathHandler on_death) {
  UpdateDead(object);
  if (!object.Dead()) return;
  Ledger& state = State(lock);
  state.tombstones.push_back(object.shared_from_this());
  on_death(lock, object);
  object.Bury();
  if (object.rare) {
    for (const Ref<Object>& kept : std::exchange(object.rare.Edit().also_keeps, {})) Unhold(lock, *kept, on_death);
  }
  if (object.owner) Unhold(lock, *object.owner, on_death);

  if (state.tombstones.size() <= kMostTombstones) return;
  const Ref<Object>& oldest = state.tombstones.front();
  if (state.by_handle.Find(oldest->handle) == oldest) state.by_handle.Erase(oldest->handle);
  state.tombstones.pop_front();
  // It has long left the cache, and the wait for it would be spent under the Lock.
  const auto* soon = reinterpret_cast<const char*>(state.tombstones[4].get());
  for (int line = -1; line < 3; ++line) __builtin_prefetch(soon + 64 * ptrdiff_t{line}, /*for writing*/ 1);
}

}  // namespace

void Track(Lock& lock, const Ref<Object>& object) {
  Ledger& state = State(lock);
  object->serial = ++state.last_serial;
  ++state.totals.objects;
  if (object->owner) {
    Hold(lock, *object->owner);
    if (!object->context) object->context = object->owner->context;
  }
  for (const Ref<Object>& kept : object->rare->also_keeps) Hold(lock, *kept);
  SetRecent(object->handle, object.get());  // First, since the one that it displaces may be freed.
  state.by_handle.Put(object);
  census::Enter(lock, *object);
}

const Ref<Object>& Find(Lock& lock, const void* handle) {
  const Ref<Object>& object = State(lock).by_handle.Find(handle);
  if (object && object->Owned()) SetRecent(handle, object.get());
  return object;
}

Ref<Object> FindRecent(const void* handle) {
  std::atomic<uintptr_t>& slot = RecentSlot(handle);
  uintptr_t seen = slot.load(std::memory_order_relaxed) & ~kBeingRead;
  if (seen == 0 || !slot.compare_exchange_strong(seen, seen | kBeingRead, std::memory_order_acquire)) return nullptr;
  auto* const object = reinterpret_cast<Object*>(seen);
  Ref<Object> found = object->handle == handle ? object->shared_from_this() : nullptr;
  slot.store(seen, std::memory_order_release);
  return found;
}

void Forget(Lock& lock, const void* handle) {
  SetRecent(handle, nullptr);
  State(lock).by_handle.Erase(handle);
}

void Retain(Lock& lock, Object& object, StackId site) {
  if (object.references++ == 0) {
    UpdateDead(object);
    object.rare.Edit().history.Add(object.last_released, /*retain=*/false);
    if (!Inherited(lock, object)) census::Enter(lock, object);
  }
  object.rare.Edit().history.Add(site, /*retain=*/true);
}

void Release(Lock& lock, Object& object, StackId site, DeathHandler on_death) {
  if (--object.references > 0) return object.rare.Edit().history.Add(site, /*retain=*/false);
  object.last_released = site;
  SetRecent(object.handle, nullptr);
  if (!Inherited(lock, object)) census::Leave(lock, object);
  BuryIfDead(lock, object, on_death);
}

void Hold(Lock& /*lock*/, Object& object) {
  // Another thread can release it between a call's validation and its end. It must not then die a second time.
  object.holders += object.Dead() ? 2 : 1;
  UpdateDead(object);
}

void Unhold(Lock& lock, Object& object, DeathHandler on_death) {
  --object.holders;
  BuryIfDead(lock, object, on_death);
}

std::vector<Ref<Object>> OwnedObjects(Lock& lock) {
  std::vector<Ref<Object>> owned;
  State(lock).by_handle.ForEach([&](const Ref<Object>& object) {
    if (object->Owned() && !Inherited(lock, *object)) owned.push_back(object);
  });
  std::sort(owned.begin(), owned.end(), [](const auto& a, const auto& b) { return a->serial < b->serial; });
  return owned;
}

void Ignore(Lock& lock, Object& object) {
  if (object.Owned() && !Inherited(lock, object)) census::Leave(lock, object);
  object.ignored = true;
}

uint64_t LastSerial(Lock& lock) { return State(lock).last_serial; }

Totals& RunTotals(Lock& lock) { return State(lock).totals; }

void DisownAll(Lock& lock) {
  for (std::atomic<uintptr_t>& slot : recent) slot = 0;  // A thread that is gone may have marked it.
  State(lock).last_inherited = State(lock).last_serial;
  State(lock).totals = {};
  census::Reset(lock);
}

bool Inherited(Lock& lock, const Object& object) { return object.serial <= State(lock).last_inherited; }

}  // namespace clsan::ledger
