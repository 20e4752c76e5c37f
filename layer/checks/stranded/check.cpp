// User events that commands wait on in vain.

#include "checks/enable.h"
#include "core/ledger/ledger.h"
#include "recorder/recorder.h"
#include "support/budget.h"

namespace clsan::stranded {
namespace {

using namespace std::chrono_literals;

Finding Describe(const Gate& gate, const char* message) {
  return {.kind = Kind::kStrandedUserEvent,
          .message = message,
          .object = "user event",
          .sites = {{kCreated, gate.created}, {"first awaited", gate.first_waiter}}};
}

// For an event that nothing can complete any more.
std::optional<Finding> DescribeIfStranded(Object& object) {
  const Event* event = As<Event>(&object);
  const Gate* gate = event ? event->gate.get() : nullptr;
  if (!gate || gate->IsOpen() || gate->created == kNoStack || !gate->has_waiters) return std::nullopt;
  Finding finding = Describe(*gate, "a user event was never completed, so the commands that wait on it never run");
  finding.history = FullHistory(*event);
  return finding;
}

// A program that waits for such a command hangs until it is killed, and never reaches its exit. So while a wait lasts,
// the recording says which user events it depends on.
struct Suspicions : std::vector<Finding> {
  ~Suspicions() {
    for (Finding& finding : *this) recorder::Suspect(std::move(finding), /*still_holds=*/false);
  }
};

class Stranded : public Check {
 public:
  void Released(Lock& /*lock*/, Object& object) override {
    if (auto finding = DescribeIfStranded(object)) recorder::Raise(std::move(*finding));
  }

  bool IsRoutine(const Plan& /*plan*/) const override { return true; }

  void Blocking(Lock& lock, Call& call, const VectorClock& gates) override {
    gates.ForEachUnwaited(lock, [&](Strand& strand) {
      const Gate& gate = static_cast<Gate&>(strand);
      if (gate.created == kNoStack) return true;
      if (!budget_.Spend(kCost)) return false;
      Finding& finding = call.attached.Get<Suspicions>().emplace_back(
          Describe(gate, "the process ended in a wait for commands behind a user event that was not complete"));
      finding.sites.push_back({"blocked", call.Site()});
      recorder::Suspect(finding, /*still_holds=*/true);
      return true;
    });
  }

  void Exit(Lock& lock, std::vector<Finding>& findings) override {
    for (const Ref<Object>& object : ledger::OwnedObjects(lock)) {
      if (auto finding = DescribeIfStranded(*object)) findings.push_back(std::move(*finding));
    }
  }

 private:
  // Correct programs wait on user events too, and each such wait writes two records.
  static constexpr Budget::Duration kCost = 50us;
  Budget budget_{64 * kCost, 0.0005};
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& /*settings*/) { return std::make_unique<Stranded>(); }

}  // namespace clsan::stranded
