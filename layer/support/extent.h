#pragma once

#include <algorithm>
#include <cstddef>

namespace clsan {

// Bytes from `begin` up to `end`.
struct Extent {
  bool Empty() const { return begin >= end; }
  size_t Size() const { return end - begin; }
  bool Overlaps(const Extent& other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  void Cover(const Extent& other) {
    if (other.Empty()) return;
    *this = Empty() ? other : Extent{std::min(begin, other.begin), std::max(end, other.end)};
  }

  size_t begin = 0;
  size_t end = 0;
};

}  // namespace clsan
