#pragma once

#include <functional>
#include <map>
#include <vector>

#include "driver/driver.h"

namespace clsan {

// What the program has set on a kernel, in a form that can be set on another.
struct KernelSettings {
  using Setter = std::function<cl_int(cl_kernel)>;

  struct Argument {
    Setter set;  // Empty until the program has set it.
    size_t size = 0;
    const void* pointer = nullptr;  // If it is SVM, USM or host memory.
    bool is_null = false;           // Or local memory.
  };

  std::vector<Argument> arguments;
  std::map<cl_uint, Setter> exec_info;
};

}  // namespace clsan
