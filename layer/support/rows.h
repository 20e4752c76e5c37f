#pragma once

#include <cstdint>
#include <optional>

#include "support/extent.h"

namespace clsan {

// Runs of bytes at regular distances, in rising order: a rectangle, a box, or every nth element.
struct Rows {
  static Rows Of(Extent run) { return {run.begin, run.Size()}; }

  bool operator==(const Rows&) const = default;

  uintptr_t Row(size_t index) const { return start + index / rows * slice_pitch + index % rows * row_pitch; }
  size_t AllRows() const { return rows * slices; }
  Extent Hull() const { return {start, Row(AllRows() - 1) + row_bytes}; }

  // The same bytes, with rows and slices joined where they leave no gap.
  Rows Merged() const;
  // What is left of the run that has this byte, or else the next run. Empty if there is none.
  Extent RunFrom(size_t byte) const;

  uintptr_t start = 0;
  size_t row_bytes = 0;
  size_t rows = 1;
  size_t row_pitch = 0;
  size_t slices = 1;
  size_t slice_pitch = 0;
};

// The first run that lies in both, which is empty if they share no byte. Each row that is passed over costs one of
// `steps`, and there is no answer if those run out.
std::optional<Extent> FirstSharedRun(const Rows& a, const Rows& b, size_t& steps);

}  // namespace clsan
