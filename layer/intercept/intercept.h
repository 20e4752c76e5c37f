#pragma once

#include <exception>

#include "intercept/handlers.h"
#include "intercept/process.h"
#include "runtime/unchecked.h"

namespace clsan {

// What every call goes through. No exception gets out: its caller is C.
template <class Handler, class R, class... Args>
R Intercept(const char* name, Handler handler, Call::Role role, R (*next)(Args...), Args... args) {
  Invocation<R(Args...)> call(name, next, args...);
  try {
    EnsureStarted();
    call.ResolveHandles(role);
    if (call.Refusal() != CL_SUCCESS) return call.Fail(call.Refusal());
    return handler(call, args...);
  } catch (const std::exception&) {
    GiveUp();
    return call.Recover(args...);
  }
}

// Releasing a dead handle is a fault of its own kind.
#define CLSAN_INTERCEPT(function, handler, ...)                                             \
  Intercept(                                                                                \
      #function, [](auto& call, auto... args) { return handlers::handler(call, args...); }, \
      std::string_view(#handler) == "Release" ? Call::Role::kReleased : Call::Role::kUsed, __VA_ARGS__)

}  // namespace clsan
