#pragma once

#include "driver/driver.h"

namespace clsan {

// What the program gets in place of the `address` that the driver has given for `name`. `platform` may be null.
void* WrapExtension(cl_platform_id platform, const char* name, void* address);

namespace handlers {

void* GetFunctionAddress(auto& call, const char* name) { return WrapExtension(nullptr, name, call.Forward()); }

void* GetFunctionAddress(auto& call, cl_platform_id platform, const char* name) {
  return WrapExtension(platform, name, call.Forward());
}

}  // namespace handlers

}  // namespace clsan
