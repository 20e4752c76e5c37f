#pragma once

#include "checks/kernels/detectors/launch_shadows.h"
#include "checks/kernels/route.h"

namespace clsan::kernels {

// Takes one launch along its route, and tells the report which that was.
class CheckedLaunch : public CommandStep {
 public:
  explicit CheckedLaunch(Command& command);
  CheckedLaunch(const CheckedLaunch&) = delete;
  CheckedLaunch& operator=(const CheckedLaunch&) = delete;
  ~CheckedLaunch() override;

  void BeforeEnqueue() override;
  // Tries the copy, and the original if the driver refuses that.
  cl_int Enqueue(absl::FunctionRef<cl_int()> next) override;
  void Accepted(Lock& lock) override;
  void Refused(Lock& lock) override;

 private:
  bool Prepare();
  void NoteWrites(Lock& lock) const;

  Command& command_;
  const Kernel& kernel_;
  Route route_;
  LaunchShadows shadows_{route_.watch};
  bool follows_values_ = false;
  SkipSet skips_;
  std::shared_ptr<FaultBuffer> fault_buffer_;
  Ticket ticket_;
};

}  // namespace clsan::kernels
