#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "driver/driver.h"

namespace clsan {

// What the program has set on a kernel, in a form that can be set on another.
struct KernelSettings {
  using Setter = std::function<cl_int(cl_kernel)>;

  struct Argument {
    bool IsNull() const { return !pointer && value.find_first_not_of('\0') == std::string::npos; }

    bool is_set = false;
    size_t size = 0;
    std::string value{};            // Empty if it was null.
    const void* pointer = nullptr;  // If it is SVM, USM or host memory,
    Setter set_pointer{};           // with the call that took it.
  };

  bool HasAllArguments() const {
    return std::all_of(arguments.begin(), arguments.end(), [](const Argument& one) { return one.is_set; });
  }

  bool ApplyTo(cl_kernel other) const {
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      const Argument& one = arguments[i];
      const cl_int error =
          one.set_pointer ? one.set_pointer(other)
                          : Driver().clSetKernelArg(other, i, one.size, one.value.empty() ? nullptr : one.value.data());
      if (error != CL_SUCCESS) return false;
    }
    return std::all_of(exec_info.begin(), exec_info.end(),
                       [&](const auto& entry) { return entry.second(other) == CL_SUCCESS; });
  }

  std::vector<Argument> arguments;
  std::map<cl_uint, Setter> exec_info;
};

}  // namespace clsan
