#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

#include "support/rows.h"

// The ways in which a call names bytes, as the program gave them. They may be malformed, or leave their object.
namespace clsan {

// These give SIZE_MAX on overflow.
inline size_t Saturate(__uint128_t value) { return value > SIZE_MAX ? SIZE_MAX : static_cast<size_t>(value); }
inline size_t SaturatedSum(size_t a, size_t b) { return Saturate(__uint128_t{a} + b); }
inline size_t SaturatedProduct(size_t a, size_t b) { return Saturate(__uint128_t{a} * b); }

struct Run {
  size_t offset;
  size_t size;
};

// A box of bytes in linear memory, as the *Rect calls describe it.
struct Box {
  const size_t* origin;
  const size_t* region;
  size_t row_pitch;
  size_t slice_pitch;

  bool WellFormed() const { return origin && region && region[0] != 0 && region[1] != 0 && region[2] != 0; }
  size_t RowPitch() const { return row_pitch != 0 ? row_pitch : region[0]; }
  size_t SlicePitch() const { return slice_pitch != 0 ? slice_pitch : SaturatedProduct(RowPitch(), region[1]); }
  size_t OffsetOf(size_t x, size_t y, size_t z) const {
    return SaturatedSum(SaturatedSum(SaturatedProduct(z, SlicePitch()), SaturatedProduct(y, RowPitch())), x);
  }
  // The first byte, and the one after the last.
  size_t Begin() const { return OffsetOf(origin[0], origin[1], origin[2]); }
  size_t End() const {
    return OffsetOf(SaturatedSum(origin[0], region[0]), SaturatedSum(origin[1], region[1] - 1),
                    SaturatedSum(origin[2], region[2] - 1));
  }
  Rows RowsFrom(uintptr_t base) const {
    return {base + Begin(), region[0], region[1], RowPitch(), region[2], SlicePitch()};
  }
};

struct Pixels {
  const size_t* origin;
  const size_t* region;
};

// Rows of the program's own memory that a command reads or writes.
struct HostRegion : Rows {
  bool is_written = false;
};

using NamedRange = std::variant<Run, Box, Pixels, HostRegion>;

}  // namespace clsan
