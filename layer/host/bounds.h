#pragma once

#include "objects/submission.h"

// Whether a transfer stays inside the object that the program sees. The driver cannot be left to say: it may check
// against the padded parent, or not at all. Each function reports a range that does not fit, and accepts a null object
// or arguments that the driver will refuse for another reason.
namespace clsan::host {

// A box of bytes in linear memory, as the *Rect calls describe it.
struct Box {
  const size_t* origin;
  const size_t* region;
  size_t row_pitch;
  size_t slice_pitch;

  bool WellFormed() const;
  size_t RowPitch() const { return row_pitch != 0 ? row_pitch : region[0]; }
  __uint128_t SlicePitch() const { return slice_pitch != 0 ? slice_pitch : __uint128_t{RowPitch()} * region[1]; }
  // The first byte, and the one after the last. They saturate at SIZE_MAX.
  size_t Begin() const;
  size_t End() const;
};

bool Fits(Call& call, const Memory* memory, size_t offset, size_t size);
bool Fits(Call& call, const Memory* memory, const Box& box);
bool FitsImage(Call& call, const Memory* image, const size_t* origin, const size_t* region);

// In a program built with AddressSanitizer, whether all of it belongs to the program. `memory` is the other end, or
// null.
bool FitsHost(Call& call, const Memory* memory, const HostRegion& region);

// The bytes that a region of an image takes when tightly packed, or 0 if that is not known.
size_t PackedSize(const Memory* image, const size_t* region);

}  // namespace clsan::host
