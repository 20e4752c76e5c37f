#pragma once

#include "report/recording.h"
#include "support/seqlocked.h"

namespace clsan {

// What a process keeps up to date for `clsan watch` and `clsan snapshot`, which only read it. So the process needs no
// thread, signal or socket, and may be idle, stopped or hung. It starts as zeros, and pages that stay so cost nothing.
//
// It is a System V segment that only its owner may attach. Unlike a file it goes with the process, and unlike a memfd
// it needs no descriptor.
struct Board {
  // The first four bytes never change. The others do with the layout.
  static constexpr uint64_t kMark = 0x636C736E'00000002;

  struct Live {
    uint64_t count;
    uint64_t bytes;
  };

  struct Site {
    Seqlocked<Live> live;
    Seqlocked<GrowthDetector::Growth> growth;  // Zeros if it has none.
  };

  std::atomic<uint64_t> mark;  // Set once the journal has its header.
  std::atomic<uint64_t> journal_bytes;
  std::atomic<bool> has_overflowed;
  Seqlocked<Totals> totals;                                   // As of the last sample.
  std::array<std::atomic<uint64_t>, 1 << 16> finding_counts;  // By id.
  std::array<Site, 1 << 18> sites;                            // By stack.
  std::array<char, 16 << 20> journal;                         // The records that say what those are, as in a recording.
};

}  // namespace clsan
