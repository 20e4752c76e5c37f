#include "intercept/entries.h"

#include "intercept/intercept.h"

namespace clsan::entries {

#define X(function, count, handler)                                                                          \
  CLSAN_RESULT(function) function(decltype(&::function) next CLSAN_AND(CLSAN_PARAMETERS(function, count))) { \
    return CLSAN_INTERCEPT(function, handler, next CLSAN_AND(CLSAN_ARGUMENTS(function, count)));             \
  }
CLSAN_API_LIST(X, CLSAN_IGNORE)
#undef X

}  // namespace clsan::entries
