#include "report/growth.h"

#include <algorithm>

namespace clsan {
namespace {

constexpr uint64_t kWindowMs = 40;
constexpr uint64_t kLeastMs = 1000;
constexpr uint64_t kLeastRises = 10;
constexpr uint64_t kLeastWaits = 20;

}  // namespace

void GrowthDetector::Observe(const Moment& now, uint64_t floor, uint64_t count, uint64_t bytes) {
  window_.floor = std::min(window_.floor, floor);
  if (now.ms < window_.ms + kWindowMs) return;
  const Point ended{now, window_.floor};
  window_ = {now, count};
  if (2 * ended.floor < last_rise_.floor && !waits_at_fall_) waits_at_fall_ = now.waits;
  if (ended.floor <= last_rise_.floor) return;
  waits_at_fall_.reset();
  // After a long stretch of other work this is a new burst, not more of the old one.
  const bool paused =
      rises_ >= 4 && now.busy_ms - last_rise_.busy_ms >
                         std::max(kLeastMs / 2, 10 * (last_rise_.busy_ms - first_rise_.busy_ms) / rises_);
  if (paused) rises_ = 0;
  if (rises_++ == 0) first_rise_ = ended;
  last_rise_ = ended;
  count_at_rise_ = count;
  bytes_at_rise_ = bytes;
}

std::optional<GrowthDetector::Growth> GrowthDetector::Verdict(uint64_t last_wait_busy_ms, uint64_t waits) const {
  const Growth growth{last_rise_.floor - first_rise_.floor, last_rise_.ms - first_rise_.ms,
                      last_rise_.waits - first_rise_.waits, count_at_rise_, bytes_at_rise_};
  const uint64_t busy_ms = last_rise_.busy_ms - first_rise_.busy_ms;
  const bool levelled_off = last_wait_busy_ms > last_rise_.busy_ms + std::max(busy_ms / 5, kLeastMs / 2) ||
                            waits_at_fall_.value_or(waits) > last_rise_.waits + growth.waits / 4;
  if (rises_ < kLeastRises || busy_ms <= kLeastMs || growth.waits < kLeastWaits || levelled_off) return std::nullopt;
  return growth;
}

}  // namespace clsan
