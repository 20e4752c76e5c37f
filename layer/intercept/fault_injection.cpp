#include "intercept/fault_injection.h"

#include <unordered_set>
#include "runtime/journal.h"
#include "runtime/settings.h"
#include "support/immortal.h"

namespace clsan {
namespace {

struct Creations {
  uint64_t count = 0;
  std::unordered_set<StackId> sites;
};

}  // namespace

bool ShouldFail(Call& call) {
  const Settings& settings = CurrentSettings();
  if (settings.fail_allocation == 0 && !settings.fail_allocation_sweep) return false;
  const StackId site = call.Site();
  const Lock lock;
  Creations& creations = Immortal<Creations>();
  const bool fails = ++creations.count == settings.fail_allocation;
  if (fails || (settings.fail_allocation_sweep && creations.sites.insert(site).second))
    journal::Note(CreationRecord{site, creations.count, fails});
  return fails;
}

}  // namespace clsan
