#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/ref.h"

namespace clsan {

struct Plan;

// A kernel's plans, by key.
class PlanTable {
 public:
  // Null, or a null plan, if there is none.
  const Ref<Plan>* Find(uint64_t key) const { return slots_.empty() ? nullptr : &slots_[Place(key)].plan; }

  // Null the first time for a key, so that a launch which never repeats costs no plan.
  Ref<Plan>* Claim(uint64_t key) {
    if (slots_.empty() || 2 * used_ >= slots_.size()) MakeRoom();
    Slot& slot = slots_[Place(key)];
    if (slot.key == key) return &slot.plan;
    slot.key = key;
    ++used_;
    return nullptr;
  }

  // After a plan has been added. A plan keeps its objects' records, so those of temporaries would pile up.
  void DropStaleNowAndThen(auto is_stale) {
    if (++added_ <= kept_ + kLeastBetweenDrops) return;
    added_ = kept_ = 0;
    for (Slot& slot : slots_) {
      if (slot.plan) is_stale(*slot.plan) ? slot.plan.reset() : void(++kept_);
    }
  }

  void Clear() { *this = {}; }

 private:
  static constexpr size_t kMostSlots = 1024;
  static constexpr uint32_t kLeastBetweenDrops = 4;

  struct Slot {
    uint64_t key = 0;
    Ref<Plan> plan;
  };

  size_t Place(uint64_t key) const {
    const size_t mask = slots_.size() - 1;
    size_t place = key & mask;
    while (slots_[place].key != key && slots_[place].key != 0) place = (place + 1) & mask;
    return place;
  }

  // A full table starts again.
  void MakeRoom() {
    const size_t size = std::clamp<size_t>(2 * slots_.size(), 4, kMostSlots);
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(size));
    if (old.size() == size) return void(used_ = kept_ = 0);
    for (Slot& slot : old) {
      if (slot.key != 0) slots_[Place(slot.key)] = std::move(slot);
    }
  }

  std::vector<Slot> slots_;
  size_t used_ = 0;
  uint32_t kept_ = 0;   // At the last drop,
  uint32_t added_ = 0;  // and since.
};

}  // namespace clsan
