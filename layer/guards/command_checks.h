#pragma once

#include <list>
#include "guards/early_arming.h"
#include "guards/image_copies.h"
#include "guards/stand_in.h"
#include "runtime/unchecked.h"

namespace clsan::guards {

// What the guards do round one command. Its steps are called in the order in which they stand here.
class CommandChecks {
 public:
  explicit CommandChecks(Submission& submission) : submission_(submission) {}

  void Plan(Lock& lock);
  void BeforeEnqueue();

  // Ends the claims, before a call that blocks.
  void LetOthersIn() { claims_.End(); }

  // Whether the next steps need the command's event.
  bool NeedsEvent() const { return CopiesBack() || (after_ && !submission_.queue->timeline->InOrder()); }
  bool CopiesBack() const { return !stand_ins_.empty() || image_copies_.CopiesBack(); }

  // Replaces `done` with the event after which the command's results are in the program's objects.
  cl_int CopyBack(Ref<OwnedEvent>& done);

  void Accepted(Lock& lock);
  void Refused(Lock& lock);
  void AfterEnqueue(cl_event event, const Ticket& ticket);

 private:
  // How closely a launch is looked at.
  enum class Care { kRoutine, kNewShape, kFirstLaunch, kScreened, kEverything };

  void FollowFences(Lock& lock);
  Care CareFor(Lock& lock, const Launch& launch) const;
  std::optional<uint32_t> TakeTurn(Lock& lock, Sampled check, Memory& memory, size_t bytes, bool free) const;
  Extent ChooseWindow(Lock& lock, Memory& memory) const;
  void PlanEarlyArming(Lock& lock);
  void PlanInspectionFirst(Lock& lock, Access& access);
  void PlanLeavingDevice(Lock& lock, const Access& access);
  bool TryInspectionFirst(Lock& lock, const Access& access);
  void PlanStandIn(Lock& lock, const Access& access);
  void PlanRoot(Lock& lock, Memory& root);
  void PlanBands(Lock& lock, const Ref<Guard>& guard, bool inspect, const Access* read_only = nullptr,
                 Extent window = {});
  bool CanScreen(Lock& lock, const Guard& guard);
  bool NeedsArming(const Guard& guard) const;
  Errand& On(std::optional<Errand>& errand);
  void Suspect(Lock& lock, const Access& access, const Ref<Guard>& guard);

  Submission& submission_;
  Care care_ = Care::kRoutine;
  SkipSet skips_;
  Claims claims_;
  std::list<StandIn> stand_ins_;  // After the claims, so that the arguments are put back before those end.
  ImageCopies image_copies_;
  std::unique_ptr<EarlyArming> early_;
  std::optional<Errand> before_;
  std::optional<Errand> after_;
  Ref<OwnedEvent> prepared_;
  std::vector<Ref<Guard>> armed_here_;
  Ref<Screener> screener_;
  std::vector<Ref<Guard>> to_screen_;
};

}  // namespace clsan::guards
