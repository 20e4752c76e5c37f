#pragma once

#include <map>

#include "report/report.h"

namespace clsan {

// The text of a frame's line, where it is certain to be what was run: the file is older than its module, and that is
// older than the run.
class SourceLines {
 public:
  explicit SourceLines(const Report& report);

  // Empty if it is not known.
  std::string Line(const Frame& frame);

 private:
  uint64_t run_started_ms_ = UINT64_MAX;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> files_;  // By module and path.
};

}  // namespace clsan
