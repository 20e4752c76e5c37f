// Both generations of the loader's layer protocol (cl_loader_layers).

#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "intercept/entries.h"
#include "intercept/loader.h"

namespace clsan {
namespace {

constexpr cl_uint kSlots = sizeof(cl_icd_dispatch) / sizeof(void*);
constexpr std::string_view kLayerName = "clsan " CLSAN_VERSION;

// A process can hold several loaders, each with its own drivers and layers below us. They all get one table, so a call
// goes on through the first one's; for a call with a handle, any will do.
constinit cl_icd_dispatch target{};
constinit cl_icd_dispatch first_table{};
constinit cl_icd_dispatch later_table{};
constinit const cl_icd_dispatch empty_table{};
constinit std::atomic<bool> started = false;

void FillTables(cl_uint slots, const cl_icd_dispatch* below) {
  std::memcpy(&target, below, std::min(slots, kSlots) * sizeof(void*));
  BindDriver(target);
  // A slot left null is filled by the loader from the table below.
#define X(function, count, handler)                                                          \
  if (target.function) {                                                                     \
    first_table.function = [](CLSAN_PARAMETERS(function, count)) {                           \
      return entries::function(target.function CLSAN_AND(CLSAN_ARGUMENTS(function, count))); \
    };                                                                                       \
  }
  CLSAN_API_LIST(X, CLSAN_IGNORE)
#undef X
  later_table = first_table;
  later_table.clGetPlatformIDs = nullptr;
}

// Two copies, say one preloaded and another named as a layer, would each pad and count. The first to be loaded works.
bool IsSecondCopy() {
  void* first = dlopen("libclsan.so", RTLD_LAZY | RTLD_NOLOAD);
  return first && !InSameLibrary(RealDlsym(first, "clInitLayer"), &target);
}

cl_int InitLayer(const void* caller, cl_uint slots, const cl_icd_dispatch* below, cl_uint* slots_out,
                 const cl_icd_dispatch** table_out) {
  if (!below || !slots_out || !table_out) return CL_INVALID_VALUE;
  *slots_out = std::min(slots, kSlots);
  if (IsSecondCopy()) {
    *table_out = &empty_table;
    return CL_SUCCESS;
  }
  NoteLayerStarted(caller);
  const bool first = !started.exchange(true);
  if (first) FillTables(slots, below);
  *table_out = first ? &first_table : &later_table;
  return CL_SUCCESS;
}

}  // namespace
}  // namespace clsan

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-identifier-naming): the protocol names these
extern "C" {

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION && param_name != CL_LAYER_NAME) return CL_INVALID_VALUE;
  const bool name = param_name == CL_LAYER_NAME;
  const size_t size = name ? clsan::kLayerName.size() + 1 : sizeof kVersion;
  if (param_value && param_value_size < size) return CL_INVALID_VALUE;
  if (param_value)
    std::memcpy(param_value, name ? static_cast<const void*>(clsan::kLayerName.data()) : &kVersion, size);
  if (param_value_size_ret) *param_value_size_ret = size;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
  if (const auto meant = reinterpret_cast<decltype(&clInitLayer)>(clsan::DisplacedLayerFunction(__func__)))
    return meant(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
  return clsan::InitLayer(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
                          layer_dispatch_ret);
}

cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                                 const cl_icd_dispatch** layer_dispatch_ret, const cl_properties* properties) {
  if (const auto meant =
          reinterpret_cast<decltype(&clInitLayerWithProperties)>(clsan::DisplacedLayerFunction(__func__)))
    return meant(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret, properties);
  return clsan::InitLayer(__builtin_return_address(0), num_entries, target_dispatch, num_entries_ret,
                          layer_dispatch_ret);
}

// The loader was pinned, so this comes only at exit, when the last check has been made and the report needs no driver.
cl_int clDeinitLayer() { return CL_SUCCESS; }
}
// NOLINTEND(readability-identifier-naming)
#pragma GCC visibility pop
