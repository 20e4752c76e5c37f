#pragma once

#include <string>

#include "driver/profile.h"

// The one place that knows drivers by name.
namespace clsan {

struct DeviceIdentity {
  std::string platform_name;
  std::string platform_version;
  std::string driver_version;
  cl_device_type type = CL_DEVICE_TYPE_GPU;
  bool shares_host_memory = false;
  bool has_images = true;
  bool has_sub_buffers = true;  // And markers with wait lists: OpenCL 1.2.
};

DeviceIdentity IdentifyDevice(cl_device_id device);

// Entries that only the device can answer are left as kProbe.
DriverProfile LookUpFamily(const DeviceIdentity& device);

}  // namespace clsan
