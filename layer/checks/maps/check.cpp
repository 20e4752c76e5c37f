// Commands that conflict with an open map, and the life of each map's watch.

#include "checks/enable.h"
#include "checks/maps/margins.h"
#include "core/order/wait_notice.h"
#include "core/plan.h"
#include "support/interval_map.h"
#include "support/text.h"

namespace clsan::maps {
namespace {

// Of a root, through any of its views.
struct OpenMaps {
  IntervalMap<Mapping>& Like(const Mapping& mapping) { return mapping.Writes() ? for_writing : for_reading; }

  IntervalMap<Mapping> for_reading;
  IntervalMap<Mapping> for_writing;
  size_t count = 0;
  size_t writers = 0;
  Disturbances disturbances;
};

// Of a mapping.
struct Listing {
  bool is_open = false;
  IntervalMap<Mapping>::Entry entry;
  WaitNotice ready;
};

OpenMaps& OpenMapsBeside(const Mapping& mapping) { return mapping.Target().root->attached.Get<OpenMaps>(); }

void NoteDisturbances(const Mapping& mapping) {
  MapWatch& watch = mapping.attached.Get<MapWatch>();
  const Disturbances& now = OpenMapsBeside(mapping).disturbances;
  watch.disturbed |= now.of_contents != watch.at_start.of_contents;
  watch.bands_disturbed |= now.of_bands != watch.at_start.of_bands;
}

void Unlist(Lock& lock, Mapping& mapping) {
  Listing& listing = mapping.attached.Get<Listing>();
  if (!std::exchange(listing.is_open, false)) return;
  OpenMaps& open = OpenMapsBeside(mapping);
  open.Like(mapping).Erase(listing.entry);
  --open.count;
  open.writers -= mapping.Writes() ? 1 : 0;
  listing.ready.Cancel(lock);
}

bool CertainlyWrites(const Access& access) {
  if (!access.launch) return access.use == Access::Use::kWrites;
  const Parameter* parameter = access.Declared();
  if (!access.MayWrite() || (parameter && parameter->points_to_const)) return false;
  return (access.memory->flags & CL_MEM_WRITE_ONLY) || (parameter && parameter->is_assigned_through);
}

Finding DescribeConflict(Command& command, const Access& access, const Mapping& mapping) {
  Finding finding = FindingAbout(Kind::kUseWhileMapped, *access.memory);
  const std::string user = access.launch ? Cat("kernel ", Quoted(access.launch->kernel->name)) : command.call.Name();
  const std::string mapped =
      access.memory == &mapping.Target() ? "it" : Cat("the overlapping ", Noun(mapping.Target().type));
  finding.message = Cat(user, mapping.Writes() ? " uses " : " writes ", Mention(*access.memory), " while ", mapped,
                        " is mapped for ", mapping.Writes() ? "writing" : "reading");
  if (access.launch) {
    finding.kernels = {access.launch->kernel->name};
    finding.details = {access.launch->kernel->MentionArgument(access.argument)};
  }
  finding.sites = {{access.launch ? "launched" : "enqueued", command.call.Site()},
                   {"mapped", mapping.created},
                   {kCreated, access.memory->created}};
  return finding;
}

void FindConflicts(Lock& lock, Command& command, const Access& access, const OpenMaps& open) {
  // The rule is about when commands run. One that is held up, or that may run before the map, can be in the right.
  if (!command.queue || command.position.gated || !access.TouchesContents()) return;
  if (access.memory->IsPointer() && (!access.launch || access.argument == kIndirect)) return;
  const auto report = [&](const Mapping& mapping) {
    if (Precedes(lock, mapping.ticket, command.position))
      command.AddFinding(DescribeConflict(command, access, mapping));
  };
  open.for_writing.ForEach(access.memory->InRoot(), report);
  if (CertainlyWrites(access)) open.for_reading.ForEach(access.memory->InRoot(), report);
}

class OpenMapsCheck : public Check {
 public:
  void PlanningMap(Lock& lock, Mapping& mapping) override { PlanMargins(lock, mapping); }

  void Mapped(Lock& lock, Mapping& mapping) override {
    OpenMaps& open = OpenMapsBeside(mapping);
    MapWatch& watch = mapping.attached.Get<MapWatch>();
    Listing& listing = mapping.attached.Get<Listing>();
    // Maps that are open together may lie in each other's margins.
    if (open.writers > 0) watch.disturbed = true;
    if (mapping.Writes() || mapping.through_parent) ++open.disturbances.of_contents;
    watch.at_start = open.disturbances;
    listing.is_open = true;
    ++open.count;
    open.writers += mapping.Writes() ? 1 : 0;
    // SVM is shared by the region, and a kernel may use only a part of it. A map of any other object covers all of
    // that.
    if (const Memory& mapped = mapping.Target(); !mapped.IsPointer() || mapping.size == mapped.size)
      open.Like(mapping).Insert(listing.entry, mapped.InRoot(), mapping);
    if (!mapping.ticket.timeline) return;
    listing.ready.Set(lock, mapping.ticket, [ready = Ref<Mapping>(&mapping)](Lock& later) {
      if (!ready->attached.Get<Listing>().is_open) return;
      NoteDisturbances(*ready);
      StartWatching(later, *ready, OpenMapsBeside(*ready).count == 1);
    });
  }

  void Unmapping(Lock& lock, Call& call, Mapping& mapping) override {
    MapWatch& watch = mapping.attached.Get<MapWatch>();
    Unlist(lock, mapping);
    NoteDisturbances(mapping);
    // Another may share its memory, and its pointer.
    mapping.Target().storage->mappings.contains(mapping.pointer) ? watch.skips.Add(Skip::kMapEdges)
                                                                 : JudgeMap(call, mapping);
    watch.contents = {};
    watch.watching = false;
  }

  void Released(Lock& lock, Object& object) override {
    Mapping* mapping = As<Mapping>(&object);
    if (!mapping) return;
    Unlist(lock, *mapping);
    MapWatch& watch = mapping->attached.Get<MapWatch>();
    if (mapping->unmap_is_gated) {
      watch.skips.Add(Skip::kMapEdges);
      SuspectHost(*mapping->Target().root, /*unwatched=*/true);
    }
    std::exchange(watch, {}).skips.Note();
  }

  void Submitting(Lock& lock, Command& command) override {
    for (const Access& access : command.accesses) {
      const Memory& root = *access.memory->root;
      OpenMaps* open = root.usage->open_maps > 0 ? root.attached.Find<OpenMaps>() : nullptr;
      if (!open) continue;
      if (access.launch || access.MayWrite()) ++open->disturbances.of_contents;
      if (access.launch) ++open->disturbances.of_bands;
      FindConflicts(lock, command, access, *open);
    }
  }

  bool IsRoutine(const Plan& plan) const override {
    return std::all_of(plan.roots.begin(), plan.roots.end(),
                       [](const Memory* root) { return root->usage->open_maps == 0; });
  }
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& /*settings*/) { return std::make_unique<OpenMapsCheck>(); }

}  // namespace clsan::maps
