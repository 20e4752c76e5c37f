#include "guards/guard.h"

#include "runtime/unchecked.h"

namespace clsan {
namespace {

constexpr size_t kMostSuspects = 128;

}  // namespace

size_t Suspects::Add(const Launch& launch, StackId site, uint32_t argument) {
  for (auto suspect = listed.rbegin(); suspect != listed.rend(); ++suspect) {
    if (suspect->site != site || suspect->argument != argument || suspect->kernel->identity != launch.kernel->identity)
      continue;
    ++suspect->launches;
    if (suspect->range != launch.range) {
      suspect->range_varies = true;
      if (launch.range.WorkItems() > suspect->range.WorkItems()) suspect->range = launch.range;
    }
    return static_cast<size_t>(listed.rend() - suspect) - 1;
  }
  if (listed.size() == kMostSuspects) {
    ++unlisted_launches;
    return listed.size();
  }
  listed.push_back({launch.kernel->shared_from_this(), site, argument, launch.range});
  return listed.size() - 1;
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
  if (!guard->parent) return;
  if (!guard->suspects.Empty()) guard->NoteNeverInspected();
  Relist(lock, guard, nullptr);
  guard->Home().band_bytes -= guard->layout.BandBytes();
  if (!guard->memory->IsPointer()) --guard->Home().parents;
  guard->memory->usage.fence.reset();

  guard->parent.reset();
}

}  // namespace clsan
