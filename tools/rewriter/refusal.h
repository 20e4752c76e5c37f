#pragma once

#include <stdexcept>

namespace clsan::rewriter {

// The source cannot be rewritten. The message is the reason that the report gives.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace clsan::rewriter
