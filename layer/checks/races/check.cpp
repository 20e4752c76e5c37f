// Two commands that touch the same bytes, one of them writing, with nothing to order them.

#include "checks/enable.h"
#include "checks/races/gates.h"
#include "checks/races/history.h"
#include "checks/races/inquiries.h"

namespace clsan::races {
namespace {

// A forked child starts afresh.
struct Run {
  History host;
  Inquiries inquiries;
  HeldPairs held{[this](Lock& lock, Use earlier, Use later) {
    Blind() ? NoteSkip(Skip::kRaceOtherOrder) : inquiries.Open(lock, std::move(later), {std::move(earlier)}, 1);
  }};
};

class Races : public Check {
 public:
  // A history keeps its own root.
  void Died(Lock& /*lock*/, Object& object) override {
    if (History* history = As<Memory>(&object) ? object.attached.Find<History>() : nullptr) *history = {};
  }

  void Preparing(Command& command) override {
    const Launch& launch = *command.launch;
    if (launch.object && !launch.footprints && launch.record->surveyor && launch.record->surveyor->is_in_demand)
      run_->inquiries.SurveyAhead(*launch.record);
  }

  void Submitted(Lock& lock, Command& command) override {
    if (!command.queue) return;
    const auto enter = [&](Use use) {
      use.ticket = command.ticket;
      use.call = command.call.Name();
      use.is_blocking = command.blocking;
      Enter(lock, std::move(use), 1, [&] { return command.call.Site(); });
    };
    for (const Access& access : command.accesses) {
      if (std::optional<Use> use = Use::Of(access, command)) enter(std::move(*use));
    }
    for (const HostRegion& region : command.host) enter(Use::Of(region));
  }

  // The test is the same whichever of two commands comes first, so repeats can take it late.
  bool IsRoutine(const Plan& /*plan*/) const override { return true; }

  void Repeated(Lock& lock, const Plan& plan) override {
    for (const Access& access : plan.accesses) {
      Use use = Use::Of(access, plan.Record());
      use.ticket = plan.last;
      use.call = plan.call;
      Enter(lock, std::move(use), plan.repeats, [&] { return plan.site; });
    }
  }

  // The driver may hand the same addresses out again.
  void Unmapping(Lock& /*lock*/, Call& /*call*/, Mapping& mapping) override { run_->host.Drop(mapping.HostRange()); }

  void Returning() override { run_->inquiries.Pursue(/*may_use_driver=*/true); }
  void FinishQueue(Queue& /*queue*/) override { Returning(); }

  void FinishEverything() override {
    {
      Lock lock;
      run_->held.SettleAll(lock);
    }
    run_->inquiries.Pursue(/*may_use_driver=*/false);
  }

  void Exit(Lock& lock, std::vector<Finding>& /*findings*/) override {
    run_->held.SettleAll(lock);
    run_->inquiries.Abandon(lock);
  }

  void Forked(Lock& /*lock*/) override { run_ = new Run(); }

 private:
  void Enter(Lock& lock, Use use, uint64_t count, auto site) {
    Memory* root = use.memory ? use.memory->root : nullptr;
    if (root && (root->Dead() || root->type == ObjectType::kPipe)) return;
    History* history = !root             ? &run_->host
                       : use.is_blocking ? root->attached.Find<History>()
                                         : &root->attached.Get<History>();
    if (!history) return;
    History::Rivals rivals = history->FindRivals(lock, use);
    if (!use.is_blocking || !rivals.uses.empty()) use.site = site();
    if (rivals.some_are_forgotten && rivals.uses.empty()) NoteSkip(Skip::kRaceForgotten, count);
    if (!rivals.uses.empty()) Examine(lock, use, std::move(rivals.uses), count);
    if (!use.is_blocking) history->Add(lock, std::move(use));
  }

  void Examine(Lock& lock, const Use& use, std::vector<Use> rivals, uint64_t count) {
    if (Blind()) return NoteSkip(Skip::kRaceOtherOrder, count);
    if (!run_->inquiries.HasTimeFor(lock, rivals.size()) && !FirstTime(lock, Mix(use.site, rivals[0].site)))
      return NoteSkip(Skip::kRaceNoTime, count);
    std::erase_if(rivals, [&](const Use& rival) { return run_->held.Hold(lock, rival, use); });
    run_->inquiries.Open(lock, use, std::move(rivals), count);
  }

  Run* run_ = new Run();
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& /*settings*/) { return std::make_unique<Races>(); }

}  // namespace clsan::races
