#pragma once

#include "guards/errand.h"

namespace clsan::guards {

// Writes the bands of the memory of a command that a user event holds up, ahead of that event: on a queue of its own if
// the memory is idle, or else at the end of the program's queue if that is not held up yet.
class EarlyArming {
 public:
  explicit EarlyArming(Submission& submission);

  void Plan(Lock& lock, Claims& claims, Memory& root);
  void Run();

 private:
  struct Batch {
    void Add(Lock& lock, const Ref<Guard>& guard);
    // Returns the event of the writes, if they are still under way.
    Ref<OwnedEvent> Run(const Ticket& follows);

    Errand errand;
    std::vector<Ref<Guard>> guards{};
  };

  Submission& submission_;
  Queue side_queue_;
  Batch aside_{{side_queue_, Errand::Start::kAfterWaitList}};
  Batch ahead_{{*submission_.queue, Errand::Start::kAfterEverything}};
  Ticket follows_;
};

}  // namespace clsan::guards
