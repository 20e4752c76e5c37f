#pragma once

#include <CL/cl.h>

#include <vector>

#include "support/local_library.h"

namespace clsan {

// Opened here and not linked, so that the rest of the command works on a machine with no OpenCL.
inline const LocalLibrary& Loader() {
  static const LocalLibrary loader("libOpenCL.so.1");
  return loader;
}

#define CLSAN_LOADED(function) Loader().Find<decltype(function)>(#function)

template <class Handle>
std::vector<Handle> List(auto ask) {
  cl_uint count = 0;
  if (ask(0U, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Handle> handles(count);
  ask(count, handles.data(), nullptr);
  return handles;
}

inline std::vector<cl_platform_id> Platforms() { return List<cl_platform_id>(CLSAN_LOADED(clGetPlatformIDs)); }

inline std::vector<cl_device_id> Devices(cl_platform_id platform) {
  return List<cl_device_id>(
      [&](auto... answer) { return CLSAN_LOADED(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, answer...); });
}

}  // namespace clsan
