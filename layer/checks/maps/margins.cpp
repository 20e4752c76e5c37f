#include "checks/maps/margins.h"

#include "core/damage.h"
#include "core/padding/padding.h"
#include "core/sampling.h"
#include "recorder/recorder.h"
#include "support/text.h"

namespace clsan::maps {
namespace {

constexpr size_t kInnerMargin = 1024;

MapWatch& WatchOf(const Mapping& mapping) { return mapping.attached.Get<MapWatch>(); }

std::span<uint8_t> MarginOf(const Mapping& mapping, Side side) {
  if (side == Side::kFront) return {mapping.pointer - mapping.front.size, mapping.front.size};
  return {mapping.pointer + mapping.size, mapping.back.size};
}

Mapping::Margin& RecordOf(Mapping& mapping, Side side) { return side == Side::kFront ? mapping.front : mapping.back; }

std::span<const uint8_t> PatternOf(Mapping& mapping, Side side) {
  return RecordOf(mapping, side).is_band ? WatchOf(mapping).layout.Pattern(side) : std::span<const uint8_t>();
}

void Report(Kind kind, const Mapping& mapping, Call& call, absl::FunctionRef<std::string(Finding&)> deed) {
  const Memory& memory = mapping.Target();
  Finding finding = FindingAbout(kind, memory);
  finding.message = Cat("the host wrote ", deed(finding), " of ", Mention(memory));
  if (mapping.offset != 0)
    finding.details.push_back(Cat("the map starts at byte ", mapping.offset, " of the ", finding.object));
  finding.sites = {{"mapped", mapping.created}, {"unmapped", call.Site()}, {kCreated, memory.created}};
  if (kind == Kind::kOutOfBoundsWrite) finding.size = mapping.size;  // What the damage is counted from.
  recorder::Raise(std::move(finding));
}

}  // namespace

void PlanMargins(Lock& lock, Mapping& mapping) {
  MapWatch& watch = WatchOf(mapping);
  Memory& memory = mapping.Target();
  const Memory& root = *memory.root;
  const Layout* layout = root.padding ? &root.padding->layout : nullptr;
  const Maps maps = memory.context ? memory.context->profile.maps : Maps::kUnknown;
  // The parent has no host-access flags, so the driver would not refuse such a map of it.
  const bool may_be_refused =
      (memory.flags & CL_MEM_HOST_NO_ACCESS) || mapping.size == 0 ||
      ((memory.flags & CL_MEM_HOST_READ_ONLY) && mapping.Writes()) ||
      ((memory.flags & CL_MEM_HOST_WRITE_ONLY) && (mapping.flags & CL_MAP_READ)) ||
      ((mapping.flags & CL_MAP_WRITE_INVALIDATE_REGION) && mapping.flags != CL_MAP_WRITE_INVALIDATE_REGION) ||
      mapping.flags == 0 || mapping.flags > CL_MAP_WRITE_INVALIDATE_REGION;
  if (!layout || may_be_refused || (maps != Maps::kInPlace && memory.IsView())) return watch.skips.Add(Skip::kMapEdges);

  const size_t before = memory.origin + mapping.offset;
  const size_t after = root.size - before - mapping.size;
  mapping.through_parent = maps != Maps::kInPlace;
  // An unmap would write stale inner margins over the work of others.
  mapping.by_hand = maps == Maps::kCopies && before + after > 0 && !memory.IsPointer() &&
                    !(memory.flags & CL_MEM_ALLOC_HOST_PTR) && root.usage->open_maps == 1 &&
                    (FirstTime(lock, ~uint64_t{mapping.created}) ||
                     Sample(lock, Sampled::kMapEdges, memory.SamplingTurns(), mapping.created,
                            CostOfCopying(mapping.size) + Budget::Duration(20)));
  watch.layout = *layout;
  const auto margin = [&](Side side, size_t room) -> Mapping::Margin {
    if (room == 0) return {layout->Width(side), layout->Width(side) != 0};
    // A multiple of the alignment, so that the program's pointer keeps its own.
    return {maps == Maps::kInPlace || mapping.by_hand
                ? std::min(room, std::max(kInnerMargin, memory.context->limits.alignment))
                : 0};
  };
  mapping.front = margin(Side::kFront, before);
  mapping.back = margin(Side::kBack, after);
  mapping.fills_bands = mapping.through_parent && !mapping.by_hand && mapping.flags == CL_MAP_WRITE_INVALIDATE_REGION &&
                        (mapping.front.is_band || mapping.back.is_band);
  if (mapping.front.size == 0 || mapping.back.size == 0) watch.skips.Add(Skip::kMapEdges);
}

void StartWatching(Lock& lock, Mapping& mapping, bool is_only_map) {
  MapWatch& watch = WatchOf(mapping);
  Memory& root = *mapping.Target().root;
  // Work on another queue may still be writing next to it.
  if (!root.usage->pending.Idle(lock) || root.usage->calls_in_progress > 0)
    watch.disturbed = watch.bands_disturbed = true;
  watch.watching = true;
  for (const Side side : kSides) {
    Mapping::Margin& margin = RecordOf(mapping, side);
    std::vector<uint8_t>& earlier = watch.before[static_cast<size_t>(side)];
    const std::span<const uint8_t> pattern = PatternOf(mapping, side);
    const std::span<uint8_t> bytes = MarginOf(mapping, side);
    if (margin.is_band &&
        (mapping.fills_bands || (!watch.bands_disturbed && is_only_map && !(root.padding && root.padding->armed)))) {
      std::copy(pattern.begin(), pattern.end(), bytes.begin());
    } else if (!margin.is_band || !std::equal(bytes.begin(), bytes.end(), pattern.begin())) {
      earlier.assign(bytes.begin(), bytes.end());
    }
  }
  if (mapping.Writes() || mapping.size == 0) return;
  if (!watch.disturbed)
    watch.contents =
        Snapshot::Take(lock, {{mapping.HostRange().begin, mapping.size}}, mapping.created, &mapping.Target());
  if (!watch.contents.IsWhole()) watch.skips.Add(Skip::kReadMapSampled);
}

void JudgeMap(Call& call, Mapping& mapping) {
  MapWatch& watch = WatchOf(mapping);
  const Memory& root = *mapping.Target().root;
  if (!watch.watching && mapping.fills_bands && root.padding) root.padding->armed = false;
  if (!watch.watching || watch.disturbed) watch.skips.Add(Skip::kMapEdges);
  if (mapping.front.is_band || mapping.back.is_band)
    SuspectHost(root, /*unwatched=*/!watch.watching || watch.bands_disturbed);
  if (!watch.watching) return;
  std::vector<Damage> damage;
  for (const Side side : kSides) {
    const Mapping::Margin& margin = RecordOf(mapping, side);
    std::vector<uint8_t>& earlier = watch.before[static_cast<size_t>(side)];
    const std::span<const uint8_t> pattern = PatternOf(mapping, side);
    const std::span<uint8_t> bytes = MarginOf(mapping, side);
    if (margin.is_band ? watch.bands_disturbed : watch.disturbed) continue;
    const std::span<const uint8_t> before = earlier.empty() ? pattern : earlier;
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
  if (const auto change = watch.disturbed ? std::nullopt : watch.contents.Changes()) {
    Report(Kind::kWriteToReadOnly, mapping, call, [&](Finding& finding) {
      finding.details = {Cat(DescribeChange(*change), "; some drivers keep such a write, and others lose it")};
      return std::string("through a CL_MAP_READ map");
    });
  }
}

void SuspectHost(const Memory& root, bool unwatched) {
  if (root.padding)
    root.padding->host_reach =
        std::max(root.padding->host_reach, unwatched ? HostReach::kUnwatchedMap : HostReach::kOldMap);
}

}  // namespace clsan::maps
