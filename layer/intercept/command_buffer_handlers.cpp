#include "intercept/command_buffer_handlers.h"

#include "core/ledger/ledger.h"
#include "core/ledger/misuse.h"
#include "intercept/argument_handlers.h"
#include "intercept/process.h"
#include "recorder/unchecked.h"

namespace clsan {
namespace {

CommandBuffer* CommandBufferOf(const Call& call) {
  return call.Objects().empty() ? nullptr : As<CommandBuffer>(call.Objects().front().get());
}

void Keep(Lock& lock, CommandBuffer& commands, const Command& command) {
  for (const Ref<Object>& object : command.call.Objects().subspan(1)) {
    if (const Memory* memory = As<Memory>(object.get()); memory && memory->IsPointer()) continue;
    ledger::Hold(lock, *object);
    commands.ownership.Edit().also_keeps.push_back(object);
  }
  Launch* kept = command.launch ? &commands.launches.emplace_back(*command.launch) : nullptr;
  if (kept) {
    kept->object = nullptr;
    commands.used.push_back(kept->kernel);
  }
  for (const Access& access : command.accesses) {
    commands.accesses.emplace_back(access).launch = kept;
    commands.used.push_back(access.memory);
  }
  commands.host.insert(commands.host.end(), command.host.begin(), command.host.end());
  if (kept || !command.accesses.empty() || !command.host.empty()) ++commands.command_count;
}

}  // namespace

RecordedCommand::RecordedCommand(Call& call) : Command(call, nullptr) {
  if (const CommandBuffer* commands = CommandBufferOf(call)) queue = As<Queue>(commands->owner.get());
  for (const Ref<Object>& object : call.Objects()) {
    if (Queue* named = As<Queue>(object.get())) queue = named;
  }
}

cl_int RecordedCommand::Conclude(cl_int error) {
  if (error != CL_SUCCESS) return TellChecks<&Check::Refused>(*this, error), error;
  Lock lock;
  if (CommandBuffer* commands = CommandBufferOf(call)) Keep(lock, *commands, *this);
  TellChecks<&Check::Recorded>(lock, *this);
  return error;
}

bool NamesOneInOrderQueue(const Call& call) {
  const Lock lock;
  size_t queues = 0;
  for (const Ref<Object>& object : call.Objects()) {
    const Queue* queue = As<Queue>(object.get());
    if (queue && (++queues > 1 || !queue->timeline->InOrder())) return false;
  }
  return queues == 1;
}

void ForgetRecorded(CommandBuffer* commands) {
  NoteSkip(Skip::kUpdatedCommands);
  GoBlind();
  const Lock lock;
  if (!commands) return;
  commands->accesses.clear();
  commands->host.clear();
}

namespace handlers {

cl_int RecordLaunch(RecordLaunchCall& call, cl_command_buffer_khr, cl_command_queue, const CommandProperties*,
                    cl_kernel handle, cl_uint dimensions, const size_t* offset, const size_t* global,
                    const size_t* local, cl_uint, const cl_uint*, cl_uint*, void* mutable_handle) {
  const Kernel* kernel = call.Find<Kernel>(handle);
  if (!kernel) return Record(call);
  Launch launch{kernel->info.get(), Range(dimensions, offset, global, local),
                ShapeOf(*kernel, DigestOfRange(dimensions, offset, global, local))};
  RecordedCommand command(call);
  if (!BindArguments(call, *kernel, launch, command.accesses)) return CL_INVALID_KERNEL_ARGS;
  const auto record = [&](cl_kernel chosen, const size_t* chosen_local) {
    constexpr size_t kLocalSize = 7;
    std::get<cl_kernel>(call.arguments) = chosen;
    std::get<kLocalSize>(call.arguments) = chosen_local && !local ? chosen_local : local;
    return call.Forward();
  };
  const LaunchRecording recording{*kernel, command.queue, launch, mutable_handle != nullptr, record};
  std::optional<cl_int> answer;
  for (Check* check : Checks()) {
    if (!answer) answer = check->Record(call, recording);
  }
  const cl_int error = answer ? *answer : record(handle, nullptr);
  launch.record->shapes[0].footprints = launch.footprints;
  launch.object = kernel;
  command.launch = &launch;
  return command.Conclude(error);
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
  command.is_replay = true;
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
    command.host = commands->host;
    if (commands->command_count > 1 && !commands->is_in_order) command.skips.Add(Skip::kRaceInReplay);
    if (!commands->launches.empty()) {
      command.replayed = &commands->launches;
      command.launch = &commands->launches.front();
    }
  }
  return command.Submit(call);
}

}  // namespace handlers

}  // namespace clsan
