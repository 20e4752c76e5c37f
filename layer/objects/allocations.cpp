#include "objects/allocations.h"

#include <atomic>
#include "support/immortal.h"

namespace clsan {
namespace {

struct Allocations : std::map<uintptr_t, Ref<Memory>> {};

constinit std::atomic<bool> any = false;

Allocations& State(Lock& /*lock*/) { return Immortal<Allocations>(); }

}  // namespace

Allocation::Allocation(Lock& lock, const Ref<Memory>& memory, void* base, bool padded)
    : key_(reinterpret_cast<uintptr_t>(memory->handle)), base_(static_cast<char*>(base)), padded_(padded) {
  State(lock)[key_] = memory;
  any = true;
}

bool AnyAllocations() { return any.load(std::memory_order_relaxed); }

void Allocation::LeaveToDriver(Lock& lock, const Memory& memory) {
  const auto entry = State(lock).find(key_);
  if (entry != State(lock).end() && entry->second.get() == &memory) State(lock).erase(entry);
}

Allocation::~Allocation() {
  if (!free) return;
  AfterUnlock([key = key_, base = base_, free = std::move(free)] {
    {
      Lock lock;
      State(lock).erase(key);
    }
    free(base);
  });
}

Ref<Memory> FindAllocation(Lock& lock, const void* pointer) {
  auto entry = State(lock).upper_bound(reinterpret_cast<uintptr_t>(pointer));
  if (entry == State(lock).begin()) return nullptr;
  const Ref<Memory>& memory = (--entry)->second;
  // Past the end of an allocation with no band there may be ordinary host memory.
  const bool padded = memory->more->allocation && memory->more->allocation->Padded();
  return OffsetIn(*memory, pointer) < memory->size + (padded ? 1 : 0) ? memory : nullptr;
}

std::optional<std::vector<Ref<Memory>>> LiveAllocations(Lock& lock, const Context& context, size_t most) {
  if (context.live_pointers > most) return std::nullopt;
  std::vector<Ref<Memory>> live;
  for (const auto& [address, memory] : State(lock)) {
    if (memory->context == &context && memory->Owned()) live.push_back(memory);
  }
  return live;
}

}  // namespace clsan
