#pragma once

#include <CL/cl_ext.h>

#include "scenarios/harness/app.h"

namespace clsan::test {

// A command buffer on the app's queue or the given one, in any revision of the extension.
class CommandBuffer {
 public:
  explicit CommandBuffer(const App& app, cl_command_queue queue = nullptr)
      : app_(app), queue_(queue ? queue : app.queue) {
    SkipUnless(handle_ != nullptr, "command buffers on this queue");
  }
  CommandBuffer(const CommandBuffer&) = delete;
  ~CommandBuffer() {
    if (handle_) Check(Call("clReleaseCommandBufferKHR", handle_));
  }

  void Leak() { handle_ = nullptr; }

  void Launch(cl_kernel kernel, size_t global) const { Check(TryLaunch(kernel, global, 1)); }

  cl_int TryLaunch(cl_kernel kernel, size_t global, size_t local) const {
    return Call("clCommandNDRangeKernelKHR", handle_, kNull, kNull, kernel, 1U, kNull, &global, &local, 0U, kNull,
                kNull, kNull);
  }

  void CopyPointer(void* to, const void* from, size_t size) const {
    SkipUnless(version_ >= CL_MAKE_VERSION(0, 9, 5), "SVM in command buffers");
    Check(Call("clCommandSVMMemcpyKHR", handle_, kNull, kNull, to, from, size, 0U, kNull, kNull, kNull));
  }

  cl_int Copy(cl_mem from, cl_mem to, size_t size) const {
    const auto record = [&](auto... properties) {
      return Call("clCommandCopyBufferKHR", handle_, kNull, properties..., from, to, size_t{0}, size_t{0}, size, 0U,
                  kNull, kNull, kNull);
    };
    return version_ < CL_MAKE_VERSION(0, 9, 5) ? record() : record(kNull);
  }

  void Finalize() const { Check(Call("clFinalizeCommandBufferKHR", handle_)); }

  cl_int Replay(cl_event* event = nullptr) const {
    return Call("clEnqueueCommandBufferKHR", 0U, kNull, handle_, 0U, kNull, event);
  }

 private:
  static constexpr void* kNull = nullptr;

  template <class Result = cl_int, class... Arguments>
  Result Call(const char* name, Arguments... arguments) const {
    return app_.Extension<Result(Arguments...)>(name)(arguments...);
  }

  const App& app_;
  cl_command_queue queue_;
  cl_version version_ = app_.ExtensionVersion("cl_khr_command_buffer");
  cl_command_buffer_khr handle_ = Call<cl_command_buffer_khr>("clCreateCommandBufferKHR", 1U, &queue_, kNull, kNull);
};

}  // namespace clsan::test
