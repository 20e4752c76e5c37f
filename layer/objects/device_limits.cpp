#include "objects/device_limits.h"

#include <algorithm>
#include <cstdlib>
#include "support/text.h"

namespace clsan {

DeviceLimits DeviceLimits::Of(const std::vector<cl_device_id>& devices) {
  DeviceLimits limits;
  if (devices.empty()) return limits;
  const auto info = Driver().clGetDeviceInfo;
  bool all_cpus = true;
  bool all_since_1_2 = true;
  bool any_images = false;
  for (cl_device_id device : devices) {
    limits.alignment =
        std::max<size_t>(limits.alignment, Query<cl_uint>(info, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
    limits.largest_allocation =
        std::min(limits.largest_allocation, Query<cl_ulong>(info, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    limits.memory = std::min(limits.memory, Query<cl_ulong>(info, device, CL_DEVICE_GLOBAL_MEM_SIZE));
    const std::string version = QueryText(info, device, CL_DEVICE_VERSION);
    all_since_1_2 = all_since_1_2 && !version.starts_with("OpenCL 1.0") && !version.starts_with("OpenCL 1.1");
    all_cpus = all_cpus && (Query<cl_device_type>(info, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) &&
               Query<cl_bool>(info, device, CL_DEVICE_HOST_UNIFIED_MEMORY);
    if (!version.starts_with("OpenCL 1.") &&
        (Query<cl_bitfield>(info, device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM))
      limits.shares_all_memory = true;
    any_images = any_images || Query<cl_bool>(info, device, CL_DEVICE_IMAGE_SUPPORT);
  }

  limits.platform = Query<cl_platform_id>(info, devices[0], CL_DEVICE_PLATFORM);
  const std::string name = QueryText(Driver().clGetPlatformInfo, limits.platform, CL_PLATFORM_NAME);
  const std::string version = Lowercase(QueryText(Driver().clGetPlatformInfo, limits.platform, CL_PLATFORM_VERSION));
  const size_t pocl = version.find("pocl ");
  const bool is_pocl = pocl != std::string::npos;
  if (all_cpus && (is_pocl || name.starts_with("Intel"))) limits.maps = Maps::kInPlace;
  if (name.starts_with("NVIDIA")) limits.maps = Maps::kCopies;
  limits.minds_nested_sub_buffers = name.starts_with("NVIDIA");
  const bool is_old_pocl = is_pocl && std::strtol(&version[pocl + 5], nullptr, 10) < 7;
  limits.mishandles_sub_buffer_copies = is_old_pocl || name == "rusticl";
  limits.waits_skip_flushed_commands = name == "rusticl";
  // The way round it overlaps sub-buffers, which is safe only where the driver has no copies of them to reconcile.
  limits.races_on_parents = is_pocl && !is_old_pocl && all_cpus;
  limits.refuses_images_over_sub_buffers = is_pocl && any_images;
  // The way round that refusal needs the buffer's address.
  limits.can_pad = all_since_1_2 && (!limits.refuses_images_over_sub_buffers || limits.maps == Maps::kInPlace);
  return limits;
}

}  // namespace clsan
