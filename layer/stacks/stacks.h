#pragma once

#include <cstddef>

#include "report/finding.h"

namespace clsan {

inline constexpr size_t kDeepestStack = 256;

// False if libunwind is not installed; stacks then name only the call.
bool CanUnwind();

// The calling thread's stack, without the frames of clsan, the loader and the C library's start-up code. Equal stacks
// get the same id. `call` must be a string literal.
StackId CaptureStack(const char* call, size_t depth);

// With module and offset, not yet symbolized.
Stack DescribeStack(StackId id);

}  // namespace clsan
