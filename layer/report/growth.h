#pragma once

#include <cstdint>
#include <optional>

namespace clsan {

// Decides whether one site hoards objects. It follows the site's floor, the fewest objects that it had alive in each
// stretch of time: work that frees what it makes has a flat floor, however high its peaks.
class GrowthDetector {
 public:
  struct Moment {
    uint64_t ms = 0;
    uint64_t busy_ms = 0;  // Without the stalls in which the program made no call. They neither prove nor end a rise.
    uint64_t waits = 0;
  };

  struct Growth {
    uint64_t objects = 0;
    uint64_t ms = 0;
    uint64_t waits = 0;
    // What the site had at the last rise.
    uint64_t alive = 0;
    uint64_t bytes = 0;
  };

  // `floor` is the fewest alive since the last call, and `count` the number now, which hold `bytes`.
  void Observe(const Moment& now, uint64_t floor, uint64_t count, uint64_t bytes);

  // A table that was built once, or a pool that has levelled off, stopped rising well before the program's last wait.
  std::optional<Growth> Verdict(uint64_t last_wait_busy_ms, uint64_t waits) const;

 private:
  struct Point : Moment {
    uint64_t floor = 0;
  };

  Point window_;
  Point first_rise_;
  Point last_rise_;
  uint64_t rises_ = 0;
  uint64_t count_at_rise_ = 0;
  uint64_t bytes_at_rise_ = 0;
  std::optional<uint64_t> waits_at_fall_;  // Since the last rise.
};

}  // namespace clsan
