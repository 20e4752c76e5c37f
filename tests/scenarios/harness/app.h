#pragma once

#include <CL/cl.h>

#include <optional>
#include <utility>
#include <vector>

#include "scenarios/harness/scenario.h"

namespace clsan::test {

// Ends the program with status 1 on an error.
void Check(cl_int error, const char* file = __builtin_FILE(), int line = __builtin_LINE());

inline cl_int Release(cl_device_id handle) { return clReleaseDevice(handle); }
inline cl_int Release(cl_context handle) { return clReleaseContext(handle); }
inline cl_int Release(cl_command_queue handle) { return clReleaseCommandQueue(handle); }
inline cl_int Release(cl_mem handle) { return clReleaseMemObject(handle); }
inline cl_int Release(cl_sampler handle) { return clReleaseSampler(handle); }
inline cl_int Release(cl_program handle) { return clReleaseProgram(handle); }
inline cl_int Release(cl_kernel handle) { return clReleaseKernel(handle); }
inline cl_int Release(cl_event handle) { return clReleaseEvent(handle); }

// One reference.
template <class Handle>
class Owned {
 public:
  explicit Owned(Handle handle) : handle_(handle) { Require(handle != nullptr); }
  Owned(Owned&& other) noexcept : handle_(other.Leak()) {}
  ~Owned() { Reset(); }

  operator Handle() const { return handle_; }
  const Handle* Address() const { return &handle_; }
  Handle Leak() { return std::exchange(handle_, nullptr); }

  // Returns the handle, which may now be dead.
  Handle Reset() {
    if (handle_) Check(Release(handle_));
    return Leak();
  }

 private:
  Handle handle_;
};

// One of the clGet...Info functions.
template <class Answer, class Function, class Handle>
Answer Ask(Function function, const Handle& handle, cl_uint name) {
  Answer answer{};
  Check(function(handle, name, sizeof answer, &answer, nullptr));
  return answer;
}

// The first device of the first platform whose name contains CLSAN_TEST_PLATFORM.
cl_device_id TestDevice();

// Whether the test device's platform has this in its name.
bool PlatformIs(const char* name);

// clFlush, such that a later clFinish waits on every driver.
void Flush(cl_command_queue queue);

// Puts a layer of tests/helpers on top of the driver. Call it before any OpenCL function.
void AddLayer(const char* library = "libvendor_layer.so");

// With a name and a habit of tests/helpers/fake_driver.cpp, in place of TestDevice. With no name the platform stays
// PoCL.
cl_device_id FakeDevice(const char* name, const char* habit);

// A file of tests/helpers, as built.
std::string HelperPath(const std::string& name);

struct LaunchOptions {
  size_t global = 1;
  size_t local = 1;  // PoCL compiles a kernel anew for each local size.
  cl_command_queue queue = nullptr;
  cl_event after = nullptr;
};

// A context and an in-order queue. What needs a feature that the driver lacks skips the scenario.
class App {
 public:
  explicit App(cl_device_id chosen = TestDevice()) : device(chosen) {}

  Owned<cl_command_queue> Queue(cl_command_queue_properties properties = 0) const;
  Owned<cl_mem> Buffer(size_t size, cl_mem_flags flags = CL_MEM_READ_WRITE, void* host = nullptr) const;
  Owned<cl_mem> Filled(size_t size, unsigned char value = 1, cl_mem_flags flags = CL_MEM_READ_WRITE) const;
  static Owned<cl_mem> SubBuffer(cl_mem parent, size_t origin, size_t size);
  Owned<cl_mem> Image(size_t width, size_t height) const;  // Of 4-byte pixels.
  Owned<cl_mem> ImageOver(cl_mem buffer) const;            // 256 such pixels.
  Owned<cl_event> UserEvent() const;
  void* SvmAlloc(size_t size, bool fine_grained = false) const;

  // If CLSAN_TEST_SPIRV is set, the source is compiled to SPIR-V with `options` and the flags in that.
  Owned<cl_program> Unbuilt(const std::string& source, const std::string& options = "") const;
  // `flags` are for Clang, and go through the shell.
  std::string CompileToSpirv(const std::string& source, const std::string& flags) const;
  Owned<cl_program> FromSpirv(const std::string& module) const;
  // From `source`, or else from the stock kernels in app.cpp.
  Owned<cl_program> Program(const char* source = nullptr) const;
  Owned<cl_kernel> Kernel(const char* name, const char* source = nullptr) const;

  template <class... Arguments>
  Owned<cl_event> Launch(cl_kernel kernel, const LaunchOptions& options, const Arguments&... arguments) const {
    SetArguments(kernel, arguments...);
    return Enqueue(kernel, options);
  }

  template <class... Arguments>
  static void SetArguments([[maybe_unused]] cl_kernel kernel, const Arguments&... arguments) {
    [[maybe_unused]] cl_uint index = 0;
    (SetArgument(kernel, index++, arguments), ...);
  }

  // Has kernel "zero" clear `count` bytes from `first` on, which may lie outside the buffer.
  Owned<cl_event> Zero(cl_mem buffer, int first, size_t count, LaunchOptions options = {});

  // These block.
  std::vector<unsigned char> Read(cl_mem buffer, size_t size) const;
  void Write(cl_mem buffer, const void* data, size_t size) const;
  unsigned char* Map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) const;
  void Unmap(cl_mem buffer, void* pointer) const;
  void Finish() const { Check(clFinish(queue)); }

  size_t SubBufferAlignment() const { return Ask<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8; }

  // Skips the scenario if the platform lacks it.
  template <class Function>
  Function* Extension(const char* name) const {
    void* address = clGetExtensionFunctionAddressForPlatform(
        Ask<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM), name);
    SkipUnless(address != nullptr, name);
    return reinterpret_cast<Function*>(address);
  }

  // Skips the scenario if the device lacks it.
  cl_version ExtensionVersion(const char* name) const;

  // False also where the driver is too old to know the question.
  bool Has(cl_device_info feature, cl_bitfield bits = ~cl_bitfield{0}) const;

  cl_device_id device;
  Owned<cl_context> context{clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr)};
  Owned<cl_command_queue> queue = Queue();

 private:
  template <class Value>
  static void SetArgument(cl_kernel kernel, cl_uint index, const Value& value) {
    Check(clSetKernelArg(kernel, index, sizeof value, &value));
  }
  template <class Handle>
  static void SetArgument(cl_kernel kernel, cl_uint index, const Owned<Handle>& value) {
    SetArgument(kernel, index, *value.Address());
  }
  static void SetArgument(cl_kernel kernel, cl_uint index, void* svm) {
    Check(clSetKernelArgSVMPointer(kernel, index, svm));
  }

  Owned<cl_event> Enqueue(cl_kernel kernel, const LaunchOptions& options) const;

  std::optional<Owned<cl_kernel>> zero_kernel_;  // Built on first use.
};

}  // namespace clsan::test
