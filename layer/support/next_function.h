#pragma once

#include "support/real_dlsym.h"

namespace clsan {

// The C function that one of clsan's stands in front of. It may be wanted before any constructor has run.
template <class Function>
class NextFunction {
 public:
  explicit constexpr NextFunction(const char* name) : name_(name) {}

  [[gnu::always_inline]] Function* Get() {
    // The compiler's built-ins, which a sanitizer leaves alone in a file that is built without it.
    Function* next = __atomic_load_n(&next_, __ATOMIC_RELAXED);
    if (!next)
      __atomic_store_n(&next_, next = reinterpret_cast<Function*>(RealDlsym(RTLD_NEXT, name_)), __ATOMIC_RELAXED);
    return next;
  }

 private:
  const char* name_;
  Function* next_ = nullptr;
};

}  // namespace clsan
