#include "core/spans.h"

#include <unordered_set>

#include "core/check.h"
#include "core/ledger/labels.h"
#include "core/ledger/leaks.h"
#include "core/ledger/ledger.h"
#include "core/readbacks.h"
#include "core/unseen_wait.h"
#include "support/immortal.h"

namespace clsan::spans {
namespace {

struct Span {
  std::shared_ptr<const Label> label;
  uint64_t last_serial_before;
  Releases releases;
};

struct Spans {
  std::vector<Span> open;
  std::unordered_set<uint64_t> reported;  // By serial.
};

Spans& State(Lock& /*lock*/) { return Immortal<Spans>(); }

bool IsMemory(const Ref<Object>& object) { return As<Memory>(object.get()) || As<Mapping>(object.get()); }

void SwitchToInnermost(Lock& lock) {
  const std::vector<Span>& open = State(lock).open;
  labels::Switch(lock, open.empty() ? nullptr : open.back().label);
  last_serial_before_test =
      open.empty() || open.back().releases == Releases::kNothing ? UINT64_MAX : open.back().last_serial_before;
}

std::vector<Ref<Object>> LeftBy(Lock& lock, const Span& span) {
  if (ledger::LastSerial(lock) == span.last_serial_before) return {};
  std::vector<Ref<Object>> left = ledger::OwnedObjects(lock);
  std::erase_if(left, [&](const Ref<Object>& object) {
    return object->serial <= span.last_serial_before || object->ignored ||
           labels::Of(lock, *object) != span.label.get();
  });
  return left;
}

// Most checks come late. Where one span gives way to another, they must not.
void FinishChecksSoFar() {
  if (CallbackScope::Active()) return NoteSkip(Skip::kSpanNotSettled);
  std::vector<Ref<Object>> queues;
  {
    Lock lock;
    queues = ledger::OwnedObjects(lock);
    std::erase_if(queues, [](const Ref<Object>& object) {
      const Queue* queue = As<Queue>(object.get());
      return !queue || queue->on_device;
    });
  }
  TellChecks<&Check::FinishEverything>();
  bool all_ended = true;
  for (const Ref<Object>& queue : queues) all_ended = WaitUnseen(static_cast<Queue&>(*queue)) && all_ended;
  if (!all_ended) NoteSkip(Skip::kSpanNotSettled);
  CollectReadbacks(all_ended ? Patience::kLast : Patience::kSettle);
  TellChecks<&Check::Returning>();
}

// Programs, kernels and the like are often kept for later tests, by a helper of whichever needed them first. Whether a
// handle is still in reach cannot be told for certain, so those are left to the exit.
bool IsForOneSpan(const Object& object) {
  if (object.type == ObjectType::kEvent || SiteHabits(object) & kReleasesWithinSpan) return true;
  const Stack stack = recorder::NamedStack(object.created);
  const Frame* maker = stack.UserFrame();
  return maker && maker->IsUserSource() && maker->function.ends_with("::TestBody()");
}

void ReportLeaks(const Span& span, std::vector<Ref<Object>> left) {
  std::erase_if(left, [&](const Ref<Object>& object) {
    return !IsMemory(object) && (span.releases == Releases::kMemory || !IsForOneSpan(*object));
  });
  Lock lock;
  std::erase_if(left, [](const Ref<Object>& object) { return !object->Owned(); });
  for (const Ref<Object>& object : left) State(lock).reported.insert(object->serial);
  for (Finding& leak : DescribeLeaks(lock, left)) {
    leak.message = span.label->is_test ? "not released by the end of the test" : "not released by the end of the span";
    leak.label = span.label->text;
    leak.made_once = false;
    recorder::Raise(std::move(leak));
  }
}

}  // namespace

void Begin(std::string label, bool is_test, Releases releases) {
  FinishChecksSoFar();
  recorder::EnterSpan(label, is_test);
  Lock lock;
  const auto shared = std::make_shared<const Label>(Label{std::move(label), is_test});
  State(lock).open.push_back({shared, ledger::LastSerial(lock), releases});
  SwitchToInnermost(lock);
}

recorder::SpanVerdict End() {
  FinishChecksSoFar();
  Span span;
  std::vector<Ref<Object>> left;
  {
    Lock lock;
    std::vector<Span>& open = State(lock).open;
    if (open.empty()) return {};
    span = std::move(open.back());
    open.pop_back();
    left = LeftBy(lock, span);
    SwitchToInnermost(lock);
    if (left.empty()) labels::Forget(lock, *span.label, span.last_serial_before);
  }
  if (span.releases != Releases::kNothing && !left.empty()) ReportLeaks(span, std::move(left));
  return recorder::LeaveSpan();
}

uint64_t CountMemoryLeft() {
  Lock lock;
  if (State(lock).open.empty()) return 0;
  const std::vector<Ref<Object>> left = LeftBy(lock, State(lock).open.back());
  return static_cast<uint64_t>(std::count_if(left.begin(), left.end(), IsMemory));
}

std::vector<Ref<Object>> UnreportedObjects(Lock& lock) {
  std::vector<Ref<Object>> owned = ledger::OwnedObjects(lock);
  std::erase_if(owned, [&](const Ref<Object>& object) { return State(lock).reported.contains(object->serial); });
  return owned;
}

}  // namespace clsan::spans
