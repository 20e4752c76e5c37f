#pragma once

#include <vector>

#include "core/ledger/handle_table.h"
#include "core/ledger/object.h"
#include "report/recording.h"

// The program's own reference counts, and who keeps whom alive. Drivers' counts are of no use for this: they include
// references that the program knows nothing of.
namespace clsan::ledger {

// Enters a new object with one reference. It holds its `owner` and all that it `also_keeps`.
void Track(Lock& lock, const Ref<Object>& object);

// The same for one that is in its table already.
void Adopt(Lock& lock, Object& object);

// The object with that handle, or the latest one if it died recently. Null for a handle that clsan has not seen.
const Ref<Object>& Find(Lock& lock, const void* handle);

// The same under a ShardLock, for as long as that lasts. Events are only to be found under their own shard, and one may
// have taken the address of anything dead. One whose release is pending takes the Lock to find.
Object* FindEvent(const ShardLock& lock, const void* handle);
inline constinit HandleTable* non_events = nullptr;
inline Object* FindNonEvent(const ShardLock& /*lock*/, const void* handle) {
  return non_events ? non_events->Find(handle).get() : nullptr;
}

// The driver has used this address for something that the ledger does not track.
void Forget(Lock& lock, const void* handle);

void Retain(Lock& lock, Object& object, StackId site);
// The object must be owned. What only it kept alive dies with it.
void Release(Lock& lock, Object& object, StackId site);

void Hold(Lock& lock, Object& object);
void Unhold(Lock& lock, Object& object);

// What this process has made and still owns, oldest first.
std::vector<Ref<Object>> OwnedObjects(Lock& lock);

// The object is no leak, whenever it is released.
void Ignore(Lock& lock, Object& object);

uint64_t LastSerial(Lock& lock);

Totals& RunTotals(Lock& lock);

// In a forked child: what exists so far is the parent's.
void DisownAll(Lock& lock);
bool Inherited(Lock& lock, const Object& object);

}  // namespace clsan::ledger
