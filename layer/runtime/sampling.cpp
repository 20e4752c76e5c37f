#include "runtime/sampling.h"

#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "runtime/settings.h"
#include "support/immortal.h"

namespace clsan {
namespace {

using namespace std::chrono_literals;

struct Sampling {
  bool everything = CurrentSettings().check == "every-launch";
  Budget budget{5ms, 0.005};
  std::unordered_map<uint64_t, Turns> by_site;
  std::unordered_set<uint64_t> seen;
};

}  // namespace

Turns::~Turns() {
  for (Place& place : places) Immortal<Sampling>().budget.Cancel(place.turn);
}

std::optional<uint32_t> Sample(Lock& /*lock*/, Sampled check, Turns* object, uint32_t site, Budget::Duration cost) {
  Sampling& sampling = Immortal<Sampling>();
  // By size too, or a site's small objects would book the turns that its large ones take, and take theirs.
  const uint64_t key = uint64_t{site} << 8 | std::bit_width(static_cast<uint64_t>(cost.count()));
  Turns::Place& shared = sampling.by_site[key].places[static_cast<size_t>(check)];
  Turns::Place& own = object ? object->places[static_cast<size_t>(check)] : shared;
  if (!sampling.everything && cost.count() != 0 && !sampling.budget.SpendOrBook(cost, {&shared.turn, &own.turn}))
    return std::nullopt;
  const uint32_t visit = own.visits != 0 ? own.visits : shared.visits;
  ++shared.visits;
  own.visits = visit + 1;
  return visit;
}

bool HasTimeFor(Lock& /*lock*/, Budget::Duration cost) {
  Sampling& sampling = Immortal<Sampling>();
  return sampling.everything || sampling.budget.Spend(cost);
}

bool FirstTime(Lock& /*lock*/, uint64_t key) { return Immortal<Sampling>().seen.insert(key).second; }

}  // namespace clsan
