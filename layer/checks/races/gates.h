#pragma once

#include <functional>

#include "checks/races/use.h"
#include "core/order/wait_notice.h"

namespace clsan::races {

// A user event orders two commands if the program waits for one of them before it lets the other start. So a pair that
// is held up is neither ordered nor unordered until the first such wait. All of it needs the Lock.
class HeldPairs {
 public:
  using Unordered = std::function<void(Lock&, Use earlier, Use later)>;

  explicit HeldPairs(Unordered unordered) : unordered_(std::move(unordered)) {}

  // False if nothing holds up one without the other, so that they are unordered now.
  bool Hold(Lock& lock, const Use& earlier, const Use& later);

  // No more waits will come.
  void SettleAll(Lock& lock);

 private:
  using Gates = std::vector<Ref<Gate>>;

  struct Held {
    std::array<Use, 2> uses;
    std::array<Gates, 2> own_gates;  // That hold up this one alone.
  };

  struct Pair {
    Held held;
    std::array<WaitNotice, 2> notices;
  };

  void Add(Lock& lock, const Held& held);
  void Settle(Lock& lock, uint64_t number);

  const Unordered unordered_;
  std::map<uint64_t, Pair> pairs_;
  uint64_t last_number_ = 0;
};

}  // namespace clsan::races
