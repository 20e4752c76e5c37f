#include "support/rows.h"

#include <numeric>

namespace clsan {
namespace {

// Two rectangles that have not met within one common period never will.
size_t EndOfSearch(const Rows& a, const Rows& b) {
  if (a.slices > 1 || b.slices > 1 || a.rows == 1 || b.rows == 1) return SIZE_MAX;
  const __uint128_t period = __uint128_t{a.row_pitch / std::gcd(a.row_pitch, b.row_pitch)} * b.row_pitch;
  return static_cast<size_t>(std::min<__uint128_t>(std::max(a.start, b.start) + period, SIZE_MAX));
}

}  // namespace

Rows Rows::Merged() const {
  Rows merged{start, row_bytes};
  for (const auto& [count, pitch] : {std::pair(rows, row_pitch), std::pair(slices, slice_pitch)}) {
    if (count == 1) continue;
    if (merged.rows == 1 && pitch <= merged.row_bytes) {
      merged.row_bytes += pitch * (count - 1);
    } else if (merged.rows == 1 || pitch == merged.rows * merged.row_pitch) {
      if (merged.rows == 1) merged.row_pitch = pitch;
      merged.rows *= count;
    } else {
      merged.slices = count;
      merged.slice_pitch = pitch;
    }
  }
  return merged;
}

Extent Rows::RunFrom(size_t byte) const {
  byte = std::max<size_t>(byte, start);
  const auto place = [](size_t offset, size_t pitch, size_t count) {
    return pitch == 0 ? 0 : std::min(offset / pitch, count - 1);
  };
  const size_t slice = place(byte - start, slice_pitch, slices);
  size_t index = slice * rows + place(byte - start - slice * slice_pitch, row_pitch, rows);
  if (byte >= Row(index) + row_bytes && ++index == AllRows()) return {};
  return {std::max<size_t>(byte, Row(index)), Row(index) + row_bytes};
}

std::optional<Extent> FirstSharedRun(const Rows& a, const Rows& b, size_t& steps) {
  const size_t end = EndOfSearch(a, b);
  for (size_t byte = 0; byte < end; --steps) {
    if (steps == 0) return std::nullopt;
    const Extent first = a.RunFrom(byte);
    const Extent second = first.Empty() ? first : b.RunFrom(first.begin);
    if (second.Empty()) break;
    if (second.begin < first.end) return Extent{second.begin, std::min(first.end, second.end)};
    byte = second.begin;
  }
  return Extent{};
}

}  // namespace clsan
