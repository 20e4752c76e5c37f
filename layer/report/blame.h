#pragma once

#include <vector>

#include "report/finding.h"

namespace clsan {

inline constexpr const char* kLacksItsRelease = "most likely lacks its release";

// Marks the retain, or the creation, of a leak that most likely lacks its release. Each release is taken to answer the
// reference that was made nearest to it in the call tree.
void BlameUnmatchedReference(Finding& leak, const std::vector<Stack>& stacks);

}  // namespace clsan
