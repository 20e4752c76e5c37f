#pragma once

#include <atomic>

namespace clsan {

// Set while a crash is being reported. The C library's heap may be damaged, and locked by the thread that found that.
inline constinit std::atomic<bool> is_crashing = false;

}  // namespace clsan
