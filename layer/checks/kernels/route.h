#pragma once

#include "checks/kernels/checked_kernel.h"
#include "checks/kernels/fault_buffer.h"
#include "recorder/unchecked.h"

namespace clsan::kernels {

inline constexpr const char* kMayBeUpdated = "it was recorded in a command buffer that may be updated";

// Of a kernel object, until it dies.
struct KernelState {
  std::shared_ptr<const CheckedPrograms> builds;
  bool is_selected;  // By kernel_filter.
  // Threads may launch one kernel at the same time, and each launch sets arguments of its own.
  std::multimap<const Variant*, std::shared_ptr<OwnedKernel>> idle_copies{};
};
struct KernelStateHolder : std::shared_ptr<KernelState> {};

// Where one launch goes: to the original because it is proved, to a checked copy, or to the original unchecked. It
// sets the launch's members to match. Not under the Lock.
class Route {
 public:
  // `may_change` is for a recorded launch that the program can update.
  Route(const Kernel& kernel, const Queue* queue, Launch& launch, bool may_change = false);
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  ~Route();

  // Null unless it goes to a copy.
  cl_kernel Copy() const { return copy_ ? copy_->Get() : nullptr; }
  // The local size that the copy must be given, or null.
  const size_t* LocalSize() const { return local_size_[0] != 0 ? local_size_.data() : nullptr; }
  // Sets all of the copy's arguments but the fault buffer.
  std::optional<LaunchFacts> PrepareCopy(StackId site, SkipSet& skips);
  // Those of the detectors follow this many.
  size_t CountArguments() const {
    return kernel_.arguments.size() + 2 + checked->description.parameters.size() + checked->description.members.size();
  }
  // For a command buffer, which may read the copy's arguments at each replay.
  std::shared_ptr<OwnedKernel> TakeCopy() { return std::move(copy_); }

  // After the driver has refused the copy. Returns whether there is another to try.
  bool Retry(cl_int error);
  // Whether the program's variables live in the copy, so that the original would compute something else.
  bool IsBoundToCopy() const;
  void Refuse(Refusal refusal);
  // The driver has accepted it.
  void Commit();

  Refusal refusal;
  std::shared_ptr<CheckedKernel> checked;  // Null if it was refused before that.
  std::shared_ptr<const proof::Verdict> verdict;
  WatchPlan watch;

 private:
  Refusal Find(bool may_change);
  Refusal OpenCopy(const RequiredSizes& sizes);
  Refusal KeepSizes();
  Refusal Demand(const RequiredSizes& sizes);
  void CloseCopy();

  const Kernel& kernel_;
  const Queue* queue_;
  Launch& launch_;
  std::shared_ptr<KernelState> state_;
  std::shared_ptr<CheckedProgram> program_;
  std::shared_ptr<const Variant> variant_;
  std::shared_ptr<OwnedKernel> copy_;
  std::array<size_t, 3> local_size_{};
};

}  // namespace clsan::kernels
