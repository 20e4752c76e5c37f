#pragma once

#include <vector>

#include "objects/object.h"
#include "report/recording.h"

// The program's own reference counts, and who keeps whom alive. Drivers' counts are of no use for this: they include
// references that the program knows nothing of.
namespace clsan::ledger {

using DeathHandler = void (*)(Lock&, Object&);

// Enters a new object with one reference. It holds its `owner` and all that it `also_keeps`.
void Track(Lock& lock, const Ref<Object>& object);

// The object with that handle, or the latest one if it died recently. Null for a handle that clsan has not seen.
const Ref<Object>& Find(Lock& lock, const void* handle);

// Without the Lock: the same for an owned object that has been used lately, or else null.
Ref<Object> FindRecent(const void* handle);

// The driver has used this address for something that the ledger does not track.
void Forget(Lock& lock, const void* handle);

void Retain(Lock& lock, Object& object, StackId site);
// The object must be owned. `on_death` hears of it, and of each that only it kept alive.
void Release(Lock& lock, Object& object, StackId site, DeathHandler on_death);

void Hold(Lock& lock, Object& object);
void Unhold(Lock& lock, Object& object, DeathHandler on_death);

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
