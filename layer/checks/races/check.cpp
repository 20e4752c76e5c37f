// Two commands that touch the same bytes, one of them writing, with nothing to order them.

#include "checks/enable.h"
#include "checks/races/backlog.h"
#include "checks/races/gates.h"
#include "checks/races/history.h"
#include "checks/races/inquiries.h"
#include "core/flights.h"

namespace clsan::races {
namespace {

// A forked child starts afresh.
struct Run {
  Backlog backlog;
  History host;
  Inquiries inquiries;
  HeldPairs held{[this](Lock& lock, Use earlier, Use later) {
    Blind() ? NoteSkip(Skip::kRaceOtherOrder) : inquiries.Open(lock, std::move(later), {std::move(earlier)}, 1);
  }};
};

// Whether its record tells all that it may touch.
bool UsesOnlyItsObjects(const Launch& launch, const Accesses& accesses) {
  return !launch.gets_host_pointer && std::all_of(accesses.begin(), accesses.end(), IsArgument);
}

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
    const bool gets_host_pointer = command.AnyLaunch(&Launch::gets_host_pointer);
    if (!command.queue || (command.accesses.empty() && command.host.empty() && !gets_host_pointer)) return;
    const bool is_alone = IsAlone(lock, command.ticket, command.blocking);
    if (is_alone && command.blocking) return;
    const auto take = [&](Use&& use) {
      use.ticket = command.ticket;
      use.call = command.call.Name();
      use.is_blocking = command.blocking;
      if (!command.blocking) use.site = command.call.Site();
      is_alone ? run_->backlog.Add(std::move(use)) : Enter(lock, std::move(use), 1, &command.call);
    };
    if (is_alone && command.launch && command.launch->object && UsesOnlyItsObjects(*command.launch, command.accesses))
      return take({.launch = command.launch->record});
    for (const Access& access : command.accesses) {
      if (std::optional<Use> use = Use::Of(access, command)) take(std::move(*use));
    }
    for (const HostRegion& region : command.host) take(Use::Of(region));
    if (gets_host_pointer) take(Use::OfAnyHostMemory());
  }

  // The test is the same whichever of two commands comes first, so repeats can take it late.
  bool IsRoutine(const Plan& /*plan*/) const override { return true; }

  void Repeated(Lock& lock, const Plan& plan) override {
    if (IsAlone(lock, plan.last, /*is_blocking=*/false) && UsesOnlyItsObjects(plan.launch, plan.accesses))
      return run_->backlog.Add({.site = plan.site, .call = plan.call, .ticket = plan.last, .launch = plan.Record()});
    const auto enter = [&](Use&& use) {
      use.ticket = plan.last;
      use.call = plan.call;
      use.site = plan.site;
      Enter(lock, std::move(use), plan.repeats);
    };
    for (const Access& access : plan.accesses) enter(Use::Of(access, plan.Record()));
    if (plan.launch.gets_host_pointer) enter(Use::OfAnyHostMemory());
  }

  // The driver may hand the same addresses out again.
  void Unmapping(Lock& /*lock*/, Call& /*call*/, Mapping& mapping) override {
    run_->backlog.DropHostUses(mapping.HostRange());
    run_->host.Drop(mapping.HostRange());
  }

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

  void Crashing(Lock& lock, std::vector<Finding>& findings) override {
    run_->inquiries.DivertFindings(findings);
    Exit(lock, findings);
  }

  void Forked(Lock& /*lock*/) override { run_ = new Run(); }

 private:
  // If not, the histories are now up to date.
  bool IsAlone(Lock& lock, const Ticket& ticket, bool is_blocking) {
    const bool is_alone = run_->backlog.Admits(lock, ticket, is_blocking);
    if (is_alone && !run_->backlog.IsFull()) return true;
    for (Use& use : run_->backlog.Take()) {
      if (IsWaited(lock, use.ticket)) continue;
      use.launch && !use.memory ? EnterArguments(lock, use) : Enter(lock, std::move(use), 1);
    }
    return is_alone;
  }

  // In the backlog, one use with no memory stands for all of a launch.
  void EnterArguments(Lock& lock, const Use& whole) {
    for (uint32_t i = 0; i < whole.launch->objects.size(); ++i) {
      Memory* memory = As<Memory>(whole.launch->objects[i].get());
      if (!memory) continue;
      Use use = Use::Of({.memory = memory, .argument = i}, whole.launch);
      use.ticket = whole.ticket;
      use.call = whole.call;
      use.site = whole.site;
      Enter(lock, std::move(use), 1);
    }
  }

  // A blocking call is seldom part of a race, so its stack is taken only then.
  void Enter(Lock& lock, Use&& use, uint64_t count, Call* call = nullptr) {
    Memory* root = use.memory ? use.memory->root : nullptr;
    if (root && (root->Dead() || root->type == ObjectType::kPipe)) return;
    History* history = !root             ? &run_->host
                       : use.is_blocking ? root->attached.Find<History>()
                                         : &root->attached.Get<History>();
    if (!history) return;
    History::Rivals rivals = history->FindRivals(lock, use);
    if (call && !rivals.uses.empty()) use.site = call->Site();
    if (rivals.some_are_forgotten && rivals.uses.empty()) NoteSkip(Skip::kRaceForgotten, count);
    if (!rivals.uses.empty()) Examine(lock, use, std::move(rivals.uses), count);
    if (!use.is_blocking) history->Add(lock, std::move(use));
  }

  void Examine(Lock& lock, const Use& use, std::vector<Use> rivals, uint64_t count) {
    if (Blind() || !flights::Signallers(lock).empty()) return NoteSkip(Skip::kRaceOtherOrder, count);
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
