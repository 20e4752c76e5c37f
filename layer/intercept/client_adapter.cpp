// The other end of clsan/clsan.h.

#include <atomic>

#include "clsan/clsan.h"
#include "guards/schedule.h"
#include "intercept/command.h"
#include "intercept/process.h"
#include "kernel_checks/logbook.h"
#include "objects/allocations.h"
#include "objects/leaks.h"
#include "objects/ledger.h"
#include "runtime/journal.h"
#include "runtime/unchecked.h"

namespace clsan {
namespace {

constexpr size_t kLongestName = 256;

// Lets no exception out, and keeps a process silent that has not used OpenCL.
template <auto Function>
constexpr auto kGuarded = []<class R, class... Args>(R (*)(Args...)) {
  return +[](Args... args) {
    try {
      return HasStarted() ? Function(args...) : R();
    } catch (const std::exception&) {
      GiveUp();
      return R();
    }
  };
}(Function);

Ref<Object> FindNamed(Lock& lock, const void* handle) {
  Ref<Object> object = FindAllocation(lock, handle);
  return object ? object : ledger::Find(lock, handle);
}

void SetName(const void* handle, const char* name) {
  Lock lock;
  if (const Ref<Object> object = FindNamed(lock, handle))
    object->rare.Edit().label = name ? std::make_unique<std::string>(name, strnlen(name, kLongestName)) : nullptr;
}

void Ignore(const void* handle) {
  Lock lock;
  if (const Ref<Object> object = FindNamed(lock, handle)) ledger::Ignore(lock, *object);
}

uint64_t CheckGuards() {
  static constinit std::atomic<uint64_t> told = 0;
  kernel_checks::ReadAllLogbooks();
  guards::CheckNow();
  {
    Lock lock;
    NoteWait(lock);
  }
  const uint64_t found = journal::CountRaised(Kind::kOutOfBoundsWrite);
  return found - std::min(found, told.exchange(found));
}

uint64_t Checkpoint() {
  Lock lock;
  return ledger::LastSerial(lock);
}

uint64_t LeaksSince(uint64_t checkpoint) {
  std::vector<Finding> leaks;
  {
    Lock lock;
    std::vector<Ref<Object>> owned = ledger::OwnedObjects(lock);
    std::erase_if(owned, [&](const Ref<Object>& object) { return object->serial <= checkpoint; });
    leaks = DescribeLeaks(lock, owned);
  }
  return leaks.empty() ? 0 : journal::Preview(leaks);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] constinit const clsan_client_table clsan_client_v1 = {
    kGuarded<SetName>, kGuarded<Ignore>, kGuarded<CheckGuards>, kGuarded<Checkpoint>, kGuarded<LeaksSince>};

}  // namespace clsan
