#pragma once

#include "core/command.h"

// The sizes that a driver picks for a kernel, and that a copy can be held to. Each is zero where there is no answer.
namespace clsan::kernels {

std::array<size_t, 3> SuggestedLocalSize(cl_kernel kernel, const Queue& queue, const Range& range);
size_t LargestGroup(cl_kernel kernel, const Queue& queue);
size_t SubGroupSize(cl_kernel kernel, const Queue& queue, const Range& range);

std::array<size_t, 3> RequirableLocalSize(const Range& range, const Queue& queue);

}  // namespace clsan::kernels
