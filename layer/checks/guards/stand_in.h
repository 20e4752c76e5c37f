#pragma once

#include "checks/guards/command_chain.h"

namespace clsan::guards {

// Memory that cannot be padded is checked by launching on a padded copy of it. The object's root must be claimed from
// before the copy is made until it has been copied back.
class StandIn {
 public:
  // Whether the launch would do the same on a copy of this argument.
  static bool IsSafe(Lock& lock, const Command& command, const Access& access);

  StandIn(Command& command, Ref<Memory> original);
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn();

  const Ref<Memory>& Original() const { return original_; }
  // Null if it could not be made.
  const Ref<Guard>& Bands() const { return guard_; }
  bool InUse() const { return in_use_; }

  // These are called in this order.
  void Allocate();
  void PlanCopyIn(Lock& lock, CommandChain& chain);
  void Substitute();
  // Replaces `done` with the event of the copy, if there is anything to copy.
  cl_int CopyBack(SharedEvent& done);

  Extent compared;  // Of a read-only object, before and after the launch.

 private:
  void SetArguments(cl_mem handle);

  Command& command_;
  Ref<Memory> original_;
  Ref<Memory> copy_ = MakeRef<Memory>(ObjectType::kBuffer);
  Ref<Guard> guard_;
  bool copied_in_ = false;
  bool in_use_ = false;
};

}  // namespace clsan::guards
