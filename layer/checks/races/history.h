#pragma once

#include "checks/races/use.h"

namespace clsan::races {

// The uses of one root, or of host memory, that may not have been waited for. All of it needs the Lock.
class History {
 public:
  struct Rivals {
    std::vector<Use> uses;  // They may conflict with it, and no queue or event orders them.
    bool some_are_forgotten = false;
  };

  // For a command that the driver has just accepted.
  Rivals FindRivals(Lock& lock, Use& use);
  // After that.
  void Add(Lock& lock, Use&& use);

  // The addresses may come to mean other memory.
  void Drop(Extent range);

 private:
  struct Forgotten {
    PendingUses uses{};
    Extent extent{};
    const Memory* memory = nullptr;  // If it was the same for all.
    bool may_write = false;
  };

  void MakeRoom(Lock& lock);
  void Forget(Lock& lock, const Use& use);

  absl::InlinedVector<Use, 1> uses_;  // Oldest first.
  std::unique_ptr<Forgotten> forgotten_;
  Ref<Timeline> sole_queue_;    // If all are of one, as in most programs,
  uint64_t latest_number_ = 0;  // and then the highest there.
  uint32_t size_after_clearing_ = 0;
  bool may_have_writer_ = false;
};

}  // namespace clsan::races
