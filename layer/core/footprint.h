#pragma once

#include <vector>

#include "support/extent.h"

namespace clsan {

// `count` runs of `width` bytes, each `stride` bytes after the last.
struct Stripes {
  bool operator==(const Stripes&) const = default;

  size_t begin = 0;
  size_t width = 0;
  size_t stride = 0;
  size_t count = 1;
};

// What a launch does through one argument. Offsets count from the first byte of the argument's object, and an image
// that is used counts as a whole.
struct Footprint {
  // It touches nothing outside these,
  Extent may_read;
  Extent may_write;
  // and, if it ends, all of these. They leave out atomics.
  std::vector<Stripes> must_read;
  std::vector<Stripes> must_write;
};

// By argument.
using Footprints = std::vector<Footprint>;

}  // namespace clsan
