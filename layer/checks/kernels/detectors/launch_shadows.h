#pragma once

#include "checks/kernels/detectors/shadow_buffer.h"
#include "checks/kernels/detectors/watch_plan.h"

namespace clsan::kernels {

// The shadows that one launch of a copy has in hand. Until Borrow, it has only one in local memory.
class LaunchShadows {
 public:
  explicit LaunchShadows(const WatchPlan& plan) : plan_(plan), arguments_(plan.arguments.size()) {}

  // Once the command has its position. Not under the Lock.
  void Borrow(Command& command);
  // `first` is the index of the first parameter that shadows.cl describes. `spare` stands in for buffers that it lacks.
  bool SetArguments(cl_kernel copy, size_t first, cl_mem spare) const;
  // With an empty ticket if the copy has not run.
  void Return(Lock& lock, const Command& command, const Ticket& ticket);

  // What the plan wanted, and this lacks.
  std::vector<const char*> Omissions() const;
  bool HasDefinedness(size_t argument) const { return arguments_[argument].definedness != nullptr; }

 private:
  struct Argument {
    Extent watched{};  // Within the root.
    uint64_t first_cell = 0;
    uint64_t granule = 1;
    std::shared_ptr<ShadowBuffer> definedness{};
  };

  // The first of the plan's arguments with the same root.
  size_t LeaderOf(size_t argument) const;
  void BorrowCells(Command& command);

  const WatchPlan& plan_;
  std::vector<Argument> arguments_;
  std::shared_ptr<ShadowBuffer> scratch_;
  uint64_t shadowed_groups_ = 0;  // In the scratch buffer, from this byte on:
  uint64_t cell_bytes_ = 0;
  bool is_short_ = false;
};

}  // namespace clsan::kernels
