#pragma once

#include "guards/errand.h"

namespace clsan::guards {

// Memory that cannot be padded is checked by launching on a padded copy of it. The object's root must be claimed from
// before the copy is made until it has been copied back.
class StandIn {
 public:
  // Whether the launch would do the same on a copy of this argument.
  static bool IsSafe(Lock& lock, const Submission& submission, const Access& access);

  StandIn(Submission& submission, Ref<Memory> original);
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn();

  const Ref<Memory>& Original() const { return original_; }
  // Null if it could not be made.
  const Ref<Guard>& Bands() const { return copy_->guard; }
  bool InUse() const { return in_use_; }

  // These are called in this order.
  void Allocate();
  void PlanCopyIn(Lock& lock, Errand& errand);
  void Substitute();
  // Replaces `done` with the event of the copy, if there is anything to copy.
  cl_int CopyBack(Ref<OwnedEvent>& done);

  Extent compared;  // Of a read-only object, before and after the launch.

 private:
  void SetArguments(cl_mem handle);

  Submission& submission_;
  Ref<Memory> original_;
  Ref<Memory> copy_ = std::make_shared<Memory>(ObjectType::kBuffer);
  bool copied_in_ = false;
  bool in_use_ = false;
};

}  // namespace clsan::guards
