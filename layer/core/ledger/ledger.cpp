#include "core/ledger/ledger.h"

#include <algorithm>

#include "core/check.h"
#include "core/ledger/leaks.h"
#include "core/ledger/lifetime.h"
#include "core/ledger/young_events.h"
#include "support/immortal.h"

namespace clsan::ledger {
namespace {

struct Ledger {
  uint64_t last_serial = 0;
  uint64_t last_inherited = 0;
  Totals totals;
};

Ledger& State(Lock& /*lock*/) { return Immortal<Ledger>(); }

HandleTable& NonEvents(Lock& /*lock*/) { return *(non_events ? non_events : non_events = new HandleTable()); }

HandleTable& TableOf(Lock& lock, const Object& object) {
  return object.type == ObjectType::kEvent ? young_events::TableFor(object.handle) : NonEvents(lock);
}

void UpdateDead(Object& object) {
  object.dead.store(object.references == 0 && object.holders == 0, std::memory_order_release);
}

void BuryIfDead(Lock& lock, Object& object) {
  UpdateDead(object);
  if (!object.Dead()) return;
  const Ref<Object> buried = &object;
  OnDeath(lock, object);
  object.Bury();
  if (object.ownership) {
    for (const Ref<Object>& kept : std::exchange(object.ownership.Edit().also_keeps, {})) Unhold(lock, *kept);
  }
  if (object.owner) Unhold(lock, *object.owner);

  // The program never has a mapping's handle.
  object.type == ObjectType::kMapping ? NonEvents(lock).Erase(object.handle) : TableOf(lock, object).Bury(object);
}

}  // namespace

void Track(Lock& lock, const Ref<Object>& object) {
  if (young_events::FindTable(object->handle)) young_events::TableFor(object->handle).Erase(object->handle);
  TableOf(lock, *object).Put(object);
  Adopt(lock, *object);
}

void Adopt(Lock& lock, Object& object) {
  Ledger& state = State(lock);
  object.serial = ++state.last_serial;
  ++state.totals.objects;
  if (object.owner) {
    Hold(lock, *object.owner);
    if (!object.context) object.context = object.owner->context;
  }
  for (const Ref<Object>& kept : object.ownership->also_keeps) Hold(lock, *kept);
  OnBirth(lock, object);
}

const Ref<Object>& Find(Lock& lock, const void* handle) {
  const HandleTable* events = young_events::FindTable(handle);
  return events && events->Find(handle) ? events->Find(handle) : NonEvents(lock).Find(handle);
}

Object* FindEvent(const ShardLock& /*lock*/, const void* handle) {
  const HandleTable* events = young_events::FindTable(handle);
  Object* event = events ? events->Find(handle).get() : nullptr;
  return event && !event->release_pending ? event : nullptr;
}

void Forget(Lock& lock, const void* handle) {
  if (young_events::FindTable(handle)) young_events::TableFor(handle).Erase(handle);
  NonEvents(lock).Erase(handle);
}

void Retain(Lock& lock, Object& object, StackId site) {
  if (object.references++ == 0) {
    UpdateDead(object);
    object.ownership.Edit().history.Add(object.last_released, /*retain=*/false);
    TellChecks<&Check::Revived>(lock, object);
  }
  object.ownership.Edit().history.Add(site, /*retain=*/true);
}

void Release(Lock& lock, Object& object, StackId site) {
  if (--object.references > 0) return object.ownership.Edit().history.Add(site, /*retain=*/false);
  object.last_released = site;
  NoteLastRelease(object);
  TellChecks<&Check::Released>(lock, object);
  BuryIfDead(lock, object);
}

void Hold(Lock& /*lock*/, Object& object) {
  // Another thread can release it between a call's validation and its end. It must not then die a second time.
  object.holders += object.Dead() ? 2 : 1;
  UpdateDead(object);
}

void Unhold(Lock& lock, Object& object) {
  --object.holders;
  BuryIfDead(lock, object);
}

std::vector<Ref<Object>> OwnedObjects(Lock& lock) {
  std::vector<Ref<Object>> owned;
  const auto add_from = [&](const HandleTable& table) {
    table.ForEach([&](const Ref<Object>& object) {
      if (object->Owned() && !Inherited(lock, *object)) owned.push_back(object);
    });
  };
  add_from(NonEvents(lock));
  young_events::ForEachTable(lock, add_from);
  std::sort(owned.begin(), owned.end(), [](const auto& a, const auto& b) { return a->serial < b->serial; });
  return owned;
}

void Ignore(Lock& lock, Object& object) {
  TellChecks<&Check::Ignored>(lock, object);
  object.ignored = true;
}

uint64_t LastSerial(Lock& lock) { return State(lock).last_serial; }

Totals& RunTotals(Lock& lock) { return State(lock).totals; }

void DisownAll(Lock& lock) {
  young_events::ForgetWithheld(lock);
  State(lock).last_inherited = State(lock).last_serial;
  State(lock).totals = {};
}

bool Inherited(Lock& lock, const Object& object) { return object.serial <= State(lock).last_inherited; }

}  // namespace clsan::ledger
