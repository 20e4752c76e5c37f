#include "core/damage.h"

#include <algorithm>

#include "support/text.h"

namespace clsan {
namespace {

// From the object's edge to the farthest changed byte.
uint64_t Reach(const Damage& damage, uint64_t size) {
  return static_cast<uint64_t>(damage.first < 0 ? -damage.first : damage.last + 1 - static_cast<int64_t>(size));
}

std::string DescribeExtent(const Damage& damage, uint64_t size) {
  const uint64_t reach = Reach(damage, size);
  const char* side = damage.first < 0 ? " before the start" : " past the end";
  // Now and then a byte is written with the value that it had.
  const bool solid = 8 * damage.changed >= 7 * reach || damage.changed + 1 == reach;
  return solid ? Cat(Counted(reach, "byte"), side) : Cat(Counted(damage.changed, "byte"), " as far as ", reach, side);
}

}  // namespace

bool TouchesObject(const Damage& damage, uint64_t size) {
  constexpr uint64_t kSlack = 16;
  return Reach(damage, size) - static_cast<uint64_t>(damage.last - damage.first) <= kSlack;
}

std::optional<Damage> CompareBand(std::span<const uint8_t> seen, std::span<const uint8_t> expected, int64_t start,
                                  std::span<const uint8_t> earlier) {
  if (std::equal(seen.begin(), seen.end(), expected.begin())) return std::nullopt;
  Damage damage{.band = seen.size()};
  for (size_t i = 0; i < seen.size(); ++i) {
    if (seen[i] == expected[i] || (!earlier.empty() && seen[i] == earlier[i])) continue;
    damage.last = start + static_cast<int64_t>(i);
    if (damage.changed++ == 0) damage.first = damage.last;
    // Within the last few elements: a write can leave some bytes as they were, or skip a structure's padding.
    constexpr size_t kEdge = 16;
    if (start < 0 ? i < kEdge : i + kEdge >= seen.size()) damage.reaches_edge = true;
  }
  return damage.changed == 0 ? std::nullopt : std::optional(damage);
}

std::string DescribeChange(const Damage& damage) {
  return Cat("bytes ", damage.first, "..", damage.last, ", of which ", damage.changed, " changed");
}

std::string AddDamage(Finding& finding, const std::vector<Damage>& damage, uint64_t size) {
  finding.damage = damage;
  std::vector<std::string> extents;
  for (const Damage& side : damage) {
    extents.push_back(DescribeExtent(side, size));
    finding.details.push_back(Cat(DescribeChange(side), side.reaches_edge
                                                            ? Cat("; that reaches the edge of the ", side.band,
                                                                  "-byte guard band, so the write may go further")
                                                            : ""));
  }
  return Join(extents, " and ");
}

}  // namespace clsan
