#pragma once

#include "intercept/api_command.h"
#include "intercept/lifetime_handlers.h"

// The calls that enqueue a command.
namespace clsan {

// For the semaphores that the call names: before a wait is submitted, and after a signal has been.
void TakeUpSignals(Command& command);
void LeaveSignals(const Command& command);

namespace handlers {

cl_int Enqueue(auto& call, auto... /*arguments*/) {
  ApiCommand command(call);
  command.UseNamedMemory();
  return command.Submit(call);
}

// Takes over memory from another API, which may take as long as it likes.
cl_int Acquire(auto& call, auto... /*arguments*/) {
  ApiCommand command(call);
  command.UseNamedMemory();
  command.waits_for_outside = true;
  return command.Submit(call);
}

cl_int TransferHostPipe(auto& call, cl_command_queue, cl_program, const char* /*pipe*/, cl_bool blocking,
                        auto... /*rest*/) {
  ApiCommand command(call);
  command.blocking = blocking;
  command.waits_for_outside = true;  // For a kernel that the program may not have launched yet.
  return command.Submit(call);
}

cl_int WaitSemaphores(auto& call, auto... /*arguments*/) {
  ApiCommand command(call);
  TakeUpSignals(command);
  return command.Submit(call);
}

cl_int SignalSemaphores(auto& call, auto... /*arguments*/) {
  ApiCommand command(call);
  const cl_int error = command.Submit(call);
  if (error == CL_SUCCESS) LeaveSignals(command);
  return error;
}

cl_int Marker(auto& call, auto... /*arguments*/) {
  ApiCommand command(call);
  command.fencing = {.follows_all = command.wait_list.count == 0};
  return command.Submit(call);
}

cl_int Barrier(auto& call, auto... /*arguments*/) {
  ApiCommand command(call);
  command.fencing = {.follows_all = command.wait_list.count == 0, .blocks_later = true};
  return command.Submit(call);
}

cl_int Migrate(CLSAN_CALL(clEnqueueMigrateMemObjects)& call, cl_command_queue, cl_uint, const cl_mem*,
               cl_mem_migration_flags, cl_uint, const cl_event*, cl_event*);

cl_int MigratePointers(CLSAN_CALL(clEnqueueSVMMigrateMem)& call, cl_command_queue, cl_uint count, const void** pointers,
                       const size_t* sizes, cl_mem_migration_flags, cl_uint, const cl_event*, cl_event*);
cl_int MigratePointer(
    Invocation<cl_int(cl_command_queue, const void*, size_t, cl_bitfield, cl_uint, const cl_event*, cl_event*)>& call,
    cl_command_queue, const void* pointer, size_t size, cl_bitfield, cl_uint, const cl_event*, cl_event*);
cl_int LaunchRange(CLSAN_CALL(clEnqueueNDRangeKernel)& call, cl_command_queue, cl_kernel kernel, cl_uint dimensions,
                   const size_t* offset, const size_t* global, const size_t* local, cl_uint, const cl_event*,
                   cl_event*);
cl_int LaunchTask(CLSAN_CALL(clEnqueueTask)& call, cl_command_queue, cl_kernel kernel, cl_uint, const cl_event*,
                  cl_event*);

using NativeFunction = void(CL_CALLBACK*)(void*);
cl_int LaunchNative(CLSAN_CALL(clEnqueueNativeKernel)& call, cl_command_queue, NativeFunction function, void* block,
                    size_t size, cl_uint count, const cl_mem* buffers, const void** places, cl_uint, const cl_event*,
                    cl_event*);

}  // namespace handlers
}  // namespace clsan
