// run_kernels FILE OPTIONS NUMBER [GROUPS]: builds the file, and runs each of its kernels in work-groups of four, on
// (global int* a, global int* b, local int* shared, int NUMBER). Each has 16 elements. Prints what a and b then hold.

#include <cstdio>
#include <fstream>
#include <numeric>
#include <sstream>

#include <cstring>
#include "scenarios/harness/app.h"

int main(int argc, char** argv) {
  using namespace clsan::test;
  Require(argc == 4 || argc == 5);
  const App app;
  SkipUnless(!std::strstr(argv[2], "CL2") || app.Has(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT), "OpenCL C 2.0");
  std::ostringstream text;
  text << std::ifstream(argv[1]).rdbuf();
  const Owned program = app.Unbuilt(text.str(), argv[2]);
  const cl_int error = clBuildProgram(program, 1, &app.device, argv[2], nullptr, nullptr);
  std::vector<char> answer(1 << 16);
  clGetProgramBuildInfo(program, app.device, CL_PROGRAM_BUILD_LOG, answer.size(), answer.data(), nullptr);
  if (error != CL_SUCCESS) std::fputs(answer.data(), stderr);
  if (error != CL_SUCCESS && (std::strstr(argv[2], "CL2") || std::strstr(argv[2], "CL3"))) {
    SkipUnless(!std::strstr(answer.data(), "Build option") && app.Has(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT),
               "this version of the language");
  }
  Check(error);

  Check(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, answer.size(), answer.data(), nullptr));
  std::istringstream names(answer.data());
  for (std::string name; std::getline(names, name, ';');) {
    std::vector<int> values(16);
    std::iota(values.begin(), values.end(), 0);
    const size_t bytes = values.size() * sizeof(int);
    const Owned a = app.Buffer(bytes, CL_MEM_COPY_HOST_PTR, values.data());
    const Owned b = app.Buffer(bytes, CL_MEM_COPY_HOST_PTR, values.data());
    const Owned kernel(clCreateKernel(program, name.c_str(), nullptr));
    const int number = std::atoi(argv[3]);
    Check(clSetKernelArg(kernel, 2, bytes, nullptr));
    Check(clSetKernelArg(kernel, 3, sizeof number, &number));
    app.Launch(kernel, {.global = 4 * (argc == 5 ? std::stoul(argv[4]) : 1), .local = 4}, a, b);
    std::printf("%s:", name.c_str());
    for (cl_mem buffer : {*a.Address(), *b.Address()}) {
      Check(clEnqueueReadBuffer(app.queue, buffer, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr));
      for (const int value : values) std::printf(" %d", value);
    }
    std::puts("");
  }
}
