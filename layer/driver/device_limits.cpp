#include "driver/device_limits.h"

#include <algorithm>

#include "driver/driver.h"

namespace clsan {

DeviceLimits DeviceLimits::Of(const std::vector<cl_device_id>& devices) {
  DeviceLimits limits{.devices = devices.size()};
  const auto info = Driver().clGetDeviceInfo;
  for (cl_device_id device : devices) {
    limits.platform = Query<cl_platform_id>(info, device, CL_DEVICE_PLATFORM);
    limits.alignment =
        std::max<size_t>(limits.alignment, Query<cl_uint>(info, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
    limits.largest_allocation =
        std::min(limits.largest_allocation, Query<cl_ulong>(info, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    limits.memory = std::min(limits.memory, Query<cl_ulong>(info, device, CL_DEVICE_GLOBAL_MEM_SIZE));
    limits.all_cpus &= (Query<cl_device_type>(info, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    limits.has_argument_info &= DeviceIsAtLeast(device, 1, 2);
    limits.has_sub_group_info &= DeviceIsAtLeast(device, 2, 1);
    limits.shares_all_memory |=
        DeviceIsAtLeast(device, 2, 0) &&
        (Query<cl_bitfield>(info, device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
    const std::string extensions = QueryText(info, device, CL_DEVICE_EXTENSIONS);
    limits.any_image_over_buffer |= extensions.find("cl_ext_image_from_buffer") != std::string::npos;
    limits.suggests_local_sizes &= extensions.find("cl_khr_suggested_local_work_size") != std::string::npos;
  }
  return limits;
}

}  // namespace clsan
