#pragma once

#include "objects/submission.h"

namespace clsan::host {

// Reads of buffers and images that nothing can have written.

// Adds a finding for each such read, and notes what the command may write.
void CheckInitialized(Lock& lock, Submission& submission, std::vector<Finding>& findings);

}  // namespace clsan::host
