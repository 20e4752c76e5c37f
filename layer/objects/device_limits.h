#pragma once

#include "runtime/driver.h"

namespace clsan {

// What holds for every device of a context, and the habits of its driver that clsan must know.
struct DeviceLimits {
  enum class Maps : uint8_t {
    kUnknown,
    kInPlace,  // Device memory is host memory, and a map points into it.
    kCopies,   // A map is a private copy, and the buffer may be written while it is open.
  };

  static DeviceLimits Of(const std::vector<cl_device_id>& devices);

  cl_platform_id platform = nullptr;
  size_t alignment = 0;
  uint64_t largest_allocation = UINT64_MAX;
  uint64_t memory = UINT64_MAX;
  Maps maps = Maps::kUnknown;
  bool can_pad = false;
  bool minds_nested_sub_buffers = false;
  bool shares_all_memory = false;  // A kernel may be given any host pointer.
  bool mishandles_sub_buffer_copies = false;
  bool races_on_parents = false;  // A command on a buffer can crash while another thread frees one of its sub-buffers.
  bool waits_skip_flushed_commands = false;  // clFinish and blocking calls do, but not clWaitForEvents.
  bool refuses_images_over_sub_buffers = false;
};

}  // namespace clsan
