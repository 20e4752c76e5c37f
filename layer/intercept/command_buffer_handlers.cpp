#include "intercept/command_buffer_handlers.h"

#include "core/ledger/ledger.h"
#include "core/ledger/misuse.h"
#include "intercept/argument_handlers.h"
#include "intercept/process.h"
#include "recorder/unchecked.h"

namespace clsan {

void NoteRecorded(Call& call, const Launch* launch, std::span<const Access> accesses) {
  CommandBuffer* commands = call.Objects().empty() ? nullptr : As<CommandBuffer>(call.Objects().front().get());
  if (!commands) return;
  Lock lock;
  for (const Ref<Object>& object : call.Objects().subspan(1)) {
    Memory* memory = As<Memory>(object.get());

    if (memory && memory->IsPointer()) continue;
    ledger::Hold(lock, *object);
    commands->ownership.Edit().also_keeps.push_back(object);
  }
  const Launch* kept = launch ? &commands->launches.emplace_back(*launch) : nullptr;
  if (launch) commands->used.push_back(launch->kernel);
  for (const Access& access : accesses) {
    commands->accesses.emplace_back(access).launch = kept;
    commands->used.push_back(access.memory);
  }
}

void ForgetRecorded(CommandBuffer* commands) {
  NoteSkip(Skip::kUpdatedCommands);
  GoBlind();
  const Lock lock;
  if (commands) commands->accesses.clear();
}

namespace handlers {

cl_int RecordLaunch(RecordLaunchCall& call, cl_command_buffer_khr buffer, cl_command_queue queue,
                    const CommandProperties*, cl_kernel handle, cl_uint dimensions, const size_t* offset,
                    const size_t* global, const size_t* local, cl_uint, const cl_uint*, cl_uint*,
                    void* mutable_handle) {
  const Kernel* kernel = call.Find<Kernel>(handle);
  if (!kernel) return Record(call);
  Launch launch{kernel->info.get(), Range(dimensions, offset, global, local),
                ShapeOf(*kernel, DigestOfRange(dimensions, offset, global, local))};
  Accesses accesses;
  if (!BindArguments(call, *kernel, launch, accesses)) return CL_INVALID_KERNEL_ARGS;
  const auto record = [&](cl_kernel chosen, const size_t* chosen_local) {
    constexpr size_t kLocalSize = 7;
    std::get<cl_kernel>(call.arguments) = chosen;
    std::get<kLocalSize>(call.arguments) = chosen_local && !local ? chosen_local : local;
    return call.Forward();
  };
  const CommandBuffer* commands = call.Find<CommandBuffer>(buffer);
  const LaunchRecording recording{*kernel,
                                  queue      ? call.Find<Queue>(queue)
                                  : commands ? As<Queue>(commands->owner.get())
                                             : nullptr,
                                  launch, mutable_handle != nullptr, record};
  std::optional<cl_int> answer;
  for (Check* check : Checks()) {
    if (!answer) answer = check->Record(call, recording);
  }
  const cl_int error = answer ? *answer : record(handle, nullptr);
  launch.record->shapes[0].footprints = launch.footprints;
  if (error == CL_SUCCESS) NoteRecorded(call, &launch, accesses);
  return error;
}

cl_int Replay(ReplayCall& call, cl_uint count, cl_command_queue* queues, cl_command_buffer_khr handle, cl_uint,
              const cl_event*, cl_event*) {
  CommandBuffer* commands = call.Find<CommandBuffer>(handle);
  {
    Lock lock;
    for (cl_uint i = 0; queues && i < count; ++i)
      call.Resolve(lock, queues[i], HandleType::kQueue, Call::Role::kListed);
  }
  if (call.Refusal() != CL_SUCCESS) return call.Refusal();
  ApiCommand command(call, count > 0 && queues ? call.Find<Queue>(queues[0])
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
    if (!commands->launches.empty()) {
      command.replayed = &commands->launches;
      command.launch = &commands->launches.front();
    }
  }
  return command.Submit(call);
}

}  // namespace handlers

}  // namespace clsan
