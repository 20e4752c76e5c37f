#pragma once

#include <sys/syscall.h>
#include <unistd.h>

namespace clsan {

// The C library has gettid only since 2.30.
inline pid_t ThreadId() { return static_cast<pid_t>(syscall(SYS_gettid)); }

}  // namespace clsan
