#include "checks/kernels/checked_launch.h"

#include "checks/kernels/arguments.h"
#include "checks/kernels/coverage.h"
#include "core/ledger/allocations.h"
#include "support/text.h"

namespace clsan::kernels {

CheckedLaunch::CheckedLaunch(Command& command)
    : command_(command), kernel_(*command.launch->object), route_(kernel_, command.queue, *command.launch) {
  if (route_.Copy() && !Prepare()) route_.Refuse({"the driver refused the checked copy or its extra arguments"});
  if (command.launch->is_proved) {
    command.launch->kept = route_.checked;
  } else if (!route_.refusal.is_lasting) {
    command.LimitPlan(0);
  }
}

bool CheckedLaunch::Prepare() {
  if (!fault_buffer_) {
    std::optional<LaunchFacts> facts = route_.PrepareCopy(command_.call.Site(), skips_);
    if (!facts) return false;
    if (AnyAllocations() && route_.verdict->footprints.empty() &&
        std::any_of(facts->units.begin(), facts->units.end(), [](const auto& unit) { return unit->looks_up; }))
      facts->allocations = AllocationsFor(kernel_);
    fault_buffer_ = TakeFaultBuffer(*command_.queue, std::move(*facts), command_.wait_list.count > 0);
  } else if (!route_.PrepareCopy(command_.call.Site(), skips_)) {
    return false;
  }
  return fault_buffer_ &&
         SetFaultBuffer(kernel_, route_.Copy(), fault_buffer_->buffer->Get(), fault_buffer_->launches + 1);
}

cl_int CheckedLaunch::Enqueue(absl::FunctionRef<cl_int()> next) {
  cl_int error = CL_OUT_OF_RESOURCES;
  while (route_.Copy()) {
    command_.substitute = route_.Copy();
    command_.substitute_local_size = route_.LocalSize();
    error = next();
    if (error == CL_SUCCESS) {
      route_.Commit();
      return error;
    }
    if (!route_.Retry(error) || !Prepare())
      route_.Refuse({Cat("the driver did not launch the checked copy: error ", error)});
  }
  if (route_.IsBoundToCopy()) return error;
  command_.substitute = kernel_.Get();
  command_.substitute_local_size = nullptr;
  error = next();
  if (error == CL_SUCCESS) route_.Commit();
  return error;
}

void CheckedLaunch::Accepted(Lock& lock) {
  if (route_.refusal) return NoteUncheckedKernel(lock, *kernel_.info, route_.refusal);
  skips_.Note();
  ticket_ = command_.ticket;
  NoteCheckedKernel(lock, *kernel_.info, *route_.checked, *route_.verdict);
  CountCheckedLaunches(lock, 1, route_.verdict->IsProved());
}

CheckedLaunch::~CheckedLaunch() {
  if (fault_buffer_) ReturnFaultBuffer(*fault_buffer_, ticket_, command_.position.gated);
}

}  // namespace clsan::kernels
