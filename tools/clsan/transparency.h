#pragma once

#include <CL/cl.h>

#include <span>

// Small correct programs that do what drivers get wrong for padded buffers. Each checks its own results.
namespace clsan {

struct TransparencyTest {
  // Exit statuses, besides 0. Any other is an OpenCL error code without its sign.
  static constexpr int kWrongResult = 200;
  static constexpr int kDoesNotApply = 201;

  const char* name;
  void (*run)(cl_device_id device);  // Returns if all is well, and else ends the process.
};

std::span<const TransparencyTest> TransparencyTests();

}  // namespace clsan
