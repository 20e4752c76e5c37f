#include "checks/kernels/checked_launch.h"

#include "checks/kernels/arguments.h"
#include "checks/kernels/coverage.h"
#include "checks/kernels/detectors/definedness.h"
#include "core/ledger/allocations.h"
#include "support/text.h"

namespace clsan::kernels {

CheckedLaunch::CheckedLaunch(Command& command)
    : command_(command), kernel_(*command.launch->object), route_(kernel_, command.queue, *command.launch) {
  follows_values_ = command.launch->has_exact_definedness =
      !route_.refusal && (route_.watch.detectors & __clsan_detects_uninitialized);
  if (route_.Copy() && !Prepare()) route_.Refuse({"the driver refused the checked copy or its extra arguments"});
  // What a launch must watch depends on more than its shape.
  if (command.launch->is_proved && !(ChosenDetectors() & __clsan_detects_with_shadows)) {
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
    for (const WatchPlan::Argument& argument :
         follows_values_ ? std::span(route_.watch.arguments) : std::span<WatchPlan::Argument>()) {
      const auto target = std::find_if(facts->targets.begin(), facts->targets.end(), [&](const Target& one) {
        return one.id == __clsan_first_argument + argument.index;
      });
      if (target == facts->targets.end() || !argument.memory) continue;
      Lock lock;
      target->was_never_written = WasNeverWritten(lock, *argument.memory->root);
      if (!argument.writes.Empty()) target->junk_copies = JunkCopiesFor(lock, *argument.memory->root, *kernel_.info);
    }
    fault_buffer_ = TakeFaultBuffer(*command_.queue, std::move(*facts), command_.wait_list.count > 0);
  } else if (!route_.PrepareCopy(command_.call.Site(), skips_)) {
    return false;
  }
  return fault_buffer_ &&
         SetFaultBuffer(kernel_, route_.Copy(), fault_buffer_->buffer->Get(), fault_buffer_->launches + 1);
}

void CheckedLaunch::BeforeEnqueue() {
  if (route_.Copy() && route_.watch.detectors != 0) shadows_.Borrow(command_);
}

cl_int CheckedLaunch::Enqueue(absl::FunctionRef<cl_int()> next) {
  cl_int error = CL_OUT_OF_RESOURCES;
  while (route_.Copy()) {
    command_.substitute = route_.Copy();
    command_.substitute_local_size = route_.LocalSize();
    error = shadows_.SetArguments(route_.Copy(), route_.CountArguments(), fault_buffer_->buffer->Get())
                ? next()
                : CL_INVALID_KERNEL_ARGS;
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

void CheckedLaunch::NoteWrites(Lock& lock) const {
  const std::vector<WatchPlan::Argument>& arguments = route_.watch.arguments;
  for (const Access& access : command_.accesses) {
    const Memory& root = *access.memory->root;
    const auto argument = std::find_if(arguments.begin(), arguments.end(), [&](const WatchPlan::Argument& one) {
      return one.memory == access.memory && one.index == access.argument;
    });
    if (argument == arguments.end() || route_.refusal) {
      Define(lock, root, access.extent);  // It is an image over a buffer, or the original has run.
      continue;
    }
    if (!argument->writes.Empty()) JunkCopiesFor(lock, root, *kernel_.info);
    if (shadows_.HasDefinedness(argument - arguments.begin())) continue;
    const Footprints& footprints = route_.verdict->footprints;
    if (footprints.empty() || !AreRuns(footprints[argument->index].writes)) {
      Define(lock, root, argument->writes);
      continue;
    }
    for (const Rows& run : footprints[argument->index].writes.must)
      Define(lock, root, {access.memory->origin + run.start, access.memory->origin + run.start + run.row_bytes});
  }
}

void CheckedLaunch::Accepted(Lock& lock) {
  shadows_.Return(lock, command_, route_.refusal ? Ticket() : command_.ticket);
  if (follows_values_) NoteWrites(lock);
  if (route_.refusal) return NoteUncheckedKernel(lock, *kernel_.info, route_.refusal);
  skips_.Note();
  ticket_ = command_.ticket;
  NoteCheckedKernel(lock, *kernel_.info, *route_.checked, *route_.verdict);
  CountCheckedLaunches(lock, 1, route_.verdict->IsProved() && !route_.watch.needs_copy);
  if (!fault_buffer_) return;
  fault_buffer_->records.emplace_back(command_.launch->record);
  if (route_.watch.detectors == 0) return;
  for (const char* omission : shadows_.Omissions()) NoteUncheckedPart(lock, *kernel_.info, omission);
}

void CheckedLaunch::Refused(Lock& lock) { shadows_.Return(lock, command_, {}); }

CheckedLaunch::~CheckedLaunch() {
  if (fault_buffer_) ReturnFaultBuffer(*fault_buffer_, ticket_, command_.position.gated);
}

}  // namespace clsan::kernels
