#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "core/lock.h"
#include "support/budget.h"

// The time that checks of contents share.
namespace clsan {

enum class Sampled : uint8_t { kStandIn, kReadOnly, kMapEdges, kHostMemory, kSharedUsm, kCount };

// Checks that compare contents take this much at a time, and the next part at their next turn.
inline constexpr size_t kSampleWindow = 16 << 20;

// The places in line of one object, or of one site for objects that do not live until their turn. Under the Lock.
struct Turns {
  Turns() = default;
  Turns(const Turns&) = delete;
  Turns& operator=(const Turns&) = delete;
  ~Turns();

  std::array<Budget::Turn, static_cast<size_t>(Sampled::kCount)> places{};
  std::map<uint64_t, uint32_t> visits;  // By site and check, so that each goes through all the windows.
};

// Of copying `bytes` there and back, or of copying and comparing them.
inline Budget::Duration CostOfCopying(size_t bytes) { return Budget::Duration(2 + bytes / 2500); }

// Nothing if there is no time for the check now; it then gets its turn later. Else a number that rises with each turn,
// by which to choose a window. `object` may be null. A check that costs nothing is always made. A refusal sets
// `retry_ms` to the time, by CoarseMs, before which it is no use to ask again.
std::optional<uint32_t> Sample(Lock& lock, Sampled check, Turns* object, uint32_t site, Budget::Duration cost,
                               uint64_t* retry_ms = nullptr);

// Whether check=every-launch is set.
bool SamplesEverything();

// For a lesser check, which needs no turn.
bool HasTimeFor(Lock& lock, Budget::Duration cost);

// True the first time for each key. A fault that is in the code shows the first time that its line runs.
bool FirstTime(Lock& lock, uint64_t key);

}  // namespace clsan
