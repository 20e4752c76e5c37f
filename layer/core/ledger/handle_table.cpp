#include "core/ledger/handle_table.h"

namespace clsan {

void HandleTable::Grow() {
  std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  mask_ = slots_.size() - 1;
  for (Slot& slot : old) {
    if (slot.handle) slots_[Place(slot.handle)] = std::move(slot);
  }
}

Ref<Object> HandleTable::Erase(const void* handle) {
  size_t hole = Place(handle);
  Ref<Object> erased = std::move(slots_[hole].object);
  if (!erased) return nullptr;
  --used_;
  // Later entries of the run move up, unless that would put them before their home.
  for (size_t next = (hole + 1) & mask_; slots_[next].handle; next = (next + 1) & mask_) {
    if (((next - Home(slots_[next].handle)) & mask_) >= ((next - hole) & mask_))
      slots_[std::exchange(hole, next)] = std::move(slots_[next]);
  }
  slots_[hole] = {};
  return erased;
}

}  // namespace clsan
