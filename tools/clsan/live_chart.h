#pragma once

#include "report/report.h"

namespace clsan {

// Live objects over time, by site, added up over all processes. Each counts from its own first OpenCL call.
struct LiveChart {
  struct Series {
    std::string object;
    StackId stack;  // kNoStack for the sum of the smaller sites.
    std::vector<uint64_t> counts;
    std::vector<uint64_t> bytes;
  };

  uint64_t step_ms = 1;
  std::vector<Series> series;
};

// The report must have been built with its sites. A step shows each site's peak within it.
LiveChart BuildLiveChart(const std::vector<Recording>& recordings, const Report& report);

}  // namespace clsan
