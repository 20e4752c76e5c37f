#pragma once

#include <optional>

#include "core/ledger/records.h"

// When bands are checked in batches. Checking after every launch would cost several times the launch.
// But damage to a band stays, so a later check loses only the name of the culprit.
namespace clsan::guards {

// The program is about to wait for the queue, which may as well carry a batch of checks.
void CheckBatch(Queue& queue);

// Enqueues checks of all that was launched on the queue, whatever the budget.
void SweepAll(Lock& lock, Queue& queue);

// The program is done with the memory.
void Retire(Lock& lock, Memory& root);

// For programs that never wait.
void CollectNowAndThen();

// Gives back all that is kept for reuse or for a later check, and waits for checks of finished work.
void Settle(Context& context);
// The same for every queue.
void SweepEverything();

// Lists what has had no check and never will.
void NoteUnfinished(Lock& lock);

}  // namespace clsan::guards
