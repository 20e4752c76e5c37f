// The driver fails each call that it gets, in turn. Most of them are clsan's own.

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "helpers/failing_layer.h"
#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

Faults* faults = nullptr;

// A call of the program's may fail only if the driver failed that very function. It is then tried again.
template <class R, class... Args>
R Insist(std::string_view name, R (*function)(Args...), std::type_identity_t<Args>... arguments) {
  const auto succeeded = [](R result) { return std::is_pointer_v<R> == (result != R()); };
  const R first = function(arguments...);
  if (succeeded(first)) return first;
  const char* failed = faults->failed;
  const R second = failed && name == failed ? function(arguments...) : first;
  if (!succeeded(second)) std::fprintf(stderr, "%s failed because of %s\n", name.data(), failed ? failed : "nothing");
  Require(succeeded(second));
  return second;
}
#define INSIST(function, ...) Insist(#function, function, __VA_ARGS__)

void Work(cl_device_id device) {
  constexpr size_t kSize = 1024;
  const char* source =
      "kernel void add(global uchar* to, global uchar* from) { to[get_global_id(0)] += from[get_global_id(0)]; }";
  alignas(128) static unsigned char lent[kSize];
  std::memset(lent, 1, kSize);
  std::vector<unsigned char> bytes(2 * kSize, 2);
  const Owned context(INSIST(clCreateContext, nullptr, 1, &device, nullptr, nullptr, nullptr));
  const Owned queue(INSIST(clCreateCommandQueue, context, device, 0, nullptr));
  const Owned program(INSIST(clCreateProgramWithSource, context, 1, &source, nullptr, nullptr));
  INSIST(clBuildProgram, program, 0, nullptr, "", nullptr, nullptr);
  const Owned kernel(INSIST(clCreateKernel, program, "add", nullptr));
  const Owned input(
      INSIST(clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, kSize, bytes.data(), nullptr));
  const Owned host(INSIST(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, kSize, lent, nullptr));
  const Owned arena(INSIST(clCreateBuffer, context, CL_MEM_READ_WRITE, 2 * kSize, nullptr, nullptr));
  const cl_buffer_region second_half{kSize, kSize};
  const Owned slice(INSIST(clCreateSubBuffer, arena, 0, CL_BUFFER_CREATE_TYPE_REGION, &second_half, nullptr));
  const auto add = [&](const Owned<cl_mem>& to, const Owned<cl_mem>& from, const cl_event* after) {
    const size_t local = 64;
    cl_event done = nullptr;
    INSIST(clSetKernelArg, kernel, 0, sizeof(cl_mem), to.Address());
    INSIST(clSetKernelArg, kernel, 1, sizeof(cl_mem), from.Address());
    INSIST(clEnqueueNDRangeKernel, queue, kernel, 1, nullptr, &kSize, &local, after ? 1 : 0, after, &done);
    return Owned(done);
  };

  INSIST(clEnqueueWriteBuffer, queue, arena, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr);
  const Owned gate(INSIST(clCreateUserEvent, context, nullptr));
  const Owned held = add(arena, input, gate.Address());
  INSIST(clSetUserEventStatus, gate, CL_COMPLETE);
  INSIST(clWaitForEvents, 1, held.Address());
  add(host, input, nullptr);
  add(slice, host, nullptr);
  add(arena, input, nullptr);
  add(arena, arena, nullptr);
  auto* mapped = static_cast<unsigned char*>(
      INSIST(clEnqueueMapBuffer, queue, arena, CL_TRUE, CL_MAP_READ, 0, 2 * kSize, 0, nullptr, nullptr, nullptr));
  Require(std::count(mapped, mapped + kSize, 12) == kSize &&
          std::count(mapped + kSize, mapped + 2 * kSize, 5) == kSize);
  INSIST(clEnqueueUnmapMemObject, queue, arena, mapped, 0, nullptr, nullptr);
  INSIST(clFinish, queue);
}

void FailEachCall() {
  AddLayer("libfailing_layer.so");
  cl_device_id device = TestDevice();
  void* layer = dlopen(HelperPath("libfailing_layer.so").c_str(), RTLD_NOW | RTLD_NOLOAD);
  SkipUnless(layer != nullptr, "a loader with layers");
  faults = static_cast<Faults*>(dlsym(layer, "faults"));
  long nth = 0;
  do {
    faults->failed = nullptr;
    faults->calls_until_failure = ++nth;
    Work(device);
    // Where sub-buffers must be released in order, clsan does that on a thread of its own.
    for (int tries = 0; faults->references != 0 && tries < 2000; ++tries) usleep(1000);
    if (faults->references != 0)
      std::fprintf(stderr, "%ld references are left after call %ld, %s\n", faults->references.load(), nth,
                   faults->failed.load());
    Require(faults->references == 0);
  } while (faults->failed);
  Require(nth > 25);
  std::fprintf(stderr, "%ld calls were made to fail\n", nth - 1);
}

void EachCallFails() { FailEachCall(); }
SCENARIO(EachCallFails).IsRefused().NeedsLauncher();

void EachCallFailsAtEveryLaunch() { FailEachCall(); }
SCENARIO(EachCallFailsAtEveryLaunch).IsRefused().NeedsLauncher().Options("check=every-launch");

void EachCallFailsWithKernelChecks() { FailEachCall(); }
SCENARIO(EachCallFailsWithKernelChecks).IsRefused().NeedsLauncher().Options("kernel_checks=1");

}  // namespace
}  // namespace clsan::test
