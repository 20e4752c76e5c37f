#include "core/sampling.h"

#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "options/settings.h"
#include "support/immortal.h"

namespace clsan {
namespace {

using namespace std::chrono_literals;

struct Sampling {
  bool everything = CurrentSettings().check == "every-launch" || CurrentSettings().synchronous;
  Budget budget{5ms, 0.005};
  std::unordered_map<uint64_t, Turns> by_site;
  std::unordered_set<uint64_t> seen;
};

}  // namespace

Turns::~Turns() {
  for (Budget::Turn& turn : places) Immortal<Sampling>().budget.Cancel(turn);
}

std::optional<uint32_t> Sample(Lock& /*lock*/, Sampled check, Turns* object, uint32_t site, Budget::Duration cost,
                               uint64_t* retry_ms) {
  Sampling& sampling = Immortal<Sampling>();
  // By size too, or a site's small objects would book the turns that its large ones take, and take theirs.
  const uint64_t key = uint64_t{site} << 8 | std::bit_width(static_cast<uint64_t>(cost.count()));
  Turns& shared = sampling.by_site[key];
  Turns& own = object ? *object : shared;
  const auto place = static_cast<size_t>(check);
  const auto turns = {&shared.places[place], &own.places[place]};
  if (!sampling.everything && cost.count() != 0 && !sampling.budget.SpendOrBook(cost, turns)) {
    if (retry_ms) *retry_ms = sampling.budget.NextChanceMs(cost, turns);
    return std::nullopt;
  }
  // A new object goes on where the site's last one stopped.
  const uint64_t visitor = key << 8 | place;
  const uint32_t site_visit = shared.visits[visitor]++;
  return object ? object->visits.try_emplace(visitor, site_visit).first->second++ : site_visit;
}

bool SamplesEverything() { return Immortal<Sampling>().everything; }

bool HasTimeFor(Lock& /*lock*/, Budget::Duration cost) {
  Sampling& sampling = Immortal<Sampling>();
  return sampling.everything || sampling.budget.Spend(cost);
}

bool FirstTime(Lock& /*lock*/, uint64_t key) { return Immortal<Sampling>().seen.insert(key).second; }

}  // namespace clsan
