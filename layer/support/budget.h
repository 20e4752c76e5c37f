#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

namespace clsan {

// A share of the program's run time that optional checks may use.
class Budget {
 public:
  using Duration = std::chrono::microseconds;

  // `reserve` is there from the start, so a short run has everything checked. No more than that is ever saved up.
  Budget(Duration reserve, double share) : reserve_(reserve), credit_(reserve), share_(share) {}

  bool Spend(Duration cost) {
    if (credit_ < cost) {
      const auto now = std::chrono::steady_clock::now();
      credit_ = std::min<Credit>(reserve_, credit_ + (now - std::exchange(refilled_, now)) * share_);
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
  std::chrono::steady_clock::time_point refilled_ = std::chrono::steady_clock::now();
};

}  // namespace clsan
