#pragma once

#include <tuple>

#include "driver/driver.h"
#include "intercept/api_list.h"

// The one way in, for every adapter: entries::clFoo(next, arguments...) does all that clsan does for a call, and uses
// `next` to pass it on.
namespace clsan {

template <class Function>
struct Signature;
template <class R, class... Args>
struct Signature<R (*)(Args...)> {
  using Result = R;
  using Arguments = std::tuple<Args...>;
};

template <class Function>
using ResultOf = typename Signature<Function>::Result;
template <class Function, size_t I>
using ArgumentOf = std::tuple_element_t<I, typename Signature<Function>::Arguments>;

// CLSAN_EACH_n(X, F) is X(F, 0), ..., X(F, n - 1). A wrong n in the API list does not compile.
#define CLSAN_EACH_0(X, F)
#define CLSAN_EACH_1(X, F) X(F, 0)
#define CLSAN_EACH_2(X, F) CLSAN_EACH_1(X, F), X(F, 1)
#define CLSAN_EACH_3(X, F) CLSAN_EACH_2(X, F), X(F, 2)
#define CLSAN_EACH_4(X, F) CLSAN_EACH_3(X, F), X(F, 3)
#define CLSAN_EACH_5(X, F) CLSAN_EACH_4(X, F), X(F, 4)
#define CLSAN_EACH_6(X, F) CLSAN_EACH_5(X, F), X(F, 5)
#define CLSAN_EACH_7(X, F) CLSAN_EACH_6(X, F), X(F, 6)
#define CLSAN_EACH_8(X, F) CLSAN_EACH_7(X, F), X(F, 7)
#define CLSAN_EACH_9(X, F) CLSAN_EACH_8(X, F), X(F, 8)
#define CLSAN_EACH_10(X, F) CLSAN_EACH_9(X, F), X(F, 9)
#define CLSAN_EACH_11(X, F) CLSAN_EACH_10(X, F), X(F, 10)
#define CLSAN_EACH_12(X, F) CLSAN_EACH_11(X, F), X(F, 11)
#define CLSAN_EACH_13(X, F) CLSAN_EACH_12(X, F), X(F, 12)
#define CLSAN_EACH_14(X, F) CLSAN_EACH_13(X, F), X(F, 13)

#define CLSAN_PARAMETER(function, i) clsan::ArgumentOf<decltype(&::function), i> a##i
#define CLSAN_ARGUMENT(function, i) a##i
#define CLSAN_RESULT(function) clsan::ResultOf<decltype(&::function)>
#define CLSAN_PARAMETERS(function, count) CLSAN_EACH_##count(CLSAN_PARAMETER, function)
#define CLSAN_ARGUMENTS(function, count) CLSAN_EACH_##count(CLSAN_ARGUMENT, function)
#define CLSAN_AND(...) __VA_OPT__(, ) __VA_ARGS__

namespace entries {
#define X(function, count, handler) \
  CLSAN_RESULT(function) function(decltype(&::function) next CLSAN_AND(CLSAN_PARAMETERS(function, count)));
CLSAN_API_LIST(X, CLSAN_IGNORE)
#undef X
}  // namespace entries

}  // namespace clsan
