#pragma once

#include <memory>
#include <vector>

#include "command_line.h"
#include "report/recording.h"

namespace clsan {

// The processes that `clsan watch` follows. More may come as it goes on.
class WatchSource {
 public:
  // Throws InputError.
  static std::unique_ptr<WatchSource> For(const WatchRequest& request);
  virtual ~WatchSource() = default;

  // What each of those that still run has now. For a recording whose process has ended, that is its last word, once.
  virtual std::vector<Recording> Look() = 0;
  // As of the last look.
  virtual bool IsOver() const = 0;
};

}  // namespace clsan
