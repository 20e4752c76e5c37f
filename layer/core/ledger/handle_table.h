#pragma once

#include <vector>

#include "core/ledger/object.h"

namespace clsan {

// Objects by handle. Open addressing: a look-up touches one cache line, however many objects there are.
class HandleTable {
 public:
  // Null if there is none.
  const Ref<Object>& Find(const void* handle) const { return slots_[Place(handle)].object; }
  // These three return the record that the table has let go of, if any.
  Ref<Object> Put(Ref<Object> object);
  Ref<Object> Erase(const void* handle);
  // The object is dead. It stays until its address is used again, or kMostTombstones others have died.
  Ref<Object> Bury(Object& object);

  void ForEach(auto visit) const {
    for (const Slot& slot : slots_) {
      if (slot.object) visit(slot.object);
    }
  }

 private:
  static constexpr uint32_t kMostTombstones = 4096;

  struct Slot {
    const void* handle = nullptr;
    Ref<Object> object;
  };

  size_t Home(const void* handle) const { return HashPointer(handle) & mask_; }
  size_t Place(const void* handle) const {
    size_t place = Home(handle);
    while (slots_[place].handle != handle && slots_[place].handle) place = (place + 1) & mask_;
    return place;
  }
  void Grow();

  size_t mask_ = 255;
  std::vector<Slot> slots_ = std::vector<Slot>(mask_ + 1);
  size_t used_ = 0;
  std::vector<const void*> tombstones_;  // By their numbers, in a ring.
  uint32_t deaths_ = 0;
};

inline Ref<Object> HandleTable::Put(Ref<Object> object) {
  if (4 * used_ > 3 * mask_) Grow();
  Slot& slot = slots_[Place(object->handle)];
  used_ += slot.handle ? 0 : 1;
  slot.handle = object->handle;
  return std::exchange(slot.object, std::move(object));
}

inline Ref<Object> HandleTable::Bury(Object& object) {
  if (tombstones_.empty()) tombstones_.resize(kMostTombstones);
  object.death = deaths_++;
  const void* oldest = std::exchange(tombstones_[object.death % kMostTombstones], object.handle);
  const Ref<Object>& there = Find(oldest);
  return there && there->Dead() && there->death == object.death - kMostTombstones ? Erase(oldest) : nullptr;
}

}  // namespace clsan
