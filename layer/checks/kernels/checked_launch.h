#pragma once

#include "checks/kernels/route.h"

namespace clsan::kernels {

// Takes one launch along its route, and tells the report which that was.
class CheckedLaunch : public CommandStep {
 public:
  explicit CheckedLaunch(Command& command);
  CheckedLaunch(const CheckedLaunch&) = delete;
  CheckedLaunch& operator=(const CheckedLaunch&) = delete;
  ~CheckedLaunch() override;

  // Tries the copy, and the original if the driver refuses that.
  cl_int Enqueue(absl::FunctionRef<cl_int()> next) override;
  void Accepted(Lock& lock) override;

 private:
  bool Prepare();

  Command& command_;
  const Kernel& kernel_;
  Route route_;
  SkipSet skips_;
  std::shared_ptr<FaultBuffer> fault_buffer_;
  Ticket ticket_;
};

}  // namespace clsan::kernels
