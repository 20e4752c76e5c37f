#include "objects/handle_table.h"

#include <utility>
#include "support/hash.h"

namespace clsan {

size_t HandleTable::Home(const void* handle) const {
  return Mix(0, reinterpret_cast<uintptr_t>(handle)) & (slots_.size() - 1);
}

size_t HandleTable::Place(const void* handle) const {
  size_t place = Home(handle);
  while (slots_[place].handle && slots_[place].handle != handle) place = (place + 1) & (slots_.size() - 1);
  return place;
}

void HandleTable::Put(Ref<Object> object) {
  if (4 * used_ > 3 * slots_.size()) {
    for (Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.handle) slots_[Place(slot.handle)] = std::move(slot);
    }
  }
  Slot& slot = slots_[Place(object->handle)];
  used_ += slot.handle ? 0 : 1;
  slot = {object->handle, std::move(object)};
}

void HandleTable::Erase(const void* handle) {
  const size_t mask = slots_.size() - 1;
  size_t hole = Place(handle);
  if (!slots_[hole].handle) return;
  --used_;
  // Later entries of the run move up, unless that would put them before their home.
  for (size_t next = (hole + 1) & mask; slots_[next].handle; next = (next + 1) & mask) {
    if (((next - Home(slots_[next].handle)) & mask) >= ((next - hole) & mask))
      slots_[std::exchange(hole, next)] = std::move(slots_[next]);
  }
  slots_[hole] = {};
}

}  // namespace clsan
