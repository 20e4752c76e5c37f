#include "intercept/entries.h"

#include "intercept/intercept.h"
#include "intercept/shortcuts.h"

namespace clsan::entries {
namespace {

// `handle` takes the call the whole way. Its large frame stays out of the shortcut's.
template <auto Slot, class R, class... Args>
[[gnu::always_inline]] inline R Enter(const char* name, auto handle, R (*next)(Args...), Args... args) {
  if constexpr (std::is_null_pointer_v<decltype(kShortcut<Slot>)>) {
    return handle(kNoStack, next, args...);
  } else {
    Attempt<R> attempt{name};
    try {
      if (HasStarted()) kShortcut<Slot>(attempt, next, args...);
    } catch (const std::exception&) {
      GiveUp();
    }
    return attempt.answered ? attempt.result : handle(attempt.site, next, args...);
  }
}

}  // namespace

#define X(function, count, handler)                                                                                \
  CLSAN_RESULT(function) function(decltype(&::function) next CLSAN_AND(CLSAN_PARAMETERS(function, count))) {       \
    const auto handle = [](StackId site, auto... rest) __attribute__((noinline)) {                                 \
      return CLSAN_INTERCEPT(function, handler, site, rest...);                                                    \
    };                                                                                                             \
    return Enter<&cl_icd_dispatch::function>(#function, handle, next CLSAN_AND(CLSAN_ARGUMENTS(function, count))); \
  }
CLSAN_API_LIST(X, CLSAN_IGNORE)
#undef X

}  // namespace clsan::entries
