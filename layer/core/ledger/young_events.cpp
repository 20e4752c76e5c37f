#include "core/ledger/young_events.h"

#include "core/ledger/leaks.h"
#include "core/ledger/ledger.h"
#include "core/ledger/lifetime.h"
#include "support/immortal.h"

namespace clsan::young_events {
namespace {

// What a killed process's recording can lack.
constexpr size_t kMostYoung = 32;

struct Withheld {
  Ref<Object> event;
  const Context* context = nullptr;
  ReleaseFunction release = nullptr;
};

struct Young {
  Ref<Event> event;
  Object* owner;  // It can die only under the Lock, which first lets the event hold it.
};

struct PendingRelease {
  Ref<Event> event;
  StackId site;
  ReleaseFunction release;
};

void Complete(Lock& lock, const PendingRelease& pending) {
  Event& event = *pending.event;
  event.release_pending = false;
  ledger::Release(lock, event, pending.site);
  const auto release = [call = pending.release, handle = static_cast<cl_event>(event.handle)] { call(handle); };
  CanLinger(lock, event, 0) ? event.context->quarantine.Admit(lock, event, 0, release) : AfterUnlock(release);
}

struct Shard : Publishable {
  void Publish(Lock& lock) override {
    ledger::RunTotals(lock).objects += std::exchange(died_young, 0);
    for (const auto& [event, owner] : std::exchange(young, {})) {
      event->young = false;
      event->owner = owner;
      ledger::Adopt(lock, *event);
    }
    for (const PendingRelease& pending : std::exchange(pending_releases, {})) Complete(lock, pending);
  }

  HandleTable table;
  absl::InlinedVector<Young, kMostYoung> young;
  absl::InlinedVector<PendingRelease, kMostYoung> pending_releases;
  uint64_t died_young = 0;
  std::array<Withheld, Quarantine::kMostPerType> quarantine;
  size_t admitted = 0;
};

constinit std::array<Shard*, kShards> shards{};

Shard& ShardAt(size_t index) {
  if (!shards[index]) shards[index] = (Immortal<std::array<Ref<Shard>, kShards>>()[index] = MakeRef<Shard>()).get();
  return *shards[index];
}

Event* FindYoung(const Shard* shard, const void* handle) {
  Object* object = shard ? shard->table.Find(handle).get() : nullptr;
  return object && object->young ? static_cast<Event*>(object) : nullptr;
}

// Taking the Lock for an older event would age those that are young, and so on for ever in a chain of events.
bool TryPutOffRelease(const ShardLock& lock, Shard* shard, const void* handle, StackId site, ReleaseFunction release) {
  Event* event = shard ? As<Event>(shard->table.Find(handle).get()) : nullptr;
  const bool is_plain = event && event->references == 1 && !event->release_pending && event->holders == 0 &&
                        !event->ownership && event->ticket.timeline && event->owner && event->owner->Owned();
  if (!is_plain || !event->context || !HasRoomForDead(*event->context) || shard->pending_releases.size() == kMostYoung)
    return false;
  event->release_pending = true;
  shard->pending_releases.push_back({event, site, release});
  lock.Changed(*shard);
  return true;
}

}  // namespace

void Track(Ref<Event> event, const void* owner_handle) {
  {
    Ref<Object> displaced;
    const size_t index = ShardLock::OfEvent(event->handle);
    const ShardLock lock(index);
    Shard& shard = ShardAt(index);
    Object* owner = ledger::FindNonEvent(lock, owner_handle);
    if (owner && owner->Owned() && shard.young.size() < kMostYoung) {
      event->young = true;
      event->context = owner->context;
      displaced = shard.table.Put(event);
      shard.young.push_back({std::move(event), owner});
      return lock.Changed(shard);
    }
  }
  Lock lock;
  event->owner = ledger::Find(lock, owner_handle);
  ledger::Track(lock, event);
}

bool TryComplete(cl_event handle) {
  const size_t index = ShardLock::OfEvent(handle);
  const ShardLock lock(index);
  Event* event = FindYoung(shards[index], handle);
  if (!event || event->ticket.timeline) return false;
  return event->known_complete = true;
}

bool TryRelease(cl_event handle, StackId site, ReleaseFunction release) {
  Ref<Object> forgotten;
  cl_event due = nullptr;
  {
    const size_t index = ShardLock::OfEvent(handle);
    const ShardLock lock(index);
    Shard* shard = shards[index];
    Event* event = FindYoung(shard, handle);
    if (!event) return TryPutOffRelease(lock, shard, handle, site, release);
    if (!event->context || !HasRoomForDead(*event->context)) return false;
    auto entry = shard->young.end() - 1;
    while (entry->event.get() != event) --entry;
    Withheld& place = shard->quarantine[shard->admitted++ % shard->quarantine.size()];
    if (place.event) {
      place.event->address_reserved = false;
      due = static_cast<cl_event>(place.event->handle);
    }
    // The one that leaves is dead and has no owner, so it holds nothing of the driver's.
    place.event = std::move(entry->event);
    entry + 1 == shard->young.end() ? shard->young.pop_back() : void(shard->young.erase(entry));
    place.context = std::exchange(event->context, nullptr);
    std::swap(place.release, release);
    event->young = false;
    event->references = 0;
    event->last_released = site;
    NoteLastRelease(*event);
    event->address_reserved = true;
    event->dead.store(true, std::memory_order_release);
    forgotten = shard->table.Bury(*event);
    ++shard->died_young;
  }
  if (due) release(due);
  return true;
}

const HandleTable* FindTable(const void* handle) {
  const Shard* shard = shards[ShardLock::OfEvent(handle)];
  return shard ? &shard->table : nullptr;
}

HandleTable& TableFor(const void* handle) { return ShardAt(ShardLock::OfEvent(handle)).table; }

void ForEachTable(Lock& /*lock*/, absl::FunctionRef<void(const HandleTable&)> visit) {
  for (const Shard* shard : shards) {
    if (shard) visit(shard->table);
  }
}

void Drain(Lock& /*lock*/, const Context& context) {
  for (Shard* shard : shards) {
    if (!shard || shard->admitted == 0) continue;
    bool any_left = false;
    for (Withheld& entry : shard->quarantine) {
      any_left = any_left || (entry.event && entry.context != &context);
      if (entry.context != &context) continue;
      entry.event->address_reserved = false;
      AfterUnlock([release = entry.release, handle = static_cast<cl_event>(entry.event->handle)] { release(handle); });
      entry = {};
    }
    if (!any_left) shard->admitted = 0;
  }
}

void ForgetWithheld(Lock& /*lock*/) {
  for (Shard* shard : shards) {
    if (shard) shard->quarantine = {};
  }
}

}  // namespace clsan::young_events
