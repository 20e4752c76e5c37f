#include "checks/kernels/detectors/launch_shadows.h"

#include <algorithm>
#include <bit>

#include "checks/kernels/detectors/definedness.h"
#include "checks/kernels/fault_buffer_layout.h"
#include "core/named_range.h"

namespace clsan::kernels {

namespace {

// All groups run the same code, so more of them would take the program's memory and tell little.
constexpr uint64_t kMostBytesOfGroupShadows = uint64_t{1} << 30;

// At most, if the driver chooses their size.
uint64_t CountGroups(const Range& range) {
  uint64_t groups = 1;
  for (cl_uint i = 0; i < range.dimensions; ++i)
    groups =
        SaturatedProduct(groups, range.local[i] == 0 ? range.global[i] : (range.global[i] - 1) / range.local[i] + 1);
  return groups;
}

}  // namespace

size_t LaunchShadows::LeaderOf(size_t argument) const {
  const Memory* memory = plan_.arguments[argument].memory;
  size_t leader = 0;
  while (leader < argument &&
         !(memory && plan_.arguments[leader].memory && plan_.arguments[leader].memory->root == memory->root))
    ++leader;
  return leader;
}

void LaunchShadows::BorrowCells(Command& command) {
  // The fill that clears them must not wait behind a user event: if that fails, drivers lose commands or crash.
  for (size_t i = 0; i < arguments_.size() && !command.position.gated; ++i) {
    const WatchPlan::Argument& planned = plan_.arguments[i];
    Argument& leader = arguments_[LeaderOf(i)];
    if (planned.granule == 0 || planned.writes.Empty()) continue;
    leader.granule = leader.watched.Empty() ? planned.granule : std::min(leader.granule, planned.granule);
    leader.watched.Cover(
        {planned.writes.begin / __clsan_largest_granule * __clsan_largest_granule, planned.writes.end});
  }
  const auto cells = [](const Argument& one) { return (one.watched.Size() + one.granule - 1) / one.granule; };
  uint64_t wanted = 0;
  for (const Argument& argument : arguments_) wanted += cells(argument) * __clsan_cell_bytes;
  const uint64_t groups =
      plan_.group_shadow_bytes == 0 || plan_.is_group_shadow_local ? 0 : CountGroups(command.launch->range);
  wanted += std::min(SaturatedProduct(groups, plan_.group_shadow_bytes), kMostBytesOfGroupShadows);
  if (wanted == 0) return;
  scratch_ = BorrowScratch(command, wanted);

  // Each gets the same share of what it wanted.
  const double share = scratch_ ? std::min(1.0, static_cast<double>(scratch_->size) / static_cast<double>(wanted)) : 0;
  for (Argument& argument : arguments_) {
    if (share < 1)
      argument.watched.end =
          argument.watched.begin + static_cast<size_t>(static_cast<double>(argument.watched.Size()) * share) /
                                       argument.granule * argument.granule;
    argument.first_cell = cell_bytes_ / __clsan_cell_bytes;
    cell_bytes_ += cells(argument) * __clsan_cell_bytes;
  }
  if (scratch_ && groups != 0)
    shadowed_groups_ = std::min(groups, (scratch_->size - cell_bytes_) / plan_.group_shadow_bytes);
  is_short_ = share < 1 || shadowed_groups_ < groups;
  if (scratch_ && !scratch_->Clear(command, {0, cell_bytes_})) {
    for (Argument& argument : arguments_) argument.watched = {};
  }
}

void LaunchShadows::Borrow(Command& command) {
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (!plan_.arguments[i].needs_definedness) continue;
    Argument& leader = arguments_[LeaderOf(i)];
    if (!leader.definedness) leader.definedness = BorrowShadow(command, *plan_.arguments[i].memory->root);
    arguments_[i].definedness = leader.definedness;
  }
  BorrowCells(command);
}

bool LaunchShadows::SetArguments(cl_kernel copy, size_t first, cl_mem spare) const {
  if (!plan_.has_shadow_parameters) return true;
  using Words = std::array<cl_ulong, 4>;
  auto index = static_cast<cl_uint>(first);
  const auto set = [&](const auto& value) {
    return Driver().clSetKernelArg(copy, index++, sizeof value, &value) == CL_SUCCESS;
  };
  cl_mem scratch = scratch_ ? scratch_->Get() : spare;
  bool is_set = set(Words{plan_.local_bytes, plan_.is_group_shadow_local ? UINT64_MAX : shadowed_groups_,
                          plan_.group_shadow_bytes, cell_bytes_}) &&
                set(static_cast<cl_uint>(plan_.detectors)) && set(scratch) &&
                (plan_.is_group_shadow_local
                     ? Driver().clSetKernelArg(copy, index++, plan_.group_shadow_bytes, nullptr) == CL_SUCCESS
                     : set(scratch));
  for (size_t i = 0; i < arguments_.size() && is_set; ++i) {
    const WatchPlan::Argument& planned = plan_.arguments[i];
    const Argument& cells = arguments_[LeaderOf(i)];
    const ShadowBuffer* definedness = arguments_[i].definedness.get();
    const uint64_t origin = planned.memory ? planned.memory->origin : 0;
    is_set = set(Words{cells.watched.begin - origin, planned.granule == 0 ? 0 : cells.watched.Size(),
                       cells.first_cell << 8 | std::countr_zero(cells.granule), definedness ? origin : UINT64_MAX}) &&
             set(definedness ? definedness->Get() : spare);
  }
  return is_set;
}

void LaunchShadows::Return(Lock& lock, const Command& command, const Ticket& ticket) {
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (arguments_[i].definedness) ReturnShadow(lock, *plan_.arguments[i].memory->root, ticket);
  }
  if (scratch_ && ticket.timeline) ReturnScratch(lock, command, std::move(scratch_));
}

std::vector<const char*> LaunchShadows::Omissions() const {
  std::vector<const char*> omissions;
  if (is_short_)
    omissions.push_back(
        "their shadows did not fit, so only the start of each buffer and the first groups were watched");
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const WatchPlan::Argument& planned = plan_.arguments[i];
    if (planned.granule != 0 && !planned.writes.Empty() && arguments_[LeaderOf(i)].watched.Empty() && !is_short_)
      omissions.push_back(
          "global memory is not watched for races in a launch that is held up by a user event, or recorded");
    if (planned.needs_definedness && !arguments_[i].definedness)
      omissions.push_back(
          "a buffer was taken for written: its shadow did not fit, or the launch was held up, recorded, or not in "
          "order with another");
  }
  if (plan_.group_shadow_bytes != 0 && !plan_.is_group_shadow_local && shadowed_groups_ == 0 && !is_short_)
    omissions.push_back("local memory is not watched in a recorded launch, unless its shadow fits beside it");
  return omissions;
}

}  // namespace clsan::kernels
