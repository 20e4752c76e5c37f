// The OpenCL functions that a preloaded libclsan.so puts in front of the loader's.

#include "intercept/entries.h"
#include "intercept/invocation.h"
#include "intercept/loader.h"

namespace clsan {
namespace {

template <auto Slot, auto Entry, class... Args>
auto Preloaded(Args... args) {
  const Loader* loader = FindLoader();
  const auto next = loader ? loader->exports.*Slot : nullptr;
  if (!next) return Invocation<std::remove_pointer_t<decltype(next)>>("", next, args...).Fail(CL_INVALID_OPERATION);
  return loader->runs_our_layer ? next(args...) : Entry(next, args...);
}

}  // namespace
}  // namespace clsan

#define X(function, count, handler)                                                                                  \
  extern "C" [[gnu::visibility("default")]] CLSAN_RESULT(function) function(CLSAN_PARAMETERS(function, count)) {     \
    return clsan::Preloaded<&cl_icd_dispatch::function, clsan::entries::function>(CLSAN_ARGUMENTS(function, count)); \
  }
CLSAN_API_LIST(X, CLSAN_IGNORE)  // NOLINT(readability-inconsistent-declaration-parameter-name)
#undef X
