#pragma once

#include <absl/container/inlined_vector.h>

#include <span>

#include "core/order/timeline.h"

namespace clsan {

// The commands that use one piece of memory and have not been waited for. One that precedes another may be left out.
class PendingUses {
 public:
  // Returns false if it comes before one that is there, as the repeats of two plans may.
  bool Add(Lock& lock, const Ticket& ticket);

  // If it says no, the last of Tickets() has not been waited for.
  bool Idle(Lock& lock);
  void MarkAllWaited(Lock& lock);
  bool AllPrecede(Lock& lock, const Position& position) const;
  std::span<const Ticket> Tickets() const { return tickets_; }

 private:
  void Compact(Lock& lock);

  absl::InlinedVector<Ticket, 1> tickets_;
};

}  // namespace clsan
