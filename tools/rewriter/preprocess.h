#pragma once

#include <string>
#include <vector>
#include "checks/kernels/protocol.h"

namespace clsan::rewriter {

// Round `#pragma unroll` and its like. The rewriter's own parser skips them, since drivers differ in what they accept.
inline constexpr std::string_view kStartOfLoopHint = "\n#if __CLSAN_UNROLLS";
inline constexpr std::string_view kEndOfLoopHint = "\n#endif";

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

  std::vector<std::string> questions;        // If there are any, the rest is a guess.
  std::map<std::string, std::string> files;  // What it may have included, by path.
  std::string text;
  std::vector<Mark> marks;
  std::vector<SourcePlace> lines;
  std::vector<SourcePassage> passages;  // Those lines, with the comments and directives between them.
};

// Throws Refusal.
Preprocessed Preprocess(const RewriteRequest& request);

}  // namespace clsan::rewriter
