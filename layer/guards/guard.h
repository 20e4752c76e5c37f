#pragma once

#include <deque>
#include <list>
#include <map>
#include <optional>

#include "guards/parent.h"
#include "guards/pattern.h"
#include "objects/submission.h"

// The state that the files of this folder share. The rest of clsan sees only padding.h and schedule.h.
namespace clsan {

// A launch, or many alike, that could have damaged a band.
struct Suspect {
  Ref<const KernelInfo> kernel;
  StackId site;
  uint32_t argument;
  Range range;  // The largest among the launches.
  uint64_t launches = 1;
  bool range_varies = false;
};

struct Suspects {
  // Returns its place in `listed`, or the size of that if there is no room.
  size_t Add(const Launch& launch, StackId site, uint32_t argument);
  bool Empty() const { return listed.empty(); }

  std::vector<Suspect> listed;
  uint64_t unlisted_launches = 0;
  bool all_screened = true;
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

enum class HostReach : uint8_t { kNone, kOldMap, kUnwatchedMap };

using GuardList = std::list<Ref<Guard>>;

// A padded allocation. It outlives the program's object until its bands have been checked, and may then serve another.
struct Guard {
  Layout layout;
  Ref<Parent> parent;  // Null once discarded.
  cl_mem_flags parent_flags = 0;
  Ref<Memory> memory;  // The latest object to live in it.

  Ref<Memory> stands_for;  // The program's object, if `memory` is a stand-in.
  cl_device_id armed_on =
      nullptr;  // A driver may move only the sub-buffer, and leave the bands where they were written.
  bool armed = false;
  bool early_arming_under_way = false;
  bool needs_repair = false;
  HostReach host_reach = HostReach::kNone;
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

  ContextGuards& Home() const { return *memory->context->guards; }
  bool HasCopiesPerDevice() const {
    return memory->context->limits.devices > 1 && memory->context->profile.maps != Maps::kInPlace &&
           !memory->IsPointer();
  }
  void NoteNeverInspected();
};

// The guards that one queue launched on last, and that wait for a check. Oldest first.
struct Backlog {
  GuardList dirty;
  Budget::Turn turn;
};

class Screener;

struct ContextGuards {
  Ref<Screener> screener;
  Suspects roaming;                          // Launches that may have reached any SVM or USM.
  std::map<const Queue*, Backlog> backlogs;  // Under null, those of queues that have been released.
  GuardList overdue;                         // Dirty, and holding memory that should be given back.
  std::deque<Ref<Guard>> pool;
  uint64_t pool_bytes = 0;
  uint64_t band_bytes = 0;
  size_t parents = 0;
  uint32_t parents_made = 0;
};

// Moves the guard to the end of `list`, or with null takes it off its list.
void Relist(Lock& lock, const Ref<Guard>& guard, GuardList* list);

// Gives the allocation back to the driver, which keeps it for as long as commands need it.
void Discard(Lock& lock, const Ref<Guard>& guard);

}  // namespace clsan
