#pragma once

#include <cstddef>

namespace clsan {

// A base for small records that come and go with the program's calls. They are cut from slabs, with no header each, and
// threads seldom share a slab. The memory is reused, but never given back.
struct FromSlab {
  static constexpr size_t kAlignment = 8;

  static void* operator new(size_t bytes);
  static void operator delete(void* record, size_t bytes);
};

}  // namespace clsan
