#pragma once

#include <cstdint>

namespace clsan::test {

// clsan's budgets and samples go by CLOCK_MONOTONIC_COARSE. From the first call on, that clock moves only through this.
void AdvanceClock(uint64_t ms);

}  // namespace clsan::test
