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

  void ApplyTo(Report& report) const;
};

}  // namespace clsan
