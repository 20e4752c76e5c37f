#pragma once

#include <CL/cl.h>

#include <string>

namespace clsan {

// "CL_INVALID_VALUE", or "error -9999" for one that no enqueue, wait or build is specified to give.
std::string ErrorName(cl_int error);

}  // namespace clsan
