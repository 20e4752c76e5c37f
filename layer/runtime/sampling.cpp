#include "runtime/sampling.h"

#include <unordered_set>
#include "runtime/settings.h"
#include "support/immortal.h"

namespace clsan {
namespace {

using namespace std::chrono_literals;

struct Sampling {
  bool everything = CurrentSettings().check == "every-launch";
  Budget budget{5ms, 0.005};
  std::unordered_set<uint64_t> seen;
};

}  // namespace

bool Sample(Lock& /*lock*/, Budget::Duration cost) {
  Sampling& sampling = Immortal<Sampling>();
  return sampling.everything || sampling.budget.Spend(cost);
}

bool FirstTime(Lock& /*lock*/, uint64_t key) { return Immortal<Sampling>().seen.insert(key).second; }

}  // namespace clsan
