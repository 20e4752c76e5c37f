#pragma once

#include <exception>
#include <string_view>

#include "intercept/fault_injection.h"
#include "intercept/handlers.h"
#include "intercept/process.h"
#include "recorder/unchecked.h"

namespace clsan {

// What a function's name says about it.
struct Traits {
  consteval explicit Traits(const char* function) : name(function) {
    const std::string_view text = function;
    if (text.starts_with("clRelease")) role = Call::Role::kReleased;
    creates = text.starts_with("clCreate") || text.starts_with("clClone") || text.starts_with("clLink") ||
              text.starts_with("clImport") ||
              (text.find("Alloc") != std::string_view::npos && !text.starts_with("clGet"));
  }

  const char* name;
  Call::Role role = Call::Role::kUsed;  // Releasing a dead handle is a fault of its own kind.
  bool creates = false;
};

// What every call goes through. No exception gets out: its caller is C.
template <class Handler, class R, class... Args>
R Intercept(Traits traits, Handler handler, StackId site, R (*next)(Args...), Args... args) {
  Invocation<R(Args...)> call(traits.name, site, next, args...);
  try {
    EnsureStarted();
    call.ResolveHandles(traits.role);
    if (call.Refusal() != CL_SUCCESS) return call.Fail(call.Refusal());
    if (traits.creates && ShouldFail(call))
      return call.Fail(std::is_same_v<R, cl_mem> ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_HOST_MEMORY);
    return handler(call, args...);
  } catch (const std::exception&) {
    GiveUp();
    return call.Recover(args...);
  }
}

#define CLSAN_INTERCEPT(function, handler, ...) \
  Intercept(                                    \
      Traits{#function}, [](auto& call, auto... args) { return handlers::handler(call, args...); }, __VA_ARGS__)

}  // namespace clsan
