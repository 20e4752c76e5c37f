#pragma once

#include "core/call.h"

// The moments round a wait of the program's, in their order. Each is passed on to the checks.
namespace clsan {

void BeforeWait(Queue& queue);
void NoteBlocking(Lock& lock, Call& call, const VectorClock& gates);
// A wait, a query or a callback tells of a command that has failed. See Check::Failed.
void NoteFailure(Lock& lock, Call* call, Context* context, const Event* event, cl_int error);
// The program has learnt that commands have ended, and the ordering model has been told. Call it before the program can
// act on that.
void NoteWait(Lock& lock);
void AfterWait();
// From any call that has enqueued. AfterWait includes it.
void BeforeReturn();

// Checks all that was launched on the queue, whatever the budget.
void FinishChecks(Queue& queue);
// The same for all queues, with a deadline.
void FinishAllChecks();
// Waits for the queues that are not held up.
void FinishQueues();

}  // namespace clsan
