#pragma once

#include <absl/functional/function_ref.h>

#include <functional>

#include "core/ledger/lifetime.h"
#include "intercept/invocation.h"

// Creating, retaining and releasing objects of any type.
namespace clsan {

// Enters what a call has made. Unless it has an owner already, the first object that the call names becomes that.
void TrackCreated(Call& call, const Ref<Object>& object, void* handle);

// Keeps an object from dying until a callback that takes its handle has run.
class CallbackHold {
 public:
  explicit CallbackHold(Object* object);
  CallbackHold(const CallbackHold&) = delete;
  CallbackHold& operator=(const CallbackHold&) = delete;
  ~CallbackHold();

  Object* Get() const { return object_.get(); }

 private:
  Ref<Object> object_;
};

cl_int RetainObject(Call& call, Object* object, absl::FunctionRef<cl_int()> forward);
// `release` does the same as `forward`, but may be called long after the call has returned.
cl_int ReleaseObject(Call& call, Object* object, absl::FunctionRef<cl_int()> forward, std::function<void()> release);

// Forwards a call that returns a new handle, and tracks it as the record that `describe` makes.
auto Create(auto& call, auto describe) {
  const auto handle = call.Forward();
  if (handle) TrackCreated(call, describe(handle), handle);
  return handle;
}

namespace handlers {

cl_int Retain(auto& call, auto handle) {
  return RetainObject(call, call.FindObject(handle), [&] { return call.Forward(); });
}

cl_int Release(auto& call, auto handle) {
  return ReleaseObject(
      call, call.FindObject(handle), [&] { return call.Forward(); },
      [release = call.Next(), handle] { release(handle); });
}

cl_int SetDestructor(auto& call, auto handle, auto... /*callback*/) {
  if (Object* object = call.FindObject(handle)) {
    const Lock lock;
    object->end_is_observable = true;
  }
  return call.Forward();
}

cl_semaphore_khr CreateSemaphore(auto& call, auto... /*arguments*/) {
  return Create(call, [](auto) { return MakeRef<Semaphore>(); });
}

cl_accelerator_intel CreateAccelerator(auto& call, auto... /*arguments*/) {
  return Create(call, [](auto) { return MakeRef<Object>(ObjectType::kAccelerator); });
}

cl_sampler CreateSampler(auto& call, auto... /*arguments*/) {
  return Create(call, [](auto) { return MakeRef<Object>(ObjectType::kSampler); });
}

}  // namespace handlers
}  // namespace clsan
