#pragma once

#include <algorithm>
#include <chrono>
#include <initializer_list>
#include <utility>

#include "support/clock.h"

namespace clsan {

// A share of the program's run time that optional checks may use.
class Budget {
 public:
  using Duration = std::chrono::microseconds;

  // A place in the line of those who have been refused.
  struct Turn {
    double due_ms = 0;  // Zero unless it is booked.
    double length_ms = 0;
  };

  // `reserve` is there from the start, so a short run has everything checked. No more is saved up than that, or than
  // the check in hand costs.
  Budget(Duration reserve, double share, uint64_t (*clock_ms)() = CoarseMs)
      : reserve_(reserve), credit_(reserve), share_(share), clock_ms_(clock_ms) {}

  // First come, first served.
  bool Spend(Duration cost) {
    if (credit_ < cost) {
      const uint64_t now = clock_ms_();
      if (now == refilled_ms_) return false;
      credit_ = std::min(std::max<Credit>(reserve_, cost),
                         credit_ + std::chrono::milliseconds(now - std::exchange(refilled_ms_, now)) * share_);
      if (credit_ < cost) return false;
    }
    credit_ -= cost;
    return true;
  }

  // Whether Spend would agree.
  bool CouldSpend(Duration cost, uint64_t now_ms) const {
    return now_ms < refilled_ms_ || credit_ + std::chrono::milliseconds(now_ms - refilled_ms_) * share_ >= cost;
  }

  // Cheap checks, or the first in a loop, could take all the credit for ever. So one that is refused books its turns
  // in a second share of the same size, and is served when any of them has come.
  bool SpendOrBook(Duration cost, std::initializer_list<Turn*> turns) {
    const auto now = static_cast<double>(clock_ms_());
    const auto has_come = [&](const Turn* turn) { return turn->due_ms != 0 && turn->due_ms <= now; };
    const bool served = std::any_of(turns.begin(), turns.end(), has_come) || Spend(cost);
    for (Turn* turn : turns) {
      if (served) {
        Cancel(*turn);
      } else if (turn->due_ms == 0) {
        turn->length_ms = Milliseconds(cost).count() / share_;
        turn->due_ms = booked_until_ms_ = std::max(booked_until_ms_, now) + turn->length_ms;
      }
    }
    return served;
  }

  // After SpendOrBook has refused. It will refuse the same until then.
  uint64_t NextChanceMs(Duration cost, std::initializer_list<Turn*> turns) const {
    double next_ms = static_cast<double>(refilled_ms_) + Milliseconds(cost - credit_).count() / share_;
    for (const Turn* turn : turns) next_ms = std::min(next_ms, turn->due_ms);
    return static_cast<uint64_t>(next_ms);
  }

  // Gives back the part of its time that is still to come.
  void Cancel(Turn& turn) {
    if (turn.due_ms == 0) return;
    booked_until_ms_ -= std::clamp(turn.due_ms - static_cast<double>(clock_ms_()), 0.0, turn.length_ms);
    turn = {};
  }

 private:
  using Credit = std::chrono::duration<double, std::micro>;
  using Milliseconds = std::chrono::duration<double, std::milli>;

  Credit reserve_;
  Credit credit_;
  double share_;
  uint64_t (*clock_ms_)();
  uint64_t refilled_ms_ = clock_ms_();
  double booked_until_ms_ = 0;
};

}  // namespace clsan
