#include "objects/ledger.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "objects/census.h"
#include "support/immortal.h"

namespace clsan::ledger {
namespace {

constexpr size_t kMostTombstones = 4096;

struct Ledger {
  std::unordered_map<const void*, Ref<Object>> by_handle;
  std::deque<Ref<Object>> tombstones;
  uint64_t last_serial = 0;
  uint64_t last_inherited = 0;
  Totals totals;
};

Ledger& State(Lock& /*lock*/) { return Immortal<Ledger>(); }

void BuryIfDead(Lock& lock, Object& object, DeathHandler on_death) {
  if (!object.Dead()) return;
  Ledger& state = State(lock);
  state.tombstones.push_back(object.shared_from_this());
  on_death(lock, object);
  object.Bury();
  for (const Ref<Object>& kept : std::exchange(object.also_keeps, {})) Unhold(lock, *kept, on_death);
  if (object.owner) Unhold(lock, *object.owner, on_death);

  if (state.tombstones.size() <= kMostTombstones) return;
  const auto oldest = state.by_handle.find(state.tombstones.front()->handle);
  if (oldest != state.by_handle.end() && oldest->second == state.tombstones.front()) state.by_handle.erase(oldest);
  state.tombstones.pop_front();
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
  for (const Ref<Object>& kept : object->also_keeps) Hold(lock, *kept);
  state.by_handle[object->handle] = object;
  census::Enter(lock, *object);
}

Ref<Object> Find(Lock& lock, const void* handle) {
  const auto& by_handle = State(lock).by_handle;
  const auto entry = by_handle.find(handle);
  return entry == by_handle.end() ? nullptr : entry->second;
}

void Forget(Lock& lock, const void* handle) { State(lock).by_handle.erase(handle); }

void Retain(Lock& lock, Object& object, StackId site) {
  if (object.references++ == 0) {
    object.history.Add(object.last_released, /*retain=*/false);
    if (!Inherited(lock, object)) census::Enter(lock, object);
  }
  object.history.Add(site, /*retain=*/true);
}

void Release(Lock& lock, Object& object, StackId site, DeathHandler on_death) {
  if (--object.references > 0) return object.history.Add(site, /*retain=*/false);
  object.last_released = site;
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
  for (const auto& [handle, object] : State(lock).by_handle) {
    if (object->Owned() && !Inherited(lock, *object)) owned.push_back(object);
  }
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
