#include "checks/kernels/group_sizes.h"

namespace clsan::kernels {

std::array<size_t, 3> SuggestedLocalSize(cl_kernel kernel, const Queue& queue, const Range& range) {
  using Suggest = cl_int (*)(cl_command_queue, cl_kernel, cl_uint, const size_t*, const size_t*, size_t*);
  const DeviceLimits& limits = queue.context->limits;
  const auto suggest = reinterpret_cast<Suggest>(
      limits.suggests_local_sizes
          ? Driver().clGetExtensionFunctionAddressForPlatform(limits.platform, "clGetKernelSuggestedLocalWorkSizeKHR")
          : nullptr);
  std::array<size_t, 3> size{};
  if (!suggest || suggest(queue.Get(), kernel, range.dimensions, range.offset.data(), range.global.data(),
                          size.data()) != CL_SUCCESS)
    return {};
  return size;
}

size_t LargestGroup(cl_kernel kernel, const Queue& queue) {
  size_t size = 0;
  Driver().clGetKernelWorkGroupInfo(kernel, queue.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof size, &size, nullptr);
  return size;
}

size_t SubGroupSize(cl_kernel kernel, const Queue& queue, const Range& range) {
  size_t size = 0;
  if (queue.context->limits.has_sub_group_info)
    Driver().clGetKernelSubGroupInfo(
        kernel, queue.device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, range.dimensions * sizeof(size_t),
        (range.local[0] != 0 ? range.local : range.global).data(), sizeof size, &size, nullptr);
  return size;
}

// Not a size that the original would be refused too.
std::array<size_t, 3> RequirableLocalSize(const Range& range, const Queue& queue) {
  std::array<size_t, 3> sizes = {1, 1, 1};
  size_t work_items = 1;
  for (cl_uint i = 0; i < range.dimensions; ++i) {
    if (range.local[i] == 0 || range.global[i] % range.local[i] != 0) return {};
    sizes[i] = range.local[i];
    work_items = SaturatedProduct(work_items, range.local[i]);
  }
  if (work_items > Query<size_t>(Driver().clGetDeviceInfo, queue.device, CL_DEVICE_MAX_WORK_GROUP_SIZE)) return {};
  return sizes;
}

}  // namespace clsan::kernels
