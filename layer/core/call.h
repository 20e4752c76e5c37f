#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
#include <span>

#include "core/ledger/records.h"

namespace clsan {

// One call from the program, and the objects that it names.
class Call {
 public:
  explicit Call(const char* name, StackId site = kNoStack) : name_(name), site_(site) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  const char* Name() const { return name_; }

  // Unwinds the first time that it is asked, so ask before taking the Lock where speed matters.
  StackId Site();

  enum class Role {
    kUsed,
    kListed,
    kReleased,
  };

  // The usual case of Resolve, which needs no Lock. Returns false if it must be tried after all.
  bool ResolveOwned(const void* handle, HandleType type);

  // Looks a handle up. One that is dead or of another type is reported, and the call is refused.
  void Resolve(Lock& lock, const void* handle, HandleType type, Role role);

  // The same for an object that the caller has found. Returns whether it is alive.
  bool Use(Lock& lock, Ref<Object> object);

  // The error with which the call fails without reaching the driver, or CL_SUCCESS.
  cl_int Refusal() const { return refusal_; }

  // Null for a handle that clsan has not seen made.
  Object* FindObject(const void* handle) const;
  template <class T>
  T* Find(const void* handle) const {
    return As<T>(FindObject(handle));
  }

  Memory* FindMemory(const void* handle) const { return Find<Memory>(handle); }

  // In the order of the parameters.
  std::span<const Ref<Object>> Objects() const { return objects_; }

  // Of a map that has given no pointer.
  cl_int MapError() const { return map_error != CL_SUCCESS ? map_error : CL_MAP_FAILURE; }

  cl_int map_error = CL_SUCCESS;
  Attachments attached;  // For what a check keeps until the call returns.

 private:
  const char* name_;
  StackId site_;
  cl_int refusal_ = CL_SUCCESS;
  absl::InlinedVector<Ref<Object>, 6> objects_;
};

}  // namespace clsan
