#pragma once

#include <deque>

#include "intercept/api_command.h"
#include "intercept/lifetime_handlers.h"

namespace clsan {

// cl_khr_command_buffer. To the checks, a replay is one command that does all that was recorded.

struct CommandBuffer : Object {
  static constexpr HandleType kHandleType = HandleType::kCommandBuffer;
  CommandBuffer() : Object(ObjectType::kCommandBuffer) {}
  void Bury() override {
    accesses.clear();
    launches.clear();
    used.clear();
  }

  std::deque<Launch> launches;
  std::vector<Access> accesses;
  decltype(Command::host) host;
  size_t command_count = 0;  // That use memory.
  bool is_in_order = false;
  std::vector<Ref<const RefCounted>> used;  // The records that those point to. Replaying a dead one is a finding.
};

// For a call that records one: its queue is the one that the call names, or else the command buffer's.
struct RecordedCommand : Command {
  explicit RecordedCommand(Call& call);

  // Takes the driver's answer, and returns it. If that is yes, the command buffer keeps the objects that the call
  // names, and does the same at each replay.
  cl_int Conclude(cl_int error);
};

// Whether the call names one queue, and that is in order.
bool NamesOneInOrderQueue(const Call& call);

// The program has changed recorded commands, in a way that clsan does not follow.
void ForgetRecorded(CommandBuffer* commands);

namespace handlers {

cl_command_buffer_khr CreateCommandBuffer(auto& call, auto... /*arguments*/) {
  return Create(call, [&](auto) {
    auto commands = MakeRef<CommandBuffer>();
    commands->is_in_order = NamesOneInOrderQueue(call);
    return commands;
  });
}

cl_command_buffer_khr RemapCommandBuffer(auto& call, cl_command_buffer_khr original, auto... /*rest*/) {
  return Create(call, [&](auto) {
    auto commands = MakeRef<CommandBuffer>();
    commands->is_in_order = NamesOneInOrderQueue(call);
    const Lock lock;
    if (const CommandBuffer* source = call.template Find<CommandBuffer>(original)) {
      // Its accesses point into the original's launches, so it keeps the original.
      commands->accesses = source->accesses;
      commands->host = source->host;
      commands->command_count = source->command_count;
      commands->launches = source->launches;
      commands->ownership.Edit().also_keeps = {call.Objects().front()};
      commands->owner = call.Objects().size() > 1 ? call.Objects().back() : source->owner;
    }
    return commands;
  });
}

cl_int Record(auto& call, auto... /*arguments*/) { return RecordedCommand(call).Conclude(call.Forward()); }

cl_int UpdateCommands(auto& call, cl_command_buffer_khr handle, auto... /*rest*/) {
  ForgetRecorded(call.template Find<CommandBuffer>(handle));
  return call.Forward();
}

using RecordLaunchCall =
    Invocation<cl_int(cl_command_buffer_khr, cl_command_queue, const CommandProperties*, cl_kernel, cl_uint,
                      const size_t*, const size_t*, const size_t*, cl_uint, const cl_uint*, cl_uint*, void*)>;
cl_int RecordLaunch(RecordLaunchCall& call, cl_command_buffer_khr, cl_command_queue, const CommandProperties*,
                    cl_kernel handle, cl_uint dimensions, const size_t* offset, const size_t* global,
                    const size_t* local, cl_uint, const cl_uint*, cl_uint*, void*);

using ReplayCall =
    Invocation<cl_int(cl_uint, cl_command_queue*, cl_command_buffer_khr, cl_uint, const cl_event*, cl_event*)>;
cl_int Replay(ReplayCall& call, cl_uint count, cl_command_queue* queues, cl_command_buffer_khr handle, cl_uint,
              const cl_event*, cl_event*);

}  // namespace handlers

}  // namespace clsan
