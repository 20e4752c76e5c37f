#pragma once

#include <optional>
#include <span>

#include "report/finding.h"

namespace clsan {

// Finding and describing bytes that should not have changed.

// The bytes of `seen` that differ from `expected` and, if it is not empty, from `earlier` too. The first lies at offset
// `start` of the object, so in front of it if that is negative.
std::optional<Damage> CompareBand(std::span<const uint8_t> seen, std::span<const uint8_t> expected, int64_t start,
                                  std::span<const uint8_t> earlier = {});

// Whether it begins at the edge of an object of this size, as opposed to somewhere in the band.
bool TouchesObject(const Damage& damage, uint64_t size);

// Adds the damage and its details to the finding. Returns "3 bytes before the start and 5 bytes past the end".
std::string AddDamage(Finding& finding, const std::vector<Damage>& damage, uint64_t size);

// "bytes 0..15, of which 12 changed".
std::string DescribeChange(const Damage& damage);

}  // namespace clsan
