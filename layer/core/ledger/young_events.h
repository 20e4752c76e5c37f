#pragma once

#include "core/ledger/handle_table.h"
#include "core/ledger/records.h"

// Most events are released before anything else happens. Such an event lives and dies in its shard, and neither the
// rest of the ledger nor any check hears of it. One that is still owned at the next Lock is tracked in full then.
namespace clsan::young_events {

using ReleaseFunction = cl_int (*)(cl_event);

// Tracks the event, whose owner is a queue or a context. Takes its own locks.
void Track(Ref<Event> event, const void* owner_handle);

// Returns false, and does nothing, unless the event is young.
bool TryComplete(cl_event handle);
// The same, but it also takes the last release of a command's older event, which the next Lock enters in the ledger.
// The driver has its release at some later time.
bool TryRelease(cl_event handle, StackId site, ReleaseFunction release);

// Where events of any age are listed. Null if its shard has had none.
const HandleTable* FindTable(const void* handle);
HandleTable& TableFor(const void* handle);
void ForEachTable(Lock& lock, absl::FunctionRef<void(const HandleTable&)> visit);

// Gives the driver the releases that are still withheld.
void Drain(Lock& lock, const Context& context);
// In a forked child.
void ForgetWithheld(Lock& lock);

}  // namespace clsan::young_events
