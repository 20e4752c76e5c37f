// A library that a scenario unloads before its buffer is reported.

#include <CL/cl.h>

extern "C" [[gnu::visibility("default")]] cl_mem MakePluginBuffer(cl_context context) {
  return clCreateBuffer(context, 0, 64, nullptr, nullptr);
}
