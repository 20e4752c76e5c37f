// A layer that makes one call fail as a driver out of resources would, and counts references. It goes beneath clsan.

#include "helpers/failing_layer.h"

#include <string_view>
#include <type_traits>

#include "helpers/layer_protocol.h"
#include "intercept/api_list.h"

extern "C" {
[[gnu::visibility("default")]] clsan::test::Faults faults;
}

namespace {

template <class Wanted>
Wanted* Last(auto... arguments) {
  Wanted* found = nullptr;
  (
      [&](auto argument) {
        if constexpr (std::is_same_v<decltype(argument), Wanted*>) found = argument;
      }(arguments),
      ...);
  return found;
}

template <class R, class... Args>
R Pass(std::string_view name, R (*next)(Args...), Args... arguments) {
  if constexpr (std::is_void_v<R>) {
    return next(arguments...);
  } else {
    const int change = name.starts_with("clRetain") ? 1 : name.starts_with("clRelease") ? -1 : 0;
    // Nothing can be done about a release that fails.
    if (change == 0 && --faults.calls_until_failure == 0) {
      faults.failed = name.data();
      if constexpr (std::is_pointer_v<R>) {
        if (auto* error = Last<cl_int>(arguments...)) *error = CL_OUT_OF_RESOURCES;
        return nullptr;
      } else {
        return CL_OUT_OF_RESOURCES;
      }
    }
    const R result = next(arguments...);
    if (std::is_pointer_v<R> == (result != R()))
      faults.references += change + name.starts_with("clCreate") + (Last<cl_event>(arguments...) != nullptr);
    return result;
  }
}

void Fill(cl_icd_dispatch& table) {
#define X(function, ...) \
  table.function = [](auto... arguments) { return Pass(#function, below.function, arguments...); };
  CLSAN_API_LIST(X, CLSAN_IGNORE)
#undef X
}

}  // namespace
