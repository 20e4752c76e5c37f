#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>

#include "core/call.h"
#include "core/check.h"

namespace clsan {

// Where the first T stands among the parameters, or their number if there is none.
template <class T, class... Args>
constexpr size_t IndexOf() {
  size_t index = 0;
  std::ignore = ((std::is_same_v<T, Args> || (++index, false)) || ...);
  return index;
}

// Stands for the property list that cl_khr_command_buffer 0.9.5 added to its recording calls.
struct CommandProperties;

// A call together with its arguments and the function that it is bound for.
template <class Signature>
class Invocation;

template <class R, class... Args>
class Invocation<R(Args...)> : public Call {
 public:
  using Result = R;
  using Function = R (*)(Args...);
  static constexpr size_t kCount = sizeof...(Args);
  template <size_t I>
  using Arg = std::tuple_element_t<I, std::tuple<Args...>>;
  template <class T>
  static constexpr size_t kIndexOf = IndexOf<T, Args...>();
  template <class T>
  static constexpr bool kHas = kIndexOf<T> < kCount;

  Invocation(const char* name, StackId site, Function next, Args... args)
      : Call(name, site), arguments(args...), next_(next) {}

  // A call that records a command has parameters in front of those of the call that would enqueue it.
  static constexpr bool kRecords = kIndexOf<cl_command_buffer_khr> == 0 && kCount > 0;
  template <size_t I>
  auto& Operand() {
    return std::get<I + (kRecords ? 1 : 0) + (kHas<const CommandProperties*> ? 1 : 0)>(arguments);
  }

  Function Next() const { return next_; }

  // Passes the call on, with `arguments` as they now are.
  R Forward() {
    if constexpr (std::is_void_v<R>) {
      outcome_.emplace();
      std::apply(next_, arguments);
    } else if constexpr (std::is_same_v<R, void*> && kHas<cl_event*>) {
      // A map. The program need not ask for its error.
      cl_int* const asked = std::exchange(std::get<cl_int*>(arguments), &map_error);
      outcome_.emplace(std::apply(next_, arguments));
      if ((std::get<cl_int*>(arguments) = asked)) *asked = map_error;
      return *outcome_;
    } else {
      return outcome_.emplace(std::apply(next_, arguments));
    }
  }

  // Ends the call as a driver would that had found `error`.
  R Fail(cl_int error) {
    if constexpr (std::is_same_v<R, cl_int>) {
      return error;
    } else {
      if constexpr (kHas<cl_int*>) {
        if (cl_int* out = std::get<kCount - 1>(arguments)) *out = error;
      }
      return R();
    }
  }

  // After an exception in clsan: the driver's answer if it has given one, or else the original call's.
  R Recover(Args... original) {
    if (!outcome_) return next_(original...);
    if constexpr (!std::is_void_v<R>) return *outcome_;
  }

  // Checks every handle and list of handles by its type. A list's length is the parameter before it.
  void ResolveHandles(Role role) {
    if constexpr (((Handle<Args> || kIsList<Args>) || ...)) {
      std::optional<Lock> lock;
      [&]<size_t... I>(std::index_sequence<I...>) { (ResolveAt<I>(lock, role), ...); }
      (std::index_sequence_for<Args...>());
    }
  }

  std::tuple<Args...> arguments;

 private:
  template <class T>
  static constexpr bool kIsList = std::is_pointer_v<T>&& std::is_const_v<std::remove_pointer_t<T>>&&
      Handle<std::remove_const_t<std::remove_pointer_t<T>>>;

  template <size_t I>
  void ResolveAt(std::optional<Lock>& lock, Role role) {
    [[maybe_unused]] const auto resolve = [&](const void* handle, HandleType type, Role as) {
      if (lock || !ResolveOwned(handle, type)) Resolve(lock ? *lock : lock.emplace(), handle, type, as);
    };
    const Arg<I> value = std::get<I>(arguments);
    if constexpr (Handle<Arg<I>>) {
      resolve(value, kHandleType<Arg<I>>, role);
    } else if constexpr (kIsList<Arg<I>>) {
      static_assert(std::is_same_v<Arg<I - 1>, cl_uint>);
      for (cl_uint i = 0; value && i < std::get<I - 1>(arguments); ++i) {
        resolve(value[i], kHandleType<std::remove_cvref_t<decltype(*value)>>, Role::kListed);
      }
    }
  }

  Function next_;
  std::optional<std::conditional_t<std::is_void_v<R>, bool, R>> outcome_;
};

// The Invocation of an API function.
#define CLSAN_CALL(function) Invocation<decltype(::function)>

}  // namespace clsan
