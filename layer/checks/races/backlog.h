#pragma once

#include "checks/races/use.h"

namespace clsan::races {

// While all pending commands are of one in-order queue, as in most programs, none can race. They are then only listed,
// and most are waited for without ever getting into a History. All of it needs the Lock.
class Backlog {
 public:
  // For each new command. If it says no, or IsFull, enter what Take gives first.
  bool Admits(Lock& lock, const Ticket& ticket, bool is_blocking);
  bool IsFull() const { return uses_.size() >= kMostUses; }

  void Add(Use&& use) { uses_.push_back(std::move(use)); }
  std::vector<Use> Take() { return std::exchange(uses_, {}); }

  // The addresses may come to mean other memory.
  void DropHostUses(Extent range);

 private:
  static constexpr size_t kMostUses = 2048;

  std::vector<Use> uses_;
  Ref<Timeline> lone_queue_;
  uint64_t latest_number_ = 0;
  PendingUses pending_;  // While there is no lone queue.
};

}  // namespace clsan::races
