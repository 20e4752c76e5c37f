#pragma once

#include <deque>
#include <list>
#include <map>
#include <optional>

#include "core/command.h"
#include "core/padding/padding.h"
#include "support/budget.h"

// The state that the files of this folder share.
namespace clsan::guards {

// A launch, or many alike, that could have damaged a band.
struct Suspect {
  Ref<const KernelInfo> kernel;
  StackId site;
  uint32_t argument;
  Range range;  // The one that reaches furthest.
  uint64_t launches = 1;
  bool range_varies = false;
  Ref<const LaunchRecord> only{};  // Null unless it is one launch.
};

// One launch, or the repeats of a plan.
struct Launches {
  const KernelInfo& kernel;
  StackId site;
  const Range& widest;
  uint64_t count = 1;
  bool range_varies = false;
  const LaunchRecord* only = nullptr;
};

// A launch that the scan kernel has followed.
struct ScannedLaunch {
  size_t suspect;
  Ref<const LaunchRecord> record;
};

struct Suspects {
  // Returns its place in `listed`, or the size of that if there is no room.
  size_t Add(const Launches& launches, uint32_t argument);
  bool Empty() const { return listed.empty(); }

  std::vector<Suspect> listed;
  uint64_t unlisted_launches = 0;
  bool all_scanned = true;
  std::vector<ScannedLaunch> scanned;
};

// The last damage seen, so that checks already on their way do not blame it on later launches.
struct KnownDamage {
  uint32_t arming;
  std::vector<uint8_t> bands;
};

// Part of a read-only object, before and after one launch.
struct Contents {
  Ref<Memory> memory;
  Suspect suspect;
  size_t offset;  // In the parent.
  std::vector<uint8_t> before;
  std::vector<uint8_t> after;
  bool whole = true;  // All of the reads were enqueued.
};

struct ContextGuards;
struct Guard;

using GuardList = std::list<Ref<Guard>>;

// The watch over one padding, from its first command on. It outlives the program's object until the bands have been
// checked, and may then serve another.
struct Guard : RefCounted {
  explicit Guard(Memory& root) : layout(root.padding->layout), padding(root.padding), memory(&root) {}

  const Layout layout;
  Ref<Padding> padding;  // Null once discarded.
  Ref<Memory> memory;    // The latest object to live in it.

  Ref<Memory> stands_for;  // The program's object, if `memory` is a stand-in.
  // A driver may move only the sub-buffer, and leave the bands where they were written.
  cl_device_id armed_on = nullptr;
  bool early_arming_under_way = false;
  bool needs_repair = false;

  bool discard_when_checked = false;
  bool never_inspected = false;
  uint32_t inspections_under_way = 0;
  uint32_t unfenced_commands = 0;  // That ran beside a check, by the program's own design.
  uint32_t arming = 0;             // How often the bands have been written.
  Suspects suspects;               // Since the last check.
  Ref<Queue> last_queue;
  GuardList* list = nullptr;  // Where it waits for its check, if it has suspects.
  GuardList::iterator place;
  std::unique_ptr<KnownDamage> known_damage;

  bool Armed() const { return padding && padding->armed; }
  void SetArmed(bool armed) const {
    if (padding) padding->armed = armed;
  }
  // Whether a launch on that device should write the bands first.
  bool NeedsArmingOn(cl_device_id device) const {
    return !Armed() || needs_repair ||
           (armed_on != device && !memory->IsPointer() && memory->context->profile.maps != Maps::kInPlace);
  }
  ContextGuards& Home() const;
  bool HasCopiesPerDevice() const {
    return memory->context->limits.devices > 1 && memory->context->profile.maps != Maps::kInPlace &&
           !memory->IsPointer();
  }
  void NoteNeverInspected();
};

// The guards that one queue launched on last, and that wait for a check. Oldest first.
struct Backlog {
  GuardList dirty;
  GuardList overdue;  // Dirty, and holding memory that should be given back.
  Budget::Turn turn;
};

class ScanKernel;

struct ContextGuards {
  Backlog& BacklogOf(const Queue& queue) { return backlogs[queue.Owned() ? &queue : nullptr]; }

  std::shared_ptr<ScanKernel> scan_kernel;
  Suspects roaming;                          // Launches that may have reached any SVM or USM.
  std::map<const Queue*, Backlog> backlogs;  // Under null, those of queues that have been released.
  std::deque<Ref<Guard>> pool;
  uint64_t pool_bytes = 0;
  uint64_t band_bytes = 0;
  size_t parents = 0;
  uint32_t parents_made = 0;
};

struct GuardSlot : Ref<Guard> {};

// Null if the root has no padding. The first makes the guard if need be.
const Ref<Guard>& GuardOf(Lock& lock, Memory& root);
inline const Guard* FindGuard(const Memory& root) {
  const GuardSlot* slot = root.attached.Find<GuardSlot>();
  return slot ? slot->get() : nullptr;
}

// Parts the root from its padding.
Ref<Guard> TakeGuard(Lock& lock, Memory& root);

// Null if it has never had a padded object.
inline ContextGuards* FindGuards(const Context* context) {
  return context ? context->attached.Find<ContextGuards>() : nullptr;
}

// The launches could have damaged its bands. Returns their place among its suspects.
size_t AddSuspects(Lock& lock, const Ref<Guard>& guard, Queue& queue, const Launches& launches, uint32_t argument);

// Takes a padding out of its context's sums.
void Uncount(ContextGuards& guards, const Padding& padding);

// Moves the guard to the end of `list`, or with null takes it off its list.
void Relist(Lock& lock, const Ref<Guard>& guard, GuardList* list);

// Gives the allocation back to the driver, which keeps it for as long as commands need it.
void Discard(Lock& lock, const Ref<Guard>& guard);

}  // namespace clsan::guards
