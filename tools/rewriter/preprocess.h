#pragma once

#include <string>
#include <vector>
#include "checks/kernels/protocol.h"

namespace clsan::rewriter {

// The source with the user's macros and includes expanded as the driver would. The driver's own macros stay as they are
// wherever they can.
struct Preprocessed {
  // Where the text from `offset` on came from.
  struct Mark {
    size_t offset;
    uint32_t line;  // In `lines`.
    uint32_t column;
  };

  SourcePlace PlaceOf(size_t offset) const;

  std::vector<std::string> questions;  // If there are any, the rest is a guess.
  std::string text;
  std::vector<Mark> marks;
  std::vector<SourcePlace> lines;
};

// Throws Refusal.
Preprocessed Preprocess(const RewriteRequest& request);

}  // namespace clsan::rewriter
