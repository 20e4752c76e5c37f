#pragma once

#include <vector>
#include "objects/object.h"

namespace clsan {

// Objects by handle. Open addressing: a look-up touches one cache line, however many objects there are.
class HandleTable {
 public:
  // Null if there is none.
  const Ref<Object>& Find(const void* handle) const { return slots_[Place(handle)].object; }
  void Put(Ref<Object> object);
  void Erase(const void* handle);

  void ForEach(auto visit) const {
    for (const Slot& slot : slots_) {
      if (slot.object) visit(slot.object);
    }
  }

 private:
  struct Slot {
    const void* handle = nullptr;
    Ref<Object> object;
  };

  size_t Home(const void* handle) const;
  size_t Place(const void* handle) const;

  std::vector<Slot> slots_ = std::vector<Slot>(1024);
  size_t used_ = 0;
};

}  // namespace clsan
