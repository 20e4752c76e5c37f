#pragma once

#include "core/command.h"

// The sizes that a driver picks for a kernel, and the attributes that hold a copy to them. Each is zero or empty where
// there is no answer.
namespace clsan::kernels {

std::array<size_t, 3> SuggestedLocalSize(cl_kernel kernel, const Queue& queue, const Range& range);
size_t LargestGroup(cl_kernel kernel, const Queue& queue);
size_t SubGroupSize(cl_kernel kernel, const Queue& queue, const Range& range);

std::string SubGroupAttribute(size_t size);
std::string WorkGroupAttribute(const Range& range, const Queue& queue);

}  // namespace clsan::kernels
