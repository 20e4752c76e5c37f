#include "intercept/fault_injection.h"

#include <unordered_set>

#include "options/settings.h"
#include "recorder/recorder.h"
#include "support/immortal.h"

namespace clsan {
namespace {

struct Creations {
  uint64_t count = 0;
  std::unordered_set<StackId> sites;
};

}  // namespace

bool InjectsFaults() { return CurrentSettings().fail_allocation != 0 || CurrentSettings().fail_allocation_sweep; }

bool ShouldFail(Call& call) {
  if (!InjectsFaults()) return false;
  const Settings& settings = CurrentSettings();
  const StackId site = call.Site();
  const Lock lock;
  Creations& creations = Immortal<Creations>();
  const bool fails = ++creations.count == settings.fail_allocation;
  if (fails || (settings.fail_allocation_sweep && creations.sites.insert(site).second))
    recorder::Note(CreationRecord{site, creations.count, fails});
  return fails;
}

}  // namespace clsan
