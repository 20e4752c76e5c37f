#pragma once

#include "core/check.h"

namespace clsan::refusals {

// For the arguments of Check::Failed.
Finding DescribeFailure(Lock& lock, Call* call, const Context& context, const Event* event, cl_int error);

}  // namespace clsan::refusals
