#include "host/maps.h"

#include <cstring>
#include "guards/padding.h"
#include "objects/damage.h"
#include "objects/misuse.h"
#include "runtime/journal.h"
#include "runtime/sampling.h"
#include "runtime/unchecked.h"
#include "support/immortal.h"
#include "support/text.h"

namespace clsan {

Mapping::Mapping(Memory& memory, cl_map_flags flags) : Object(ObjectType::kMapping), flags(flags) {
  handle = this;  // Two maps can have one pointer.
  owner = memory.shared_from_this();
}

namespace host {
namespace {

constexpr size_t kInnerMargin = 1024;

struct Unready : std::vector<Ref<Mapping>> {};

std::span<uint8_t> MarginOf(const Mapping& mapping, Side side) {
  if (side == Side::kFront) return {mapping.pointer - mapping.front.size, mapping.front.size};
  return {mapping.pointer + mapping.size, mapping.back.size};
}

Mapping::Margin& RecordOf(Mapping& mapping, Side side) { return side == Side::kFront ? mapping.front : mapping.back; }

void StartWatching(Lock& lock, Mapping& mapping) {
  Memory& root = *mapping.Target().root;
  // Work on another queue may still be writing next to it.
  if (!root.usage.pending.Idle(lock) || root.usage.calls_in_progress > 0)
    mapping.disturbed = mapping.bands_disturbed = true;
  mapping.watching = true;
  for (const Side side : kSides) {
    Mapping::Margin& margin = RecordOf(mapping, side);
    const std::span<uint8_t> bytes = MarginOf(mapping, side);
    if (margin.is_band && (mapping.fills_bands || (!mapping.bands_disturbed && root.more->mappings.size() == 1 &&
                                                   !guards::IsArmed(lock, root)))) {
      std::copy(margin.pattern.begin(), margin.pattern.end(), bytes.begin());
    } else if (!margin.is_band || !std::equal(bytes.begin(), bytes.end(), margin.pattern.begin())) {
      margin.before.assign(bytes.begin(), bytes.end());
    }
  }
  if (mapping.Writes() || mapping.size == 0) return;
  if (!mapping.disturbed)
    mapping.contents =
        Snapshot::Take(lock, {mapping.HostRange().begin, mapping.size}, mapping.created, &mapping.Target());
  if (!mapping.contents.IsWhole()) mapping.skips.Add(Skip::kReadMapSampled);
}

void Report(Kind kind, const Mapping& mapping, Call& call, FunctionRef<std::string(Finding&)> deed) {
  const Memory& memory = mapping.Target();
  Finding finding = FindingAbout(kind, memory);
  finding.message = Cat("the host wrote ", deed(finding), " of ", Mention(memory));
  if (mapping.offset != 0)
    finding.details.push_back(Cat("the map starts at byte ", mapping.offset, " of the ", finding.object));
  finding.sites = {{"mapped", mapping.created}, {"unmapped", call.Site()}, {kCreated, memory.created}};
  if (kind == Kind::kOutOfBoundsWrite) finding.size = mapping.size;  // What the damage is counted from.
  journal::Raise(std::move(finding));
}

void JudgeMap(Lock& lock, Call& call, Mapping& mapping) {
  if (!mapping.watching && mapping.fills_bands) guards::Disarm(lock, *mapping.Target().root);
  if (!mapping.watching || mapping.disturbed) mapping.skips.Add(Skip::kMapEdges);
  if (mapping.front.is_band || mapping.back.is_band)
    guards::SuspectHost(lock, *mapping.Target().root, /*unwatched=*/!mapping.watching || mapping.bands_disturbed);
  if (!mapping.watching) return;
  std::vector<Damage> damage;
  for (const Side side : kSides) {
    const Mapping::Margin& margin = RecordOf(mapping, side);
    const std::span<uint8_t> bytes = MarginOf(mapping, side);
    if (margin.is_band ? mapping.bands_disturbed : mapping.disturbed) continue;
    const std::span<const uint8_t> before = margin.before.empty() ? margin.pattern : margin.before;
    const auto found = CompareBand(
        bytes, before, side == Side::kFront ? -static_cast<int64_t>(margin.size) : static_cast<int64_t>(mapping.size));
    if (!found) continue;
    damage.push_back(*found);
    if (margin.is_band) std::copy(before.begin(), before.end(), bytes.begin());  // Or a kernel would get the blame too.
  }
  if (!damage.empty()) {
    Report(Kind::kOutOfBoundsWrite, mapping, call, [&](Finding& finding) {
      return Cat(AddDamage(finding, damage, mapping.size), " of a ", mapping.size, "-byte map");
    });
  }
  if (const auto change = mapping.disturbed ? std::nullopt : mapping.contents.Changes()) {
    Report(Kind::kWriteToReadOnly, mapping, call, [&](Finding& finding) {
      finding.details = {Cat(DescribeChange(*change), "; some drivers keep such a write, and others lose it")};
      return std::string("through a CL_MAP_READ map");
    });
  }
}

bool CertainlyWrites(const Access& access) {
  if (!access.launch) return access.use == Access::Use::kWrites;
  const Parameter* parameter = access.Declared();
  if (!access.MayWrite() || (parameter && parameter->points_to_const)) return false;
  return (access.memory->flags & CL_MEM_WRITE_ONLY) || (parameter && parameter->is_assigned_through);
}

bool Conflicts(const Access& access, const Mapping& mapping) {
  const Memory& mapped = mapping.Target();
  if (!access.TouchesContents() || !(mapping.Writes() || CertainlyWrites(access))) return false;
  // SVM is shared by the region, and a kernel may use only a part of it. A map of any other object covers all of that.
  if (!mapped.IsPointer()) return access.memory->InRoot().Overlaps(mapped.InRoot());
  return access.launch && access.argument != kIndirect && mapping.size == mapped.size;
}

Finding DescribeConflict(Submission& submission, const Access& access, const Mapping& mapping) {
  Finding finding = FindingAbout(Kind::kUseWhileMapped, *access.memory);
  const std::string user = access.launch ? Cat("kernel ", Quoted(access.launch->kernel->name)) : submission.call.Name();
  const std::string mapped =
      access.memory == &mapping.Target() ? "it" : Cat("the overlapping ", Noun(mapping.Target().type));
  finding.message = Cat(user, mapping.Writes() ? " uses " : " writes ", Mention(*access.memory), " while ", mapped,
                        " is mapped for ", mapping.Writes() ? "writing" : "reading");
  if (access.launch) {
    finding.kernels = {access.launch->kernel->name};
    finding.details = {access.launch->kernel->MentionArgument(access.argument)};
  }
  finding.sites = {{access.launch ? "launched" : "enqueued", submission.call.Site()},
                   {"mapped", mapping.created},
                   {kCreated, access.memory->created}};
  return finding;
}

}  // namespace

void PlanMargins(Lock& lock, Mapping& mapping) {
  Memory& memory = mapping.Target();
  const Memory& root = *memory.root;
  const std::optional<Layout> layout = guards::LayoutOf(root);
  const Maps maps = memory.context ? memory.context->profile.maps : Maps::kUnknown;
  // The parent has no host-access flags, so the driver would not refuse such a map of it.
  const bool may_be_refused =
      (memory.flags & CL_MEM_HOST_NO_ACCESS) || mapping.size == 0 ||
      ((memory.flags & CL_MEM_HOST_READ_ONLY) && mapping.Writes()) ||
      ((memory.flags & CL_MEM_HOST_WRITE_ONLY) && (mapping.flags & CL_MAP_READ)) ||
      ((mapping.flags & CL_MAP_WRITE_INVALIDATE_REGION) && mapping.flags != CL_MAP_WRITE_INVALIDATE_REGION) ||
      mapping.flags == 0 || mapping.flags > CL_MAP_WRITE_INVALIDATE_REGION;
  if (!layout || may_be_refused || (maps != Maps::kInPlace && memory.IsView()))
    return mapping.skips.Add(Skip::kMapEdges);

  const size_t before = memory.origin + mapping.offset;
  const size_t after = root.size - before - mapping.size;
  mapping.through_parent = maps != Maps::kInPlace;
  // An unmap would write stale inner margins over the work of others.
  mapping.by_hand = maps == Maps::kCopies && before + after > 0 && !memory.IsPointer() &&
                    !(memory.flags & CL_MEM_ALLOC_HOST_PTR) && root.usage.open_maps == 1 &&
                    (FirstTime(lock, ~uint64_t{mapping.created}) ||
                     Sample(lock, Sampled::kMapEdges, memory.SamplingTurns(), mapping.created,
                            CostOfCopying(mapping.size) + Budget::Duration(20)));
  const auto margin = [&](Side side, size_t room) -> Mapping::Margin {
    if (room == 0) return {layout->Width(side), layout->Width(side) != 0, layout->Pattern(side)};
    // A multiple of the alignment, so that the program's pointer keeps its own.
    return {maps == Maps::kInPlace || mapping.by_hand
                ? std::min(room, std::max(kInnerMargin, memory.context->limits.alignment))
                : 0};
  };
  mapping.front = margin(Side::kFront, before);
  mapping.back = margin(Side::kBack, after);
  mapping.fills_bands = mapping.through_parent && !mapping.by_hand && mapping.flags == CL_MAP_WRITE_INVALIDATE_REGION &&
                        (mapping.front.is_band || mapping.back.is_band);
  if (mapping.front.size == 0 || mapping.back.size == 0) mapping.skips.Add(Skip::kMapEdges);
}

void OpenMap(Lock& lock, const Ref<Mapping>& mapping) {
  Memory& memory = mapping->Target();
  std::vector<Ref<Mapping>>& open = memory.root->more.Edit().mappings;
  // Maps that are open together may lie in each other's margins.
  for (const Ref<Mapping>& other : open) {
    if (other->Writes()) mapping->disturbed = true;
    if (mapping->Writes() || mapping->through_parent) other->disturbed = true;
  }
  open.push_back(mapping);
  ++memory.more.Edit().map_count;
  Immortal<Unready>().push_back(mapping);
  WatchReadyMaps(lock);
}

void WatchReadyMaps(Lock& lock) {
  std::erase_if(Immortal<Unready>(), [&](const Ref<Mapping>& mapping) {
    if (!IsWaited(lock, mapping->ticket)) return false;
    if (mapping->ticket.timeline) StartWatching(lock, *mapping);
    return true;
  });
}

Ref<Mapping> CloseMap(Lock& lock, Call& call, Memory& memory, const void* pointer, bool& refused) {
  std::vector<Ref<Mapping>>& open = memory.root->more.Edit().mappings;
  const auto entry = std::find_if(open.rbegin(), open.rend(), [&](const Ref<Mapping>& one) {
    return &one->Target() == &memory && one->pointer == pointer;
  });
  if (entry == open.rend()) {
    refused = !Blind() && memory.more->last_unmapped && memory.more->last_unmapped->pointer == pointer;
    if (refused) ReportOverRelease(lock, *memory.more->last_unmapped, call.Name(), call.Site());
    return nullptr;
  }
  Ref<Mapping> mapping = *entry;
  open.erase(std::next(entry).base());
  std::erase(Immortal<Unready>(), mapping);
  --memory.more.Edit().map_count;
  // The others may share its memory, and its pointer.
  const bool shares_pointer =
      std::any_of(open.begin(), open.end(), [&](const Ref<Mapping>& other) { return other->pointer == pointer; });
  shares_pointer ? mapping->skips.Add(Skip::kMapEdges) : JudgeMap(lock, call, *mapping);
  mapping->contents = {};
  mapping->watching = false;
  return mapping;
}

void CheckAgainstMaps(Lock& lock, Submission& submission, std::vector<Finding>& findings) {
  for (const Access& access : submission.accesses) {
    for (const Ref<Mapping>& mapping : access.memory->root->more->mappings) {
      if (access.launch || access.MayWrite()) mapping->disturbed = true;
      if (access.launch) mapping->bands_disturbed = true;
      // The rule is about when commands run. One that is held up, or that may run before the map, can be in the right.
      if (!submission.queue || submission.position.gated || !Conflicts(access, *mapping) ||
          !Precedes(lock, mapping->ticket, submission.position))
        continue;
      findings.push_back(DescribeConflict(submission, access, *mapping));
    }
  }
}

}  // namespace host
}  // namespace clsan
