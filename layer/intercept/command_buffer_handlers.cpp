#include "intercept/command_buffer_handlers.h"

#include "intercept/argument_handlers.h"
#include "intercept/process.h"
#include "kernel_checks/twin_kernel.h"
#include "objects/ledger.h"
#include "objects/misuse.h"
#include "runtime/unchecked.h"

namespace clsan {

void NoteRecorded(Call& call, const Launch* launch, std::span<const Access> accesses) {
  CommandBuffer* commands = call.Objects().empty() ? nullptr : As<CommandBuffer>(call.Objects().front().get());
  if (!commands) return;
  Lock lock;
  for (const Ref<Object>& object : call.Objects().subspan(1)) {
    Memory* memory = As<Memory>(object.get());

    if (memory && memory->IsPointer()) continue;
    ledger::Hold(lock, *object);
    commands->rare.Edit().also_keeps.push_back(object);
  }
  const Launch* kept = launch ? &commands->launches.emplace_back(*launch) : nullptr;
  if (launch) commands->used.push_back(launch->kernel->shared_from_this());
  for (const Access& access : accesses) {
    commands->accesses.emplace_back(access).launch = kept;
    commands->used.push_back(access.memory->shared_from_this());
  }
}

void ForgetRecorded(CommandBuffer* commands) {
  NoteSkip(Skip::kUpdatedCommands);
  GoBlind();
  const Lock lock;
  if (commands) commands->accesses.clear();
}

namespace handlers {

cl_int RecordLaunch(RecordLaunchCall& call, cl_command_buffer_khr, cl_command_queue, const CommandProperties*,
                    cl_kernel handle, cl_uint dimensions, const size_t* offset, const size_t* global,
                    const size_t* local, cl_uint, const cl_uint*, cl_uint*, void*) {
  const Kernel* kernel = call.Find<Kernel>(handle);
  if (!kernel) return Record(call);
  Launch launch{kernel->info.get(), Range(dimensions, offset, global, local)};
  std::pmr::vector<Access> accesses(call.Scratch());
  if (!BindArguments(call, *kernel, launch, accesses)) return CL_INVALID_KERNEL_ARGS;
  const auto record = [&](cl_kernel chosen) {
    std::get<cl_kernel>(call.arguments) = chosen;
    return call.Forward();
  };
  const cl_int error = kernel->twins ? kernel_checks::RecordUnchecked(*kernel, record) : record(handle);
  if (error == CL_SUCCESS) NoteRecorded(call, &launch, accesses);
  return error;
}

cl_int Replay(ReplayCall& call, cl_uint count, cl_command_queue* queues, cl_command_buffer_khr handle, cl_uint,
              const cl_event*, cl_event*) {
  const CommandBuffer* commands = call.Find<CommandBuffer>(handle);
  {
    Lock lock;
    for (cl_uint i = 0; queues && i < count; ++i)
      call.Resolve(lock, queues[i], HandleType::kQueue, Call::Role::kListed);
  }
  if (call.Refusal() != CL_SUCCESS) return call.Refusal();
  Command command(call, count > 0 && queues ? call.Find<Queue>(queues[0])
                        : commands          ? As<Queue>(commands->owner.get())
                                            : nullptr);
  if (!commands) return command.Submit(call);

  ScheduleLastCheck();
  {
    Lock lock;
    for (const Access& access : commands->accesses) {
      if (!access.memory->Dead()) {
        command.accesses.push_back(access);
      } else if (access.argument != kIndirect && access.use != Access::Use::kGuessed && !GaveUp()) {
        access.launch ? ReportDeadArgument(lock, *access.memory, *access.launch->kernel, access.argument, call.Site())
                      : ReportUseAfterRelease(lock, *access.memory, call.Name(), call.Site());
        return CL_INVALID_OPERATION;
      }
    }
    if (!commands->launches.empty()) command.launch = &commands->launches.front();
  }
  return command.Submit(call);
}

}  // namespace handlers

}  // namespace clsan
