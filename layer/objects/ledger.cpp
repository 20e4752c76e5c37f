#include "objects/ledger.h"

#include <algorithm>
#include <deque>

#include <atomic>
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

constinit std::array<std::atomic<Object*>, 2048> recent{};

std::atomic<Object*>& RecentSlot(const void* handle) {
  return recent[Mix(0, reinterpret_cast<uintptr_t>(handle)) % recent.size()];
}

void BuryIfDead(Lock& lock, Object& object, DeathHandler on_death) {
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
  state.by_handle.Put(object);
  RecentSlot(object->handle).store(object.get(), std::memory_order_release);
  census::Enter(lock, *object);
}

const Ref<Object>& Find(Lock& lock, const void* handle) {
  const Ref<Object>& object = State(lock).by_handle.Find(handle);
  if (object && object->Owned()) RecentSlot(handle).store(object.get(), std::memory_order_release);
  return object;
}

Object* FindRecent(const void* handle) {
  Object* object = RecentSlot(handle).load(std::memory_order_acquire);
  return object && object->handle == handle ? object : nullptr;
}

void Forget(Lock& lock, const void* handle) {
  RecentSlot(handle) = nullptr;
  State(lock).by_handle.Erase(handle);
}

void Retain(Lock& lock, Object& object, StackId site) {
  if (object.references++ == 0) {
    object.rare.Edit().history.Add(object.last_released, /*retain=*/false);
    if (!Inherited(lock, object)) census::Enter(lock, object);
  }
  object.rare.Edit().history.Add(site, /*retain=*/true);
}

void Release(Lock& lock, Object& object, StackId site, DeathHandler on_death) {
  if (--object.references > 0) return object.rare.Edit().history.Add(site, /*retain=*/false);
  object.last_released = site;
  RecentSlot(object.handle).store(nullptr, std::memory_order_relaxed);
  if (!Inherited(lock, object)) census::Leave(lock, object);
  BuryIfDead(lock, object, on_death);
}

void Hold(Lock& /*lock*/, Object& object) {
  // Another thread can release it between a call's validation and its end. It must not then die a second time.
  object.holders += object.Dead() ? 2 : 1;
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
  State(lock).last_inherited = State(lock).last_serial;
  State(lock).totals = {};
  census::Reset(lock);
}

bool Inherited(Lock& lock, const Object& object) { return object.serial <= State(lock).last_inherited; }

}  // namespace clsan::ledger
