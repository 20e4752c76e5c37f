#pragma once

#include "report/report.h"

namespace clsan {

// What `clsan report` is asked to show. An empty list lets all through; a finding must pass every list.
struct Selection {
  std::vector<std::string> kinds;
  std::vector<std::string> objects;
  std::vector<std::string> kernels;  // These are patterns, as in suppressions.
  std::vector<std::string> modules;
  std::vector<std::string> labels;

  bool only_new = false;

  void ApplyTo(Report& report) const;
  // The part that has to wait for the comparison with a baseline.
  void ApplyToCompared(Report& report) const;
};

}  // namespace clsan
