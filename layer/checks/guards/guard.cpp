#include "checks/guards/guard.h"

#include "recorder/unchecked.h"
#include "support/immortal.h"

namespace clsan::guards {
namespace {

constexpr size_t kMostSuspects = 128;

}  // namespace

size_t Suspects::Add(const Launches& launches, uint32_t argument) {
  for (auto suspect = listed.rbegin(); suspect != listed.rend(); ++suspect) {
    if (suspect->site != launches.site || suspect->argument != argument ||
        suspect->kernel->identity != launches.kernel.identity)
      continue;
    suspect->launches += launches.count;
    suspect->only.reset();
    const bool is_other_range = suspect->range != launches.widest;
    suspect->range_varies |= launches.range_varies || is_other_range;
    if (is_other_range && launches.widest.Reach() > suspect->range.Reach()) suspect->range = launches.widest;
    return static_cast<size_t>(listed.rend() - suspect) - 1;
  }
  if (listed.size() == kMostSuspects) {
    unlisted_launches += launches.count;
    return listed.size();
  }
  listed.push_back({&launches.kernel, launches.site, argument, launches.widest, launches.count, launches.range_varies,
                    launches.only});
  return listed.size() - 1;
}

ContextGuards& Guard::Home() const { return memory->context->attached.Get<ContextGuards>(); }

const Ref<Guard>& GuardOf(Lock& /*lock*/, Memory& root) {
  if (!root.padding) return Immortal<GuardSlot>();
  Ref<Guard>& guard = root.attached.Get<GuardSlot>();
  if (!guard) guard = MakeRef<Guard>(root);
  return guard;
}

Ref<Guard> TakeGuard(Lock& lock, Memory& root) {
  Ref<Guard> guard = GuardOf(lock, root);
  root.attached.Get<GuardSlot>().reset();
  root.padding.reset();
  return guard;
}

size_t AddSuspects(Lock& lock, const Ref<Guard>& guard, Queue& queue, const Launches& launches, uint32_t argument) {
  const bool moved = guard->last_queue.get() != &queue;
  if (moved) guard->last_queue = &queue;
  if (!guard->list || (moved && !guard->discard_when_checked))
    Relist(lock, guard, &guard->Home().BacklogOf(queue).dirty);
  return guard->suspects.Add(launches, argument);
}

void Uncount(ContextGuards& guards, const Padding& padding) {
  guards.band_bytes -= padding.layout.BandBytes();
  if (padding.Buffer()) --guards.parents;
}

void Guard::NoteNeverInspected() {
  if (!std::exchange(never_inspected, true)) NoteSkip(Skip::kNeverInspected);
}

void Relist(Lock& /*lock*/, const Ref<Guard>& guard, GuardList* list) {
  if (guard->list && list) {
    list->splice(list->end(), *guard->list, guard->place);
  } else if (list) {
    guard->place = list->insert(list->end(), guard);
  } else if (guard->list) {
    guard->list->erase(guard->place);
  }
  guard->list = list;
}

void Discard(Lock& lock, const Ref<Guard>& guard) {
  if (!guard->padding) return;
  if (!guard->suspects.Empty()) guard->NoteNeverInspected();
  Relist(lock, guard, nullptr);
  Uncount(guard->Home(), *guard->padding);
  guard->memory->usage->fence.reset();

  guard->padding.reset();
}

}  // namespace clsan::guards
