#pragma once

#include "core/ledger/records.h"

// What an object's start and end mean for its context, its parent and the checks.
namespace clsan {

// The ledger calls these.
void OnBirth(Lock& lock, Object& object);
void OnDeath(Lock& lock, Object& object);

// Whether the driver may keep a dead object for a while without the program noticing.
bool CanLinger(Lock& lock, Object& object, uint64_t pinned_bytes);
// The part of that which is the context's.
inline bool HasRoomForDead(const Context& context) {
  return context.Owned() && context.awaited_destructors == 0 && !context.MemoryIsShort(0);
}

// Ends that for all of a context's objects.
void DrainQuarantine(Lock& lock, Context& context);

// Gives the driver back all that clsan keeps of a context's released objects.
void GiveBackEverything(Context& context);
// Does so if an allocation of `size` might otherwise not fit.
void MakeRoom(Context* context, uint64_t size);

}  // namespace clsan
