#include "driver/families.h"

#include <algorithm>
#include <cstdlib>

#include "driver/driver.h"
#include "support/text.h"

namespace clsan {
namespace {

bool IsHostCpu(const DeviceIdentity& device) { return (device.type & CL_DEVICE_TYPE_CPU) && device.shares_host_memory; }

// Zero for another driver.
long PoclVersion(const DeviceIdentity& device) {
  constexpr std::string_view kMark = "pocl ";
  const std::string version = Lowercase(device.platform_version);
  const size_t at = version.find(kMark);
  return at == std::string::npos ? 0 : std::strtol(&version[at + kMark.size()], nullptr, 10);
}

// For a driver whose source has been read, or that has been run. Each row adds the habits that were found.
void ExpectNoSurprise(DriverProfile& profile) {
  profile.padding_across_devices = profile.front_bands = true;
  profile.ordered_release = profile.marker_waits = profile.reads_move_shared_usm = false;
}

void Pocl(const DeviceIdentity& device, DriverProfile& profile) {
  const bool old = PoclVersion(device) < 7;
  profile.votes_inside_loops = PoclVersion(device) < 4;
  profile.stale_global_ids = PoclVersion(device) >= 4;
  profile.null_probe = true;
  profile.copies_via_parent = old;
  profile.images_over_sub_buffers = IsHostCpu(device) ? Images::kAlias : Images::kFail;
  if (!IsHostCpu(device)) return;
  profile.overruns = Overruns::kLand;
  profile.maps = Maps::kInPlace;
  // A command on a buffer can crash while another thread frees one of its sub-buffers. The way round that overlaps
  // sub-buffers, which is safe only where the driver has no copies of them to reconcile.
  profile.parent_window = !old;
}

void IntelCpu(const DeviceIdentity& /*device*/, DriverProfile& profile) {
  profile.null_probe = true;
  profile.overruns = Overruns::kLand;
  profile.images_over_sub_buffers = Images::kWork;
  profile.maps = Maps::kInPlace;
}

// Before Xe-HPC a kernel may reach a buffer through a descriptor of the sub-buffer's own size, so overruns are probed.
// A null image argument is read without a test.
void IntelGpu(const DeviceIdentity& device, DriverProfile& profile) {
  // Maps of images, buffers over SVM and exported handles all start at the allocation's base.
  profile.front_bands = false;
  profile.padding_across_devices = false;
  profile.images_over_sub_buffers = Images::kWork;
  profile.reads_move_shared_usm = !device.shares_host_memory;
}

void Nvidia(const DeviceIdentity& /*device*/, DriverProfile& profile) {
  profile.null_probe = true;
  profile.overruns = Overruns::kLand;
  profile.images_over_sub_buffers = Images::kWork;
  profile.maps = Maps::kCopies;
  profile.ordered_release = true;
}

// A null image argument is read without a test.
void Rusticl(const DeviceIdentity& device, DriverProfile& profile) {
  profile.copies_via_parent = profile.marker_waits = true;
  // llvmpipe inlines every call, and then takes many minutes over a kernel of twenty lines.
  profile.shadows = !IsHostCpu(device);
  if (std::strtol(device.driver_version.c_str(), nullptr, 10) >= 23) return;
  // It looks only one level up for an image's storage, and refuses an image over a host pointer.
  profile.images_over_sub_buffers = Images::kCopy;
  if (IsHostCpu(device)) profile.overruns = Overruns::kLand;
}

// To move a sub-buffer between GPUs it copies a written parent to host storage that it has not allocated.
void Rocm(const DeviceIdentity& /*device*/, DriverProfile& profile) { profile.padding_across_devices = false; }

// It refuses null for a buffer. And Vulkan may lose the device over a stray write, so none is tried.
void Clvk(const DeviceIdentity& /*device*/, DriverProfile& profile) { profile.overruns = Overruns::kUnknown; }

struct Family {
  const char* name;
  bool (*has)(const DeviceIdentity&);
  void (*add_habits)(const DeviceIdentity&, DriverProfile&);
};

constexpr Family kFamilies[] = {
    {"PoCL", [](const DeviceIdentity& d) { return PoclVersion(d) > 0; }, Pocl},
    {"Intel CPU", [](const DeviceIdentity& d) { return d.platform_name.starts_with("Intel") && IsHostCpu(d); },
     IntelCpu},
    {"Intel GPU",
     [](const DeviceIdentity& d) { return d.platform_name.starts_with("Intel") && (d.type & CL_DEVICE_TYPE_GPU); },
     IntelGpu},
    {"NVIDIA", [](const DeviceIdentity& d) { return d.platform_name.starts_with("NVIDIA"); }, Nvidia},
    {"Rusticl", [](const DeviceIdentity& d) { return d.platform_name == "rusticl"; }, Rusticl},
    {"ROCm", [](const DeviceIdentity& d) { return d.platform_name.starts_with("AMD Accelerated"); }, Rocm},
    {"clvk", [](const DeviceIdentity& d) { return d.platform_name == "clvk"; }, Clvk},
};

}  // namespace

DeviceIdentity IdentifyDevice(cl_device_id device) {
  const auto info = Driver().clGetDeviceInfo;
  auto* const platform = Query<cl_platform_id>(info, device, CL_DEVICE_PLATFORM);
  return {.platform_name = QueryText(Driver().clGetPlatformInfo, platform, CL_PLATFORM_NAME),
          .platform_version = QueryText(Driver().clGetPlatformInfo, platform, CL_PLATFORM_VERSION),
          .driver_version = QueryText(info, device, CL_DRIVER_VERSION),
          .type = Query<cl_device_type>(info, device, CL_DEVICE_TYPE),
          .shares_host_memory = Query<cl_bool>(info, device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
          .has_images = Query<cl_bool>(info, device, CL_DEVICE_IMAGE_SUPPORT) != 0,
          .has_sub_buffers = DeviceIsAtLeast(device, 1, 2)};
}

DriverProfile LookUpFamily(const DeviceIdentity& device) {
  DriverProfile profile{.padding = true, .overruns = Overruns::kProbe, .images_over_sub_buffers = Images::kProbe};
  const Family* family =
      std::find_if(std::begin(kFamilies), std::end(kFamilies), [&](const Family& one) { return one.has(device); });
  if (family != std::end(kFamilies)) {
    profile.family = family->name;
    ExpectNoSurprise(profile);
    family->add_habits(device, profile);
  }
  if (!device.has_images && profile.images_over_sub_buffers != Images::kAlias)
    profile.images_over_sub_buffers = Images::kWork;
  if (!device.has_sub_buffers) profile.padding = profile.marker_waits = false;
  return profile;
}

}  // namespace clsan
