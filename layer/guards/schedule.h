#pragma once

#include <optional>

#include "guards/errand.h"

// When bands are written and when they are checked. Checking after every launch would cost several times the launch.
// But damage to a band stays, so a later check loses only the name of the culprit.
namespace clsan::guards {

// What the guards do round one command. Its steps are called in the order in which they stand here.
class CommandChecks {
 public:
  explicit CommandChecks(Submission& submission) : submission_(submission) {}

  void Plan(Lock& lock);
  void BeforeEnqueue();
  // Whether AfterEnqueue needs the command's event.
  bool NeedsEvent() const { return after_ && !submission_.queue->timeline->InOrder(); }
  void Accepted(Lock& lock);
  void Refused(Lock& lock);
  void AfterEnqueue(cl_event event, const Ticket& ticket);

 private:
  void PlanLaunch(Lock& lock, Memory& root, bool at_once);

  Submission& submission_;
  Claims claims_;
  std::optional<Errand> before_;
  std::optional<Errand> after_;
  std::vector<Ref<Guard>> armed_here_;
};

// The program is about to wait for the queue, which may as well carry a batch of checks.
void BeforeWait(Queue& queue);
void AfterWait();

// Checks all that was launched on the queue, whatever the budget.
void FinishChecks(Queue& queue);

// The program is done with the memory.
void Retire(Lock& lock, Memory& root);

// Gives back all that is kept for reuse or for a later check, and waits for checks of finished work.
void Settle(Context& context);

// Finishes the queues that are not held up, and checks all that was launched on them.
void CheckNow();

// The last check. The driver may be half gone, so it uses reads only, and has a deadline.
void CheckBeforeExit();

// Lists what has had no check and never will.
void NoteUnfinished(Lock& lock);

}  // namespace clsan::guards
