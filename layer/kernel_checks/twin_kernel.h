#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>
#include "kernel_checks/logbook.h"
#include "kernel_checks/twin_program.h"
#include "runtime/unchecked.h"
#include "support/function_ref.h"

namespace clsan {

// What the program has set on a kernel, to be set on its twins before they are launched.
struct KernelSettings {
  using Setter = std::function<cl_int(cl_kernel)>;

  struct Argument {
    Setter set;  // Empty until the program has set it.
    size_t size = 0;
    const void* pointer = nullptr;  // If it is SVM, USM or host memory.
    bool is_null = false;           // Or local memory.
  };

  std::vector<Argument> arguments;
  std::map<cl_uint, Setter> exec_info;
};

struct KernelTwins {
  Ref<const ProgramTwins> programs;
  KernelSettings settings;
  // Threads may launch one kernel at the same time, and each launch sets arguments of its own.
  std::multimap<cl_device_id, Ref<OwnedKernel>> idle{};
};

namespace kernel_checks {

// Takes one launch to the twin of its kernel, or else says why not. Not under the Lock.
class TwinLaunch {
 public:
  // Sets `launch.checks_itself`.
  TwinLaunch(Submission& submission, const Kernel& kernel, Launch& launch);
  TwinLaunch(const TwinLaunch&) = delete;
  TwinLaunch& operator=(const TwinLaunch&) = delete;
  ~TwinLaunch();

  // Calls `enqueue` with the twin, and with the original if the driver refuses that.
  cl_int Enqueue(FunctionRef<cl_int(cl_kernel)> enqueue);
  // Once the driver has accepted it.
  void Accepted(const Ticket& ticket);

 private:
  bool Prepare(const Launch& launch);

  Submission& submission_;
  const Kernel& kernel_;
  Ref<KernelTwins> twins_;
  Ref<Twin> twin_;
  std::string refusal_;
  const char* remedy_ = "";
  SkipSet skips_;
  Ref<OwnedKernel> handle_;
  Ref<Logbook> logbook_;
  Ticket ticket_;
};

// Launches in a command buffer are not checked. `record` gets the original, unless the program's variables already live
// in its twin; that then runs with no limits.
cl_int RecordUnchecked(const Kernel& kernel, FunctionRef<cl_int(cl_kernel)> record);

}  // namespace kernel_checks

}  // namespace clsan
