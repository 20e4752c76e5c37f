#include "core/padding/pattern.h"

#include <algorithm>
#include <vector>

#include "core/damage.h"

namespace clsan {
namespace {

constexpr size_t kShifts = 1024;

// A stray write is missed if it leaves the bytes as they were, so the pattern is chosen against the usual ones:
//  - no byte is 0, 0xFF or ASCII;
//  - read as a float, double or half it is small and negative, so sums, products, abs and max all change it;
//  - each byte of a word has its own prime period, so a copy from a nearby word or another buffer's band differs.
std::span<const uint8_t> NewTable(size_t band) {
  auto& bytes = *new std::vector<uint8_t>(band + 4 * kShifts + 4);
  for (size_t word = 0; word < bytes.size() / 4; ++word) {
    bytes[4 * word] = static_cast<uint8_t>(0x81 + word * 17 % 61);
    bytes[4 * word + 1] = static_cast<uint8_t>(0x81 + word * 23 % 59);
    bytes[4 * word + 2] = static_cast<uint8_t>(0x81 + word * 11 % 53);
    bytes[4 * word + 3] = static_cast<uint8_t>(0xB1 + word * 5 % 13);
  }
  return bytes;
}

template <size_t Band>
std::span<const uint8_t> Table() {
  static const std::span<const uint8_t> table = NewTable(Band);
  return table;
}

}  // namespace

std::span<const uint8_t> UsualPatterns() { return Table<kUsualBand>(); }

std::span<const uint8_t> Layout::Pattern(Side side) const {
  const size_t shift = (2 * size_t{seed} + static_cast<size_t>(side)) % kShifts;
  const std::span<const uint8_t> table = band <= kUsualBand ? Table<kUsualBand>() : Table<kWidestBand>();
  return table.subspan(4 * shift + Start(side) % 4, Width(side));
}

std::optional<Damage> Layout::FindDamage(Side side, std::span<const uint8_t> seen,
                                         std::span<const uint8_t> earlier) const {
  return CompareBand(seen, Pattern(side),
                     side == Side::kFront ? -static_cast<int64_t>(band) : static_cast<int64_t>(size), earlier);
}

}  // namespace clsan
