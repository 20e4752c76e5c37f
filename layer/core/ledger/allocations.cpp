#include "core/ledger/allocations.h"

namespace clsan {
namespace {

constinit std::atomic<bool> any = false;

template <class Listing>
IntervalMap<Listing>& Listed(Lock& /*lock*/) {
  static constinit IntervalMap<Listing> by_address;
  return by_address;
}

}  // namespace

Allocation::Allocation(Lock& lock, const Ref<Memory>& memory, void* base, bool padded)
    : base_(static_cast<char*>(base)) {
  const auto start = reinterpret_cast<uintptr_t>(memory->handle);
  // Past the end of an allocation with no band there may be ordinary host memory.
  const Extent range{start, start + memory->size + (padded ? 1 : 0)};
  // The driver has freed any that lay there.
  while (Listing* stale = Listed<Listing>(lock).Find(range)) Listed<Listing>(lock).Erase(stale->entry);
  listing_->memory = memory;
  Listed<Listing>(lock).Insert(listing_->entry, range, *listing_);
  any = true;
}

bool AnyAllocations() { return any.load(std::memory_order_relaxed); }

void Allocation::LeaveToDriver(Lock& lock) { Listed<Listing>(lock).Erase(listing_->entry); }

Allocation::~Allocation() {
  AfterUnlock([listing = std::move(listing_), base = base_, free = std::move(free)] {
    {
      Lock lock;
      Listed<Listing>(lock).Erase(listing->entry);
    }
    if (free) free(base);
  });
}

Ref<Memory> FindAllocation(Lock& lock, const void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const Allocation::Listing* found = Listed<Allocation::Listing>(lock).Find({address, address + 1});
  return found ? found->memory : nullptr;
}

std::optional<std::vector<Ref<Memory>>> LiveAllocations(Lock& /*lock*/, const Context& context, size_t most) {
  if (context.live_pointers.size() > most) return std::nullopt;
  std::vector<Ref<Memory>> live;
  for (const auto& [address, memory] : context.live_pointers) {
    if (memory->Owned()) live.emplace_back(memory);
  }
  return live;
}

}  // namespace clsan
