// Two platforms in one process, and two devices in one context.

#include <cstdlib>
#include <list>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

void OverrunOnTheLastPlatform(bool buggy) {
  unsetenv("OCL_ICD_VENDORS");
  setenv("RUSTICL_ENABLE", "llvmpipe", 1);
  std::vector<cl_platform_id> platforms(8);
  cl_uint count = 0;
  Check(clGetPlatformIDs(platforms.size(), platforms.data(), &count));
  std::list<App> apps;
  for (cl_uint i = 0; i < count; ++i) {
    if (cl_device_id device = nullptr;
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS)
      apps.emplace_back(device);
  }
  SkipUnless(apps.size() >= 2, "a second platform");
  std::vector<Owned<cl_mem>> buffers;
  for (App& app : apps) buffers.push_back(app.Filled(&app == &apps.back() ? 100 : 200));
  auto buffer = buffers.begin();
  for (App& app : apps) app.Zero(*buffer++, 0, buggy ? 101 : 100);
  buffer = buffers.begin();
  for (const App& app : apps) Require(app.Read(*buffer++, 100)[99] == 0);
}
SCENARIO(OverrunOnTheLastPlatform).Finds("out-of-bounds-write", "1 byte past the end of a 100-byte buffer");

void OverrunOnTheSecondDevice(bool buggy) {
  setenv("POCL_DEVICES", "pthread pthread", 1);
  cl_device_id devices[2] = {};
  clGetDeviceIDs(Ask<cl_platform_id>(clGetDeviceInfo, TestDevice(), CL_DEVICE_PLATFORM), CL_DEVICE_TYPE_ALL, 2, devices,
                 nullptr);
  SkipUnless(devices[1] != nullptr, "a second device");
  const Owned context(clCreateContext(nullptr, 2, devices, nullptr, nullptr, nullptr));
  const char* source = "kernel void next(global uchar* data) { data[get_global_id(0)] += 1; }";
  const Owned program(clCreateProgramWithSource(context, 1, &source, nullptr, nullptr));
  Check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  const Owned kernel(clCreateKernel(program, "next", nullptr));
  unsigned char bytes[100] = {};
  const Owned buffer(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof bytes, bytes, nullptr));
  App::SetArguments(kernel, buffer);
  const Owned<cl_command_queue> queues[] = {Owned(clCreateCommandQueue(context, devices[0], 0, nullptr)),
                                            Owned(clCreateCommandQueue(context, devices[1], 0, nullptr))};
  std::vector<Owned<cl_event>> steps;
  for (size_t step = 0; step < 6; ++step) {
    const size_t global = buggy && step == 3 ? 101 : 100;
    const size_t local = 1;
    cl_event done = nullptr;
    Check(clEnqueueNDRangeKernel(queues[step % 2], kernel, 1, nullptr, &global, &local, step > 0,
                                 step > 0 ? steps.back().Address() : nullptr, &done));
    Check(clFlush(queues[step % 2]));
    steps.emplace_back(done);
  }
  Check(clEnqueueReadBuffer(queues[0], buffer, CL_TRUE, 0, sizeof bytes, bytes, 1, steps.back().Address(), nullptr));
  Require(bytes[0] == 6 && bytes[99] == 6);
}
SCENARIO(OverrunOnTheSecondDevice).Finds("out-of-bounds-write", "1 byte past the end");

void KernelChecksOnTheSecondDevice(bool buggy) { OverrunOnTheSecondDevice(buggy); }
SCENARIO(KernelChecksOnTheSecondDevice).Options("kernel_checks=1").Finds("out-of-bounds-write", "at offset 100");

void KernelChecksOnASubDevice(bool buggy) {
  const cl_device_partition_property one_unit_each[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  std::vector<cl_device_id> parts(1024);
  cl_uint count = 0;
  SkipUnless(Ask<cl_uint>(clGetDeviceInfo, TestDevice(), CL_DEVICE_PARTITION_MAX_SUB_DEVICES) > 1, "sub-devices");
  Check(clCreateSubDevices(TestDevice(), one_unit_each, parts.size(), parts.data(), &count));
  {
    App app(parts[0]);
    const Owned out = app.Buffer(8);
    app.Launch(app.Kernel("copy"), {.global = 8}, app.Filled(buggy ? 7 : 8), out);
    Require(app.Read(out, 8)[6] == 1);
  }
  for (cl_uint i = 0; i < count; ++i) Check(clReleaseDevice(parts[i]));
}
SCENARIO(KernelChecksOnASubDevice).Options("kernel_checks=1").Finds("out-of-bounds-read", "7-byte buffer");

}  // namespace
}  // namespace clsan::test
