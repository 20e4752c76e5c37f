#pragma once

#include <vector>

#include "core/ledger/object.h"

namespace clsan {

// Those that no static variable of the code that made them leads to, directly or through the heap. In doubt a handle is
// not lost: if another thread, Python or the JVM made it, or the allocator is not the C library's. Not under the Lock.
std::vector<Ref<Object>> FindLostHandles(std::vector<Ref<Object>> objects);

}  // namespace clsan
