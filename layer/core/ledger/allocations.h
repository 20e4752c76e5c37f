#pragma once

#include "core/ledger/records.h"
#include "support/interval_map.h"

// SVM and USM, which the program names by any pointer into them.
namespace clsan {

// The driver's block behind a pointer. The program's free takes effect when the last share of this is dropped, which
// can be later: in quarantine, or while a check is reading its bands.
class Allocation {
 public:
  // Enters `memory`, whose handle and size are set, for FindAllocation.
  Allocation(Lock& lock, const Ref<Memory>& memory, void* base, bool padded);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  char* Base() const { return base_; }

  // The driver will free it in its own time, after which the address may be anything.
  void LeaveToDriver(Lock& lock);

  // Takes the base. Set by the call that frees it, since each family of functions has its own.
  std::function<void(void*)> free;

 private:
  struct Listing {
    Ref<Memory> memory;
    IntervalMap<Listing>::Entry entry;
  };
  friend Ref<Memory> FindAllocation(Lock& lock, const void* pointer);

  std::shared_ptr<Listing> listing_ = std::make_shared<Listing>();
  char* base_;
};

// False in a program that has never had one. Takes no lock.
bool AnyAllocations();

// The allocation that `pointer` lies in, or points just past. It may be dead, if the driver has not had it back yet.
Ref<Memory> FindAllocation(Lock& lock, const void* pointer);

// Empty if there are more than `most`.
std::optional<std::vector<Ref<Memory>>> LiveAllocations(Lock& lock, const Context& context, size_t most);

inline size_t OffsetIn(const Memory& allocation, const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(allocation.handle);
}

}  // namespace clsan
