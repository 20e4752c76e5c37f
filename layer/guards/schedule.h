#pragma once

#include <optional>

#include "objects/records.h"

// When bands are checked in batches. Checking after every launch would cost several times the launch.
// But damage to a band stays, so a later check loses only the name of the culprit.
namespace clsan::guards {

// The program is about to wait for the queue, which may as well carry a batch of checks.
void BeforeWait(Queue& queue);
void AfterWait();

// Checks all that was launched on the queue, whatever the budget.
void FinishChecks(Queue& queue);

// The program is done with the memory.
void Retire(Lock& lock, Memory& root);

// For programs that never wait.
void CollectNowAndThen();

// Gives back all that is kept for reuse or for a later check, and waits for checks of finished work.
void Settle(Context& context);
// Settle keeps that while the program owns the context, since it takes long to build.
void DropScreener(Context& context);

// Finishes the queues that are not held up, and checks all that was launched on them.
void CheckNow();

// The last check. The driver may be half gone, so it uses reads only, and has a deadline.
void CheckBeforeExit();

// Lists what has had no check and never will.
void NoteUnfinished(Lock& lock);

}  // namespace clsan::guards
