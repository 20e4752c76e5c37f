#include "checks/guards/verdict.h"

#include <unordered_set>

#include "checks/guards/scan_kernel.h"
#include "core/damage.h"
#include "recorder/recorder.h"
#include "support/immortal.h"
#include "support/text.h"

namespace clsan::guards {
namespace {

constexpr size_t kMostSuspectsShown = 32;

struct Offenders {
  std::unordered_set<uint64_t> watched;
  std::vector<Suspect> went_past_a_band;
};

Offenders& State(Lock& /*lock*/) { return Immortal<Offenders>(); }

std::string DescribeRange(const Suspect& suspect, uint64_t size) {
  std::string text = Cat(suspect.range_varies ? "at most " : "", suspect.range.Describe());
  const Parameter* parameter = suspect.kernel->FindParameter(suspect.argument);
  const size_t element = parameter ? SizeOfType(parameter->element_type) : 0;
  if (element != 0 && suspect.range.WorkItems() > size / element) {
    text += Cat(", but it holds ", Counted(size / element, parameter->element_type));
  }
  return text;
}

// Memory that has no bands of its own was checked on a stand-in, whose stray bytes are not copied back.
void NoteDroppedStores(Finding& finding, const Memory& memory) {
  if (memory.IsView() || memory.storage->host_pointer)
    finding.details.push_back(Cat("the launch ran on a padded copy, so clsan dropped these stores", kMayDiffer));
}

Finding DescribeDamage(const Memory& memory, const std::vector<Damage>& damage, const Suspects& suspects,
                       HostReach host = HostReach::kNone) {
  Finding finding = FindingAbout(Kind::kOutOfBoundsWrite, memory);

  const bool one_place = suspects.listed.size() == 1;
  for (const Suspect& suspect : suspects.listed) {
    AppendUnique(finding.kernels, suspect.kernel->name);
    if (finding.sites.size() == kMostSuspectsShown) continue;
    const std::string how =
        Cat(suspect.kernel->MentionArgument(suspect.argument), "; ", DescribeRange(suspect, memory.size));
    finding.sites.push_back(
        {"launched", suspect.site, 1, one_place ? "" : Cat("kernel ", Quoted(suspect.kernel->name), ", ", how)});
    if (one_place) finding.details.push_back(how);
  }
  finding.sites.push_back({kCreated, memory.created});

  std::vector<std::string> quoted;
  for (const std::string& kernel : finding.kernels) quoted.push_back(Quoted(kernel));
  const std::string kernels = Cat(quoted.size() == 1 ? "kernel " : "one of the kernels ", Join(quoted, ", "));
  const std::string who = quoted.empty()                                               ? "the host"
                          : memory.IsFineGrained() || host == HostReach::kUnwatchedMap ? kernels + ", or the host,"
                                                                                       : kernels;
  finding.message = Cat(who, " wrote ", AddDamage(finding, damage, memory.size), " of ", Mention(memory));
  if (memory.type == ObjectType::kSubBuffer)
    finding.details.push_back(Cat("it starts at byte ", memory.origin, " of ", Mention(*memory.root)));
  if (host == HostReach::kOldMap && memory.context->profile.maps == Maps::kInPlace)
    finding.details.emplace_back("or the host did, if it kept a mapped pointer after the unmap");
  NoteDroppedStores(finding, memory);
  uint64_t launches = suspects.unlisted_launches;
  for (const Suspect& suspect : suspects.listed) launches += suspect.launches;
  // One launch may have the buffer as several of its arguments.
  const LaunchRecord* only =
      suspects.Empty() || suspects.unlisted_launches > 0 ? nullptr : suspects.listed[0].only.get();
  const auto is_it = [&](const Suspect& suspect) { return suspect.only.get() == only; };
  if (only && std::all_of(suspects.listed.begin(), suspects.listed.end(), is_it)) {
    finding.launches = {only->Named()};
  } else if (launches > 1) {
    finding.details.push_back(Cat("in one or more of the ", launches, " launches since the last clean check; ",
                                  "check=every-launch tells which"));
  }
  if (suspects.unlisted_launches > 0 || suspects.listed.size() > kMostSuspectsShown) {
    finding.details.emplace_back("they came from more places than are listed here");
  }
  return finding;
}

void JudgeContents(const Inspection& inspection) {
  const Contents& contents = *inspection.contents;
  const auto start = static_cast<int64_t>(contents.offset - inspection.guard->layout.Origin());
  const std::optional<Damage> change =
      contents.whole ? CompareBand(contents.after, contents.before, start) : std::nullopt;
  Lock lock;
  if (!change || inspection.unfenced_commands != inspection.guard->unfenced_commands) return;
  const Suspect& suspect = contents.suspect;
  Finding finding = FindingAbout(Kind::kWriteToReadOnly, *contents.memory);
  finding.message = Cat("kernel ", Quoted(suspect.kernel->name), " wrote to ", Mention(*contents.memory),
                        " that is CL_MEM_READ_ONLY");
  finding.kernels = {suspect.kernel->name};
  finding.details = {Cat(suspect.kernel->MentionArgument(suspect.argument), "; ", suspect.range.Describe()),
                     DescribeChange(*change)};
  NoteDroppedStores(finding, *contents.memory);
  finding.sites = {{"launched", suspect.site}, {kCreated, contents.memory->created}};
  finding.launches = {suspect.only->Named()};
  recorder::Raise(std::move(finding));
}

}  // namespace

void Judge(Inspection& inspection) {
  if (inspection.contents) JudgeContents(inspection);
  Guard& guard = *inspection.guard;
  const Layout& layout = guard.layout;
  const std::optional<uint32_t> stamp = ScanKernel::TakeStamp(layout, inspection.bands);
  const bool damaged_before = guard.known_damage && guard.known_damage->arming == inspection.arming;
  std::vector<Damage> damage;
  for (const Side side : kSides) {
    const auto band = [&](std::span<const uint8_t> both) {
      return both.subspan(side == Side::kFront ? 0 : layout.Origin(), layout.Width(side));
    };
    const std::span<const uint8_t> earlier =
        damaged_before ? band(guard.known_damage->bands) : std::span<const uint8_t>();
    if (const auto found = layout.FindDamage(side, band(inspection.bands), earlier)) damage.push_back(*found);
  }
  if (damage.empty() || (inspection.suspects.Empty() && !inspection.memory->IsFineGrained())) return;
  guard.known_damage = std::make_unique<KnownDamage>(KnownDamage{inspection.arming, inspection.bands});

  Lock lock;
  Offenders& offenders = State(lock);
  if (inspection.arming == guard.arming) guard.needs_repair = true;
  Suspects suspects = inspection.suspects;
  const bool stamped = stamp && *stamp < suspects.scanned.size() && suspects.all_scanned && !damaged_before;
  if (stamped) {
    const auto& [place, record] = suspects.scanned[*stamp];
    Suspect culprit = suspects.listed[place];
    culprit.range = record->shapes[0].range;
    culprit.launches = 1;
    culprit.range_varies = false;
    culprit.only = record;
    suspects.listed = {culprit};
  }
  const auto add = [&](const std::vector<Suspect>& others) {
    for (const Suspect& other : others) {
      const auto same = [&](const Suspect& known) { return known.kernel->identity == other.kernel->identity; };
      if (std::none_of(suspects.listed.begin(), suspects.listed.end(), same)) suspects.listed.push_back(other);
    }
  };
  if (inspection.unfenced_commands != guard.unfenced_commands) add(guard.suspects.listed);
  if (inspection.memory->IsPointer()) add(guard.Home().roaming.listed);
  const auto any_damage = [&](auto test) { return std::any_of(damage.begin(), damage.end(), test); };
  // Damage that comes from the far side may be another buffer's overrun, by a kernel that never had this one.
  if (any_damage([&](const Damage& side) {
        return side.reaches_edge && (side.first < 0 || !TouchesObject(side, layout.size));
      })) {
    add(offenders.went_past_a_band);
  }
  for (const Suspect& suspect : inspection.suspects.listed) {
    const bool is_new = offenders.watched.insert(suspect.kernel->identity).second;
    if (is_new && any_damage([](const Damage& side) { return side.reaches_edge; }))
      offenders.went_past_a_band.push_back(suspect);
  }
  Finding finding = DescribeDamage(*inspection.memory, damage, suspects, inspection.host_reach);
  if (stamped && inspection.suspects.listed.size() > 1)
    finding.details.emplace_back("this was the first launch to do damage; later ones may have added to it");
  recorder::Raise(std::move(finding));
}

void JudgeInPlace(Lock& lock, const Ref<Guard>& guard) {
  const Layout& layout = guard->layout;
  std::vector<Damage> damage;
  for (const Side side : kSides) {
    const std::span seen(reinterpret_cast<const uint8_t*>(guard->padding->Block()->Base()) + layout.Start(side),
                         layout.Width(side));
    if (const auto found = layout.FindDamage(side, seen, {})) damage.push_back(*found);
  }
  const Suspects suspects = std::exchange(guard->suspects, {});
  Relist(lock, guard, nullptr);
  if (!damage.empty() && !std::exchange(guard->needs_repair, true))
    recorder::Raise(DescribeDamage(*guard->memory, damage, suspects.Empty() ? guard->Home().roaming : suspects));
}

bool IsWatched(const KernelInfo& kernel) {
  const auto& watched = Immortal<Offenders>().watched;
  return !watched.empty() && watched.contains(kernel.identity);
}

}  // namespace clsan::guards
