#pragma once

#include <CL/cl_icd.h>

#include <memory>
#include <string>
#include <vector>

#include "core/lock.h"

// The calls that clsan makes for itself. They go straight down, so the ledger never sees them.
namespace clsan {

const cl_icd_dispatch& Driver();

// The first table given stays. Any loader's will do, since each dispatches through the handle.
void BindDriver(const cl_icd_dispatch& table);

// Zero if the query fails.
template <class Value, class Function, class Handle>
Value Query(Function query, Handle handle, cl_uint name) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some answers are handles
  return query(handle, name, sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

template <class Element, class Function, class Handle>
std::vector<Element> QueryList(Function query, Handle handle, cl_uint name) {
  size_t bytes = 0;
  if (query(handle, name, 0, nullptr, &bytes) != CL_SUCCESS) return {};
  std::vector<Element> list(bytes / sizeof(Element));  // NOLINT(bugprone-sizeof-expression): as above
  if (query(handle, name, bytes, list.data(), nullptr) != CL_SUCCESS) return {};
  return list;
}

template <class Function, class Handle>
std::string QueryText(Function query, Handle handle, cl_uint name) {
  std::vector<char> text = QueryList<char>(query, handle, name);
  text.push_back('\0');
  return text.data();
}

// Whether the device has this version of OpenCL, or a later one. An older driver lacks the newer functions altogether.
bool DeviceIsAtLeast(cl_device_id device, int major, int minor);

// One reference of clsan's own, or null. It may be dropped under the Lock.
template <class Handle, auto Release>
class Owned {
 public:
  explicit Owned(Handle handle) : handle_(handle) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle_) AfterUnlock([handle = handle_] { (Driver().*Release)(handle); });
  }

  const Handle& Get() const { return handle_; }

 private:
  Handle handle_;
};

using OwnedEvent = Owned<cl_event, &cl_icd_dispatch::clReleaseEvent>;
using OwnedBuffer = Owned<cl_mem, &cl_icd_dispatch::clReleaseMemObject>;

using OwnedProgram = Owned<cl_program, &cl_icd_dispatch::clReleaseProgram>;
using OwnedKernel = Owned<cl_kernel, &cl_icd_dispatch::clReleaseKernel>;

using SharedEvent = std::shared_ptr<OwnedEvent>;

struct WaitList {
  cl_uint count = 0;
  const cl_event* events = nullptr;
};

// Marks the time that a thread spends in one of the program's callbacks, where waiting for a command can deadlock.
class CallbackScope {
 public:
  CallbackScope();
  ~CallbackScope();
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;

  static bool Active();
};

}  // namespace clsan
