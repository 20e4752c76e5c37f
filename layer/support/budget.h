#pragma once

#include <algorithm>
#include <chrono>
#include <utility>
#include "support/clock.h"

namespace clsan {

// A share of the program's run time that optional checks may use.
class Budget {
 public:
  using Duration = std::chrono::microseconds;

  // `reserve` is there from the start, so a short run has everything checked. No more than that is ever saved up.
  Budget(Duration reserve, double share) : reserve_(reserve), credit_(reserve), share_(share) {}

  bool Spend(Duration cost) {
    if (credit_ < cost) {
      const uint64_t now = CoarseMs();
      if (now == refilled_ms_) return false;
      credit_ = std::min<Credit>(reserve_,
                                 credit_ + std::chrono::milliseconds(now - std::exchange(refilled_ms_, now)) * share_);
      if (credit_ < cost) return false;
    }
    credit_ -= cost;
    return true;
  }

 private:
  using Credit = std::chrono::duration<double, std::micro>;

  Credit reserve_;
  Credit credit_;
  double share_;
  uint64_t refilled_ms_ = CoarseMs();
};

}  // namespace clsan
