#pragma once

#include "checks/guards/command_chain.h"

namespace clsan::guards {

// Writes the bands of the memory of a command that a user event holds up, ahead of that event: on a queue of its own if
// the memory is idle, or else at the end of the program's queue if that is not held up yet.
class EarlyArming {
 public:
  EarlyArming(Lock& lock, Command& command);

  void Plan(Lock& lock, Claims& claims, Memory& root);
  void Run();

 private:
  struct Batch {
    void Add(Lock& lock, const Ref<Guard>& guard);
    // Returns the event of the writes, if they are still under way.
    SharedEvent Run(const Ticket& follows);

    CommandChain chain;
    std::vector<Ref<Guard>> guards{};
  };

  Command& command_;
  Queue side_queue_;
  Batch aside_{{side_queue_, CommandChain::Start::kAfterWaitList}};
  Batch ahead_{{*command_.queue, CommandChain::Start::kAfterEverything}};
  Ticket follows_;
};

}  // namespace clsan::guards
