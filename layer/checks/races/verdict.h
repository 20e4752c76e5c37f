#pragma once

#include "checks/races/use.h"

namespace clsan::races {

// Whether two uses that nothing orders make a race.
struct Verdict {
  enum class Answer { kApart, kUndecided, kRace };

  Answer answer = Answer::kApart;
  Skip gap = Skip::kRaceUndecided;
  size_t steps = 0;  // That it took, of about 20 nanoseconds each.

  // Of a race. The arrays have the earlier use and then the later.
  Extent bytes{};              // Empty under the rule for views.
  bool bytes_are_sure = true;  // Or else they only bound one that is.
  bool has_more_bytes = false;
  std::array<bool, 2> writes{};
  std::array<const LaunchShape*, 2> shapes{};
};

// By what is known of their footprints now.
Verdict Judge(Lock& lock, const Use& earlier, const Use& later);

}  // namespace clsan::races
