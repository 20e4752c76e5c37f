#pragma once

#include <memory>
#include <vector>

#include "core/lock.h"
#include "recorder/unchecked.h"
#include "support/budget.h"
#include "support/rows.h"

namespace clsan {

// The reads of a command in one object, or its writes. Offsets count from the object's first byte.
struct Touches {
  Extent may{};              // It touches nothing outside this. An image that a kernel uses counts as a whole.
  std::vector<Rows> must{};  // If it ends, it has touched all of these. They leave out atomics.
  bool is_sure = false;      // It touches some byte, though it may not be known which.
  bool is_exact = true;      // It touches nothing outside `must`.
};

struct Footprint {
  Touches reads{};
  Touches writes{};
  bool has_atomics = false;
};

// Of a launch, by argument.
using Footprints = std::vector<Footprint>;

struct LaunchRecord;
struct LaunchShape;

// Works out the footprints of one kernel function on demand, with or without kernel checks. Most programs never ask.
class Surveyor : public RefCounted {
 public:
  struct Survey {
    std::shared_ptr<const Footprints> footprints{};
    Skip gap = Skip::kRaceUndecided;  // Why it may tell too little.
    Budget::Duration cost{};          // By the proof's steps, so that a busy machine changes no answer.
    bool needs_idle_driver = false;   // Ask again when that holds.
  };

  // Not under the Lock, nor in a callback. A build can wait for a running kernel, and that for the host, so the driver
  // is given one only if `driver_is_idle`.
  virtual Survey Find(const LaunchRecord& launch, const LaunchShape& shape, bool driver_is_idle) = 0;

  // Under the Lock. What holds for every launch, once Find has been asked. Else it is empty.
  Footprints of_any_launch;
  // A check has asked about one shape, so it will ask about more.
  std::atomic<bool> is_in_demand = false;
};

}  // namespace clsan
