#pragma once

#include <array>
#include <deque>

#include "core/ledger/object.h"

namespace clsan {

// Drivers hand a freed address straight out again, and a stale handle would then pass for the new object. So the last
// release of a context's most recent dead objects is put off.
class Quarantine {
 public:
  static constexpr size_t kMostPerType = 64;
  static constexpr uint64_t kMostBytes = 64 << 20;

  // `release` runs when the object leaves. `bytes` is the device memory that it pins until then.
  void Admit(Lock& lock, Object& object, uint64_t bytes, std::function<void()> release);
  void Drain(Lock& lock);

 private:
  struct Entry {
    Ref<Object> object;
    uint64_t bytes;
    std::function<void()> release;
  };

  void ReleaseOldest(std::deque<Entry>& entries);

  // By type, so that releasing an event never frees a buffer, for which NVIDIA's driver waits until the device is idle.
  std::array<std::deque<Entry>, static_cast<size_t>(HandleType::kNone) + 1> entries_;
  uint64_t bytes_ = 0;
};

}  // namespace clsan
