#pragma once

#include <list>

#include "checks/guards/care.h"
#include "checks/guards/early_arming.h"
#include "checks/guards/stand_in.h"
#include "recorder/unchecked.h"

namespace clsan::guards {

// Whether a command that is no launch may need anything of the guards.
bool NeedsGuardStep(Lock& lock, const Command& command);

// What the guards do round one command.
class GuardStep : public CommandStep {
 public:
  GuardStep(Lock& lock, Command& command);

  void BeforeEnqueue() override;
  bool NeedsEvent() const override { return CopiesBack() || (after_ && !command_.queue->timeline->InOrder()); }
  bool CopiesBack() const override { return !stand_ins_.empty(); }
  cl_int CopyBack(SharedEvent& done) override;
  void Accepted(Lock& lock) override;
  void Refused(Lock& lock) override;
  void AfterEnqueue(cl_event event) override;

 private:
  // How a launch uses one root.
  struct RootUse {
    const Access* read_only = nullptr;
    bool launched = false;
    bool written = false;
  };

  void PlanTransfer(Lock& lock);
  void PlanArming(Lock& lock);
  void PlanLaunch(Lock& lock);
  void RunChainBefore();
  void FollowFences(Lock& lock);

  std::optional<uint32_t> TakeTurn(Lock& lock, Sampled check, Memory& memory, size_t bytes, bool free) const;
  Extent ChooseWindow(Lock& lock, Memory& memory) const;
  void PlanEarlyArming(Lock& lock);
  void PlanInspectionFirst(Lock& lock, Access& access);
  void PlanLeavingDevice(Lock& lock, const Access& access);
  bool TryInspectionFirst(Lock& lock, const Access& access);
  void PlanStandIn(Lock& lock, const Access& access);
  void PlanRoot(Lock& lock, Memory& root, const RootUse& use);
  void PlanBands(Lock& lock, const Ref<Guard>& guard, bool inspect, const Access* read_only = nullptr,
                 Extent window = {});
  bool CanScan(Lock& lock, const Guard& guard);
  bool NeedsArming(const Guard& guard) const;
  CommandChain& On(std::optional<CommandChain>& chain);
  void Suspect(Lock& lock, const Access& access, const Ref<Guard>& guard);

  Command& command_;
  Care care_ = Care::kRoutine;

  Claims claims_;
  std::list<StandIn> stand_ins_;  // After the claims, so that the arguments are put back before those end.

  std::unique_ptr<EarlyArming> early_;
  std::optional<CommandChain> before_;
  std::optional<CommandChain> after_;
  SharedEvent prepared_;
  std::vector<Ref<Guard>> armed_here_;
  std::shared_ptr<ScanKernel> scan_kernel_;
  std::vector<Ref<Guard>> to_scan_;
};

}  // namespace clsan::guards
