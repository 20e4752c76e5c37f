// The other end of clsan/clsan.h.

#include <atomic>

#include "clsan/clsan.h"
#include "core/ledger/allocations.h"
#include "core/ledger/leaks.h"
#include "core/ledger/ledger.h"
#include "core/spans.h"
#include "core/waits.h"
#include "intercept/process.h"
#include "recorder/recorder.h"
#include "recorder/unchecked.h"
#include "support/immortal.h"

namespace clsan {
namespace {

constexpr size_t kLongestName = 256;
constexpr size_t kLongestLabel = 4096;

enum class Needs { kStart, kNothing };

// Lets no exception out, and keeps a process silent that has not used OpenCL.
template <auto Function, Needs Need = Needs::kStart>
constexpr auto kGuarded = []<class R, class... Args>(R (*)(Args...)) {
  return +[](Args... args) {
    try {
      return Need == Needs::kNothing || HasStarted() ? Function(args...) : R();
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
    object->ownership.Edit().label = name ? std::make_unique<std::string>(name, strnlen(name, kLongestName)) : nullptr;
}

void Ignore(const void* handle) {
  Lock lock;
  if (const Ref<Object> object = FindNamed(lock, handle)) ledger::Ignore(lock, *object);
}

uint64_t CheckGuards() {
  static constinit std::atomic<uint64_t> told = 0;
  FinishQueues();
  FinishAllChecks();
  const uint64_t found = recorder::CountRaised(Kind::kOutOfBoundsWrite);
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
  return leaks.empty() ? 0 : recorder::Preview(leaks);
}

void BeginSpan(const char* label, unsigned flags) {
  using spans::Releases;
  spans::Begin(label ? std::string(label, strnlen(label, kLongestLabel)) : "", flags & CLSAN_SPAN_IS_TEST,
               flags & CLSAN_SPAN_RELEASES_ALL      ? Releases::kAll
               : flags & CLSAN_SPAN_RELEASES_MEMORY ? Releases::kMemory
                                                    : Releases::kNothing);
}

struct LastSpanReport : std::string {};

uint64_t EndSpan() {
  recorder::SpanVerdict verdict = spans::End();
  const Lock lock;
  Immortal<LastSpanReport>() = {std::move(verdict.report)};
  return verdict.errors;
}

const char* SpanReport() { return Immortal<LastSpanReport>().c_str(); }

}  // namespace

extern "C" [[gnu::visibility("default")]] constinit const clsan_span_table clsan_client_spans_v1 = {
    kGuarded<BeginSpan, Needs::kNothing>, kGuarded<EndSpan, Needs::kNothing>, SpanReport,
    kGuarded<spans::CountMemoryLeft>};

extern "C" [[gnu::visibility("default")]] constinit const clsan_client_table clsan_client_v1 = {
    kGuarded<SetName>, kGuarded<Ignore>, kGuarded<CheckGuards>, kGuarded<Checkpoint>, kGuarded<LeaksSince>};

}  // namespace clsan
