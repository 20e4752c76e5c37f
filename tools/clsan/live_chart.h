#pragma once

#include "report/report.h"

namespace clsan {

// Live objects over time, by site. Processes are added up while they run side by side.
struct LiveChart {
  // The step, the count and the bytes. It holds until the next point, and is the peak within its step.
  using Point = std::array<uint64_t, 3>;

  struct Series {
    std::string object{};
    StackId stack = kNoStack;
    std::vector<Point> points{};
    std::array<uint64_t, 2> left{};  // The count and the bytes that the processes had last, added up.
  };

  uint64_t step_ms = 1;
  uint64_t steps = 0;
  uint64_t idle_ms = 0;  // Long stretches in which no process ran. They are left out.
  Series total;
  std::vector<Series> series;
};

// The report must have been built from these recordings, with its sites.
LiveChart BuildLiveChart(const std::vector<Recording>& recordings, const Report& report);

}  // namespace clsan
