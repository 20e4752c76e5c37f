#include "objects/stranded.h"

#include "runtime/journal.h"
#include "support/budget.h"
#include "support/immortal.h"

namespace clsan {
namespace {

using namespace std::chrono_literals;

// Correct programs wait on user events too, and each such wait writes two records.
struct WatchBudget : Budget {
  static constexpr Duration kCost = 50us;
  WatchBudget() : Budget(64 * kCost, 0.0005) {}
};

Finding Stranded(const Gate& gate, const char* message) {
  return {.kind = Kind::kStrandedUserEvent,
          .message = message,
          .object = "user event",
          .sites = {{kCreated, gate.created}, {"first awaited", gate.first_waiter}}};
}

}  // namespace

std::optional<Finding> DescribeStranded(Lock& /*lock*/, const Event& event) {
  const Gate* gate = event.gate.get();
  if (!gate || gate->opened || gate->created == kNoStack || gate->proof_number == 0) return std::nullopt;
  Finding finding = Stranded(*gate, "a user event was never completed, so the commands that wait on it never run");
  finding.history = FullHistory(event);
  return finding;
}

void WaitWatch::Watch(Lock& /*lock*/, Call& call, const std::vector<Ref<Gate>>& gates) {
  for (const Ref<Gate>& gate : gates) {
    if (gate->created == kNoStack || !Immortal<WatchBudget>().Spend(WatchBudget::kCost)) continue;
    Finding& finding = suspected_.emplace_back(
        Stranded(*gate, "the process ended in a wait for commands behind a user event that was not complete"));
    finding.sites.push_back({"blocked", call.Site()});
    journal::Suspect(finding, /*still_holds=*/true);
  }
}

WaitWatch::~WaitWatch() {
  for (Finding& finding : suspected_) journal::Suspect(std::move(finding), /*still_holds=*/false);
}

}  // namespace clsan
