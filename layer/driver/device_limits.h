#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <vector>

namespace clsan {

// What holds for every device of a context, by their own account.
struct DeviceLimits {
  static DeviceLimits Of(const std::vector<cl_device_id>& devices);

  cl_platform_id platform = nullptr;
  size_t devices = 0;
  size_t alignment = 0;
  uint64_t largest_allocation = UINT64_MAX;
  uint64_t memory = UINT64_MAX;
  bool all_cpus = true;
  bool has_argument_info = true;
  bool has_sub_group_info = true;
  bool suggests_local_sizes = true;
  bool shares_all_memory = false;      // A kernel may be given any host pointer.
  bool any_image_over_buffer = false;  // cl_ext_image_from_buffer
};

}  // namespace clsan
