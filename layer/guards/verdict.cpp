#include "guards/verdict.h"

#include <unordered_set>

#include "runtime/journal.h"
#include "support/immortal.h"
#include "support/text.h"

namespace clsan {
namespace {

constexpr size_t kMostSuspectsShown = 32;

struct Offenders {
  std::unordered_set<uint64_t> watched;
  std::vector<Suspect> went_past_a_band;
};

Offenders& State(Lock& /*lock*/) { return Immortal<Offenders>(); }

// From the object's edge to the farthest changed byte.
uint64_t Reach(const Damage& damage, uint64_t size) {
  return static_cast<uint64_t>(damage.first < 0 ? -damage.first : damage.last + 1 - static_cast<int64_t>(size));
}

bool TouchesObject(const Damage& damage, uint64_t size) {
  constexpr uint64_t kSlack = 16;
  return Reach(damage, size) - static_cast<uint64_t>(damage.last - damage.first) <= kSlack;
}

std::string DescribeExtent(const Damage& damage, uint64_t size) {
  const uint64_t reach = Reach(damage, size);
  const char* side = damage.first < 0 ? " before the start" : " past the end";
  // Now and then a byte is written with the value that it had.
  const bool solid = 8 * damage.changed >= 7 * reach || damage.changed + 1 == reach;
  return solid ? Cat(Counted(reach, "byte"), side) : Cat(Counted(damage.changed, "byte"), " as far as ", reach, side);
}

std::string DescribeRange(const Suspect& suspect, uint64_t size) {
  std::string text = Cat(suspect.range_varies ? "at most " : "", suspect.range.Describe());
  const std::optional<Parameter> parameter = suspect.kernel->FindParameter(suspect.argument);
  const size_t element = parameter ? SizeOfType(parameter->element_type) : 0;
  if (element != 0 && suspect.range.WorkItems() > size / element) {
    text += Cat(", but it holds ", Counted(size / element, parameter->element_type));
  }
  return text;
}

Finding DescribeDamage(const Memory& memory, const std::vector<Damage>& damage, const Suspects& suspects) {
  Finding finding = FindingAbout(Kind::kOutOfBoundsWrite, memory);
  finding.damage = damage;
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

  std::vector<std::string> extents;
  for (const Damage& side : damage) {
    extents.push_back(DescribeExtent(side, memory.size));
    finding.details.push_back(Cat("bytes ", side.first, "..", side.last, ", of which ", side.changed, " changed",
                                  side.reaches_edge ? Cat("; that reaches the edge of the ", side.band,
                                                          "-byte guard band, so the write may go further")
                                                    : ""));
  }
  std::vector<std::string> quoted;
  for (const std::string& kernel : finding.kernels) quoted.push_back(Quoted(kernel));
  finding.message = Cat(quoted.size() == 1 ? "kernel " : "one of the kernels ", Join(quoted, ", "), " wrote ",
                        Join(extents, " and "), " of ", Mention(memory));

  uint64_t launches = suspects.unlisted_launches;
  for (const Suspect& suspect : suspects.listed) launches += suspect.launches;
  if (launches > 1) {
    finding.details.push_back(Cat("in one or more of the ", launches, " launches since the last clean check; ",
                                  "check=every-launch tells which"));
  }
  if (suspects.unlisted_launches > 0 || suspects.listed.size() > kMostSuspectsShown) {
    finding.details.emplace_back("they came from more places than are listed here");
  }
  return finding;
}

}  // namespace

void Judge(const Inspection& inspection) {
  Guard& guard = *inspection.guard;
  const Layout& layout = guard.layout;
  const bool damaged_before = guard.known_damage && guard.known_damage->arming == inspection.arming;
  std::vector<Damage> damage;
  for (const Side side : kSides) {
    const auto band = [&](std::span<const uint8_t> both) {
      return both.subspan(side == Side::kFront ? 0 : layout.band, layout.band);
    };
    const std::span<const uint8_t> earlier =
        damaged_before ? band(guard.known_damage->bands) : std::span<const uint8_t>();
    if (const auto found = layout.FindDamage(side, band(inspection.bands), earlier)) damage.push_back(*found);
  }
  if (damage.empty() || inspection.suspects.Empty()) return;
  guard.known_damage = std::make_unique<KnownDamage>(KnownDamage{inspection.arming, inspection.bands});

  Lock lock;
  Offenders& offenders = State(lock);
  if (inspection.arming == guard.arming) guard.needs_repair = true;
  Suspects suspects = inspection.suspects;
  const auto any_damage = [&](auto test) { return std::any_of(damage.begin(), damage.end(), test); };
  // Damage that comes from the far side may be another buffer's overrun, by a kernel that never had this one.
  if (any_damage([&](const Damage& side) {
        return side.reaches_edge && (side.first < 0 || !TouchesObject(side, layout.size));
      })) {
    for (const Suspect& neighbour : offenders.went_past_a_band) {
      const auto same = [&](const Suspect& known) { return known.kernel->identity == neighbour.kernel->identity; };
      if (std::none_of(suspects.listed.begin(), suspects.listed.end(), same)) suspects.listed.push_back(neighbour);
    }
  }
  for (const Suspect& suspect : inspection.suspects.listed) {
    const bool is_new = offenders.watched.insert(suspect.kernel->identity).second;
    if (is_new && any_damage([](const Damage& side) { return side.reaches_edge; }))
      offenders.went_past_a_band.push_back(suspect);
  }
  journal::Raise(DescribeDamage(*inspection.memory, damage, suspects));
}

bool IsWatched(Lock& lock, const KernelInfo& kernel) {
  const auto& watched = State(lock).watched;
  return !watched.empty() && watched.contains(kernel.identity);
}

}  // namespace clsan
