#pragma once

// The entry points of a test layer, which defines Fill.
// NOLINTBEGIN(misc-definitions-in-headers): each layer includes this once

#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

namespace {

cl_icd_dispatch below;

void Fill(cl_icd_dispatch& table);

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

cl_int clGetLayerInfo(cl_layer_info param_name, size_t, void* param_value, size_t*) {
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value) *static_cast<cl_layer_api_version*>(param_value) = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                                 const cl_icd_dispatch** layer_dispatch_ret, const cl_properties*) {
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof below / sizeof(void*));
  std::memcpy(&below, target_dispatch, *num_entries_ret * sizeof(void*));
  static cl_icd_dispatch table;
  Fill(table);
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}

// This call lands in a preloaded clsan, which must hand it back.
cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
  return clInitLayerWithProperties(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret, nullptr);
}

cl_int clDeinitLayer() { return CL_SUCCESS; }
}
#pragma GCC visibility pop
// NOLINTEND(misc-definitions-in-headers)
