#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "checks/kernels/fault_buffer.h"
#include "checks/kernels/instrumented_program.h"
#include "core/kernel_settings.h"
#include "recorder/unchecked.h"

namespace clsan::kernels {

struct InstrumentedKernel {
  std::shared_ptr<const InstrumentedPrograms> programs;

  // Threads may launch one kernel at the same time, and each launch sets arguments of its own.
  std::multimap<cl_device_id, std::shared_ptr<OwnedKernel>> idle{};
};

// Of a kernel, until it dies.
struct KernelCopies : std::shared_ptr<InstrumentedKernel> {};

// Takes one launch to the instrumented copy of its kernel, or else says why not. Not under the Lock.
class InstrumentedLaunch : public CommandStep {
 public:
  // Sets `launch.checks_itself`.
  explicit InstrumentedLaunch(Command& command);
  InstrumentedLaunch(const InstrumentedLaunch&) = delete;
  InstrumentedLaunch& operator=(const InstrumentedLaunch&) = delete;
  ~InstrumentedLaunch() override;

  // Tries the copy, and the original if the driver refuses that.
  cl_int Enqueue(absl::FunctionRef<cl_int()> next) override;
  void Accepted(Lock& lock) override;

 private:
  bool Prepare(const Launch& launch);

  Command& command_;
  const Kernel& kernel_;
  std::shared_ptr<InstrumentedKernel> instrumented_;
  std::shared_ptr<InstrumentedProgram> program_;
  std::string refusal_;
  const char* remedy_ = "";
  SkipSet skips_;
  std::shared_ptr<OwnedKernel> handle_;
  std::shared_ptr<FaultBuffer> fault_buffer_;
  Ticket ticket_;
};

// Launches in a command buffer are not checked. `record` gets the original, unless the program's variables already live
// in its instrumented copy; that then runs with no limits.
cl_int RecordUnchecked(const Kernel& kernel, absl::FunctionRef<cl_int(cl_kernel)> record);

}  // namespace clsan::kernels
