#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "report/finding.h"

namespace clsan {

inline constexpr size_t kUsualBand = 64 << 10;  // The widest that is not asked for.
inline constexpr size_t kWidestBand = 1 << 20;

// What the pattern of every band up to kUsualBand is a part of.
std::span<const uint8_t> UsualPatterns();

enum class Side { kFront, kBack };
inline constexpr Side kSides[] = {Side::kFront, Side::kBack};

// Where an object and its two bands lie in a padded allocation, and what the bands hold.
struct Layout {
  size_t size = 0;
  size_t band = 0;
  uint32_t seed = 0;
  bool has_front = true;

  size_t Width(Side side) const { return side == Side::kBack || has_front ? band : 0; }
  size_t Origin() const { return Width(Side::kFront); }
  size_t BandBytes() const { return Origin() + band; }
  size_t PaddedSize() const { return size + BandBytes(); }
  size_t Start(Side side) const { return side == Side::kFront ? 0 : Origin() + size; }

  // The memory lives for ever, so a non-blocking write can take it as its source.
  std::span<const uint8_t> Pattern(Side side) const;

  // The bytes of a band that differ from its pattern and, if `earlier` is not empty, from that too.
  std::optional<Damage> FindDamage(Side side, std::span<const uint8_t> seen, std::span<const uint8_t> earlier) const;
};

}  // namespace clsan
