#include "driver/driver.h"

#include <cstdio>
#include <mutex>

namespace clsan {
namespace {

constinit cl_icd_dispatch driver{};
constinit std::once_flag bound;
constinit thread_local int callback_depth = 0;

}  // namespace

const cl_icd_dispatch& Driver() { return driver; }

void BindDriver(const cl_icd_dispatch& table) {
  std::call_once(bound, [&] { driver = table; });
}

bool DeviceIsAtLeast(cl_device_id device, int major, int minor) {
  std::pair<int, int> version;
  std::sscanf(QueryText(driver.clGetDeviceInfo, device, CL_DEVICE_VERSION).c_str(), "OpenCL %d.%d", &version.first,
              &version.second);
  return version >= std::pair(major, minor);
}

CallbackScope::CallbackScope() { ++callback_depth; }
CallbackScope::~CallbackScope() { --callback_depth; }
bool CallbackScope::Active() { return callback_depth > 0; }

}  // namespace clsan
