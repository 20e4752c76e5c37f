#pragma once

#include <array>
#include <functional>

#include "core/order/timeline.h"

namespace clsan {

// Calls back when the program has learnt that one command has ended, and before it can act on that. So a wait costs
// nothing for the commands that it does not cover.
class WaitNotice {
 public:
  using Action = std::function<void(Lock&)>;

  WaitNotice() = default;
  WaitNotice(const WaitNotice&) = delete;
  WaitNotice& operator=(const WaitNotice&) = delete;

  // Runs it at once if the command has been waited for. `action` must keep this alive.
  void Set(Lock& lock, const Ticket& ticket, Action action);

  // One that is already due still runs.
  void Cancel(Lock& lock);

  static void RunDue(Lock& lock);

 private:
  friend Strand;

  // A command can be waited for by itself, or with the rest of its queue.
  struct Place {
    Ref<Strand> strand;
    std::multimap<uint64_t, WaitNotice*>::iterator entry;
  };

  Action Take();

  std::array<Place, 2> places_;
  Action action_;
};

}  // namespace clsan
