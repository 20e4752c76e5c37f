#pragma once

#include <CL/cl.h>

#include "checks/kernels/protocol.h"

namespace clsan::kernels {

// The macros that a driver defines decide which code the user's #if selects. A small kernel finds them out.

// Adds what is known so far for the device and the request's flags.
void RecallDriverMacros(cl_device_id device, RewriteRequest& request);

// Adds the driver's answers. Returns false if the kernel cannot be run.
bool AskDriverMacros(cl_context context, cl_device_id device, const std::vector<std::string>& names,
                     RewriteRequest& request);

// Finds out which of the driver's macros give way to a -D of the same name. Returns false if that cannot be done now.
bool SettleClashingMacros(cl_context context, cl_device_id device, RewriteRequest& request);

}  // namespace clsan::kernels
