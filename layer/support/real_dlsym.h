#pragma once

#include <dlfcn.h>

#include <atomic>

#include "processor/processor.h"

namespace clsan {

using DlsymFunction = void* (*)(void*, const char*);

// The one after clsan's own. Sanitizer runtimes call it before any constructor has run.
inline DlsymFunction NextDlsym() {
  static constinit std::atomic<DlsymFunction> next = nullptr;
  if (!next.load(std::memory_order_relaxed))
    next = reinterpret_cast<DlsymFunction>(dlvsym(RTLD_NEXT, "dlsym", processor::kDlsymVersion));
  return next.load(std::memory_order_relaxed);
}

inline void* RealDlsym(void* library, const char* name) {
  void* address = NextDlsym()(library, name);
  asm volatile("" ::: "memory");  // No tail call: RTLD_NEXT is relative to the caller.
  return address;
}

}  // namespace clsan
